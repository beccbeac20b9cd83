/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * BSTART.TIMG2COL, which unfolds an image, and the TLOAD of filters that match
 */
#include "qemu/osdep.h"
#include "tile/matrix/split.h"
#include "shared.h"
#include "window.h"

#define TYPES                                                            \
    (PTO_TYPE(FP32) | PTO_TYPE(TF32) | PTO_TYPE(HF32) | PTO_TYPE(FP16) | \
     PTO_TYPE(BF16) | PTO_TYPE(HIF8) | PTO_TYPE(E4M3) | PTO_TYPE(E5M2) | \
     PTO_TYPE(E8M0) | (PTO_TYPES_INTEGER & ~PTO_TYPES_WIDE_INTEGER))

static bool is_image(const PTORun *run)
{
    return run->bundle->op == PTO_OP_TIMG2COL_GM;
}

static PTOWindows image_windows(const uint64_t *word)
{
    return (PTOWindows) {
        .images = 1,
        .channels = extract64(word[0], 32, 16),
        .down = {
            .size = extract64(word[0], 0, 16),
            .taps = extract64(word[0], 48, 8),
            .pad_before = extract64(word[1], 0, 8),
            .pad_after = extract64(word[1], 16, 8),
            .dilation = extract64(word[1], 32, 5),
            .stride = extract64(word[1], 42, 6),
        },
        .across = {
            .size = extract64(word[0], 16, 16),
            .taps = extract64(word[0], 56, 8),
            .pad_before = extract64(word[1], 8, 8),
            .pad_after = extract64(word[1], 24, 8),
            .dilation = extract64(word[1], 37, 5),
            .stride = extract64(word[1], 48, 6),
        },
        .first_row = extract64(word[2], 0, 32),
        .first_column = extract64(word[2], 32, 32),
    };
}

static PTOWindowAxis filter_axis(unsigned taps)
{
    return (PTOWindowAxis) {
        .size = taps, .taps = taps, .dilation = 1, .stride = 1,
    };
}

static PTOWindows filter_windows(const uint64_t *word)
{
    return (PTOWindows) {
        .images = extract64(word[0], 16, 16),
        .channels = extract64(word[0], 0, 16),
        .down = filter_axis(extract64(word[0], 32, 8)),
        .across = filter_axis(extract64(word[0], 40, 8)),
        .first_row = extract64(word[1], 0, 32),
        .first_column = extract64(word[1], 32, 32),
    };
}

static const uint64_t *parameters(const PTORun *run)
{
    return &run->scalar[is_image(run) ? PTO_IOR_SOURCES : 1];
}

static PTOWindows windows_of(const PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    PTOWindows windows = is_image(run) ? image_windows(parameters(run))
                                       : filter_windows(parameters(run));

    windows.base = run->scalar[0];
    windows.bytes = pto_type_bits(bundle->type) / 8;
    windows.planar = bundle->header.data.layout == PTO_LAYOUT_CODE_OIHW2NK ||
                     bundle->source_layout != PTO_LAYOUT_ND;
    return windows;
}

/* The rows that this PE loads. */
static PTORowShare share_of(const PTORun *run)
{
    const PTOBundle *bundle = run->bundle;
    unsigned rows = pto_dimension(run, 1), pe = run->file->pe;
    unsigned pes = ctpop8(bundle->mask);
    unsigned rank = ctpop8(bundle->mask >> (PTO_QUARTERS - pe));

    if (!bundle->shared_count) {
        return pto_row_share(rows, bundle->layout == PTO_LAYOUT_M16 ? 16 : 32,
                             pe);
    }
    if (pes == 1) {
        return (PTORowShare) { 0, rows };
    }
    if (is_image(run)) {
        return pto_row_share(rows, pto_rows_for_each_pe(rows), pe);
    }
    return (PTORowShare) {
        rank * (rows / pes) + MIN(rank, rows % pes),
        rows / pes + (rank < rows % pes),
    };
}

static bool axis_is_empty(const PTOWindowAxis *axis)
{
    return !axis->size || !axis->taps || !axis->dilation || !axis->stride;
}

static bool check_parameters(PTORun *run, const PTOWindows *w)
{
    uint64_t reserved = is_image(run) ? parameters(run)[1] >> 54
                                      : parameters(run)[0] >> 48;

    if (reserved) {
        return pto_refuse(&run->fault, PTO_RULE_WINDOWS, "%s are not zero",
                          is_image(run) ? "bits 63:54 of the second parameter"
                                        : "bits 63:48 of the shape");
    }
    return (w->images && w->channels && !axis_is_empty(&w->down) &&
            !axis_is_empty(&w->across)) ||
           pto_refuse(&run->fault, PTO_RULE_WINDOWS,
                      "a size, dilation or stride is zero");
}

static bool check_crop(PTORun *run, const PTOWindows *w)
{
    const PTOShape *shape = &run->shape;
    unsigned group = PTO_CHANNEL_GROUP_BYTES / w->bytes;

    if ((shape->valid_columns | shape->columns | w->first_column) % group ||
        shape->valid_columns > shape->columns ||
        (!is_image(run) && !is_power_of_2(shape->columns))) {
        return pto_refuse(&run->fault, PTO_RULE_CHANNEL_GROUPS,
                          "LB0 is %u, LB2 %u and the first column %" PRIu64
                          ", in groups of %u", shape->valid_columns,
                          shape->columns, w->first_column, group);
    }
    return (w->first_row + shape->valid_rows <= pto_windows_rows(w) &&
            w->first_column + shape->valid_columns <= pto_windows_columns(w)) ||
           pto_refuse(&run->fault, PTO_RULE_REGION,
                      "it takes %ux%u from row %" PRIu64 ", column %" PRIu64
                      " of %" PRIu64 "x%" PRIu64, shape->valid_rows,
                      shape->valid_columns, w->first_row, w->first_column,
                      pto_windows_rows(w), pto_windows_columns(w));
}

static bool check_windows(PTORun *run)
{
    PTOWindows windows = windows_of(run);
    unsigned most = !is_image(run) ? UINT16_MAX :
                    run->bundle->layout == PTO_LAYOUT_M16
                    ? PTO_MAX_SPLIT_ROWS / 2 : PTO_MAX_SPLIT_ROWS;

    run->shape = (PTOShape) {
        .valid_columns = pto_dimension(run, 0),
        .valid_rows = pto_dimension(run, 1),
        .columns = pto_dimension(run, 2),
        .type = run->bundle->type,
    };
    run->transfer[run->file->pe] = (PTOTransfer) {
        .base = windows.base,
        .rect.rows = share_of(run).rows,
        .bytes = run->shape.valid_columns * windows.bytes,
    };
    if (run->shape.valid_rows > most) {
        return pto_refuse(&run->fault, PTO_RULE_DIMENSIONS,
                          "LB1 is %u, but four PEs hold %u rows",
                          run->shape.valid_rows, most);
    }
    return pto_check_nonzero_dimensions(run, BIT(0) | BIT(1) | BIT(2)) &&
           check_parameters(run, &windows) && check_crop(run, &windows);
}

/* The first PE of the mask says INIT and the last LAST, but none an offset. */
static bool check_phase(PTORun *run, const PTORange *range)
{
    unsigned mask = run->bundle->mask, self = pto_mask_of_pe(run->file->pe);
    unsigned phase = (mask < self * 2 ? PTO_RANGE_INIT : 0) |
                     (mask & (self - 1) ? 0 : PTO_RANGE_LAST);

    if (is_power_of_2(mask)) {
        return pto_refuse(&run->fault, PTO_RULE_WINDOW_PARTS,
                          "one PE has a B.ASSEMBLE");
    }
    if (range->reg || pto_range_immediate(range)) {
        return pto_refuse(&run->fault, PTO_RULE_WINDOW_PARTS,
                          "its B.ASSEMBLE gives an offset");
    }
    return (range->flags & (PTO_RANGE_INIT | PTO_RANGE_LAST)) == phase ||
           pto_refuse(&run->fault, PTO_RULE_WINDOW_PARTS,
                      "PE%u must say %s", run->file->pe,
                      phase == PTO_RANGE_INIT ? "only INIT" :
                      phase == PTO_RANGE_LAST ? "only LAST"
                                              : "neither INIT nor LAST");
}

/* The last part stands for all the rest of the tile. */
static bool describe_part(PTORun *run, const PTORange *range,
                          PTOSharedWrite *write)
{
    const PTOShape *shape = &run->shape;
    uint32_t row_bytes = shape->columns * pto_type_bits(shape->type) / 8;
    PTORowShare share = share_of(run);
    uint64_t bytes = (uint64_t)share.rows * row_bytes;

    if ((uint64_t)shape->valid_rows * row_bytes > write->whole.size) {
        return pto_refuse(&run->fault, PTO_RULE_SIZE,
                          "S%u of %u bytes cannot be %s", pto_shared_id(run, 0),
                          write->whole.size, pto_shape_text(shape).text);
    }
    if (!is_image(run) && bytes && bytes != write->length) {
        return pto_refuse(&run->fault, PTO_RULE_WINDOW_PARTS,
                          "PE%u has %" PRIu64 " bytes of rows, but says %u",
                          run->file->pe, bytes, write->length);
    }
    write->offset = share.first * row_bytes;
    write->filled = bytes;
    write->length = range->flags & PTO_RANGE_LAST
                    ? write->whole.size - write->offset : bytes;
    write->inputs[0] = run->bundle->header.data.layout | is_image(run) << 8 |
                       (uint64_t)shape->valid_rows << 16 |
                       (uint64_t)shape->valid_columns << 32;
    write->inputs[1] = run->scalar[0];
    memcpy(&write->inputs[2], parameters(run), 3 * sizeof(uint64_t));
    return true;
}

static bool check_to_shared(PTORun *run)
{
    const PTORange *range = pto_shared_assemble(run->bundle, 0);
    PTOSharedWrite *write;

    if (!check_windows(run) || (range && !check_phase(run, range))) {
        return false;
    }
    write = pto_shared_describe(run, run->shape);
    return write && (!range || describe_part(run, range, write)) &&
           pto_shared_prepare(run);
}

static bool has_no_rows(const PTORun *run)
{
    return !share_of(run).rows;
}

static bool check_to_local(PTORun *run)
{
    PTOShape shape;

    if (!check_windows(run)) {
        return false;
    }
    shape = run->shape;
    shape.layout = run->bundle->layout;
    shape.valid_rows = share_of(run).rows;
    pto_warn_of_lost_rows(run, run->shape.valid_rows, shape.valid_rows);
    return !shape.valid_rows || pto_result(run, 0, shape);
}

static bool probe_windows(PTORun *run)
{
    PTOWindows windows = windows_of(run);

    return has_no_rows(run) || pto_windows_probe(run, &windows, &run->shape);
}

static void run_windows(PTORun *run)
{
    PTOWindows windows = windows_of(run);
    PTORowShare share = share_of(run);

    pto_windows_load(run, &windows, share.first, share.rows,
                     run->bundle->shared_count
                     ? &pto_sharer(run->file)->write.whole : &run->dst[0]);
}

static bool decode_attributes(const PTOBundle *bundle, PTOFault *fault)
{
    const PTOHeader *header = &bundle->header;

    return !(header->seen & PTO_SEEN_DATR) ||
           header->data.dtype == PTO_DTYPE_NONE ||
           pto_refuse(fault, PTO_RULE_ATTRIBUTE, "DataType is not DTYPE_NONE");
}

static bool decode_image(PTOBundle *bundle, const PTOConfig *config,
                         PTOFault *fault)
{
    const PTOHeader *header = &bundle->header;
    unsigned code = header->data.layout;
    bool shared = bundle->shared_count;

    if (shared ? code != PTO_LAYOUT_CODE_NORM && code != PTO_LAYOUT_CODE_DN2ND
               : !pto_layout_has_cell_columns(bundle->layout)) {
        return pto_refuse(fault, PTO_RULE_LAYOUT, "%s makes no %s tile",
                          pto_layout_conversion(code)->name,
                          shared ? "Shared" : "Local");
    }
    if (header->scalars[0].source[1] || header->scalars[0].source[2]) {
        return pto_refuse(fault, PTO_RULE_REGISTERS,
                          "its first B.IOR has more than the base");
    }
    if (bundle->mask != PTO_MASK_ALL && !(shared && is_power_of_2(bundle->mask))) {
        return pto_refuse(fault, PTO_RULE_ALL_PES, "the mask is %s%s",
                          pto_mask_text(bundle->mask).text,
                          shared ? "; one PE alone would do too" : "");
    }
    return decode_attributes(bundle, fault) &&
           (!shared || pto_shared_decode_destination(bundle, fault));
}

static bool decode_filters(PTOBundle *bundle, const PTOConfig *config,
                           PTOFault *fault)
{
    return decode_attributes(bundle, fault) &&
           pto_shared_decode_destination(bundle, fault);
}

#define WINDOWS                                                            \
    .types = TYPES, .attributes = PTO_ATTR_LAYOUT,                         \
    .dimensions = PTO_DIMS_OWN, .probe = probe_windows, .run = run_windows
#define FLAGS (PTO_ANY_LAYOUT | PTO_START_TYPE | PTO_NEEDS_IOR)
#define TO_SHARED                                                          \
    WINDOWS, .flags = FLAGS | PTO_SHARED_RANGES, .shared = 1,              \
    .check = check_to_shared
#define IMAGE .op = PTO_OP_TIMG2COL_GM, .scalars = 6, .decode = decode_image

const PTOSchema pto_unfold_schemas[] = {
    { IMAGE, .form = PTO_FORM_SHARED, TO_SHARED },
    { IMAGE, WINDOWS, .flags = FLAGS | PTO_OWN_RESULT | PTO_NO_PARTS,
      .results = 1, .is_idle = has_no_rows, .check = check_to_local },
    { .op = PTO_OP_TLOAD, .form = PTO_FORM_WEIGHTS, TO_SHARED, .scalars = 3,
      .decode = decode_filters },
    { }
};
