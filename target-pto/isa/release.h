/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The releases of the ISA, and sets of them. Needs nothing of QEMU.
 */
#ifndef PTO_ISA_RELEASE_H
#define PTO_ISA_RELEASE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum PTOReleaseId {
#define RELEASE(id, name, hash) PTO_RELEASE_##id,
#include "releases.def"
#undef RELEASE
    PTO_RELEASES
} PTOReleaseId;

/*
 * A bit for each. The last column of a table says ALL, SINCE_x or UNTIL_x,
 * which include x.
 */
typedef uint8_t PTOReleases;

enum {
    PTO_IN_ALL = (1 << PTO_RELEASES) - 1,
#define RELEASE(id, name, hash)                      \
    PTO_IN_UNTIL_##id = (2 << PTO_RELEASE_##id) - 1, \
    PTO_IN_SINCE_##id = PTO_IN_ALL & ~((1 << PTO_RELEASE_##id) - 1),
#include "releases.def"
#undef RELEASE
};

static inline bool pto_release_in(PTOReleaseId release, PTOReleases set)
{
    return set >> release & 1;
}

#endif
