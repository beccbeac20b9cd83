/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Loading images into the PTO virt board, and starting its PEs
 */
#include "qemu/osdep.h"
#include <libfdt.h>
#include "qemu/cutils.h"
#include "qemu/datadir.h"
#include "qemu/madvise.h"
#include "qapi/error.h"
#include "exec/address-spaces.h"
#include "hw/loader.h"
#include "system/reset.h"
#include "system/runstate.h"
#include "elf.h"
#include "cpu.h"
#include "image.h"
#include "virt.h"

#define STACK_SIZE (2 * MiB)

/* Apart from the system's QEMU, whose own directory this one may share. */
#define EXAMPLES_DIR CONFIG_PREFIX "/share/qemu-system-pto"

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
    } else if (find_range(s->usable_ram, base, size) < 0) {
        error_setg(errp, "too large or misplaced: %s overlap a device", what);
    } else if (find_range(free, base, size) < 0) {
        error_setg(errp, "%s overlap the -bios image", what);
    } else {
        return true;
    }
    return false;
}

static GBytes *map_file(const char *path, Error **errp)
{
    g_autoptr(GMappedFile) file = NULL;
    g_autoptr(GError) error = NULL;
    struct stat st;

    if (stat(path, &st) || access(path, R_OK)) {
        error_setg(errp, "%s", strerror(errno));
        return NULL;
    }
    if (!S_ISREG(st.st_mode)) {
        error_setg(errp, "%s", S_ISDIR(st.st_mode) ? strerror(EISDIR)
                                                   : "not a regular file");
        return NULL;
    }
    if (!st.st_size) {
        error_setg(errp, "the file is empty");
        return NULL;
    }
    file = g_mapped_file_new(path, false, &error);
    if (!file) {
        error_setg(errp, "%s", error->message);
        return NULL;
    }
    return g_mapped_file_get_bytes(file);
}

static bool load_executable(PTOVirtState *s, GArray *free, const char *path,
                            GBytes *file, uint64_t *entry, Error **errp)
{
    g_autoptr(GArray) segments = pto_image_check_elf(file, s->isa_check, errp);
    ssize_t result;

    if (!segments) {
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
        MemMapEntry range = { segment->address, segment->size };

        remove_range(free, range.base, range.size);
        if (!segment->in_file) {
            g_array_append_val(s->boot.zero_filled, range);
        }
    }

    result = load_elf(path, NULL, NULL, NULL, entry, NULL, NULL, NULL,
                      ELFDATA2LSB, EM_PTO, 0, 0);
    if (result < 0) {
        error_setg(errp, "%s", load_elf_strerror(result));
        return false;
    }
    pto_image_read_symbols(file);
    if (find_range(s->usable_ram, *entry, 2) < 0) {
        error_setg(errp, "its entry point 0x%" PRIx64 " is not in RAM", *entry);
        return false;
    }
    return true;
}

static bool load_firmware(PTOVirtState *s, GArray *free, const char *path,
                          Error **errp)
{
    g_autoptr(GBytes) file = map_file(path, errp);
    size_t size = file ? g_bytes_get_size(file) : 0;

    if (!file) {
        return false;
    }
    if (pto_image_is_elf(file)) {
        return load_executable(s, free, path, file, &s->boot.reset_pc, errp);
    }
    if (!check_fits(s, free, 0, size, errp)) {
        return false;
    }
    remove_range(free, 0, size);
    rom_add_blob_fixed(path, g_bytes_get_data(file, NULL), size, 0);
    return true;
}

static bool load_kernel(PTOVirtState *s, GArray *free, const char *path,
                        Error **errp)
{
    g_autoptr(GBytes) file = map_file(path, errp);

    return file &&
           load_executable(s, free, path, file, &s->boot.kernel_entry, errp);
}

static bool load_initrd(PTOVirtState *s, GArray *free, const char *path,
                        Error **errp)
{
    g_autoptr(GBytes) file = map_file(path, errp);

    if (!file) {
        return false;
    }
    s->boot.initrd = take_highest(free, g_bytes_get_size(file));
    if (!s->boot.initrd.size) {
        error_setg(errp, "too large for the RAM that is left (see -m)");
        return false;
    }
    rom_add_blob_fixed(path, g_bytes_get_data(file, NULL), s->boot.initrd.size,
                       s->boot.initrd.base);
    return true;
}

static bool load_images(PTOVirtState *s, Error **errp)
{
    ERRP_GUARD();
    const MachineState *ms = MACHINE(s);
    g_autoptr(GArray) free = g_array_copy(s->usable_ram);
    const struct {
        const char *name;
        bool (*load)(PTOVirtState *, GArray *, const char *, Error **);
    } images[] = {
        { ms->firmware, load_firmware },
        { ms->kernel_filename, load_kernel },
        { ms->initrd_filename, load_initrd },
    };

    for (int i = 0; i < ARRAY_SIZE(images); i++) {
        const char *name = images[i].name;
        g_autofree char *found =
            name ? qemu_find_file(QEMU_FILE_TYPE_BIOS, name) : NULL;

        if (name && !images[i].load(s, free, found ?: name, errp)) {
            error_prepend(errp, "%s: ", name);
            return false;
        }
    }
    if (ms->kernel_filename && !ms->firmware) {
        s->boot.reset_pc = s->boot.kernel_entry;
        s->boot.stacks = take_highest(free, ms->smp.cpus * STACK_SIZE);
        if (!s->boot.stacks.size) {
            error_setg(errp, "%s: too large: it leaves no RAM for %u MiB of "
                       "stacks (see -m)", ms->kernel_filename,
                       (unsigned)(ms->smp.cpus * STACK_SIZE / MiB));
            return false;
        }
    }
    return true;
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

    /* The loader runs next, and skips a segment with nothing in the file. */
    for (int i = 0; i < boot->zero_filled->len; i++) {
        MemMapEntry *range = &g_array_index(boot->zero_filled, MemMapEntry, i);

        address_space_set(&address_space_memory, range->base, 0, range->size,
                          MEMTXATTRS_UNSPECIFIED);
    }

    CPU_FOREACH(cs) {
        CPUPTOState *env = cpu_env(cs);

        cpu_set_pc(cs, boot->reset_pc);
        if (boot->stacks.size) {
            pto_set_gpr(env, PTO_REG_A0, cs->cpu_index);
            pto_set_gpr(env, PTO_REG_A0 + 1, rom);
            pto_set_gpr(env, PTO_REG_RA, rom + EXIT_CODE_OFFSET);
            pto_set_gpr(env, PTO_REG_SP, boot->stacks.base + boot->stacks.size -
                                         cs->cpu_index * STACK_SIZE);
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
    qemu_add_data_dir(get_relocated_path(EXAMPLES_DIR));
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
