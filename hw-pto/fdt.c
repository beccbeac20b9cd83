/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The device tree of the PTO virt board
 */
#include "qemu/osdep.h"
#include <libfdt.h>
#include "qemu/timer.h"
#include "qapi/error.h"
#include "hw/misc/sifive_test.h"
#include "system/device_tree.h"
#include "arguments.h"
#include "cpu.h"
#include "doorbell.h"
#include "virt.h"

static void add_bus(void *fdt, const char *path, int address_cells,
                    int size_cells)
{
    qemu_fdt_setprop_cell(fdt, path, "#address-cells", address_cells);
    qemu_fdt_setprop_cell(fdt, path, "#size-cells", size_cells);
}

static void add_memory(void *fdt, const GArray *ranges)
{
    g_autofree uint64_t *reg = g_new(uint64_t, 2 * ranges->len);

    for (unsigned i = 0; i < ranges->len; i++) {
        const MemMapEntry *range = &g_array_index(ranges, MemMapEntry, i);

        reg[2 * i] = cpu_to_be64(range->base);
        reg[2 * i + 1] = cpu_to_be64(range->size);
    }
    qemu_fdt_add_subnode(fdt, "/memory@0");
    qemu_fdt_setprop_string(fdt, "/memory@0", "device_type", "memory");
    qemu_fdt_setprop(fdt, "/memory@0", "reg", reg,
                     2 * ranges->len * sizeof(*reg));
}

/* Each PE is the controller of its own interrupts, with this phandle. */
static uint32_t pe_phandle(unsigned vcpu)
{
    return vcpu + 1;
}

static void add_cpus(void *fdt, PTOVirtState *s)
{
    qemu_fdt_add_subnode(fdt, "/cpus");
    add_bus(fdt, "/cpus", 1, 0);
    qemu_fdt_setprop_cell(fdt, "/cpus", "timebase-frequency",
                          NANOSECONDS_PER_SECOND);
    qemu_fdt_setprop_cell(fdt, "/cpus", "pto,tile-capacity", s->tile_capacity);

    /* libfdt puts a new node before its siblings. */
    for (int i = MACHINE(s)->smp.cpus - 1; i >= 0; i--) {
        g_autofree char *path = g_strdup_printf("/cpus/cpu@%x", i);

        qemu_fdt_add_subnode(fdt, path);
        qemu_fdt_setprop_string(fdt, path, "device_type", "cpu");
        qemu_fdt_setprop_string(fdt, path, "compatible", "pto,pe");
        qemu_fdt_setprop_cell(fdt, path, "reg", i);
        /* Every PE runs from reset, and CYCLE counts as TIME does. */
        qemu_fdt_setprop_string(fdt, path, "status", "okay");
        qemu_fdt_setprop_cell(fdt, path, "clock-frequency",
                              NANOSECONDS_PER_SECOND);
        qemu_fdt_setprop_string(fdt, path, "pto,isa",
                                pto_release_names[s->isa.release]);
        if (PTO_CPU(first_cpu)->cfg.mmu) {
            qemu_fdt_setprop_string(fdt, path, "mmu-type", "pto,va48");
        }
        qemu_fdt_setprop(fdt, path, "interrupt-controller", NULL, 0);
        qemu_fdt_setprop_cell(fdt, path, "#address-cells", 0);
        qemu_fdt_setprop_cell(fdt, path, "#interrupt-cells", 1);
        qemu_fdt_setprop_cell(fdt, path, "phandle", pe_phandle(i));
    }
}

static char *add_device(void *fdt, const char *name, const char *compatible,
                        hwaddr base, hwaddr size)
{
    char *path = g_strdup_printf("/%s@%" HWADDR_PRIx, name, base);

    qemu_fdt_add_subnode(fdt, path);
    qemu_fdt_setprop_string(fdt, path, "compatible", compatible);
    qemu_fdt_setprop_sized_cells(fdt, path, "reg", 2, base, 2, size);
    return path;
}

static void add_virtio(void *fdt)
{
    for (int i = VIRT_VIRTIO_SLOTS - 1; i >= 0; i--) {
        hwaddr base = pto_virt_memmap[VIRT_VIRTIO].base;
        g_autofree char *path = add_device(fdt, "virtio_mmio", "virtio,mmio",
                                           base + i * VIRT_VIRTIO_STRIDE,
                                           VIRT_VIRTIO_STRIDE);

        qemu_fdt_setprop_cell(fdt, path, "interrupts", VIRT_VIRTIO_IRQ + i);
        qemu_fdt_setprop(fdt, path, "dma-coherent", NULL, 0);
    }
}

static void add_doorbells(void *fdt, unsigned cpus)
{
    g_autofree char *path = add_device(fdt, "doorbell", "pto,doorbell",
                                       pto_virt_memmap[VIRT_DOORBELL].base,
                                       cpus * PTO_DOORBELL_STRIDE);
    uint32_t lines[VIRT_MAX_CPUS][2];

    for (unsigned i = 0; i < cpus; i++) {
        lines[i][0] = cpu_to_be32(pe_phandle(i));
        lines[i][1] = cpu_to_be32(VIRT_DOORBELL_IRQ);
    }
    qemu_fdt_setprop(fdt, path, "interrupts-extended", lines,
                     cpus * sizeof(lines[0]));
}

static void add_finisher(void *fdt)
{
    const MemMapEntry *map = &pto_virt_memmap[VIRT_FINISHER];

    g_free(add_device(fdt, "test", "sifive,test0", map->base, map->size));
}

static void add_console(void *fdt)
{
    const MemMapEntry *map = &pto_virt_memmap[VIRT_CONSOLE];
    g_autofree char *path = add_device(fdt, "serial", "pto,console", map->base,
                                       map->size);

    qemu_fdt_setprop_cell(fdt, path, "interrupts", VIRT_CONSOLE_IRQ);
    qemu_fdt_setprop_string(fdt, "/chosen", "stdout-path", path);
}

static void add_boot_info(void *fdt, PTOVirtState *s)
{
    const MachineState *ms = MACHINE(s);
    const PTOBootInfo *boot = &s->boot;

    qemu_fdt_setprop_string(fdt, "/chosen", "bootargs", ms->kernel_cmdline);
    if (ms->kernel_filename) {
        g_autofree char *name = g_path_get_basename(ms->kernel_filename);

        qemu_fdt_setprop_string(fdt, "/chosen", "pto,program", name);
        qemu_fdt_setprop_u64(fdt, "/chosen", "pto,kernel-entry",
                             boot->kernel_entry);
    }
    if (boot->stacks.size) {
        qemu_fdt_setprop_sized_cells(fdt, "/chosen", "pto,stacks",
                                     2, boot->stacks.base,
                                     2, boot->stacks.size);
    }
    if (boot->initrd.size) {
        qemu_fdt_setprop_u64(fdt, "/chosen", "linux,initrd-start",
                             boot->initrd.base);
        qemu_fdt_setprop_u64(fdt, "/chosen", "linux,initrd-end",
                             boot->initrd.base + boot->initrd.size);
    }
}

void *pto_virt_fdt(PTOVirtState *s, size_t limit, Error **errp)
{
    const MachineState *ms = MACHINE(s);
    size_t append_limit = limit / 2; /* the rest is ample for 64 PEs */
    void *fdt;

    if (strlen(ms->kernel_cmdline) > append_limit) {
        error_setg(errp, "-append is longer than %zu bytes", append_limit);
        return NULL;
    }

    /* create_device_tree() would take a sixth of the start to clear 1 MiB. */
    fdt = g_malloc0(limit);
    fdt_create_empty_tree(fdt, (int)limit);
    add_bus(fdt, "/", 2, 2);
    qemu_fdt_setprop_string(fdt, "/", "compatible", "pto,virt");
    qemu_fdt_setprop_string(fdt, "/", "model", "QEMU PTO virt");
    qemu_fdt_setprop_cell(fdt, "/", "interrupt-parent", pe_phandle(0));
    qemu_fdt_add_subnode(fdt, "/chosen");

    add_virtio(fdt);
    add_doorbells(fdt, ms->smp.cpus);
    add_finisher(fdt);
    add_console(fdt);
    add_cpus(fdt, s);
    add_memory(fdt, s->usable_ram);
    add_boot_info(fdt, s);
    pto_arguments_describe(fdt, append_limit);

    fdt_pack(fdt);
    return fdt;
}
