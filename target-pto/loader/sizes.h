/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The machines that a program can be given
 */
#ifndef PTO_LOADER_SIZES_H
#define PTO_LOADER_SIZES_H

#include "qapi/error.h"
#include "qemu/units.h"

#define PTO_MAX_PES 64

#define PTO_TILE_CAPACITY (256 * KiB) /* by default */
#define PTO_MIN_TILE_CAPACITY 128

static inline bool pto_check_tile_capacity(uint64_t size, Error **errp)
{
    if (size < PTO_MIN_TILE_CAPACITY || size > 1 * GiB) {
        error_setg(errp, "tile-capacity must be from %d bytes to 1 GiB",
                   PTO_MIN_TILE_CAPACITY);
        return false;
    }
    return true;
}

#endif
