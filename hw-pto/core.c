/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PTO core: four PEs and the Shared tiles that they have in common
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/qdev-properties.h"
#include "system/machine.h"
#include "system/reset.h"
#include "tile/core.h"
#include "core.h"

static void core_reset_hold(Object *obj, ResetType type)
{
    PTOCoreState *s = PTO_CORE(obj);

    for (unsigned i = 0; i < s->pes; i++) {
        cpu_reset(CPU(s->pe[i]));
    }
    pto_core_tiles_reset(s->tiles);
}

static bool core_realize_pe(PTOCoreState *s, unsigned number, Error **errp)
{
    g_autoptr(Object) pe = object_new(s->cpu_type);

    object_property_add_child(OBJECT(s), "pe[*]", pe);
    qdev_prop_set_uint32(DEVICE(pe), "core-id", s->core_id);
    qdev_prop_set_uint32(DEVICE(pe), "cores", s->cores);
    qdev_prop_set_uint32(DEVICE(pe), "thread-id", number);

    s->pe[number] = PTO_CPU(pe);
    s->pe[number]->cfg.isa = s->isa;
    s->pe[number]->env.core = s->tiles;
    pto_core_tiles_attach(s->tiles, number, s->pe[number]->env.tiles);
    return qdev_realize(DEVICE(pe), NULL, errp);
}

static void core_realize(DeviceState *dev, Error **errp)
{
    PTOCoreState *s = PTO_CORE(dev);

    if (s->pes != 1 && s->pes != PTO_PES_PER_CORE) {
        error_setg(errp, "a core runs 1 or %d PEs", PTO_PES_PER_CORE);
        return;
    }
    s->tiles = pto_core_tiles_new(s->core_id, s->tile_capacity);
    for (unsigned i = 0; i < s->pes; i++) {
        if (!core_realize_pe(s, i, errp)) {
            return;
        }
    }
    /* Not through a bus, so as to come before whatever sets up the PEs. */
    qemu_register_resettable(OBJECT(s));
}

static const VMStateDescription vmstate_core = {
    .name = TYPE_PTO_CORE,
    .version_id = PTO_SAVED_VERSION,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_POINTER_TEST(tiles, PTOCoreState, pto_saved_as_v1,
                                    vmstate_pto_core_tiles_v1, PTOCoreTiles),
        VMSTATE_STRUCT_POINTER_TEST(tiles, PTOCoreState, pto_saved_since_v2,
                                    vmstate_pto_core_tiles, PTOCoreTiles),
        VMSTATE_END_OF_LIST()
    },
};

static const Property core_properties[] = {
    DEFINE_PROP_STRING("cpu-type", PTOCoreState, cpu_type),
    DEFINE_PROP_UINT32("core-id", PTOCoreState, core_id, 0),
    DEFINE_PROP_UINT32("cores", PTOCoreState, cores, 1),
    DEFINE_PROP_UINT32("pes", PTOCoreState, pes, PTO_PES_PER_CORE),
    DEFINE_PROP_UINT32("tile-capacity", PTOCoreState, tile_capacity, 0),
};

static void core_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->realize = core_realize;
    dc->vmsd = &vmstate_core;
    /* The board has to wire the PEs' interrupts. */
    dc->user_creatable = false;
    device_class_set_props(dc, core_properties);
    RESETTABLE_CLASS(oc)->phases.hold = core_reset_hold;
}

static const TypeInfo core_types[] = {
    {
        .name = TYPE_PTO_CORE,
        .parent = TYPE_DEVICE,
        .instance_size = sizeof(PTOCoreState),
        .class_init = core_class_init,
    },
};

DEFINE_TYPES(core_types)
