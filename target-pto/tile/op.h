/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a tile operation is made of: a row of a table that says what it takes,
 * a check for what no row can say, and a function that computes.
 *
 * Every refusal is the same trap, so checks may come in any order, except that
 * memory is probed last.  Nothing changes until all checks have passed.
 */
#ifndef PTO_TILE_OP_H
#define PTO_TILE_OP_H

#include "exec/mmu-access-type.h"
#include "numeric/kernels.h"
#include "bundle.h"

typedef enum PTORule {
#define RULE(identifier, name, sentence) PTO_RULE_##identifier,
#include "rules.def"
#undef RULE
    PTO_RULE_COUNT
} PTORule;

typedef struct PTOFault {
    uint8_t rule;     /* PTORule */
    bool illegal;     /* ILLEGAL_INST rather than BUNDLE_TRAP */
    uint32_t order;   /* of the faults of a collective, the least is taken */
    uint64_t address; /* for the rules ALIGNED and MAPPED */
    CPUPTOState *space; /* for MAPPED, whose address it is; NULL if not known */
    uint32_t cause;     /* and the cause in that PE's TRAPNO */
    PTOOverflow overflow; /* for CAPACITY and LIVE */
    uint64_t consumer;    /* for CONSUMED: that bundle's BPC, if it is known */
    char values[200];
} PTOFault;

/* Records the values that broke @rule.  Returns false. */
bool G_GNUC_PRINTF(3, 4) __attribute__((cold))
pto_refuse(PTOFault *fault, PTORule rule, const char *format, ...);

/* Sets of data types. */
#define PTO_TYPE(name) BIT(PTO_##name)
#define PTO_TYPES_WIDE_INTEGER (PTO_TYPE(S64) | PTO_TYPE(U64))
#define PTO_TYPES_INTEGER                                                \
    (PTO_TYPES_WIDE_INTEGER | PTO_TYPE(S32) | PTO_TYPE(U32) |            \
     PTO_TYPE(S16) | PTO_TYPE(U16) | PTO_TYPE(S8) | PTO_TYPE(U8))
#define PTO_TYPES_FLOAT                                                  \
    (PTO_TYPE(FP64) | PTO_TYPE(FP32) | PTO_TYPE(TF32) | PTO_TYPE(HF32) | \
     PTO_TYPE(FP16) | PTO_TYPE(BF16) | PTO_TYPE(E4M3) | PTO_TYPE(E5M2))
#define PTO_TYPES_ARITHMETIC (PTO_TYPES_INTEGER | PTO_TYPES_FLOAT)
#define PTO_TYPES_4_BIT                                                  \
    (PTO_TYPE(E2M1X2) | PTO_TYPE(E1M2X2) | PTO_TYPE(HIF4X2) |            \
     PTO_TYPE(S4X2) | PTO_TYPE(U4X2))
#define PTO_TYPES_64_BIT (PTO_TYPES_WIDE_INTEGER | PTO_TYPE(FP64))
#define PTO_TYPES_ALL                                                    \
    (PTO_TYPES_ARITHMETIC | PTO_TYPES_4_BIT | PTO_TYPE(HIF8) |           \
     PTO_TYPE(E3M2) | PTO_TYPE(E2M3) | PTO_TYPE(E8M0))

/* The fields of B.DATR that may be other than zero. */
enum {
    PTO_ATTR_TYPE = BIT(0),
    PTO_ATTR_LAYOUT = BIT(1),
    PTO_ATTR_PAD = BIT(2),
    PTO_ATTR_COMPARE = BIT(3),
    PTO_ATTR_ROUND = BIT(4),
    PTO_ATTR_SATURATE = BIT(5),
    PTO_ATTR_CANONICALIZE = BIT(6),
    PTO_ATTR_CELLS = BIT(7), /* Layout, if it says that all is in M16 or M32 */
};

/* The ISA's name for the field of PTO_ATTR_* with bit @n. */
const char *pto_attribute_name(unsigned n);

/* How LB0, LB1 and LB2 become valid columns, valid rows and columns. */
typedef enum PTODimensions {
    /* LB0 is needed and none may be zero.  LB1 defaults to 1, LB2 to LB0. */
    PTO_DIMS_SHAPE,
    /* One omitted or zero is the first source's; with none, as above. */
    PTO_DIMS_INHERIT,
    /* None may be given, and all are the first source's. */
    PTO_DIMS_NONE,
    /* They are taken as they are, 1 if omitted, and the check judges them. */
    PTO_DIMS_OWN,
    /* As PTO_DIMS_INHERIT, even in a release that has nothing else inherit. */
    PTO_DIMS_PART,

    /* Such a release reads the first two as this, which needs no LB0, */
    PTO_DIMS_DEFAULTED,
    /* and the third as this, which lets each be given as 1. */
    PTO_DIMS_ONES,
    PTO_DIMS_COUNT
} PTODimensions;

/*
 * A source must be allocated, fully defined, no predicate and in no matrix
 * layout.  These flags ask for more, or for less.
 */
enum {
    PTO_SRC_TYPE = BIT(0),        /* has the block start's type */
    PTO_SRC_INTEGER = BIT(1),     /* has any integer type */
    PTO_SRC_ROW_MAJOR = BIT(2),
    PTO_SRC_LAYOUT = BIT(3),      /* has the layout that B.DATR converts to */
    PTO_SRC_VALID = BIT(4),       /* has the valid region of run->shape */
    PTO_SRC_COLUMNS = BIT(5),     /* has the columns of run->shape */
    PTO_SRC_LIKE_FIRST = BIT(6),  /* has the whole shape and type of source 0 */
    PTO_SRC_LIKE_RESULT = BIT(7), /* the same, of the default result */
    PTO_SRC_ENCODINGS = BIT(8),   /* holds only valid encodings */
    PTO_SRC_PREDICATE = BIT(9),   /* is a predicate */

    PTO_SRC_OR_BYTES = BIT(10),     /* a predicate passes, read as U8 bytes */
    PTO_SRC_OR_PREDICATE = BIT(11), /* a predicate passes as it is */
    PTO_SRC_OR_MATRIX = BIT(12),    /* a matrix layout passes */
    PTO_SRC_OR_PARTIAL = BIT(13),   /* one defined quarter will do */
    PTO_SRC_OR_UNDEFINED = BIT(14), /* need only be allocated */
    PTO_SRC_UNREAD = BIT(15),       /* an entry, which may even be free */
};

enum {
    PTO_NO_IOR = BIT(0),       /* refuses even a B.IOR of zeros */
    PTO_NEEDS_IOR = BIT(1),
    PTO_ANY_GROUPING = BIT(2), /* operands may be spread over any B.IOTs */
    PTO_OWN_OPERANDS = BIT(3), /* decode() counts them, and sets scalar_count */
    PTO_OWN_RESULT = BIT(4),   /* check() describes every result */
    PTO_WRITES_GPR = BIT(5),   /* B.IOR may have a RegDst */
    PTO_MASKABLE = BIT(6),     /* may have an execution mask */
    PTO_ANY_LAYOUT = BIT(7),   /* decode() judges B.DATR's layout */
    PTO_START_TYPE = BIT(8),   /* B.DATR's type 0 never overrides the start's */
    PTO_SHARED_RANGES = BIT(9), /* its Shared operands may have ranges */
    PTO_NO_PARTS = BIT(10),     /* its result cannot be assembled */
};

/* An operation has a row for each form that it takes. */
typedef enum PTOForm {
    PTO_FORM_LOCAL,
    PTO_FORM_SHARED,        /* with B.IOS */
    PTO_FORM_MATRIX_LAYOUT, /* with a B.DATR that converts a matrix layout */
    PTO_FORM_ATOMIC,        /* with a B.DATR that says Canonicalize */
    PTO_FORM_REGISTER,      /* with its predicate in registers */
    PTO_FORM_SHARED_ATOMIC, /* with that and B.IOS */
    PTO_FORM_WEIGHTS,       /* with B.IOS and a layout of filters */
    PTO_FORM_COUNT
} PTOForm;

typedef struct PTORun PTORun;

#define PTO_CALL_SOURCES 3

/* All of an operation that is one kernel, but for where its operands are. */
typedef struct PTOCall {
    const PTOKernel *kernel;
    PTOKernelArgs args; /* with want_flags, they go to the sticky flags */
    unsigned b_offset;  /* in bytes */
    bool b_is_register;
    bool keeps_b;       /* pto_kernel_prepare() has set it */
} PTOCall;

struct PTOSchema {
    PTOTileOp op; /* PTO_OP_NONE ends a table */
    PTOForm form;
    uint32_t types; /* of the block start */
    PTOReleases releases; /* if fewer than its class's; this row then wins */
    uint8_t attributes;
    uint16_t flags;
    PTODimensions dimensions;
    uint8_t sources, results, shared, scalars; /* how many */
    uint16_t every_source;
    uint16_t source[PTO_MAX_SOURCES];
    bool copies_rows; /* a TLOAD or TSTORE of run->shape, with no check() */
    int variant; /* the class's own, such as a PTOKernelOp */

    /*
     * Optional: further checks of the header alone, made at translation.  It
     * may put a more special row in bundle->schema.
     */
    bool (*decode)(PTOBundle *bundle, const PTOConfig *config, PTOFault *fault);

    /*
     * Optional: further checks of dimensions and descriptors alone, which may
     * set run->shape and describe result 0.  They are not repeated in a loop.
     */
    bool (*check_shapes)(PTORun *run);

    /* Optional: whether this PE has no rows.  Then check() is all that runs. */
    bool (*is_idle)(const PTORun *run);

    /* Optional: further checks of operands.  Changes only *run. */
    bool (*check)(PTORun *run);

    /* Optional: checks each memory access, after all else. */
    bool (*probe)(PTORun *run);

    /* Fills the valid region of each result.  Cannot fail. */
    void (*run)(PTORun *run);

    /*
     * Optional, with pto_run_call() for run(). It may depend only on what
     * check_shapes() does, and is not repeated in a loop.  Then check() may
     * refuse only invalid encodings, and integer divisors that are zero.
     */
    PTOCall (*call)(const PTORun *run);
};

/* The tables, one for each class of operations. */
#define CLASS(name, releases) \
    extern const PTOSchema pto_##name##_schemas[];
#include "classes.def"
#undef CLASS

/* NULL if @op has no such form. */
const PTOSchema *pto_find_schema(const PTOTileRelease *release, PTOTileOp op,
                                 PTOForm form);

typedef struct PTOSharedTile {
    PTOTile tile; /* free until it is first written; all of it has values */
    bool published;
    uint64_t origin; /* the BPC of the bundle that made or consumed it */
} PTOSharedTile;

/* The valid elements of one PE's part of a tile, and their place in memory. */
typedef struct PTOTransfer {
    uint64_t base;   /* of the tile's row 0, column 0 */
    uint64_t stride; /* in bytes */
    PTORect rect;
    unsigned bits;
    uint32_t bytes;  /* of a row; this and the rest are set by the probe */
    uint8_t *host;   /* of the first element, if all lie in plain RAM */
    uint64_t lowest, span; /* and then the range of addresses that holds them */
    bool in_pages;   /* otherwise, whether that range is unwatched RAM */
    uint8_t *bounce; /* and for a row of four-bit elements */
} PTOTransfer;

/* One PE's attempt at one bundle. */
struct PTORun {
    const PTOBundle *bundle;
    PTOTileFile *file;
    CPUPTOState *env;
    PTORegisters registers;
    const PTOConfig *config;

    /* From LB0 to LB2, the second type and B.DATR's layout; rows is zero. */
    PTOShape shape;
    uint64_t scalar[PTO_MAX_SCALARS]; /* zero without B.IOR */
    const PTOTile *src[PTO_MAX_SOURCES];
    PTOSharedTile *shared[PTO_SHARED_BINDINGS];

    /* Under an execution mask, 0 or 1 for each element; otherwise NULL. */
    const uint8_t *active;
    unsigned active_columns;

    /*
     * Results get their buffers after the checks, unless check() has set data
     * to a source's, and never overlap a source.
     */
    PTOTile dst[PTO_MAX_RESULTS];

    PTOFault fault;

    /* The rest is for the TLSU, handoff and the run itself. */
    uintptr_t ra;      /* on the thread that does the work */
    unsigned quarters; /* those that this PE moves */
    unsigned consumes; /* the bundle's, as they apply to this PE */
    PTOTile *entry[PTO_MAX_SOURCES];
    PTOTile view[PTO_MAX_SOURCES];
    PTOTile new_shared; /* a Shared tile that this bundle allocates */
    uint32_t added;     /* the charge of all that it allocates */
    unsigned owned;     /* how many of the results hold on to a buffer */
    uint32_t live;      /* these three are capacity.c's */
    unsigned read_count;
    PTOTile *read[PTO_MAX_SOURCES];
    PTOTransfer transfer[PTO_QUARTERS];
    struct {
        uint64_t address, length;
        MMUAccessType access;
    } watched; /* in a collective, the first row that has a watchpoint */
    struct PTOLane *lanes;
    unsigned lane_count;
    uint32_t window_bytes; /* that a load of windows has taken from memory */
};

/*
 * Describes result @n.  Rows are derived from its size, and in a matrix layout
 * so are columns.  Unless the row says PTO_OWN_RESULT, result 0 is run->shape.
 */
bool pto_result(PTORun *run, unsigned n, PTOShape shape);

/* The same, but an M16 or M32 result keeps the physical columns of @shape. */
bool pto_result_wide(PTORun *run, unsigned n, PTOShape shape);

/* Result @n takes a name on this PE, but neither values nor capacity. */
void pto_result_absent(PTORun *run, unsigned n);

/* Describes result @n as a predicate with the geometry of @like. */
bool pto_result_predicate(PTORun *run, unsigned n, const PTOShape *like);

/* LB@n, or 1 if it is omitted. */
static inline unsigned pto_dimension(const PTORun *run, unsigned n)
{
    return run->bundle->header.dimensions & BIT(n) ? run->registers.dimension[n]
                                                   : 1;
}

/* Refuses a zero in those of @dimensions (bit n: LBn) that are given. */
bool pto_check_nonzero_dimensions(PTORun *run, unsigned dimensions);

/* The entry that @selector names must have all its values. */
bool pto_check_readable(PTORun *run, unsigned selector);

/* Shared source @n must be whole and published. */
bool pto_check_published(PTORun *run, unsigned n);

/* Aligned memory that lasts until the bundle ends; for a dozen calls. */
void *pto_scratch(PTORun *run, uint32_t size);

/* Sets sticky PTO_FLAG_*. */
static inline void pto_run_set_flags(PTORun *run, unsigned flags)
{
    *run->registers.fp_flags |= flags;
}

/* The first source is a; b is the scalar, or the second or only source. */
static inline void pto_call_bind(PTOCall *call, void *result,
                                 const PTOTile *const *sources, unsigned count,
                                 const uint64_t *scalar)
{
    const uint8_t *b = count > 1 ? sources[1]->data :
                       call->b_is_register ? (const void *)scalar
                                           : sources[0]->data;

    call->args.dst = result;
    call->args.a = sources[0]->data;
    if (count > 1 || !call->keeps_b) {
        call->args.b = b + call->b_offset; /* the host is little-endian */
    }
    if (count > 2) {
        call->args.c = sources[2]->data;
    }
}

/* For a row with PTO_WRITES_GPR. */
static inline void pto_run_set_gpr(PTORun *run, uint64_t value)
{
    if (run->bundle->destination) {
        run->registers.gpr[run->bundle->destination] = value;
    }
}

static inline const char *pto_source_name(const PTORun *run, unsigned n)
{
    return pto_tile_name(run->bundle->source[n]);
}

#endif
