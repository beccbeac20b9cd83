/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a matrix operation's tiles and parameters must be, checked at run time
 */
#include "qemu/osdep.h"
#include "pe/warning.h"
#include "tile/state.h"
#include "operands.h"

/* The extents and types that the table below is written in. */
enum { ONE, M, N, K, A_BLOCKS, B_BLOCKS, EXTENTS };
enum { LEFT, RIGHT, SUMS, RESULT, A_SCALE, B_SCALE, BYTES, WORDS, TYPES };

#define ROWS_LAYOUT PTO_LAYOUT_COUNT /* that of D: M16 or M32 */

typedef struct RoleShape {
    uint8_t rows, columns, type, layout;
} RoleShape;

/*
 * Each source as a Local tile, before pto_matrix_transposes().  A Shared one is
 * row-major.  The maxima that are made are like RowMaxIn.
 */
static const RoleShape role_shapes[PTO_RELEASES][PTO_ROLE_COUNT] = {
    [PTO_RELEASE_0_58_3] = {
        [PTO_ROLE_C]        = { M,        N,        SUMS,    ROWS_LAYOUT },
        [PTO_ROLE_A]        = { M,        K,        LEFT,    ROWS_LAYOUT },
        [PTO_ROLE_B]        = { K,        N,        RIGHT,   PTO_LAYOUT_N8 },
        [PTO_ROLE_A_SCALES] = { M,        A_BLOCKS, A_SCALE, PTO_LAYOUT_ND },
        [PTO_ROLE_B_SCALES] = { B_BLOCKS, N,        B_SCALE, PTO_LAYOUT_ND },
        [PTO_ROLE_BIAS]     = { ONE,      N,        SUMS,    PTO_LAYOUT_ND },
        [PTO_ROLE_ROW_MAX]  = { M,        ONE,      SUMS,    PTO_LAYOUT_ND },
        [PTO_ROLE_QUANT]    = { ONE,      N,        WORDS,   PTO_LAYOUT_ND },
        [PTO_ROLE_SLOPES]   = { ONE,      N,        WORDS,   PTO_LAYOUT_ND },
    },
    [PTO_RELEASE_0_59_1] = {
        [PTO_ROLE_C]        = { M,        N,        SUMS,    ROWS_LAYOUT },
        [PTO_ROLE_A]        = { M,        K,        LEFT,    ROWS_LAYOUT },
        [PTO_ROLE_B]        = { K,        N,        RIGHT,   PTO_LAYOUT_N8 },
        [PTO_ROLE_A_SCALES] = { M,        A_BLOCKS, A_SCALE, PTO_LAYOUT_M32 },
        [PTO_ROLE_B_SCALES] = { B_BLOCKS, N,        B_SCALE, PTO_LAYOUT_M32 },
        [PTO_ROLE_BIAS]     = { ONE,      N,        SUMS,    PTO_LAYOUT_N8 },
        [PTO_ROLE_C_SCALES] = { M,        ONE,      BYTES,   PTO_LAYOUT_M32 },
        [PTO_ROLE_ROW_MAX]  = { M,        ONE,      RESULT,  ROWS_LAYOUT },
        [PTO_ROLE_QUANT]    = { ONE,      N,        WORDS,   PTO_LAYOUT_N8 },
        [PTO_ROLE_SLOPES]   = { ONE,      N,        WORDS,   PTO_LAYOUT_N8 },
    },
};

static bool is_split(const PTOBundle *bundle)
{
    return bundle->shared_count && pto_matrix_rules(bundle)->splits_rows;
}

PTOMatrixSize pto_matrix_size(const PTORun *run)
{
    unsigned rows = pto_dimension(run, 0);
    PTORowShare share = { 0, rows };

    if (is_split(run->bundle)) {
        share = pto_row_share(rows, pto_rows_for_each_pe(rows), run->file->pe);
    }
    return (PTOMatrixSize) {
        .m = share.rows, .n = pto_dimension(run, 1), .k = pto_dimension(run, 2),
        .first_row = share.first, .all_rows = rows,
    };
}

bool pto_matrix_is_idle(const PTORun *run)
{
    return !pto_matrix_size(run).m;
}

void pto_warn_of_lost_rows(const PTORun *run, unsigned rows, unsigned own)
{
    static bool warned;

    if (own < rows && run->file->self == PTO_MASK_ALL) {
        pto_warn_once(&warned, run->ra,
                      "%s: " PTO_WHEN_ALONE " there is only PE0, which makes "
                      "%u of the %u rows; use " PTO_FOR_OTHERS,
                      pto_op_name(run->bundle->op), own, rows);
    }
}

static bool check_split_size(PTORun *run, PTOMatrixSize size)
{
    return (size.all_rows <= PTO_MAX_SPLIT_ROWS &&
            (run->bundle->schema->variant & PTO_MATRIX_MX ||
             (is_power_of_2(size.n) && is_power_of_2(size.k)))) ||
           pto_refuse(&run->fault, PTO_RULE_SPLIT_SHAPE,
                      "M, N and K are %u, %u and %u", size.all_rows, size.n,
                      size.k);
}

static bool check_size(PTORun *run, PTOMatrixSize size)
{
    const PTOBundle *bundle = run->bundle;
    unsigned most = bundle->schema->variant & PTO_MATRIX_VECTOR
                    ? 1 : PTO_MATRIX_MAX_ROWS;

    if (!pto_check_nonzero_dimensions(run, BIT(0) | BIT(1) | BIT(2))) {
        return false;
    }
    if (is_split(bundle)) {
        return check_split_size(run, size);
    }
    if (size.m > most) {
        return pto_refuse(&run->fault, PTO_RULE_MATRIX_ROWS, "M (LB0) is %u",
                          size.m);
    }
    return !bundle->shared_count ||
           (is_power_of_2(size.m) && is_power_of_2(size.n) &&
            is_power_of_2(size.k)) ||
           pto_refuse(&run->fault, PTO_RULE_MATRIX_SHARED,
                      "M, N and K are %u, %u and %u", size.m, size.n, size.k);
}

/*
 * Versions of the ISA differ on whether scales are transposed with their factor.
 * They were, if it is only their columns that match its @lines.
 */
static bool scales_turned(const PTORun *run, PTORole role, unsigned lines)
{
    const PTOTile *tile = pto_role_tile(run, pto_matrix_roles(run->bundle), role);

    return pto_matrix_rules(run->bundle)->scales_may_turn && tile &&
           tile->shape.valid_rows != lines && tile->shape.valid_columns == lines;
}

bool pto_matrix_transposes(const PTORun *run, PTORole role)
{
    const PTOBundle *bundle = run->bundle;
    const PTOFixedPointAttributes *fp = &bundle->header.fixed_point;
    const PTOMatrixRules *rules = pto_matrix_rules(bundle);

    switch (role) {
    case PTO_ROLE_A:
        return fp->trans_a;
    case PTO_ROLE_A_SCALES:
        return fp->trans_a && scales_turned(run, role, pto_dimension(run, 0));
    case PTO_ROLE_B:
        return fp->trans_b != (rules->shared_by_column && bundle->shared_count);
    case PTO_ROLE_B_SCALES:
        return rules->scales_by_column &&
               !(fp->trans_b && scales_turned(run, role, pto_dimension(run, 1)));
    default:
        return false;
    }
}

/* The tile that @role needs, for @m rows of a result in @layout. */
static PTOShape role_shape(const PTORun *run, PTORole role, unsigned m,
                           PTOLayout layout)
{
    const PTOBundle *bundle = run->bundle;
    const RoleShape *shape = &role_shapes[bundle->release->id][role];
    bool transposed = pto_matrix_transposes(run, role);
    unsigned k = pto_dimension(run, 2);
    const unsigned extents[EXTENTS] = {
        [ONE] = 1, [M] = m, [N] = pto_dimension(run, 1), [K] = k,
        [A_BLOCKS] = DIV_ROUND_UP(k, pto_scale_block(bundle->type)),
        [B_BLOCKS] = DIV_ROUND_UP(k, pto_scale_block(bundle->second_type)),
    };
    const uint8_t types[TYPES] = {
        [LEFT] = bundle->type,
        [RIGHT] = bundle->second_type,
        [SUMS] = pto_sum_type(bundle->type),
        [RESULT] = pto_matrix_result_type(bundle),
        [A_SCALE] = pto_scale_type(bundle->type),
        [B_SCALE] = pto_scale_type(bundle->second_type),
        [BYTES] = PTO_U8,
        [WORDS] = PTO_U64,
    };

    return (PTOShape) {
        .valid_rows = extents[transposed ? shape->columns : shape->rows],
        .valid_columns = extents[transposed ? shape->rows : shape->columns],
        .type = types[shape->type],
        .layout = shape->layout == ROWS_LAYOUT ? layout : shape->layout,
    };
}

/* That of a Local A, or else of C, or else the smaller that holds M rows. */
static PTOLayout result_layout(const PTORun *run, PTORoles roles, unsigned m)
{
    PTORole role = roles.local & BIT(PTO_ROLE_A) ? PTO_ROLE_A : PTO_ROLE_C;
    const PTOTile *tile = pto_role_tile(run, roles, role);

    return m > 16 || (tile && tile->shape.layout == PTO_LAYOUT_M32)
           ? PTO_LAYOUT_M32 : PTO_LAYOUT_M16;
}

static bool check_local(PTORun *run, PTORole role, unsigned n,
                        const PTOShape *needed)
{
    const PTOShape *shape = &run->src[n]->shape;

    if (pto_same_valid_region(shape, needed) && shape->type == needed->type &&
        shape->layout == needed->layout) {
        return true;
    }
    return pto_refuse(&run->fault,
                      shape->layout == needed->layout ? PTO_RULE_MATRIX_SHAPE
                                                      : PTO_RULE_LAYOUT,
                      "%s is %s but as %s it must be %s",
                      pto_source_name(run, n), pto_shape_text(shape).text,
                      pto_role_name(role), pto_shape_text(needed).text);
}

static bool refuse_shared(PTORun *run, PTORole role, unsigned n,
                          const PTOShape *needed, const char *remark)
{
    const PTOFixedPointAttributes *fp = &run->bundle->header.fixed_point;
    bool transposed = role == PTO_ROLE_A ? fp->trans_a
                                         : role == PTO_ROLE_B && fp->trans_b;

    return pto_refuse(&run->fault, PTO_RULE_MATRIX_SHAPE,
                      "S%u is %s but as %s%s it must be %s%s",
                      run->bundle->header.shared[n].id,
                      pto_shape_text(&run->shared[n]->tile.shape).text,
                      pto_role_name(role), transposed ? " transposed" : "",
                      pto_shape_text(needed).text, remark);
}

/* It may have more rows than are read, but no other columns. */
static bool check_quartered(PTORun *run, PTORole role, unsigned n,
                            const PTOShape *needed)
{
    const PTOTile *tile = &run->shared[n]->tile;
    unsigned columns = pto_matrix_transposes(run, role)
                       ? needed->valid_rows : needed->valid_columns;

    if (!pto_check_published(run, n)) {
        return false;
    }
    if (tile->shape.columns != needed->valid_columns ||
        tile->shape.valid_columns != needed->valid_columns ||
        tile->shape.valid_rows < needed->valid_rows ||
        tile->shape.type != needed->type ||
        tile->shape.layout != needed->layout) {
        return refuse_shared(run, role, n, needed, ", in just those columns");
    }
    return tile->size * 8 / (columns * pto_type_bits(needed->type)) <=
           UINT16_MAX ||
           pto_refuse(&run->fault, PTO_RULE_SIZE,
                      "transposed, S%u would have more than 65535 physical rows",
                      run->bundle->header.shared[n].id);
}

/* Only its valid region matters. */
static bool check_whole(PTORun *run, PTORole role, unsigned n,
                        const PTOShape *needed)
{
    const PTOShape *shape = &run->shared[n]->tile.shape;
    unsigned k = pto_dimension(run, 2);

    if (!pto_same_valid_region(shape, needed) || shape->type != needed->type ||
        shape->layout != needed->layout) {
        bool turned = role == PTO_ROLE_B &&
                      shape->valid_rows == needed->valid_columns &&
                      shape->valid_columns == needed->valid_rows &&
                      shape->valid_rows != shape->valid_columns;

        return refuse_shared(run, role, n, needed,
                             turned ? ": N by K, or K by N with TransB" : "");
    }
    return !(run->bundle->schema->variant & PTO_MATRIX_MX) ||
           pto_type_bits(shape->type) != 4 || !((k | shape->columns) % 2) ||
           pto_refuse(&run->fault, PTO_RULE_EVEN_DEPTH, "K is %u and S%u is %s",
                      k, run->bundle->header.shared[n].id,
                      pto_shape_text(shape).text);
}

static bool check_shared(PTORun *run, PTORoles roles, unsigned rows)
{
    unsigned n = 0;

    for (unsigned set = roles.shared; set; set &= set - 1, n++) {
        PTOShape needed = role_shape(run, ctz32(set), rows, PTO_LAYOUT_ND);

        needed.layout = PTO_LAYOUT_ND;
        if (!(is_split(run->bundle) ? check_whole : check_quartered)(
                run, ctz32(set), n, &needed)) {
            return false;
        }
    }
    return true;
}

static bool check_locals(PTORun *run, PTORoles roles, unsigned rows,
                         PTOLayout layout)
{
    unsigned n = 0;

    for (unsigned set = roles.local; set; set &= set - 1, n++) {
        PTOShape needed = role_shape(run, ctz32(set), rows, layout);

        if (!check_local(run, ctz32(set), n, &needed)) {
            return false;
        }
    }
    return true;
}

static const char *word_refusal(const PTORun *run, PTORole role, uint64_t word)
{
    unsigned code = run->bundle->header.fixed_point.pre_quant;

    return role == PTO_ROLE_QUANT
           ? pto_quant_word_refusal(pto_quant_mode(code), word)
           : pto_slope_word_refusal(word);
}

/* Without a B.IOR the parameter is zero, and nothing checks it. */
static bool check_scalar(PTORun *run, PTORole role, unsigned n)
{
    const char *why = word_refusal(run, role, run->scalar[n]);

    return !why || !run->bundle->has_scalars ||
           pto_refuse(&run->fault, PTO_RULE_PARAMETER,
                      "%s in R%u is 0x%" PRIx64 ": %s", pto_role_name(role),
                      run->bundle->scalar[n], run->scalar[n], why);
}

static bool check_vector(PTORun *run, PTORoles roles, PTORole role)
{
    const PTOTile *tile = pto_role_tile(run, roles, role);

    for (unsigned n = 0; tile && n < tile->shape.valid_columns; n++) {
        uint64_t word = ((const uint64_t *)tile->data)[n];
        const char *why = word_refusal(run, role, word);

        if (why) {
            return pto_refuse(&run->fault, PTO_RULE_PARAMETER,
                              "column %u of %s, %s, is 0x%" PRIx64 ": %s", n,
                              pto_role_name(role),
                              pto_source_name(run, pto_role_index(roles.local,
                                                                  role)),
                              word, why);
        }
    }
    return true;
}

static bool check_parameters(PTORun *run, PTORoles roles)
{
    const PTOFixedPointAttributes *fp = &run->bundle->header.fixed_point;
    bool quant = pto_quant_in_register(fp);

    return (!quant || check_scalar(run, PTO_ROLE_QUANT, 0)) &&
           (fp->relu != PTO_RELU_SCALAR ||
            check_scalar(run, PTO_ROLE_SLOPES, quant)) &&
           check_vector(run, roles, PTO_ROLE_QUANT) &&
           check_vector(run, roles, PTO_ROLE_SLOPES);
}

static bool describe_result(PTORun *run, unsigned n, PTOShape shape,
                            unsigned columns)
{
    shape.columns = shape.valid_columns = columns;
    return pto_result(run, n, shape);
}

static bool describe_results(PTORun *run, PTOMatrixSize size, PTOLayout layout)
{
    const PTOFixedPointAttributes *fp = &run->bundle->header.fixed_point;
    PTOShape maxima = role_shape(run, PTO_ROLE_ROW_MAX, size.m, layout);
    PTOShape d = {
        .valid_rows = size.m, .layout = layout,
        .type = pto_matrix_result_type(run->bundle),
    };

    return describe_result(run, 0, d, size.n) &&
           (!fp->row_max || describe_result(run, 1, maxima, 1)) &&
           (!fp->group_max ||
            describe_result(run, 1 + fp->row_max, maxima,
                            DIV_ROUND_UP(size.n, pto_group_columns(fp))));
}

static bool check_accumulator(PTORun *run, PTORoles roles)
{
    const PTOTile *c = pto_role_tile(run, roles, PTO_ROLE_C);

    return !c || run->bundle->header.fixed_point.pre_quant ||
           c->size == run->dst[0].size ||
           pto_refuse(&run->fault, PTO_RULE_ACCUMULATOR,
                      "%s has %u bytes but the destination %u",
                      pto_source_name(run, 0), c->size, run->dst[0].size);
}

static bool check_all(PTORun *run)
{
    PTORoles roles = pto_matrix_roles(run->bundle);
    PTOMatrixSize size = pto_matrix_size(run);
    PTOLayout layout;

    if (!check_size(run, size) || !check_shared(run, roles, size.all_rows)) {
        return false;
    }
    if (!size.m) {
        return true;
    }
    pto_warn_of_lost_rows(run, size.all_rows, size.m);
    layout = result_layout(run, roles, size.m);
    return check_locals(run, roles, size.m, layout) &&
           check_parameters(run, roles) &&
           describe_results(run, size, layout) && check_accumulator(run, roles);
}

/* Then a loop need not repeat the checks. */
static bool depends_on_shapes_alone(const PTOBundle *bundle)
{
    const PTOFixedPointAttributes *fp = &bundle->header.fixed_point;

    return bundle->plain_mask && bundle->result_count == 1 && !fp->relu &&
           pto_quant_mode(fp->pre_quant)->parameter == PTO_PARAMETER_NONE;
}

bool pto_matrix_check_shapes(PTORun *run)
{
    return !depends_on_shapes_alone(run->bundle) || check_all(run);
}

bool pto_matrix_check(PTORun *run)
{
    return depends_on_shapes_alone(run->bundle) || check_all(run);
}
