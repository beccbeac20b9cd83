/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The shortest way, for one kernel or one copy that meets its shapes again
 *
 * Only capacity and memory can then refuse it. So it describes no run, and has
 * only to find its pointers. In any doubt it starts again the usual way.
 */
#include "qemu/osdep.h"
#include "qemu/log.h"
#include "pe/checker.h"
#include "gm.h"
#include "verdict.h"

/* If this is false, nothing has changed. */
static inline QEMU_ALWAYS_INLINE
bool count_live(PTOTileFile *file, const PTOBundle *bundle,
                PTOTile *const *entries, unsigned sources)
{
    PTORun *run = &file->run;

    run->bundle = bundle;
    run->added = bundle->charge;
    run->live = 0;
#pragma GCC unroll 4
    for (unsigned n = 0; n < sources; n++) {
        run->entry[n] = entries[n];
    }
    if (!pto_capacity_check(run)) {
        return false;
    }
    if (file->peak_count || run->live) {
        pto_capacity_commit(run);
    }
    return true;
}

typedef struct Turn {
    PTOTileFile *file;
    const PTOBundle *bundle;
    unsigned sources;
    PTOTile *entries[PTO_CALL_SOURCES];
    PTOVerdict *known;
} Turn;

static inline QEMU_ALWAYS_INLINE
bool recognize(Turn *t)
{
#pragma GCC unroll 4
    for (unsigned n = 0; n < t->sources; n++) {
        t->entries[n] = pto_entry(t->file, t->bundle->source[n]);
    }
    t->known = pto_verdict_on(t->file, t->bundle, (const PTOTile **)t->entries,
                              t->sources);
    return likely(t->known && t->bundle->mask & t->file->self &&
                  !pto_is_observed(t->file));
}

/* Once this is true, the bundle must complete. */
static inline QEMU_ALWAYS_INLINE
bool take_room(Turn *t)
{
    return likely(pto_has_ample_room(t->file, t->bundle, t->bundle->charge) ||
                  count_live(t->file, t->bundle, t->entries, t->sources));
}

static inline QEMU_ALWAYS_INLINE
void *new_buffer(const Turn *t)
{
    return pto_pool_take_order(&t->file->pool,
                               ctz32(t->bundle->result[0].size));
}

static inline QEMU_ALWAYS_INLINE
uint64_t *scalar(const Turn *t, unsigned n)
{
    return &t->file->run.registers.gpr[t->bundle->scalar[n]];
}

static inline QEMU_ALWAYS_INLINE
void finish(const Turn *t, bool has_result, void *data)
{
#pragma GCC unroll 4
    for (unsigned n = 0; n < t->sources; n++) {
        if (t->bundle->consumes & BIT(n)) {
            pto_entry_consume(t->file, t->entries[n]);
        }
    }
    if (has_result) {
        pto_hand_push(t->file, t->bundle->result[0].hand,
                      &t->known->result)->data = data;
    }
    t->file->serial++;
}

static inline QEMU_ALWAYS_INLINE
bool call(Turn *t)
{
    if (!recognize(t) || !take_room(t)) {
        return false;
    }
    pto_call_bind(&t->known->call, new_buffer(t), (const PTOTile **)t->entries,
                  t->sources, scalar(t, 0));
    pto_call_again(&t->file->run, t->known);
    finish(t, true, t->known->call.args.dst);
    return true;
}

/* Whole bytes, at rising addresses in one piece of RAM that nobody watches. */
static inline QEMU_ALWAYS_INLINE
bool copy(Turn *t)
{
    CPUPTOState *env = t->file->run.env;
    uint64_t base = *scalar(t, 0), stride = *scalar(t, 1);
    unsigned size, rows, bytes;
    uint8_t *host, *data;

    if (unlikely(pto_checking || qemu_loglevel_mask(LOG_GUEST_ERROR)) ||
        !recognize(t)) {
        return false;
    }
    size = pto_type_bits(t->known->shape.type) / 8;
    rows = t->known->shape.valid_rows;
    bytes = t->known->shape.valid_columns * size;
    if (!size || stride > INT32_MAX || (base | stride) & (size - 1)) {
        return false;
    }
    host = pto_memory_plain(env, base, (rows - 1) * stride + bytes);
    if (!host || !take_room(t)) {
        return false;
    }

    /* The barriers are those of gm.c. */
    if (t->sources) {
        smp_mb_release();
        pto_copy_rows(host, stride, t->entries[0]->data,
                      t->entries[0]->shape.columns * size, bytes, rows);
        pto_gm_written(env, base, stride, bytes, rows);
        smp_mb_release();
        finish(t, false, NULL);
    } else {
        data = new_buffer(t);
        smp_mb_acquire();
        pto_copy_rows(data, t->known->result.shape.columns * size, host, stride,
                      bytes, rows);
        smp_mb_acquire();
        finish(t, true, data);
    }
    return true;
}

#define WAY(how, sources)                                                    \
    static void how##_##sources(PTOTileFile *file, const PTOBundle *bundle,  \
                                uintptr_t ra)                                \
    {                                                                        \
        if (!how(&(Turn) { file, bundle, sources })) {                       \
            pto_run_any(file, bundle, ra);                                   \
        }                                                                    \
    }

WAY(call, 1)
WAY(call, 2)
WAY(call, 3)
WAY(copy, 0)
WAY(copy, 1)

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

    if (bundle->header.control) {
        return NULL;
    }
    if (bundle->schema->copies_rows && bundle->has_scalars) {
        return bundle->source_count ? copy_1 : copy_0;
    }
    return bundle->schema->call && !checks_values(bundle)
               ? calls[bundle->source_count] : NULL;
}
