/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The TLSU on Shared tiles: TLOAD, TSTORE and TMOV, a quarter for each PE
 *
 * The first write fixes a Shared tile's mask and writes all of its quarters,
 * so no tile is ever partly initialized.
 */
#include "qemu/osdep.h"
#include "qemu/log.h"
#include "gm.h"
#include "pe/warning.h"

static unsigned shared_number(const PTORun *run)
{
    return run->bundle->header.shared[0].id;
}

static bool is_allocated(const PTOSharedTile *shared)
{
    return qatomic_load_acquire(&shared->tile.size);
}

static bool decode_destination(PTOBundle *bundle, const PTOConfig *config,
                               PTOFault *fault)
{
    return bundle->header.shared[0].size ||
           pto_refuse(fault, PTO_RULE_OPERANDS,
                      "S%u is bound as a source, without a size",
                      bundle->header.shared[0].id);
}

static bool decode_source(PTOBundle *bundle, const PTOConfig *config,
                          PTOFault *fault)
{
    bool whole = bundle->op == PTO_OP_TSTORE ||
                 bundle->op == PTO_OP_TMOV_S2L_BROADCAST;

    if (bundle->header.shared[0].size) {
        return pto_refuse(fault, PTO_RULE_OPERANDS,
                          "S%u is bound as a destination",
                          bundle->header.shared[0].id);
    }
    return !whole || bundle->mask == PTO_MASK_ALL ||
           pto_refuse(fault, PTO_RULE_ALL_PES, "the mask is %s; %s takes any",
                      pto_mask_text(bundle->mask).text,
                      pto_op_name(bundle->op == PTO_OP_TSTORE
                                      ? PTO_OP_TSTORE_SPART
                                      : PTO_OP_TMOV_S2L_EXTRACT));
}

static bool complete_shape(PTORun *run, uint32_t size)
{
    const char *why = pto_shape_complete(run->bundle->release, &run->shape,
                                         size);

    return !why || pto_refuse(&run->fault, PTO_RULE_SIZE,
                              "S%u of %u bytes cannot be %s: %s",
                              shared_number(run), size,
                              pto_shape_text(&run->shape).text, why);
}

static bool refuse_shape(PTORun *run, uint32_t size)
{
    const PTOTile *tile = &run->shared[0]->tile;

    return pto_refuse(&run->fault, PTO_RULE_SHARED_FIXED,
                      "S%u is %s of %u bytes but the bundle has %s of %u",
                      shared_number(run), pto_shape_text(&tile->shape).text,
                      tile->size, pto_shape_text(&run->shape).text, size);
}

/* The Shared destination must be new, or already have run->shape. */
static bool check_write(PTORun *run)
{
    const PTOTile *tile = &run->shared[0]->tile;
    uint32_t size = pto_size_of_code(run->bundle->header.shared[0].size);
    unsigned mask = run->bundle->mask;

    if (!is_allocated(run->shared[0])) {
        run->new_shared = (PTOTile) {
            .size = size, .shape = run->shape, .mask = mask,
            .copies = run->bundle->copies,
        };
        run->added += pto_tile_charge(&run->new_shared);
        return true;
    }
    if (tile->size != size || !pto_same_shape(&tile->shape, &run->shape)) {
        return refuse_shape(run, size);
    }
    return !(mask & ~tile->mask) ||
           pto_refuse(&run->fault, PTO_RULE_SHARED_FIXED,
                      "S%u has mask %s but the bundle %s", shared_number(run),
                      pto_mask_text(tile->mask).text, pto_mask_text(mask).text);
}

/*
 * Makes view[0] the part of the Shared source that run->shape names.  One that
 * was never written can be read too, as a tile of @size bytes.
 */
static bool check_read(PTORun *run, uint32_t size)
{
    const PTOTile *tile = &run->shared[0]->tile;
    PTOShape *shape = &run->shape;
    PTOTile *view = &run->view[0];

    if (!is_allocated(run->shared[0])) {
        if (!complete_shape(run, size)) {
            return false;
        }
        if (size > run->file->core->capacity) {
            return pto_refuse(&run->fault, PTO_RULE_CAPACITY,
                              "S%u would have %u bytes, of %u",
                              shared_number(run), size,
                              run->file->core->capacity);
        }
        *view = (PTOTile) { .data = pto_scratch(run, size), .shape = *shape };
        pto_shared_fill_unwritten(view, shared_number(run), PTO_MASK_ALL);
        return true;
    }
    if (tile->size != size || tile->shape.columns != shape->columns ||
        tile->shape.type != shape->type ||
        tile->shape.layout != shape->layout) {
        return refuse_shape(run, size);
    }
    if (shape->valid_rows > tile->shape.valid_rows ||
        shape->valid_columns > tile->shape.valid_columns) {
        return pto_refuse(&run->fault, PTO_RULE_REGION,
                          "LB1 and LB0 name %ux%u but S%u is %s",
                          shape->valid_rows, shape->valid_columns,
                          shared_number(run),
                          pto_shape_text(&tile->shape).text);
    }
    shape->rows = tile->shape.rows;
    *view = (PTOTile) { .data = tile->data, .shape = *shape };
    return true;
}

static bool probe_quarters(PTORun *run, MMUAccessType access)
{
    unsigned bits = pto_type_bits(run->shape.type);
    PTOFault first = { .order = UINT32_MAX };

    FOR_EACH_QUARTER(pe, run->quarters) {
        PTOTransfer *transfer = &run->transfer[pe];
        bool own = pe == run->file->pe; /* absent PEs hold zero */

        *transfer = (PTOTransfer) {
            .base = own ? run->scalar[0] : 0,
            .stride = !run->bundle->has_scalars
                          ? pto_row_bytes(run->shape.columns, bits)
                          : own ? run->scalar[1] : 0,
            .rect = pto_quarter_rect(&run->shape, pe),
            .bits = bits,
        };
        if (!transfer->rect.rows) {
            continue;
        }
        if (!own) {
            static bool warned;

            pto_warn_once(&warned, run->ra,
                          "%s of S%u: " PTO_WHEN_ALONE ", PE1 to PE3 hold "
                          "zero in every register, so their quarters go to "
                          "address 0; use " PTO_FOR_OTHERS,
                          pto_op_name(run->bundle->op), shared_number(run));
        }
        if (qemu_loglevel_mask(LOG_GUEST_ERROR)) {
            pto_gm_warn_stride(run, &run->shape, transfer->stride);
        }
        if (!pto_gm_probe(run, transfer, access) &&
            run->fault.order < first.order) {
            first = run->fault;
        }
    }
    if (first.order == UINT32_MAX) {
        return true;
    }
    run->fault = first;
    return false;
}

static bool decode_load(PTOBundle *bundle, const PTOConfig *config,
                        PTOFault *fault)
{
    unsigned missing = ~bundle->header.dimensions & (BIT(0) | BIT(1));

    if (missing) {
        return pto_refuse(fault, PTO_RULE_DIMENSIONS, "LB%u is missing",
                          ctz32(missing));
    }
    return decode_destination(bundle, config, fault);
}

static bool check_load(PTORun *run)
{
    if (!(run->bundle->header.dimensions & BIT(2)) || !run->shape.columns) {
        run->shape.columns = run->shape.valid_columns; /* E9 */
    }
    return complete_shape(run, pto_size_of_code(
                                   run->bundle->header.shared[0].size)) &&
           check_write(run);
}

static bool probe_load(PTORun *run)
{
    return probe_quarters(run, MMU_DATA_LOAD);
}

static void run_load(PTORun *run)
{
    FOR_EACH_QUARTER(pe, run->quarters) {
        pto_gm_load(run, &run->transfer[pe], &run->shared[0]->tile);
    }
    qatomic_set(&run->shared[0]->published, true);
}

static bool check_store(PTORun *run)
{
    uint32_t size = qatomic_load_acquire(&run->shared[0]->tile.size);

    if (!size) {
        uint64_t bits = (uint64_t)run->shape.valid_rows * run->shape.columns *
                        pto_type_bits(run->shape.type);

        size = MIN(pow2ceil(MAX(DIV_ROUND_UP(bits, 8), PTO_TILE_MIN_SIZE)),
                   pto_size_of_code(PTO_SHARED_SIZE_MAX));
    }
    return pto_check_nonzero_dimensions(run, BIT(0) | BIT(1) | BIT(2)) &&
           check_read(run, size);
}

static bool probe_store(PTORun *run)
{
    return probe_quarters(run, MMU_DATA_STORE);
}

typedef struct Span {
    uint64_t start, end;
    unsigned pe;
} Span;

static int compare_spans(const void *a, const void *b)
{
    const Span *x = a, *y = b;

    return (x->start > y->start) - (x->start < y->start);
}

/* Hardware would hide this, and let either PE win. */
static void warn_of_overlap(const PTORun *run)
{
    const PTOCoreTiles *core = run->file->core;
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(Span));
    uint64_t end[PTO_QUARTERS] = { 0 };

    FOR_EACH_QUARTER(pe, run->bundle->mask) {
        const PTOTileFile *file = core->pes[pe] ?: run->file;
        const PTOTransfer *transfer = &file->run.transfer[pe];

        for (unsigned n = 0; n < transfer->rect.rows; n++) {
            uint64_t start = pto_transfer_address(transfer,
                                                  transfer->rect.row + n);
            Span span = { start, start + transfer->bytes, pe };

            g_array_append_val(spans, span);
        }
    }
    g_array_sort(spans, compare_spans);
    for (unsigned n = 0; n < spans->len; n++) {
        const Span *span = &g_array_index(spans, Span, n);

        FOR_EACH_QUARTER(pe, PTO_MASK_ALL & ~pto_mask_of_pe(span->pe)) {
            if (end[pe] > span->start) {
                pto_log_guest_error(
                    run->ra, "core %u: %s of S%u: PE%u and PE%u "
                    "both write the byte at 0x%" PRIx64 ", in no defined order",
                    core->id, pto_op_name(run->bundle->op), shared_number(run),
                    MIN(pe, span->pe), MAX(pe, span->pe), span->start);
                return;
            }
        }
        end[span->pe] = MAX(end[span->pe], span->end);
    }
}

static void run_store(PTORun *run)
{
    bool first = run->bundle->mask < run->quarters * 2;

    if (first && qemu_loglevel_mask(LOG_GUEST_ERROR)) {
        warn_of_overlap(run);
    }
    if (is_power_of_2(run->quarters) || run->shape.layout == PTO_LAYOUT_ND) {
        FOR_EACH_QUARTER(pe, run->quarters) {
            pto_gm_store(run, &run->transfer[pe], &run->view[0]);
        }
        return;
    }

    /* One PE moves quarters that lie side by side: keep row-major order. */
    for (unsigned row = 0; row < run->shape.valid_rows; row++) {
        FOR_EACH_QUARTER(pe, run->quarters) {
            pto_gm_store_row(run, &run->transfer[pe], &run->view[0], row);
        }
    }
}

static void copy_quarters(const PTOTile *to, const PTOTile *from,
                          unsigned quarters)
{
    FOR_EACH_QUARTER(pe, quarters) {
        PTORect rect = pto_quarter_rect(&from->shape, pe);

        pto_tile_copy(to, rect.row, rect.column, from, rect);
    }
}

static bool check_to_shared(PTORun *run)
{
    const PTOTile *source = run->src[0];
    uint32_t size = pto_size_of_code(run->bundle->header.shared[0].size);

    run->shape = source->shape;
    if (!complete_shape(run, size)) {
        return false;
    }
    if (source->size != size || run->shape.rows != source->shape.rows) {
        return pto_refuse(&run->fault, PTO_RULE_SIZE,
                          "%s is %s of %u bytes but S%u has %u",
                          pto_source_name(run, 0),
                          pto_shape_text(&source->shape).text, source->size,
                          shared_number(run), size);
    }
    return check_write(run);
}

static void run_to_shared(PTORun *run)
{
    copy_quarters(&run->shared[0]->tile, run->src[0], run->quarters);
    if (run->bundle->op == PTO_OP_TMOV_L2S_PUBLISH) {
        qatomic_set(&run->shared[0]->published, true);
    }
}

/* The result counts as defined exactly when the mask is 1111. */
static bool check_extract(PTORun *run)
{
    if (run->bundle->mask != PTO_MASK_ALL) {
        run->dst[0].defined = run->quarters;
    }
    return check_read(run, run->dst[0].size);
}

static bool check_broadcast(PTORun *run)
{
    return pto_check_published(run, 0) && check_read(run, run->dst[0].size);
}

static void run_to_local(PTORun *run)
{
    copy_quarters(&run->dst[0], &run->view[0], run->dst[0].defined);
}

#define SHARED(name)                                                      \
    .op = PTO_OP_##name, .form = PTO_FORM_SHARED, .shared = 1,            \
    .types = PTO_TYPES_ALL, .attributes = PTO_ATTR_LAYOUT
#define STORE(name)                                                       \
    SHARED(name), .dimensions = PTO_DIMS_INHERIT, .scalars = 2,           \
    .decode = decode_source, .check = check_store, .probe = probe_store,  \
    .run = run_store
#define TO_SHARED(name)                                                   \
    SHARED(name), .dimensions = PTO_DIMS_OWN, .sources = 1,               \
    .source = { PTO_SRC_OR_BYTES }, .decode = decode_destination,         \
    .check = check_to_shared, .run = run_to_shared
#define TO_LOCAL(name)                                                    \
    SHARED(name), .dimensions = PTO_DIMS_INHERIT, .results = 1,           \
    .decode = decode_source, .run = run_to_local

const PTOSchema pto_shared_schemas[] = {
    { SHARED(TLOAD), .dimensions = PTO_DIMS_OWN, .scalars = 2,
      .decode = decode_load, .check = check_load, .probe = probe_load,
      .run = run_load },
    { STORE(TSTORE) },
    { STORE(TSTORE_SPART) },
    { TO_SHARED(TMOV_L2S_INSERT) },
    { TO_SHARED(TMOV_L2S_PUBLISH) },
    { TO_LOCAL(TMOV_S2L_BROADCAST), .check = check_broadcast },
    { TO_LOCAL(TMOV_S2L_EXTRACT), .check = check_extract },
    { }
};
