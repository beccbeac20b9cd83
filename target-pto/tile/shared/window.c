/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading a convolution's windows from memory
 */
#include "qemu/osdep.h"
#include "pe/checker.h"
#include "tile/gm.h"
#include "window.h"

/* The columns of one row that belong to one tap. */
typedef struct Tap {
    unsigned columns;
    unsigned present; /* the first so many are in memory, and the rest zero */
    uint64_t offset, step; /* in bytes */
} Tap;

static unsigned positions(const PTOWindowAxis *axis)
{
    unsigned padded = axis->pad_before + axis->size + axis->pad_after;
    unsigned reach = (axis->taps - 1) * axis->dilation + 1;

    return padded < reach ? 0 : (padded - reach) / axis->stride + 1;
}

static unsigned padded_channels(const PTOWindows *w)
{
    return ROUND_UP(w->channels, PTO_CHANNEL_GROUP_BYTES / w->bytes);
}

uint64_t pto_windows_rows(const PTOWindows *w)
{
    return (uint64_t)w->images * positions(&w->down) * positions(&w->across);
}

uint64_t pto_windows_columns(const PTOWindows *w)
{
    return (uint64_t)w->down.taps * w->across.taps * padded_channels(w);
}

static uint64_t pixels(const PTOWindows *w)
{
    return (uint64_t)w->down.size * w->across.size;
}

/* At least the axis's size if it lies in either padding. */
static unsigned coordinate(const PTOWindowAxis *axis, unsigned position,
                           unsigned tap)
{
    return position * axis->stride + tap * axis->dilation - axis->pad_before;
}

/* The row is one of pto_windows_rows(), so each axis has a position. */
static Tap tap_at(const PTOWindows *w, unsigned row, unsigned column,
                  unsigned columns)
{
    uint64_t window = w->first_row + row, k = w->first_column + column;
    unsigned across = MAX(positions(&w->across), 1);
    unsigned down = MAX(positions(&w->down), 1);
    unsigned span = padded_channels(w), channel = k % span, number = k / span;
    unsigned y = coordinate(&w->down, window / across % down,
                            number / w->across.taps);
    unsigned x = coordinate(&w->across, window % across,
                            number % w->across.taps);
    uint64_t image = window / across / down * pixels(w) * w->channels;
    uint64_t pixel = (uint64_t)y * w->across.size + x;
    Tap tap = {
        .columns = MIN(span - channel, columns - column),
        .offset = w->bytes * (image + (w->planar ? channel * pixels(w) + pixel
                                                 : pixel * w->channels + channel)),
        .step = w->bytes * (w->planar ? pixels(w) : 1),
    };

    if (y < w->down.size && x < w->across.size && channel < w->channels) {
        tap.present = MIN(tap.columns, w->channels - channel);
    }
    return tap;
}

/* The host's address of all the images, if they are plain RAM. */
static const uint8_t *plain_images(PTORun *run, const PTOWindows *w)
{
    uint64_t bytes = w->images * pixels(w) * w->channels * w->bytes;

    return w->base % w->bytes || w->base + bytes < w->base
           ? NULL : pto_memory_plain(run->env, w->base, bytes);
}

/* How many of a tap's elements make one access. */
static unsigned burst(const PTOWindows *w, const Tap *tap)
{
    return tap->step == w->bytes ? tap->present : 1;
}

static bool probe_tap(PTORun *run, const PTOWindows *w, const Tap *tap,
                      unsigned row, unsigned column)
{
    for (unsigned n = 0; n < tap->present; n += burst(w, tap)) {
        uint64_t address = w->base + tap->offset + n * tap->step;
        uint32_t bytes = burst(w, tap) * w->bytes;

        if (address < w->base) {
            pto_refuse(&run->fault, PTO_RULE_MAPPED,
                       "row %u, column %u lies beyond the last address", row,
                       column + n);
            run->fault.address = address;
            return false;
        }
        if (!pto_gm_check(run, address, bytes, w->bytes * 8, row, column + n,
                          MMU_DATA_LOAD)) {
            return false;
        }
    }
    return true;
}

bool pto_windows_probe(PTORun *run, const PTOWindows *w, const PTOShape *shape)
{
    if (plain_images(run, w)) {
        return true;
    }
    for (unsigned row = 0; row < shape->valid_rows; row++) {
        for (unsigned column = 0; column < shape->valid_columns;) {
            Tap tap = tap_at(w, row, column, shape->valid_columns);

            if (!probe_tap(run, w, &tap, row, column)) {
                return false;
            }
            column += tap.columns;
        }
    }
    return true;
}

static void load_tap(PTORun *run, const PTOWindows *w, const uint8_t *host,
                     const Tap *tap, unsigned row, uint8_t *to)
{
    unsigned count = burst(w, tap), bytes = count * w->bytes;

    for (unsigned n = 0; n < tap->present; n += count, to += bytes) {
        uint64_t offset = tap->offset + n * tap->step;

        if (unlikely(pto_checking)) {
            pto_checker_piece(run, w->base, w->base + offset, bytes, row);
        }
        if (host) {
            memcpy(to, host + offset, bytes);
        } else {
            pto_memory_watch(run->env, w->base + offset, bytes, MMU_DATA_LOAD,
                             run->ra);
            pto_memory_read(run->env, w->base + offset, to, bytes, w->bytes,
                            run->ra);
        }
    }
    memset(to, 0, (size_t)(tap->columns - tap->present) * w->bytes);
}

void pto_windows_load(PTORun *run, const PTOWindows *w, unsigned row,
                      unsigned rows, const PTOTile *to)
{
    const uint8_t *host = plain_images(run, w);
    unsigned columns = to->shape.valid_columns;

    run->window_bytes = 0;
    smp_mb_acquire(); /* as for any other load */
    for (unsigned n = 0; n < rows; n++) {
        for (unsigned column = 0; column < columns;) {
            Tap tap = tap_at(w, row + n, column, columns);

            load_tap(run, w, host, &tap, row + n, pto_tile_at(to, n, column));
            run->window_bytes += tap.present * w->bytes;
            column += tap.columns;
        }
    }
    smp_mb_acquire();
}
