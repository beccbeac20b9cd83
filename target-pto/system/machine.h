/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Saved state
 */
#ifndef PTO_SYSTEM_MACHINE_H
#define PTO_SYSTEM_MACHINE_H

#include "migration/vmstate.h"

#define PTO_SAVED_VERSION 2

/* Tests for the fields of a PE's or a core's description. */
static inline bool pto_saved_as_v1(void *opaque, int version)
{
    return version == 1;
}

static inline bool pto_saved_since_v2(void *opaque, int version)
{
    return version >= 2;
}

extern const VMStateDescription vmstate_pto_cpu;
extern const VMStateDescription vmstate_pto_scope, vmstate_pto_messages;
void pto_vmstate_init(void);

/* Of a PTOCoreTiles. */
extern const VMStateDescription vmstate_pto_core_tiles;
extern const VMStateDescription vmstate_pto_core_tiles_v1;

#endif
