/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a matrix operation's header must bind, checked at translation
 */
#include "qemu/osdep.h"
#include "tile/range.h"
#include "tile/release.h"
#include "operands.h"

/* B.DATR's pad field, where a row has it. */
enum {
    CCTRL_RAW = BIT(0),      /* D is the accumulator as it is */
    CCTRL_PREFETCH = BIT(1), /* of C; only a hint */
};

const PTOMatrixRules *pto_matrix_rules(const PTOBundle *bundle)
{
    static const PTOMatrixRules rules[PTO_RELEASES] = {
        [PTO_RELEASE_0_59_1] = {
            .splits_rows = true,
            .shared_by_column = true,
            .scales_by_column = true,
            .scales_may_turn = true,
            .maxima_of_result = true,
        },
    };

    return &rules[bundle->release->id];
}

const char *pto_role_name(PTORole role)
{
    static const char *const names[PTO_ROLE_COUNT] = {
        [PTO_ROLE_C] = "C",
        [PTO_ROLE_A] = "A",
        [PTO_ROLE_A_SCALES] = "ScaleA",
        [PTO_ROLE_B] = "B",
        [PTO_ROLE_B_SCALES] = "ScaleB",
        [PTO_ROLE_BIAS] = "Bias",
        [PTO_ROLE_C_SCALES] = "CScale",
        [PTO_ROLE_ROW_MAX] = "RowMaxIn",
        [PTO_ROLE_QUANT] = "QuantParam",
        [PTO_ROLE_SLOPES] = "ReluParam",
    };

    return names[role];
}

static unsigned role_if(bool present, PTORole role)
{
    return present << role;
}

PTORoles pto_matrix_roles(const PTOBundle *bundle)
{
    const PTOFixedPointAttributes *fp = &bundle->header.fixed_point;
    int variant = bundle->schema->variant;
    uint32_t scaled = variant & PTO_MATRIX_MX ? PTO_TYPES_MX_SCALED : 0;
    unsigned left = BIT(PTO_ROLE_A) |
                    role_if(scaled & BIT(bundle->type), PTO_ROLE_A_SCALES);
    unsigned right = BIT(PTO_ROLE_B) | role_if(scaled & BIT(bundle->second_type),
                                               PTO_ROLE_B_SCALES);
    unsigned all =
        role_if(variant & PTO_MATRIX_ACC, PTO_ROLE_C) | left | right |
        role_if(variant & PTO_MATRIX_BIAS, PTO_ROLE_BIAS) |
        role_if(fp->c_scale, PTO_ROLE_C_SCALES) |
        role_if(fp->row_max_init, PTO_ROLE_ROW_MAX) |
        role_if(pto_quant_mode(fp->pre_quant)->parameter ==
                PTO_PARAMETER_VECTOR, PTO_ROLE_QUANT) |
        role_if(fp->relu == PTO_RELU_VECTOR, PTO_ROLE_SLOPES);
    unsigned shared = !bundle->shared_count ? 0 :
                      bundle->shared_count <= ctpop32(right) ? right
                                                             : left | right;

    return (PTORoles) { all & ~shared, shared };
}

/* "C, A, B" */
static char *roles_text(unsigned set)
{
    GString *text = g_string_new(set ? "" : "nothing");

    for (; set; set &= set - 1) {
        g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                               pto_role_name(ctz32(set)));
    }
    return g_string_free(text, false);
}

static bool decode_types(const PTOBundle *bundle, PTOFault *fault)
{
    unsigned code = bundle->header.fixed_point.pre_quant;
    const PTOQuantMode *mode = pto_quant_mode(code);
    PTODataType sums = pto_sum_type(bundle->type);

    if (!(bundle->schema->types & BIT(bundle->second_type))) {
        return pto_refuse(fault, PTO_RULE_TYPE, "B.DATR gives B the type %s%s",
                          pto_type_name(bundle->second_type),
                          bundle->second_type ? "" :
                          ", code 0, where DTYPE_NONE would keep A's");
    }
    if (pto_sum_type(bundle->second_type) != sums) {
        return pto_refuse(fault, PTO_RULE_MATRIX_TYPES, "A is %s but B %s",
                          pto_type_name(bundle->type),
                          pto_type_name(bundle->second_type));
    }
    return !code || mode->from == sums ||
           pto_refuse(fault, PTO_RULE_QUANT_MODE,
                      "%s (%u) converts %s, but %s accumulates in %s",
                      mode->name, code, pto_type_name(mode->from),
                      pto_type_name(bundle->type), pto_type_name(sums));
}

static bool decode_controls(PTOBundle *bundle, PTOFault *fault)
{
    const PTOFixedPointAttributes *fp = &bundle->header.fixed_point;
    PTODataType result = pto_matrix_result_type(bundle);
    unsigned cctrl = bundle->header.data.pad;
    int variant = bundle->schema->variant;
    bool maxima = fp->row_max || fp->group_max;

    bundle->pad = PTO_PAD_NULL;
    if (cctrl & CCTRL_PREFETCH && !(variant & PTO_MATRIX_ACC)) {
        return pto_refuse(fault, PTO_RULE_CCTRL,
                          "CCTRL is %u, but there is no C", cctrl);
    }
    if (cctrl & CCTRL_RAW && (fp->pre_quant || fp->relu || maxima)) {
        return pto_refuse(fault, PTO_RULE_CCTRL,
                          "CCTRL is %u, but B.FPATR asks for more", cctrl);
    }
    if (fp->c_scale && (!(variant & PTO_MATRIX_ACC) ||
                        variant & PTO_MATRIX_VECTOR ||
                        pto_sum_type(bundle->type) != PTO_FP32)) {
        return pto_refuse(fault, PTO_RULE_C_SCALE, "it has CScaleEn, for %s",
                          pto_type_name(bundle->type));
    }
    return !maxima || !pto_matrix_rules(bundle)->maxima_of_result ||
           result == PTO_FP32 || result == PTO_FP16 || result == PTO_BF16 ||
           pto_refuse(fault, PTO_RULE_MAXIMA, "D is %s", pto_type_name(result));
}

static bool decode_shared(const PTOBundle *bundle, PTORoles roles,
                          PTOFault *fault)
{
    const PTOHeader *header = &bundle->header;
    unsigned transposed = role_if(header->fixed_point.trans_a, PTO_ROLE_A) |
                          role_if(header->fixed_point.trans_b, PTO_ROLE_B);

    if (bundle->shared_count != ctpop32(roles.shared)) {
        g_autofree char *text = roles_text(roles.shared);

        return pto_refuse(fault, PTO_RULE_MATRIX_SHARED,
                          "it binds %u Shared tiles for %s",
                          bundle->shared_count, text);
    }
    for (unsigned n = 0; n < bundle->shared_count; n++) {
        const PTORange *range = pto_shared_range(bundle, n);

        if (header->shared[n].size ||
            (range && range->flags & PTO_RANGE_ASSEMBLE)) {
            return pto_refuse(fault, PTO_RULE_OPERANDS,
                              "S%u is bound as a destination",
                              header->shared[n].id);
        }
    }
    if (roles.shared && pto_matrix_rules(bundle)->splits_rows &&
        bundle->mask != PTO_MASK_ALL) {
        return pto_refuse(fault, PTO_RULE_ALL_PES,
                          "it has a Shared operand, but the mask %s",
                          pto_mask_text(bundle->mask).text);
    }
    return !(transposed & roles.local) ||
           pto_refuse(fault, PTO_RULE_TRANSPOSE, "%s is Local",
                      pto_role_name(ctz32(transposed & roles.local)));
}

static bool decode_local(const PTOBundle *bundle, PTORoles roles,
                         PTOFault *fault)
{
    const PTOFixedPointAttributes *fp = &bundle->header.fixed_point;

    if (bundle->source_count != ctpop32(roles.local)) {
        g_autofree char *text = roles_text(roles.local);

        return pto_refuse(fault, PTO_RULE_OPERANDS,
                          "it binds %u Local sources, but takes %s",
                          bundle->source_count, text);
    }
    return bundle->result_count == 1 + fp->row_max + fp->group_max ||
           pto_refuse(fault, PTO_RULE_OPERANDS,
                      "it binds %u destinations, but makes D%s%s",
                      bundle->result_count, fp->row_max ? ", RowMaxOut" : "",
                      fp->group_max ? ", GroupMaxOut" : "");
}

/* C10: the ASL mistakes a hand's number for a tile's. */
static bool decode_name(const PTOBundle *bundle, PTORoles roles, PTORole role,
                        unsigned results, PTOFault *fault)
{
    unsigned selector = bundle->source[pto_role_index(roles.local, role)];

    for (unsigned n = 0; roles.local & BIT(role) && n < results; n++) {
        if (selector == bundle->result[n].hand) {
            return pto_refuse(fault, PTO_RULE_ACCUMULATOR_NAME,
                              "%s is %s and %s goes to %c, both numbered %u",
                              pto_role_name(role), pto_tile_name(selector),
                              n ? "a maximum" : "D", "tumn"[selector], selector);
        }
    }
    return true;
}

bool pto_matrix_decode(PTOBundle *bundle, const PTOConfig *config,
                       PTOFault *fault)
{
    const PTOFixedPointAttributes *fp = &bundle->header.fixed_point;
    PTORoles roles = pto_matrix_roles(bundle);

    if (!(bundle->header.seen & PTO_SEEN_FPATR)) {
        return pto_refuse(fault, PTO_RULE_FPATR, "the header has none");
    }
    if (!decode_types(bundle, fault) || !decode_controls(bundle, fault) ||
        !decode_shared(bundle, roles, fault) ||
        !decode_local(bundle, roles, fault)) {
        return false;
    }
    if (!config->compat &&
        (!decode_name(bundle, roles, PTO_ROLE_C, MIN(bundle->shifts, 1), fault) ||
         !decode_name(bundle, roles, PTO_ROLE_C_SCALES, bundle->shifts, fault))) {
        return false;
    }
    bundle->scalar_count = pto_quant_in_register(fp) +
                           (fp->relu == PTO_RELU_SCALAR);
    return true;
}
