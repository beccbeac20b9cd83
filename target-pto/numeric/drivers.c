/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The drivers of the kernels that give one result an element.
 */
#include "qemu/osdep.h"
#include "host-fpu.h"
#include "internal.h"

/* Elements that a conversion in two steps takes at a time. */
#define STAGE_ELEMENTS 2048

/* To run so few twice costs about as much as to clear the host's flags. */
#define SHORT_ELEMENTS 256

/* The least that a host's first cache holds. */
#define FIRST_CACHE_BYTES (32 * 1024)

/* Active elements whose flags are sought at a time. */
#define CHOSEN_ELEMENTS 256

/* Elements that are gathered at a time: the most that a body takes. */
#define GATHERED PTO_MAX_VECTOR_BYTES

static bool is_in_place(const PTOKernelArgs *args)
{
    return args->dst == args->a || args->dst == args->b || args->dst == args->c;
}

static unsigned run_reference(const PTOKernel *k, const PTOKernelArgs *args)
{
    return k->op >= PTO_K_ROW_SUM ? pto_reference_fold(k, args)
                                  : pto_reference_map(k, args);
}

static inline QEMU_ALWAYS_INLINE unsigned
run_on_fpu(const PTOKernel *k, const PTOKernelBody *body, PTOKernelFn *run,
           const PTOKernelArgs *args)
{
    unsigned wanted = body->fpu == PTO_FPU_RAISES && args->want_flags
                      ? PTO_FLAG_ALL & ~args->known_flags : 0;

    /* Such a host's underflow may be none here, which a second run tells. */
    bool may_rerun = HOST_FPU_TINY_BEFORE_ROUNDING && (wanted & PTO_FLAG_UF);
    unsigned flags, raised;
    uint64_t control;

    if (may_rerun && is_in_place(args)) {
        return run_reference(k, args);
    }

    control = host_fpu_enter(wanted);
    flags = run(k, args);
    raised = wanted ? host_fpu_flags() & wanted : 0;
    host_fpu_leave(control);

    if (may_rerun && (raised & PTO_FLAG_UF)) {
        return run_reference(k, args);
    }
    return flags | raised;
}

unsigned pto_run_body(const PTOKernel *k, const PTOKernelBody *body,
                      const PTOKernelArgs *args)
{
    return body->fpu == PTO_FPU_UNUSED ? body->run(k, args)
                                       : run_on_fpu(k, body, body->run, args);
}

/* Whether each row follows the one before, so that they make one long row. */
static bool is_contiguous(const PTOKernel *k, const PTOKernelArgs *args)
{
    size_t columns = args->columns;
    size_t b_columns = args->b_is_scalar ? 0 : columns;

    return args->dst_stride == columns &&
           (!k->bits.a || args->a_stride == columns) &&
           (!k->bits.b || args->b_stride == b_columns) &&
           (!k->bits.c || args->c_stride == columns);
}

/* Whether element @column of every row starts a byte. */
static bool is_byte_aligned(const PTOKernel *k, const PTOKernelArgs *args,
                            size_t column)
{
    size_t mask = args->rows > 1 ? SIZE_MAX : 0;

    return ((column | (args->dst_stride & mask)) * k->bits.dst |
            (column | (args->a_stride & mask)) * k->bits.a |
            (column | (args->c_stride & mask)) * k->bits.c) % 8 == 0;
}

static inline QEMU_ALWAYS_INLINE PTOKernelArgs
columns_of(const PTOKernel *k, const PTOKernelArgs *args, size_t first,
           size_t count)
{
    PTOKernelArgs part = *args;

    part.dst = pto_element_address(args->dst, k->bits.dst, first);
    part.a = pto_element_address(args->a, k->bits.a, first);
    part.b = pto_element_address(args->b, k->bits.b,
                                 args->b_is_scalar ? 0 : first);
    part.c = pto_element_address(args->c, k->bits.c, first);
    part.columns = count;
    return part;
}

static unsigned map_columns(const PTOKernel *k, const PTOKernelBody *body,
                            const PTOKernelArgs *args, size_t first,
                            size_t count)
{
    PTOKernelArgs part = columns_of(k, args, first, count);

    return pto_run_body(k, body, &part);
}

/* Packs the columns from @column on, of any shape, into whole vectors. */
static unsigned map_gathered(const PTOKernel *k, const PTOKernelArgs *args,
                             size_t column)
{
    uint64_t a[GATHERED] = {}, b[GATHERED] = {}, c[GATHERED] = {};
    PTO_UNINITIALIZED uint64_t dst[GATHERED];
    PTO_UNINITIALIZED size_t places[GATHERED];
    const PTOOperandBits bits = k->bits;
    PTOKernelArgs packed = *args;
    size_t row = 0, i = column;
    unsigned flags = 0;

    packed.dst = dst;
    packed.a = a;
    packed.b = b;
    packed.c = c;
    packed.rows = 1;
    packed.b_is_scalar = false;
    while (row < args->rows) {
        size_t count = 0;

        for (; count < GATHERED && row < args->rows; count++) {
            places[count] = row * args->dst_stride + i;
            copy_element(a, count, args->a, row * args->a_stride + i, bits.a);
            copy_element(b, count, args->b,
                         row * args->b_stride + (args->b_is_scalar ? 0 : i),
                         bits.b);
            copy_element(c, count, args->c, row * args->c_stride + i, bits.c);
            if (++i == args->columns) {
                i = column;
                row++;
            }
        }

        /* The lanes to spare repeat the first, and so raise nothing new. */
        packed.columns = ROUND_UP(count, k->bodies[0]->lanes);
        for (size_t j = count; j < packed.columns; j++) {
            copy_element(a, j, a, 0, bits.a);
            copy_element(b, j, b, 0, bits.b);
            copy_element(c, j, c, 0, bits.c);
        }
        flags |= pto_run_body(k, k->bodies[0], &packed);
        for (size_t j = 0; j < count; j++) {
            copy_element(args->dst, places[j], dst, j, bits.dst);
        }
    }
    return flags;
}

static unsigned __attribute__((noinline))
map_ragged(const PTOKernel *k, const PTOKernelArgs *args)
{
    size_t columns = args->columns, done = 0;
    unsigned flags = 0;

    for (const PTOKernelBody *const *body = k->bodies; *body; body++) {
        size_t lanes = (*body)->lanes;
        size_t count = ROUND_DOWN(columns - done, lanes);

        if (count && is_byte_aligned(k, args, done)) {
            flags |= map_columns(k, *body, args, done, count);
            done += count;
        }

        /* The last vector may go over elements that are done already. */
        if (done < columns && columns > lanes && !is_in_place(args) &&
            is_byte_aligned(k, args, columns - lanes)) {
            return flags | map_columns(k, *body, args, columns - lanes, lanes);
        }
    }
    if (!k->bodies[0]) {
        return pto_reference_map(k, args);
    }
    return done < columns ? flags | map_gathered(k, args, done) : flags;
}

static void merge_rows(PTOKernelArgs *args)
{
    args->columns *= args->rows;
    args->rows = 1;
}

static bool suits_widest(const PTOKernel *k, const PTOKernelArgs *args)
{
    const PTOKernelBody *widest = k->bodies[0];

    return widest && !(args->columns & (widest->lanes - 1)) &&
           (args->rows == 1 || is_byte_aligned(k, args, 0));
}

unsigned pto_drive_map(const PTOKernel *k, const PTOKernelArgs *args)
{
    PTO_UNINITIALIZED PTOKernelArgs merged;

    if (args->rows > 1 && is_contiguous(k, args)) {
        merged = *args;
        merge_rows(&merged);
        args = &merged;
    }
    return suits_widest(k, args) ? pto_run_body(k, k->bodies[0], args)
                                 : map_ragged(k, args);
}

static unsigned run_widest_on_fpu(const PTOKernel *k, const PTOKernelArgs *args)
{
    return run_on_fpu(k, k->bodies[0], k->bodies[0]->run, args);
}

/*
 * Looks at the host's flags only afterwards.  One that is new may be left over
 * from other code, so the kernel is then run again with care.
 */
static unsigned run_widest_hopefully(const PTOKernel *k,
                                     const PTOKernelArgs *args)
{
    unsigned flags;

    if (unlikely(!(args->known_flags & PTO_FLAG_NX) || is_in_place(args))) {
        return run_widest_on_fpu(k, args);
    }
    flags = k->bodies[0]->run(k, args);
    return likely(!(host_fpu_flags() & ~args->known_flags))
               ? flags : run_widest_on_fpu(k, args);
}

/* To read the host's mode or flags takes as long as a short kernel. */
static PTOKernelFn *widest_body(const PTOKernel *k, const PTOKernelArgs *args,
                                bool mode_stays)
{
    const PTOKernelBody *body = k->bodies[0];

    if (body->fpu == PTO_FPU_UNUSED) {
        return body->run;
    }
    if (!mode_stays || host_fpu_control()) {
        return run_widest_on_fpu;
    }
    if (body->fpu == PTO_FPU_ROUNDS || !args->want_flags) {
        return body->run;
    }
    return args->rows * args->columns <= SHORT_ELEMENTS ? run_widest_hopefully
                                                        : run_widest_on_fpu;
}

/*
 * Whether the first cache holds half of the operands, but not all.  Short
 * floats take longer to widen than to fetch.
 */
static bool suits_halves(const PTOKernel *k, const PTOKernelArgs *args)
{
    size_t bits = k->bits.dst + k->bits.a + k->bits.c +
                  (args->b_is_scalar ? 0 : k->bits.b);
    size_t bytes = args->columns * bits / 8;

    return args->rows == 1 && bytes > FIRST_CACHE_BYTES &&
           bytes <= 2 * FIRST_CACHE_BYTES &&
           (pto_type_kind(k->type) != PTO_KIND_FLOAT || k->bits.a >= 32) &&
           !(args->columns % (2 * PTO_MAX_VECTOR_BYTES));
}

/*
 * Operands are mostly those of the kernel before, or its result.  So this
 * begins with the half that that one ended with, which is still in the cache.
 */
static unsigned run_halves(const PTOKernel *k, const PTOKernelArgs *args)
{
    static __thread bool ended_high;
    size_t half = args->columns / 2;
    PTOKernelArgs first = columns_of(k, args, ended_high * half, half);
    PTOKernelArgs second = columns_of(k, args, !ended_high * half, half);
    unsigned flags = k->bodies[0]->run(k, &first);

    ended_high = !ended_high;
    return flags | k->bodies[0]->run(k, &second);
}

static unsigned run_halves_on_fpu(const PTOKernel *k, const PTOKernelArgs *args)
{
    return run_on_fpu(k, k->bodies[0], run_halves, args);
}

PTOKernelFn *pto_kernel_prepare(const PTOKernel *k, PTOKernelArgs *args,
                                bool mode_stays)
{
    if (k->driver == pto_drive_reduction) {
        return pto_start_reduction(k, args)
                   ? widest_body(k, args, mode_stays) : k->driver;
    }
    if (k->driver == pto_drive_transpose && suits_widest(k, args) &&
        !(args->rows % k->bodies[0]->lanes)) {
        return k->bodies[0]->run;
    }
    if (k->driver != pto_drive_map) {
        return k->driver;
    }
    if (is_contiguous(k, args)) {
        merge_rows(args);
    }
    if (!suits_widest(k, args)) {
        return map_ragged;
    }
    if (suits_halves(k, args)) {
        return k->bodies[0]->fpu == PTO_FPU_UNUSED ? run_halves
                                                   : run_halves_on_fpu;
    }
    return widest_body(k, args, mode_stays);
}

bool pto_kernel_suits_in_place(const PTOKernel *k, const PTOKernelArgs *args)
{
    /* To learn of an underflow, such a host may need its sources again. */
    return (k->driver == pto_drive_map || k->driver == pto_drive_expdif) &&
           k->bits.dst == k->bits.a && args->dst_stride == args->a_stride &&
           !(HOST_FPU_TINY_BEFORE_ROUNDING && args->want_flags);
}

unsigned pto_drive_expdif(const PTOKernel *k, const PTOKernelArgs *args)
{
    bool widens = k->op == PTO_K_EXPDIF_FP32;
    const PTOKernel *subtract =
        pto_kernel(k->kernels, widens ? PTO_K_SUB_FP32 : PTO_K_SUB, k->type);
    const PTOKernel *exponential =
        pto_kernel(k->kernels, PTO_K_EXP, widens ? PTO_FP32 : k->type);
    unsigned flags = pto_kernel_run(subtract, args);
    PTOKernelArgs in_place = *args;

    in_place.a = args->dst;
    in_place.a_stride = args->dst_stride;
    return flags | pto_kernel_run(exponential, &in_place);
}

unsigned pto_drive_two_conversions(const PTOKernel *k,
                                   const PTOKernelArgs *args)
{
    PTO_UNINITIALIZED uint32_t stage[STAGE_ELEMENTS]
        QEMU_ALIGNED(PTO_MAX_VECTOR_BYTES);
    PTODataType middle = pto_intermediate_type(k->to, k->type);
    const PTOKernel *widen = pto_convert_kernel(k->kernels, middle, k->type);
    const PTOKernel *narrow = pto_convert_kernel(k->kernels, k->to, middle);
    size_t width = MIN(args->columns, STAGE_ELEMENTS);
    size_t height = STAGE_ELEMENTS / width;
    PTOKernelArgs in = *args, out = *args;
    unsigned flags = 0;

    if (!is_byte_aligned(k, args, 0)) {
        return pto_reference_map(k, args);
    }
    out.a = in.dst = stage;
    out.a_stride = in.dst_stride = width;
    in.saturate = false;

    for (size_t row = 0; row < args->rows; row += height) {
        for (size_t column = 0; column < args->columns; column += width) {
            in.rows = out.rows = MIN(height, args->rows - row);
            in.columns = out.columns = MIN(width, args->columns - column);
            in.a = pto_element_address(args->a, k->bits.a,
                                       row * args->a_stride + column);
            out.dst = pto_element_address(args->dst, k->bits.dst,
                                          row * args->dst_stride + column);
            flags |= pto_kernel_run(widen, &in);
            flags |= pto_kernel_run(narrow, &out);
        }
    }
    return flags;
}

/* Transposes the @rows x @columns elements from @row and @column on. */
static void turn_part(const PTOKernel *k, const PTOKernelArgs *args, size_t row,
                      size_t column, size_t rows, size_t columns)
{
    PTOKernelArgs part = *args;

    part.a = pto_element_address(args->a, k->bits.a,
                                 row * args->a_stride + column);
    part.dst = pto_element_address(args->dst, k->bits.a,
                                   column * args->dst_stride + row);
    part.rows = rows;
    part.columns = columns;
    k->bodies[0]->run(k, &part);
}

unsigned pto_drive_transpose(const PTOKernel *k, const PTOKernelArgs *args)
{
    size_t side = k->bodies[0] ? k->bodies[0]->lanes : SIZE_MAX;
    size_t rows = args->rows, columns = args->columns;
    size_t whole_rows = ROUND_DOWN(rows, side);
    size_t whole_columns = ROUND_DOWN(columns, side);

    if (rows < side || columns < side) {
        for (size_t i = 0; i < rows; i++) {
            for (size_t j = 0; j < columns; j++) {
                copy_element(args->dst, j * args->dst_stride + i, args->a,
                             i * args->a_stride + j, k->bits.a);
            }
        }
        return 0;
    }

    /* The squares at a ragged edge go over elements that are done already. */
    turn_part(k, args, 0, 0, whole_rows, whole_columns);
    if (whole_rows < rows) {
        turn_part(k, args, rows - side, 0, side, whole_columns);
    }
    if (whole_columns < columns) {
        turn_part(k, args, 0, columns - side, whole_rows, side);
    }
    if (whole_rows < rows && whole_columns < columns) {
        turn_part(k, args, rows - side, columns - side, side, side);
    }
    return 0;
}

unsigned pto_kernel_flags_where(const PTOKernel *k, const PTOKernelArgs *args,
                                const uint8_t *active, size_t stride)
{
    uint64_t stage[4][CHOSEN_ELEMENTS] = { 0 };
    PTOKernelArgs gathered = *args;
    unsigned flags = 0, count = 0;

    gathered.dst = stage[0];
    gathered.a = stage[1];
    gathered.b = stage[2];
    gathered.c = stage[3];
    gathered.b_is_scalar = false;
    gathered.rows = 1;

    for (size_t row = 0; row < args->rows; row++) {
        for (size_t i = 0; i < args->columns; i++) {
            if (!active[row * stride + i]) {
                continue;
            }
            copy_element(stage[1], count, args->a, row * args->a_stride + i,
                         k->bits.a);
            copy_element(stage[2], count, args->b,
                         row * args->b_stride + (args->b_is_scalar ? 0 : i),
                         k->bits.b);
            copy_element(stage[3], count, args->c, row * args->c_stride + i,
                         k->bits.c);
            gathered.columns = ++count;
            if (count == CHOSEN_ELEMENTS) {
                flags |= pto_kernel_run(k, &gathered);
                count = 0;
            }
        }
    }
    return count ? flags | pto_kernel_run(k, &gathered) : flags;
}
