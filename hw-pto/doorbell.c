/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Doorbells: an interrupt line to each PE that any PE can set or clear
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/core/cpu.h"
#include "hw/irq.h"
#include "hw/qdev-properties.h"
#include "hw/sysbus.h"
#include "migration/vmstate.h"
#include "doorbell.h"
#include "pe/checker.h"
#include "trace.h"

#define MAX_DOORBELLS 64

struct PTODoorbellState {
    SysBusDevice parent_obj;

    MemoryRegion mmio;
    qemu_irq irq[MAX_DOORBELLS];
    uint32_t count;

    uint64_t levels;
};

static void doorbell_set(PTODoorbellState *s, unsigned number, bool level)
{
    s->levels = deposit64(s->levels, number, 1, level);
    qemu_set_irq(s->irq[number], level);
}

static CPUState *owner_of(hwaddr offset)
{
    return qemu_get_cpu(offset / PTO_DOORBELL_STRIDE);
}

static uint64_t doorbell_read(void *opaque, hwaddr offset, unsigned size)
{
    PTODoorbellState *s = opaque;

    if (offset % PTO_DOORBELL_STRIDE) {
        return 0;
    }
    if (pto_checking && current_cpu) {
        pto_checker_receive(cpu_env(current_cpu), owner_of(offset));
    }
    return extract64(s->levels, offset / PTO_DOORBELL_STRIDE, 1);
}

static void doorbell_write(void *opaque, hwaddr offset, uint64_t value,
                           unsigned size)
{
    if (offset % PTO_DOORBELL_STRIDE == 0) {
        trace_pto_doorbell_write(offset / PTO_DOORBELL_STRIDE, value & 1);
        if (pto_checking && current_cpu) {
            pto_checker_send(cpu_env(current_cpu), owner_of(offset));
        }
        doorbell_set(opaque, offset / PTO_DOORBELL_STRIDE, value & 1);
    }
}

/* A 64-bit access covers two doorbells, and both must exist. */
static bool doorbell_accepts(void *opaque, hwaddr offset, unsigned size,
                             bool is_write, MemTxAttrs attrs)
{
    PTODoorbellState *s = opaque;

    return offset + size <= s->count * PTO_DOORBELL_STRIDE;
}

static const MemoryRegionOps doorbell_ops = {
    .read = doorbell_read,
    .write = doorbell_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = {
        .min_access_size = 1,
        .max_access_size = 8,
        .accepts = doorbell_accepts,
    },
    .impl = { .min_access_size = 1, .max_access_size = PTO_DOORBELL_STRIDE },
};

static void doorbell_reset_hold(Object *obj, ResetType type)
{
    PTODoorbellState *s = PTO_DOORBELL(obj);

    for (unsigned i = 0; i < s->count; i++) {
        doorbell_set(s, i, false);
    }
}

static void doorbell_realize(DeviceState *dev, Error **errp)
{
    PTODoorbellState *s = PTO_DOORBELL(dev);

    if (s->count < 1 || s->count > MAX_DOORBELLS) {
        error_setg(errp, "count must be 1 to %d", MAX_DOORBELLS);
        return;
    }
    memory_region_init_io(&s->mmio, OBJECT(s), &doorbell_ops, s,
                          TYPE_PTO_DOORBELL, s->count * PTO_DOORBELL_STRIDE);
    sysbus_init_mmio(SYS_BUS_DEVICE(s), &s->mmio);
    for (unsigned i = 0; i < s->count; i++) {
        sysbus_init_irq(SYS_BUS_DEVICE(s), &s->irq[i]);
    }
}

static const VMStateDescription vmstate_doorbell = {
    .name = TYPE_PTO_DOORBELL,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(levels, PTODoorbellState),
        VMSTATE_END_OF_LIST()
    },
};

static const Property doorbell_properties[] = {
    DEFINE_PROP_UINT32("count", PTODoorbellState, count, 1),
};

static void doorbell_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->realize = doorbell_realize;
    dc->vmsd = &vmstate_doorbell;
    device_class_set_props(dc, doorbell_properties);
    RESETTABLE_CLASS(oc)->phases.hold = doorbell_reset_hold;
}

static const TypeInfo doorbell_types[] = {
    {
        .name = TYPE_PTO_DOORBELL,
        .parent = TYPE_SYS_BUS_DEVICE,
        .instance_size = sizeof(PTODoorbellState),
        .class_init = doorbell_class_init,
    },
};

DEFINE_TYPES(doorbell_types)
