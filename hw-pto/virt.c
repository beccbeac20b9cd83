/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The PTO virt board
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "exec/address-spaces.h"
#include "hw/core/generic-loader.h"
#include "hw/misc/sifive_test.h"
#include "hw/qdev-properties.h"
#include "hw/sysbus.h"
#include "hw/virtio/virtio.h"
#include "hw/virtio/virtio-mmio.h"
#include "system/deadlock.h"
#include "system/debug.h"
#include "system/qtest.h"
#include "system/runstate.h"
#include "system/shutdown.h"
#include "system/system.h"
#include "check.h"
#include "console.h"
#include "core.h"
#include "doorbell.h"
#include "process.h"
#include "profile.h"
#include "results.h"
#include "system/lockstep.h"
#include "virt.h"

#define MIN_STACK_SIZE (4 * KiB)
#define MAX_STACK_SIZE (16 * GiB)
#define DEVICE_PRIORITY 1

const MemMapEntry pto_virt_memmap[VIRT_DEVICES] = {
    [VIRT_CONSOLE] =  { 0x10000000,  4 * KiB },
    [VIRT_FINISHER] = { 0x10009000,  4 * KiB },
    [VIRT_DOORBELL] = { 0x1000a000,  4 * KiB },
    [VIRT_ROM] =      { 0x10100000, 64 * KiB },
    [VIRT_VIRTIO] =   { 0x30001000,  4 * KiB },
};

static qemu_irq pe_irq(unsigned vcpu, unsigned interrupt)
{
    return qdev_get_gpio_in(DEVICE(qemu_get_cpu(vcpu)), interrupt);
}

static void virt_create_cores(PTOVirtState *s)
{
    MachineState *ms = MACHINE(s);
    unsigned pes = MIN(ms->smp.cpus, PTO_PES_PER_CORE);
    unsigned cores = ms->smp.cpus / pes;

    if (ms->smp.cpus != 1 && ms->smp.cpus % PTO_PES_PER_CORE) {
        error_report("-smp %u: a core has four PEs, so the counts that work "
                     "are 1 and 4, 8, 12, ... %d", ms->smp.cpus, VIRT_MAX_CPUS);
        exit(EXIT_FAILURE);
    }
    for (unsigned i = 0; i < cores; i++) {
        DeviceState *core = qdev_new(TYPE_PTO_CORE);

        object_property_add_child(OBJECT(s), "core[*]", OBJECT(core));
        PTO_CORE(core)->isa = s->isa;
        qdev_prop_set_string(core, "cpu-type", ms->cpu_type);
        qdev_prop_set_uint32(core, "core-id", i);
        qdev_prop_set_uint32(core, "cores", cores);
        qdev_prop_set_uint32(core, "pes", pes);
        qdev_prop_set_uint32(core, "tile-capacity", s->tile_capacity);
        qdev_realize_and_unref(core, NULL, &error_fatal);
    }
}

static void virt_create_ram(PTOVirtState *s)
{
    MachineState *ms = MACHINE(s);
    hwaddr base = 0;

    memory_region_add_subregion(get_system_memory(), 0, ms->ram);

    s->usable_ram = g_array_new(false, false, sizeof(MemMapEntry));
    for (int i = 0; base < ms->ram_size; i++) {
        const MemMapEntry *hole = i < VIRT_DEVICES ? &pto_virt_memmap[i] : NULL;
        hwaddr end = hole ? MIN(hole->base, ms->ram_size) : ms->ram_size;
        MemMapEntry range = { base, end - base };

        if (range.size) {
            g_array_append_val(s->usable_ram, range);
        }
        base = hole ? hole->base + hole->size : end;
    }
}

static SysBusDevice *virt_add_device(PTOVirtState *s, const char *name,
                                     DeviceState *dev, hwaddr base)
{
    SysBusDevice *sbd = SYS_BUS_DEVICE(dev);

    object_property_add_child(OBJECT(s), name, OBJECT(dev));
    sysbus_realize_and_unref(sbd, &error_fatal);
    sysbus_mmio_map_overlap(sbd, 0, base, DEVICE_PRIORITY);
    return sbd;
}

static bool has_device(const char *type)
{
    bool several = false;

    return object_resolve_path_type("", type, &several) || several;
}

static bool virt_may_interrupt(void *console)
{
    return pto_console_may_interrupt(console) ||
           PTO_VIRT_MACHINE(qdev_get_machine())->has_virtio;
}

static uint64_t finisher_read(void *finisher, hwaddr offset, unsigned size)
{
    return 0;
}

static void finisher_write(void *finisher, hwaddr offset, uint64_t value,
                           unsigned size)
{
    pto_replay_sync();
    memory_region_dispatch_write(finisher, offset, value, size_memop(size),
                                 MEMTXATTRS_UNSPECIFIED);
    pto_note_ending();
}

/* The PEs must hear of what the finisher does, before it and after. */
static void virt_intercept_finisher(PTOVirtState *s, SysBusDevice *sbd)
{
    static const MemoryRegionOps ops = {
        .read = finisher_read,
        .write = finisher_write,
        .endianness = DEVICE_NATIVE_ENDIAN,
        .valid = { .min_access_size = 2, .max_access_size = 4 },
    };
    MemoryRegion *finisher = sysbus_mmio_get_region(sbd, 0);
    MemoryRegion *front = g_new(MemoryRegion, 1);

    memory_region_init_io(front, OBJECT(s), &ops, finisher, "finisher-front",
                          memory_region_size(finisher));
    memory_region_add_subregion_overlap(get_system_memory(), finisher->addr,
                                        front, DEVICE_PRIORITY + 1);
}

static void virt_create_devices(PTOVirtState *s)
{
    const MemMapEntry *map = pto_virt_memmap;
    unsigned cpus = MACHINE(s)->smp.cpus;
    DeviceState *dev;
    SysBusDevice *sbd;

    dev = qdev_new(TYPE_PTO_CONSOLE);
    qdev_prop_set_chr(dev, "chardev", serial_hd(0));
    qdev_prop_set_bit(dev, "host-stdio", s->host.host_stdio);
    sbd = virt_add_device(s, "console", dev, map[VIRT_CONSOLE].base);
    sysbus_connect_irq(sbd, 0, pe_irq(0, VIRT_CONSOLE_IRQ));
    pto_host_init(MACHINE(s), &s->host, PTO_CONSOLE(dev), s->syscall_register);
    pto_deadlock_init(virt_may_interrupt, dev);

    sbd = virt_add_device(s, "finisher", qdev_new(TYPE_SIFIVE_TEST),
                          map[VIRT_FINISHER].base);
    virt_intercept_finisher(s, sbd);

    dev = qdev_new(TYPE_PTO_DOORBELL);
    qdev_prop_set_uint32(dev, "count", cpus);
    sbd = virt_add_device(s, "doorbell", dev, map[VIRT_DOORBELL].base);
    for (unsigned i = 0; i < cpus; i++) {
        sysbus_connect_irq(sbd, i, pe_irq(i, VIRT_DOORBELL_IRQ));
    }

    for (unsigned i = 0; i < VIRT_VIRTIO_SLOTS; i++) {
        sbd = virt_add_device(s, "virtio[*]", qdev_new(TYPE_VIRTIO_MMIO),
                              map[VIRT_VIRTIO].base + i * VIRT_VIRTIO_STRIDE);
        sysbus_connect_irq(sbd, 0, pe_irq(0, VIRT_VIRTIO_IRQ + i));
    }

    memory_region_init_rom(&s->rom, NULL, "pto.virt.rom", map[VIRT_ROM].size,
                           &error_fatal);
    memory_region_add_subregion_overlap(get_system_memory(), map[VIRT_ROM].base,
                                        &s->rom, DEVICE_PRIORITY);
}

/* Only now do the devices of the command line exist. */
static void virt_machine_done(Notifier *notifier, void *data)
{
    PTOVirtState *s = container_of(notifier, PTOVirtState, machine_done);
    MachineState *ms = MACHINE(s);

    s->has_virtio = has_device(TYPE_VIRTIO_DEVICE);
    if (ms->firmware || ms->kernel_filename ||
        has_device(TYPE_GENERIC_LOADER) || !autostart || ms->dumpdtb ||
        qtest_enabled() || runstate_check(RUN_STATE_INMIGRATE)) {
        return;
    }
    error_report("nothing to run: give an image with -kernel or -bios, "
                 "or start stopped with -S");
    exit(EXIT_FAILURE);
}

static void virt_init(MachineState *ms)
{
    PTOVirtState *s = PTO_VIRT_MACHINE(ms);

    if (s->lockstep && ms->smp.cpus > 1) {
        pto_lockstep_enable(&error_fatal);
    }
    virt_create_cores(s);
    memory_region_transaction_begin(); /* to lay the map out only once */
    virt_create_ram(s);
    virt_create_devices(s);
    memory_region_transaction_commit();
    pto_virt_boot(s, &error_fatal);
    pto_process_init(s, &error_fatal);
    pto_results_init(s, &error_fatal);
    pto_profile_init(&error_fatal);
    pto_check_init(s, &error_fatal);

    s->machine_done.notify = virt_machine_done;
    qemu_add_machine_init_done_notifier(&s->machine_done);
}

static void virt_get_tile_capacity(Object *obj, Visitor *v, const char *name,
                                   void *opaque, Error **errp)
{
    uint64_t size = PTO_VIRT_MACHINE(obj)->tile_capacity;

    visit_type_size(v, name, &size, errp);
}

static void virt_set_tile_capacity(Object *obj, Visitor *v, const char *name,
                                   void *opaque, Error **errp)
{
    uint64_t size;

    if (visit_type_size(v, name, &size, errp) &&
        pto_check_tile_capacity(size, errp)) {
        PTO_VIRT_MACHINE(obj)->tile_capacity = size;
    }
}

static char *virt_get_syscall_register(Object *obj, Error **errp)
{
    return g_strdup(pto_selector_name(PTO_VIRT_MACHINE(obj)->syscall_register));
}

static void virt_set_syscall_register(Object *obj, const char *value,
                                      Error **errp)
{
    static const unsigned choices[] = { PTO_REG_A7, PTO_REG_X1 };

    for (int i = 0; i < ARRAY_SIZE(choices); i++) {
        if (!g_ascii_strcasecmp(value, pto_selector_name(choices[i]))) {
            PTO_VIRT_MACHINE(obj)->syscall_register = choices[i];
            return;
        }
    }
    error_setg(errp, "syscall-register must be a7 or x1, not '%s'", value);
}

static void virt_get_stack_size(Object *obj, Visitor *v, const char *name,
                                void *opaque, Error **errp)
{
    uint64_t size = pto_virt_stack_size(PTO_VIRT_MACHINE(obj));

    visit_type_size(v, name, &size, errp);
}

static void virt_set_stack_size(Object *obj, Visitor *v, const char *name,
                                void *opaque, Error **errp)
{
    uint64_t size;

    if (!visit_type_size(v, name, &size, errp)) {
        return;
    }
    if (size < MIN_STACK_SIZE || size > MAX_STACK_SIZE) {
        error_setg(errp, "%s must be from 4 KiB to 16 GiB", name);
        return;
    }
    PTO_VIRT_MACHINE(obj)->stack_size = ROUND_UP(size, MIN_STACK_SIZE);
}

static const QEnumLookup schedule_names = {
    .array = (const char *const[]) { "parallel", "lockstep" },
    .size = 2,
};

static int virt_get_schedule(Object *obj, Error **errp)
{
    return PTO_VIRT_MACHINE(obj)->lockstep;
}

static void virt_set_schedule(Object *obj, int lockstep, Error **errp)
{
    PTO_VIRT_MACHINE(obj)->lockstep = lockstep;
}

static bool virt_get_isa_check(Object *obj, Error **errp)
{
    return PTO_VIRT_MACHINE(obj)->isa_check;
}

static void virt_set_isa_check(Object *obj, bool value, Error **errp)
{
    PTO_VIRT_MACHINE(obj)->isa_check = value;
}

static void virt_instance_init(Object *obj)
{
    PTOVirtState *s = PTO_VIRT_MACHINE(obj);

    s->tile_capacity = PTO_TILE_CAPACITY;
    s->isa_check = true;
}

static void virt_class_init(ObjectClass *oc, void *data)
{
    MachineClass *mc = MACHINE_CLASS(oc);

    mc->desc = "PTO virtual board";
    mc->init = virt_init;
    mc->choose_defaults = pto_virt_choose_defaults;
    mc->is_default = true;
    mc->max_cpus = VIRT_MAX_CPUS;
    mc->default_cpu_type = TYPE_PTO_CPU_MAX;
    mc->default_ram_size = 256 * MiB;
    mc->default_ram_id = "pto.virt.ram";
    mc->block_default_type = IF_VIRTIO;
    mc->no_cdrom = true;
    mc->no_floppy = true;
    mc->no_parallel = true;

    pto_check_add_properties(oc);
    pto_results_add_properties(oc);
    pto_profile_add_properties(oc);
    pto_host_add_properties(oc, offsetof(PTOVirtState, host));

    object_class_property_add(oc, "tile-capacity", "size",
                              virt_get_tile_capacity, virt_set_tile_capacity,
                              NULL, NULL);
    object_class_property_set_description(oc, "tile-capacity",
        "Tile storage of each core (default: 256K)");

    object_class_property_add_str(oc, "syscall-register",
                                  virt_get_syscall_register,
                                  virt_set_syscall_register);
    object_class_property_set_description(oc, "syscall-register",
        "Register with the number of a host call: a7 or x1 (default: the "
        "dialect's)");

    object_class_property_add(oc, "stack-size", "size", virt_get_stack_size,
                              virt_set_stack_size, NULL, NULL);
    object_class_property_set_description(oc, "stack-size",
        "Stack of each PE under -kernel (default: 2M; 128M in a dialect)");

    object_class_property_add_enum(oc, "schedule", "PTOSchedule",
                                   &schedule_names, virt_get_schedule,
                                   virt_set_schedule);
    object_class_property_set_description(oc, "schedule",
        "How PEs run: parallel, or lockstep (the default for linxv5, and for "
        "a profile)");

    object_class_property_add_bool(oc, "isa-check", virt_get_isa_check,
                                   virt_set_isa_check);
    object_class_property_set_description(oc, "isa-check",
        "Refuse an ELF file of another release or dialect (default: on)");
}

static const TypeInfo virt_types[] = {
    {
        .name = TYPE_PTO_VIRT_MACHINE,
        .parent = TYPE_MACHINE,
        .instance_size = sizeof(PTOVirtState),
        .instance_init = virt_instance_init,
        .class_init = virt_class_init,
    },
};

DEFINE_TYPES(virt_types)
