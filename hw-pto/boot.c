/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Loading images into the PTO virt board, and starting its PEs
 */
#include "qemu/osdep.h"
#include <libfdt.h>
#include "qemu/cutils.h"
#include "qemu/madvise.h"
#include "qapi/error.h"
#include "exec/address-spaces.h"
#include "hw/loader.h"
#include "system/reset.h"
#include "system/runstate.h"
#include "cpu.h"
#include "observe/debug-info.h"
#include "virt.h"

/* The ROM holds the device tree, and then this, where an entry returns to. */
#define EXIT_CODE_OFFSET (60 * KiB)

/* With the trap vectors gone, the call reaches the host in every CPU model. */
static const uint8_t exit_code[] = {
    0x40, 0x08,                         /* C.BSTART.SYS */
    0x3b, 0x10, 0x10, 0xf0,             /* ssrset zero, EVBASE_ACR0 */
    0x1e, 0x00, 0x3b, 0x10, 0x10, 0xf0, /* hl.ssrset zero, EVBASE_ACR1 */
    0x95, 0x04, 0xd0, 0x05,             /* addi zero, 93, ->a7 */
    0x95, 0x0a, 0xd0, 0x05,             /* addi zero, 93, ->x1 */
    0x2b, 0x30, 0x10, 0x00,             /* acrc 1 */
    0x00, 0x00,                         /* C.BSTOP */
};

static bool range_holds(const MemMapEntry *range, hwaddr base, uint64_t size)
{
    return base >= range->base && size <= range->size &&
           base - range->base <= range->size - size;
}

/* The index of the range that holds all of @size bytes at @base, or -1. */
static int find_range(const GArray *ranges, hwaddr base, uint64_t size)
{
    for (int i = 0; i < ranges->len; i++) {
        if (range_holds(&g_array_index(ranges, MemMapEntry, i), base, size)) {
            return i;
        }
    }
    return -1;
}

/* Take what lies in @size bytes at @base out of the ranges. */
static void remove_range(GArray *ranges, hwaddr base, uint64_t size)
{
    for (int i = ranges->len - 1; i >= 0; i--) {
        MemMapEntry *range = &g_array_index(ranges, MemMapEntry, i);
        hwaddr start = MAX(base, range->base);
        hwaddr end = MIN(base + size, range->base + range->size);

        if (start < end) {
            MemMapEntry above = { end, range->base + range->size - end };

            range->size = start - range->base;
            g_array_insert_val(ranges, i + 1, above);
        }
    }
}

/* Take the highest pages that are free. Gives a size of 0 if too few are. */
static MemMapEntry take_highest(GArray *free, uint64_t size)
{
    for (int i = free->len - 1; i >= 0; i--) {
        const MemMapEntry *range = &g_array_index(free, MemMapEntry, i);
        hwaddr base = ROUND_DOWN(range->base + range->size - size,
                                 (hwaddr)TARGET_PAGE_SIZE);

        if (range_holds(range, base, size)) {
            remove_range(free, base, size);
            return (MemMapEntry) { base, size };
        }
    }
    return (MemMapEntry) {};
}

static bool check_fits(PTOVirtState *s, const GArray *free, hwaddr base,
                       uint64_t size, Error **errp)
{
    MemMapEntry ram = { 0, MACHINE(s)->ram_size };
    g_autofree char *ram_size = size_to_str(ram.size);
    g_autofree char *what =
        g_strdup_printf("%" PRIu64 " bytes at 0x%" HWADDR_PRIx, size, base);

    if (!range_holds(&ram, base, size)) {
        error_setg(errp, "too large: %s do not fit in %s of RAM (see -m)",
                   what, ram_size);
    } else if (!pto_virt_is_ram(s, base, size)) {
        error_setg(errp, "too large or misplaced: %s overlap a device", what);
    } else if (find_range(free, base, size) < 0) {
        error_setg(errp, "%s overlap the -bios image", what);
    } else {
        return true;
    }
    return false;
}

static void add_rom(const PTOImage *image, PTOSpan contents, hwaddr base)
{
    if (contents.size) {
        rom_add_elf_program(image->name, image->mapping, (void *)contents.data,
                            contents.size, contents.size, base, NULL);
    }
}

static bool load_executable(PTOVirtState *s, GArray *free,
                            const PTOImage *image, Error **errp)
{
    g_autoptr(GArray) symbols = pto_image_symbols(image);
    const GArray *segments = image->segments;

    if (s->isa.dialect == PTO_DIALECT_ASL && pto_image_is_for_linux(image)) {
        error_setg(errp, "a program for Linux; run it with qemu-pto");
        return false;
    }
    for (int i = 0; i < segments->len; i++) {
        const PTOSegment *segment = &g_array_index(segments, PTOSegment, i);

        if (!check_fits(s, free, segment->address, segment->size, errp)) {
            return false;
        }
    }
    /* Only now, since the zeros of one segment may lie under another. */
    for (int i = 0; i < segments->len; i++) {
        const PTOSegment *segment = &g_array_index(segments, PTOSegment, i);
        MemMapEntry zeros = { segment->address + segment->contents.size,
                              segment->size - segment->contents.size };

        remove_range(free, segment->address, segment->size);
        add_rom(image, segment->contents, segment->address);
        g_array_append_val(s->boot.zero_filled, zeros);
    }
    pto_symbols_publish(symbols);
    pto_debug_info_add(image->path);
    if (!pto_virt_is_ram(s, image->entry, 2)) {
        error_setg(errp, "its entry point 0x%" PRIx64 " is not in RAM",
                   image->entry);
        return false;
    }
    return true;
}

static bool load_firmware(PTOVirtState *s, GArray *free, const PTOImage *image,
                          Error **errp)
{
    s->boot.reset_pc = image->entry;
    if (image->segments) {
        return load_executable(s, free, image, errp);
    }
    if (!check_fits(s, free, 0, image->file.size, errp)) {
        return false;
    }
    remove_range(free, 0, image->file.size);
    add_rom(image, image->file, 0);
    return true;
}

static bool place_stacks(PTOVirtState *s, GArray *free, Error **errp)
{
    uint64_t size = MACHINE(s)->smp.cpus * pto_virt_stack_size(s);
    g_autofree char *text = size_to_str(size);

    s->boot.stacks = take_highest(free, size);
    if (!s->boot.stacks.size) {
        error_setg(errp, "%s: too large: it leaves no RAM for %s of stacks "
                   "(see -m)", s->images[VIRT_KERNEL]->name, text);
    }
    return s->boot.stacks.size;
}

static bool load_kernel(PTOVirtState *s, GArray *free, const PTOImage *image,
                        Error **errp)
{
    s->boot.kernel_entry = image->entry;
    return load_executable(s, free, image, errp);
}

static bool load_initrd(PTOVirtState *s, GArray *free, const PTOImage *image,
                        Error **errp)
{
    s->boot.initrd = take_highest(free, image->file.size);
    if (!s->boot.initrd.size) {
        error_setg(errp, "too large for the RAM that is left (see -m)");
        return false;
    }
    add_rom(image, image->file, s->boot.initrd.base);
    return true;
}

static bool load_images(PTOVirtState *s, Error **errp)
{
    ERRP_GUARD();
    static bool (*const load[VIRT_IMAGES])(PTOVirtState *, GArray *,
                                           const PTOImage *, Error **) = {
        load_firmware, load_kernel, load_initrd,
    };
    GArray *free = s->boot.free_ram = g_array_copy(s->usable_ram);

    for (int i = 0; i < VIRT_IMAGES; i++) {
        if (s->images[i] && !load[i](s, free, s->images[i], errp)) {
            error_prepend(errp, "%s: ", s->images[i]->name);
            return false;
        }
    }
    if (s->images[VIRT_KERNEL] && !s->images[VIRT_FIRMWARE]) {
        s->boot.reset_pc = s->boot.kernel_entry;
        return place_stacks(s, free, errp);
    }
    return true;
}

bool pto_virt_is_ram(PTOVirtState *s, hwaddr base, uint64_t size)
{
    return find_range(s->usable_ram, base, size) >= 0;
}

void pto_virt_clear_ram(hwaddr base, uint64_t size)
{
    const uint8_t *ram = memory_region_get_ram_ptr(current_machine->ram);

    while (size) {
        uint64_t part = MIN(size, TARGET_PAGE_SIZE - base % TARGET_PAGE_SIZE);

        if (!buffer_is_zero(ram + base, part)) {
            address_space_set(&address_space_memory, base, 0, part,
                              MEMTXATTRS_UNSPECIFIED);
        }
        base += part;
        size -= part;
    }
}

/* Or each PE that touches its stack would cost the host a huge page. */
static void use_small_pages(MemoryRegion *ram, MemMapEntry range)
{
    uint8_t *host = memory_region_get_ram_ptr(ram);

    qemu_madvise(host + QEMU_ALIGN_DOWN(range.base, qemu_real_host_page_size()),
                 range.size, QEMU_MADV_NOHUGEPAGE);
}

static void boot_reset(void *opaque)
{
    const PTOBootInfo *boot = opaque;
    hwaddr rom = pto_virt_memmap[VIRT_ROM].base;
    CPUState *cs;

    if (runstate_check(RUN_STATE_INMIGRATE)) {
        return;
    }

    /* The loader runs next, and writes what is in the files. */
    for (int i = 0; i < boot->zero_filled->len; i++) {
        MemMapEntry *range = &g_array_index(boot->zero_filled, MemMapEntry, i);

        pto_virt_clear_ram(range->base, range->size);
    }

    CPU_FOREACH(cs) {
        CPUPTOState *env = cpu_env(cs);

        /* The clock runs while the PEs are reset in turn, but TIME is one. */
        env->reset_time = cpu_env(first_cpu)->reset_time;
        cpu_set_pc(cs, boot->reset_pc);
        if (boot->stacks.size) {
            uint64_t each = boot->stacks.size / current_machine->smp.cpus;

            pto_set_gpr(env, PTO_REG_A0, cs->cpu_index);
            pto_set_gpr(env, PTO_REG_A0 + 1, rom);
            pto_set_gpr(env, PTO_REG_RA, rom + EXIT_CODE_OFFSET);
            pto_set_gpr(env, PTO_REG_SP, boot->stacks.base + boot->stacks.size -
                                         cs->cpu_index * each);
        }
    }
}

bool pto_virt_boot(PTOVirtState *s, Error **errp)
{
    MachineState *ms = MACHINE(s);
    hwaddr rom = pto_virt_memmap[VIRT_ROM].base;

    if (ms->dtb) {
        error_setg(errp, "-dtb: this board makes its own device tree");
        return false;
    }
    s->boot.zero_filled = g_array_new(false, false, sizeof(MemMapEntry));
    if (!load_images(s, errp)) {
        return false;
    }
    use_small_pages(ms->ram, s->boot.stacks);
    ms->fdt = pto_virt_fdt(s, EXIT_CODE_OFFSET, errp);
    if (!ms->fdt) {
        return false;
    }
    rom_add_blob_fixed("device tree", ms->fdt, fdt_totalsize(ms->fdt), rom);
    rom_add_blob_fixed("exit code", exit_code, sizeof(exit_code),
                       rom + EXIT_CODE_OFFSET);
    qemu_register_reset(boot_reset, &s->boot);
    return true;
}
