/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The shortest way, for one kernel or one copy that meets its shapes again
 *
 * Only capacity and memory can then refuse it. So it describes no run, and has
 * only to find its pointers. In any doubt it starts again the usual way.
 */
#include "qemu/osdep.h"
#include "qemu/log.h"
#include "numeric/paths.h"
#include "pe/checker.h"
#include "gm.h"
#include "verdict.h"

/* It goes by value, so that each way knows how many sources it has. */
typedef struct Turn {
    PTOTileFile *file;
    const PTOBundle *bundle;
    unsigned sources;
    PTOTile **entries;
} Turn;

#define FOR_EACH_SOURCE(n, t) \
    _Pragma("GCC unroll 4")   \
    for (unsigned n = 0; n < (t).sources; n++)

/* NULL unless it can go this way. A PE outside the mask has no verdict. */
static inline QEMU_ALWAYS_INLINE
PTOVerdict *recognize(Turn t)
{
    FOR_EACH_SOURCE(n, t) {
        t.entries[n] = pto_entry(t.file, t.bundle->source[n]);
    }
    if (unlikely(pto_is_observed(t.file))) {
        return NULL;
    }
    return pto_verdict_on(t.file, t.bundle, (const PTOTile **)t.entries,
                          t.sources);
}

/* Once this is true, the bundle must complete. Until then nothing changes. */
static inline QEMU_ALWAYS_INLINE
bool take_room(Turn t)
{
    PTORun *run = &t.file->run;

    if (likely(pto_has_ample_room(t.file, t.bundle, t.bundle->charge))) {
        return true;
    }
    FOR_EACH_SOURCE(n, t) {
        run->entry[n] = t.entries[n];
    }
    return pto_capacity_take(run, t.bundle);
}

static inline QEMU_ALWAYS_INLINE
void *new_buffer(Turn t)
{
    return pto_pool_take_order(&t.file->pool, t.bundle->result[0].order);
}

static inline QEMU_ALWAYS_INLINE
uint64_t *scalar(Turn t, unsigned n)
{
    return &t.file->run.registers.gpr[t.bundle->scalar[n]];
}

/* @result is NULL if there is none. */
static inline QEMU_ALWAYS_INLINE
void finish(Turn t, const PTOTile *result, void *data)
{
    unsigned consumes = t.bundle->consumes;

    FOR_EACH_SOURCE(n, t) {
        if (consumes & BIT(n)) {
            pto_entry_consume(t.file, t.entries[n]);
        }
    }
    if (result) {
        pto_hand_push(t.file, t.bundle->result[0].hand, result)->data = data;
    }
    t.file->serial++;
}

static inline QEMU_ALWAYS_INLINE
bool call(Turn t)
{
    PTOVerdict *known = recognize(t);
    void *result;

    if (!known || !take_room(t)) {
        return false;
    }
    if (known->may_overwrite && pto_may_overwrite(t.bundle, t.entries[0])) {
        result = t.entries[0]->data;
        pto_pool_share(result);
    } else {
        result = new_buffer(t);
    }
    pto_call_bind(&known->call, result, (const PTOTile **)t.entries, t.sources,
                  scalar(t, 0));

    /* A source that this frees keeps its elements until the next bundle. */
    finish(t, &known->result, result);
    pto_call_again(&t.file->run, known);
    return true;
}

/* Whole bytes, at rising addresses in one piece of RAM that nobody watches. */
static inline QEMU_ALWAYS_INLINE
bool move_rows(Turn t, bool is_checked)
{
    CPUPTOState *env = t.file->run.env;
    uint64_t base = *scalar(t, 0), stride = *scalar(t, 1), span;
    const PTOVerdict *known = recognize(t);
    unsigned size, rows, bytes;
    uint8_t *host, *data;

    if (!known || unlikely(qemu_loglevel_mask(LOG_GUEST_ERROR))) {
        return false;
    }
    size = pto_type_bits(known->shape.type) / 8;
    rows = known->shape.valid_rows;
    bytes = known->shape.valid_columns * size;
    if (!size || stride > INT32_MAX || (base | stride) & (size - 1)) {
        return false;
    }
    span = (rows - 1) * stride + bytes;
    host = pto_memory_plain(env, base, span);
    if (!host || !take_room(t)) {
        return false;
    }
    if (is_checked) {
        pto_checker_copy(&t.file->run, t.bundle, &(PTOTransfer) {
            .base = base, .stride = stride, .rect.rows = rows, .bytes = bytes,
            .host = host, .lowest = base, .span = span,
        }, t.sources ? PTO_TOUCH_BLOCK_STORE : PTO_TOUCH_BLOCK_LOAD);
    }

    /* The barriers are those of gm.c. */
    if (t.sources) {
        smp_mb_release();
        pto_copy_rows(host, stride, t.entries[0]->data,
                      t.entries[0]->shape.columns * size, bytes, rows);
        pto_gm_written(env, base, stride, bytes, rows);
        smp_mb_release();
        finish(t, NULL, NULL);
    } else {
        data = new_buffer(t);
        smp_mb_acquire();
        pto_copy_rows(data, known->result.shape.columns * size, host, stride,
                      bytes, rows);
        smp_mb_acquire();
        finish(t, &known->result, data);
    }
    return true;
}

static inline QEMU_ALWAYS_INLINE bool copy(Turn t)
{
    return move_rows(t, false);
}

static inline QEMU_ALWAYS_INLINE bool checked_copy(Turn t)
{
    return move_rows(t, true);
}

#define WAY(how, sources)                                                    \
    static void how##_##sources(PTOTileFile *file, const PTOBundle *bundle,  \
                                uintptr_t ra)                                \
    {                                                                        \
        PTO_UNINITIALIZED PTOTile *entries[PTO_CALL_SOURCES];                \
                                                                             \
        if (!how((Turn) { file, bundle, sources, entries })) {               \
            pto_run_any(file, bundle, ra);                                   \
        }                                                                    \
    }

WAY(call, 1)
WAY(call, 2)
WAY(call, 3)
WAY(copy, 0)
WAY(copy, 1)
WAY(checked_copy, 0)
WAY(checked_copy, 1)

/* The check of such a row looks only for what these types and kernels have. */
static bool checks_values(const PTOBundle *bundle)
{
    PTOKernelOp kernel = bundle->schema->variant;

    return bundle->schema->check &&
           (pto_reserved_bits(bundle->type) ||
            (kernel >= PTO_K_DIV && kernel <= PTO_K_FMOD &&
             pto_type_kind(bundle->type) != PTO_KIND_FLOAT));
}

PTOBundleFn *pto_repeat_way(const PTOBundle *bundle)
{
    static PTOBundleFn *const calls[] = { NULL, call_1, call_2, call_3 };
    static PTOBundleFn *const copies[][2] = {
        { copy_0, copy_1 }, { checked_copy_0, checked_copy_1 },
    };

    if (bundle->header.control) {
        return NULL;
    }
    if (bundle->schema->copies_rows && bundle->has_scalars) {
        return copies[pto_checking][bundle->source_count > 0];
    }
    return bundle->schema->call && !checks_values(bundle)
               ? calls[bundle->source_count] : NULL;
}
