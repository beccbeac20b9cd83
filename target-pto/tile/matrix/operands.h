/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The operands of a matrix operation: D = C + A * B + bias, then B.FPATR.
 * Which of them exist, and where each is bound, follows from the header.
 */
#ifndef PTO_TILE_MATRIX_OPERANDS_H
#define PTO_TILE_MATRIX_OPERANDS_H

#include "numeric/matrix/matrix.h"
#include "split.h"

/* The variant of a row. */
enum {
    PTO_MATRIX_BIAS = BIT(0),
    PTO_MATRIX_ACC = BIT(1),
    PTO_MATRIX_MX = BIT(2),
    PTO_MATRIX_VECTOR = BIT(3),
};

#define PTO_TYPES_MX_SCALED                                                  \
    (PTO_TYPE(E4M3) | PTO_TYPE(E5M2) | PTO_TYPE(E2M1X2) | PTO_TYPE(E1M2X2) | \
     PTO_TYPE(HIF4X2))

/* The sources, in the order in which B.IOT and B.IOS bind them. */
typedef enum PTORole {
    PTO_ROLE_C,
    PTO_ROLE_A,
    PTO_ROLE_A_SCALES,
    PTO_ROLE_B,
    PTO_ROLE_B_SCALES,
    PTO_ROLE_BIAS,
    PTO_ROLE_C_SCALES,
    PTO_ROLE_ROW_MAX,
    PTO_ROLE_QUANT,
    PTO_ROLE_SLOPES,
    PTO_ROLE_COUNT
} PTORole;

/* Sets of roles. */
typedef struct PTORoles {
    unsigned local, shared;
} PTORoles;

/* With a wrong number of B.IOS, the Shared roles are not that many. */
PTORoles pto_matrix_roles(const PTOBundle *bundle);

/* The place of @role among the bindings of its set. */
static inline unsigned pto_role_index(unsigned set, PTORole role)
{
    return ctpop32(set & (BIT(role) - 1));
}

/* NULL if the bundle has no such source. */
static inline const PTOTile *pto_role_tile(const PTORun *run, PTORoles roles,
                                           PTORole role)
{
    if (roles.shared & BIT(role)) {
        return &run->shared[pto_role_index(roles.shared, role)]->tile;
    }
    return roles.local & BIT(role) ? run->src[pto_role_index(roles.local, role)]
                                   : NULL;
}

typedef struct PTOMatrixSize {
    unsigned m, n, k;
    unsigned first_row, all_rows; /* this PE's m among those that LB0 gives */
} PTOMatrixSize;

PTOMatrixSize pto_matrix_size(const PTORun *run);

/* The type of D. */
static inline PTODataType pto_matrix_result_type(const PTOBundle *bundle)
{
    return pto_post_process_type(bundle->header.fixed_point.pre_quant,
                                 pto_sum_type(bundle->type));
}

/* What the releases do differently, beside the shapes in check.c. */
typedef struct PTOMatrixRules {
    bool splits_rows;      /* LB0 counts those of all PEs, if B is Shared */
    bool shared_by_column; /* a row of a Shared B is a column, unless TransB */
    bool scales_by_column; /* so is a row of B's scales */
    bool scales_may_turn;  /* with their factor, under TransA or TransB */
    bool maxima_of_result; /* rather than of the sums */
} PTOMatrixRules;

const PTOMatrixRules *pto_matrix_rules(const PTOBundle *bundle);

/* Whether an operand's rows in the product are its tile's columns. */
bool pto_matrix_transposes(const PTORun *run, PTORole role);

/* The columns of a group, for GroupMaxOut. */
static inline unsigned pto_group_columns(const PTOFixedPointAttributes *fp)
{
    return fp->group_n == 1 ? 8 : 16 * (fp->group_n - 1);
}

static inline bool pto_quant_in_register(const PTOFixedPointAttributes *fp)
{
    return pto_quant_mode(fp->pre_quant)->parameter == PTO_PARAMETER_SCALAR;
}

/* The checks that every row of the table shares. */
bool pto_matrix_decode(PTOBundle *bundle, const PTOConfig *config,
                       PTOFault *fault);
bool pto_matrix_check_shapes(PTORun *run);
bool pto_matrix_check(PTORun *run);
bool pto_matrix_is_idle(const PTORun *run);

/* "A", "the bias" */
const char *pto_role_name(PTORole role);

#endif
