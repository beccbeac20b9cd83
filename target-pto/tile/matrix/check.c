/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a matrix operation's tiles and parameters must be, checked at run time
 */
#include "qemu/osdep.h"
#include "operands.h"

/* The extents and types that the table below is written in. */
enum { ONE, M, N, K, K_BLOCKS, EXTENTS };
enum { LEFT, RIGHT, SUMS, SCALES, WORDS, TYPES };

#define ROWS_LAYOUT PTO_LAYOUT_COUNT /* that of D: M16 or M32 */

/* Each source as a Local tile.  A Shared one is row-major. */
static const struct {
    uint8_t rows, columns, type, layout;
} role_shapes[PTO_ROLE_COUNT] = {
    [PTO_ROLE_C]        = { M,        N,        SUMS,   ROWS_LAYOUT },
    [PTO_ROLE_A]        = { M,        K,        LEFT,   ROWS_LAYOUT },
    [PTO_ROLE_A_SCALES] = { M,        K_BLOCKS, SCALES, PTO_LAYOUT_ND },
    [PTO_ROLE_B]        = { K,        N,        RIGHT,  PTO_LAYOUT_N8 },
    [PTO_ROLE_B_SCALES] = { K_BLOCKS, N,        SCALES, PTO_LAYOUT_ND },
    [PTO_ROLE_BIAS]     = { ONE,      N,        SUMS,   PTO_LAYOUT_ND },
    [PTO_ROLE_ROW_MAX]  = { M,        ONE,      SUMS,   PTO_LAYOUT_ND },
    [PTO_ROLE_QUANT]    = { ONE,      N,        WORDS,  PTO_LAYOUT_ND },
    [PTO_ROLE_SLOPES]   = { ONE,      N,        WORDS,  PTO_LAYOUT_ND },
};

static bool check_size(PTORun *run, PTOMatrixSize size)
{
    const PTOBundle *bundle = run->bundle;
    unsigned most = bundle->schema->variant & PTO_MATRIX_VECTOR
                    ? 1 : PTO_MATRIX_MAX_ROWS;

    if (!pto_check_nonzero_dimensions(run, BIT(0) | BIT(1) | BIT(2))) {
        return false;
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

/* A Shared tile may have more rows than are read, but no other columns. */
static bool check_shared(PTORun *run, PTORole role, unsigned n, PTOShape needed)
{
    const PTOHeader *header = &run->bundle->header;
    const PTOTile *tile = &run->shared[n]->tile;
    bool transposed = role == PTO_ROLE_A ? header->fixed_point.trans_a :
                      role == PTO_ROLE_B && header->fixed_point.trans_b;
    unsigned row_bits = needed.valid_columns * pto_type_bits(needed.type);

    if (!pto_check_published(run, n)) {
        return false;
    }
    needed = (PTOShape) {
        .valid_rows = transposed ? needed.valid_columns : needed.valid_rows,
        .valid_columns = transposed ? needed.valid_rows : needed.valid_columns,
        .type = needed.type,
        .layout = PTO_LAYOUT_ND,
    };
    if (tile->shape.columns != needed.valid_columns ||
        tile->shape.valid_columns != needed.valid_columns ||
        tile->shape.valid_rows < needed.valid_rows ||
        tile->shape.type != needed.type || tile->shape.layout != needed.layout) {
        return pto_refuse(&run->fault, PTO_RULE_MATRIX_SHAPE,
                          "S%u is %s but as %s%s it must be %s, in just those "
                          "columns", header->shared[n].id,
                          pto_shape_text(&tile->shape).text,
                          pto_role_name(role), transposed ? " transposed" : "",
                          pto_shape_text(&needed).text);
    }
    return tile->size * 8 / row_bits <= UINT16_MAX ||
           pto_refuse(&run->fault, PTO_RULE_SIZE,
                      "transposed, S%u would have more than 65535 physical rows",
                      header->shared[n].id);
}

static bool check_sources(PTORun *run, PTORoles roles, PTOMatrixSize size,
                          PTOLayout layout)
{
    const unsigned extents[EXTENTS] = {
        [ONE] = 1, [M] = size.m, [N] = size.n, [K] = size.k,
        [K_BLOCKS] = DIV_ROUND_UP(size.k, PTO_MX_BLOCK),
    };
    const PTODataType types[TYPES] = {
        [LEFT] = run->bundle->type,
        [RIGHT] = run->bundle->second_type,
        [SUMS] = pto_sum_type(run->bundle->type),
        [SCALES] = PTO_E8M0,
        [WORDS] = PTO_U64,
    };
    unsigned locals = 0, shared = 0;

    for (unsigned set = roles.local | roles.shared; set; set &= set - 1) {
        PTORole role = ctz32(set);
        PTOShape needed = {
            .valid_rows = extents[role_shapes[role].rows],
            .valid_columns = extents[role_shapes[role].columns],
            .type = types[role_shapes[role].type],
            .layout = role_shapes[role].layout == ROWS_LAYOUT
                      ? layout : role_shapes[role].layout,
        };

        if (roles.shared & BIT(role)
            ? !check_shared(run, role, shared++, needed)
            : !check_local(run, role, locals++, &needed)) {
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

static bool describe_result(PTORun *run, unsigned n, unsigned rows,
                            unsigned columns, PTODataType type, PTOLayout layout)
{
    return pto_result(run, n, (PTOShape) {
        .valid_rows = rows, .valid_columns = columns, .columns = columns,
        .type = type, .layout = layout,
    });
}

static bool describe_results(PTORun *run, PTOMatrixSize size, PTOLayout layout)
{
    const PTOFixedPointAttributes *fp = &run->bundle->header.fixed_point;
    PTODataType sums = pto_sum_type(run->bundle->type);

    return describe_result(run, 0, size.m, size.n,
                           pto_post_process_type(fp->pre_quant, sums), layout) &&
           (!fp->row_max ||
            describe_result(run, 1, size.m, 1, sums, PTO_LAYOUT_ND)) &&
           (!fp->group_max ||
            describe_result(run, 1 + fp->row_max, size.m,
                            DIV_ROUND_UP(size.n, pto_group_columns(fp)), sums,
                            PTO_LAYOUT_ND));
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

bool pto_matrix_check(PTORun *run)
{
    PTORoles roles = pto_matrix_roles(run->bundle);
    PTOMatrixSize size = pto_matrix_size(run);
    PTOLayout layout = result_layout(run, roles, size.m);

    return check_size(run, size) && check_sources(run, roles, size, layout) &&
           check_parameters(run, roles) &&
           describe_results(run, size, layout) && check_accumulator(run, roles);
}
