/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PTO core: four PEs and the Shared tiles that they have in common
 */
#ifndef HW_PTO_CORE_H
#define HW_PTO_CORE_H

#include "hw/qdev-core.h"
#include "cpu.h"

#define TYPE_PTO_CORE "pto-core"
OBJECT_DECLARE_SIMPLE_TYPE(PTOCoreState, PTO_CORE)

struct PTOCoreState {
    DeviceState parent_obj;

    PTOCPU *pe[PTO_PES_PER_CORE];
    PTOCoreTiles *tiles;

    /* The board sets this, and then the properties. */
    PTOIsa isa;
    char *cpu_type;
    uint32_t core_id, cores;
    uint32_t pes; /* 4, or 1 where PE0 drives the whole core */
    uint32_t tile_capacity;
};

#endif
