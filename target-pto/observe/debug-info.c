/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Source lines and call-frame information, through libdw
 *
 * A file may be damaged anywhere. Whatever cannot be read is not known.
 */
#include "qemu/osdep.h"
#include <dwarf.h>
#include <elfutils/libdw.h>
#include "qapi/error.h"
#include "qemu/thread.h"
#include "observe/debug-info.h"

/* Deeper than any compiler nests its scopes. */
#define MAX_SCOPE_DEPTH 256
#define DWARF_REGISTERS 32

typedef struct Image {
    int fd; /* -1 if the file is mapped */
    struct stat loaded;
    Elf *elf;
    GArray *code; /* of Elf64_Shdr */

    bool opened;
    Dwarf *dwarf;
    Dwarf_CFI *frames[2]; /* .debug_frame and .eh_frame */
} Image;

static GSList *images;
/* Not GLib's lock, which ThreadSanitizer cannot see. */
static QemuMutex libdw_lock;

static void __attribute__((constructor)) init_lock(void)
{
    qemu_mutex_init(&libdw_lock);
}

/* False if @fd is no ELF file. */
static bool add_image(int fd, Elf_Cmd how)
{
    Image *image = g_new0(Image, 1);

    elf_version(EV_CURRENT);
    image->fd = fd;
    image->elf = elf_begin(fd, how, NULL);
    if (!elf64_getehdr(image->elf) || fstat(fd, &image->loaded)) {
        elf_end(image->elf);
        g_free(image);
        return false;
    }
    /* libdw reads call frames only for a machine that it knows. */
    elf64_getehdr(image->elf)->e_machine = EM_RISCV;

    image->code = g_array_new(false, false, sizeof(Elf64_Shdr));
    for (Elf_Scn *section = elf_nextscn(image->elf, NULL); section;
         section = elf_nextscn(image->elf, section)) {
        const Elf64_Shdr *header = elf64_getshdr(section);

        if (header && header->sh_flags & SHF_EXECINSTR) {
            g_array_append_vals(image->code, header, 1);
        }
    }
    images = g_slist_prepend(images, image);
    return true;
}

/* Not mapped, since a compiler may cut the file short at any time. */
void pto_debug_info_add(const char *path)
{
    int fd = qemu_open(path, O_RDONLY, NULL);

    if (!add_image(fd, ELF_C_READ)) {
        qemu_close(fd);
    }
}

void pto_debug_info_map(int fd)
{
    if (add_image(fd, ELF_C_READ_MMAP_PRIVATE)) {
        Image *image = images->data;

        elf_cntl(image->elf, ELF_C_FDDONE);
        image->fd = -1;
    }
}

static Image *image_with_code(uint64_t address)
{
    for (GSList *link = images; link; link = link->next) {
        Image *image = link->data;

        for (unsigned n = 0; n < image->code->len; n++) {
            const Elf64_Shdr *code = &g_array_index(image->code, Elf64_Shdr, n);

            if (address - code->sh_addr < code->sh_size) {
                return image;
            }
        }
    }
    return NULL;
}

bool pto_code_is_known(void)
{
    return images;
}

bool pto_is_code(uint64_t address)
{
    return image_with_code(address);
}

bool pto_is_entry_point(uint64_t address)
{
    const Image *image = image_with_code(address);

    return image && elf64_getehdr(image->elf)->e_entry == address;
}

/* Otherwise its lines would be those of another program. */
static bool is_as_loaded(const Image *image)
{
    struct stat now;

    return image->fd < 0 ||
           (!fstat(image->fd, &now) && now.st_size == image->loaded.st_size &&
            now.st_mtime == image->loaded.st_mtime);
}

static const Image *opened_image(uint64_t address)
{
    Image *image = image_with_code(address);

    if (image && !image->opened && is_as_loaded(image)) {
        image->opened = true;
        image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
        image->frames[0] = dwarf_getcfi(image->dwarf);
        image->frames[1] = dwarf_getcfi_elf(image->elf);
    }
    return image;
}

void pto_for_each_dwarf(void (*visit)(Dwarf *, void *), void *opaque)
{
    qemu_mutex_lock(&libdw_lock);
    for (GSList *link = images; link; link = link->next) {
        const Image *image = link->data;

        if (image->code->len) {
            opened_image(g_array_index(image->code, Elf64_Shdr, 0).sh_addr);
        }
        if (image->dwarf) {
            visit(image->dwarf, opaque);
        }
    }
    qemu_mutex_unlock(&libdw_lock);
}

/* Source lines */

/* One range of the code of a unit or a scope. */
typedef struct Extent {
    Dwarf_Addr start, end;
    Dwarf_Die die;
} Extent;

/*
 * The extents that lie directly in @owner, which a profile asks for at every
 * instruction. Returns whether they are still to be listed.
 */
static bool extents_in(void *owner, GArray **extents)
{
    static GHashTable *known;

    known = known ?: g_hash_table_new(NULL, NULL);
    *extents = g_hash_table_lookup(known, owner);
    if (*extents) {
        return false;
    }
    *extents = g_array_new(false, false, sizeof(Extent));
    return g_hash_table_insert(known, owner, *extents);
}

static void add_extents(GArray *extents, Dwarf_Die *die)
{
    Extent one = { .die = *die };
    Dwarf_Addr base;

    for (ptrdiff_t at = dwarf_ranges(die, 0, &base, &one.start, &one.end);
         at > 0; at = dwarf_ranges(die, at, &base, &one.start, &one.end)) {
        g_array_append_val(extents, one);
    }
}

/*
 * The linker leaves what it has discarded at address 0, over any code that is
 * there. So of two ranges that hold an address, the higher is the real one.
 */
static bool find_extent(const GArray *extents, uint64_t address,
                        Dwarf_Die *found)
{
    int64_t best = -1;

    for (unsigned n = 0; n < extents->len; n++) {
        const Extent *one = &g_array_index(extents, Extent, n);

        if (one->start <= address && address < one->end &&
            (int64_t)one->start > best) {
            best = one->start;
            *found = one->die;
        }
    }
    return best >= 0;
}

/* dwarf_addrdie() needs .debug_aranges, which clang does not write. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *found)
{
    Dwarf_CU *unit = NULL;
    GArray *extents;
    Dwarf_Die die;

    if (extents_in(dwarf, &extents)) {
        while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) {
            add_extents(extents, &die);
        }
    }
    return find_extent(extents, address, found);
}

/* A namespace has no addresses. */
static void add_children(GArray *extents, Dwarf_Die *scope, unsigned depth)
{
    Dwarf_Die child;

    for (int end = dwarf_child(scope, &child); !end && depth < MAX_SCOPE_DEPTH;
         end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_namespace) {
            add_children(extents, &child, depth + 1);
        } else {
            add_extents(extents, &child);
        }
    }
}

/* Moves on from @scope to its child that holds @address. */
static bool enter_scope(Dwarf_Die *scope, uint64_t address)
{
    GArray *extents;

    if (extents_in(scope->addr, &extents)) {
        add_children(extents, scope, 0);
    }
    return find_extent(extents, address, scope);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;

    dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
    return value;
}

/* As the compiler was given it, if it lies in the compiler's directory. */
static const char *short_name(Dwarf_Die *unit, const char *file)
{
    Dwarf_Attribute attribute;
    const char *top =
        dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

    if (file && top && *top && g_str_has_prefix(file, top) &&
        file[strlen(top)] == '/') {
        return file + strlen(top) + 1;
    }
    return file;
}

static void set_line(PTOSourceLine *line, Dwarf_Die *unit, const char *file,
                     unsigned number)
{
    line->file = short_name(unit, file);
    line->line = number;
}

static unsigned find_lines(Dwarf_Die *unit, uint64_t address,
                           PTOSourceLine *lines)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    Dwarf_Files *files = NULL;
    Dwarf_Attribute attribute;
    Dwarf_Die scope = *unit;
    unsigned count = 1;
    int number = 0;

    dwarf_getsrcfiles(unit, &files, NULL);
    for (unsigned depth = 0; depth < MAX_SCOPE_DEPTH; depth++) {
        if (!enter_scope(&scope, address)) {
            break;
        }
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) {
            set_line(lines, unit,
                     dwarf_filesrc(files, number_of(&scope, DW_AT_call_file),
                                   NULL, NULL),
                     number_of(&scope, DW_AT_call_line));
            count = MIN(count + 1, PTO_MAX_INLINED);
            memmove(lines + 1, lines, (count - 1) * sizeof(*lines));
        } else if (dwarf_tag(&scope) != DW_TAG_subprogram) {
            continue;
        }
        lines->function = dwarf_diename(&scope);
        lines->symbol = dwarf_formstring(
            dwarf_attr_integrate(&scope, DW_AT_linkage_name, &attribute));
    }
    dwarf_lineno(row, &number);
    set_line(lines, unit, dwarf_linesrc(row, NULL, NULL), number);
    return count;
}

unsigned pto_source_lines(uint64_t address,
                          PTOSourceLine lines[PTO_MAX_INLINED])
{
    const Image *image;
    Dwarf_Die unit;
    unsigned count = 1;

    lines[0] = (PTOSourceLine) { };
    qemu_mutex_lock(&libdw_lock);
    image = opened_image(address);
    if (image && image->dwarf && find_unit(image->dwarf, address, &unit)) {
        count = find_lines(&unit, address, lines);
    }
    qemu_mutex_unlock(&libdw_lock);
    return count;
}

/* Call frames */

/*
 * pto-cc numbers the registers as RISC-V does, and the LLVM fork as the ISA
 * does. The number of the return address tells which. Zero is no register.
 */
static unsigned gpr_of(Dwarf_Word number, int return_column)
{
    static const uint8_t of_riscv[DWARF_REGISTERS] = {
#define GPR(id, name, riscv_name, riscv) [riscv] = PTO_REG_##id,
#include "isa/registers.def"
#undef GPR
    };

    if (return_column == PTO_REG_RA) {
        return number < PTO_GPRS ? number : 0;
    }
    return number < DWARF_REGISTERS ? of_riscv[number] : 0;
}

static void read_saved(Dwarf_Frame *frame, unsigned number, int return_column,
                       PTOFrameRule *rule)
{
    PTOSaved *saved = &rule->saved[gpr_of(number, return_column)];
    Dwarf_Op space[3], *ops;
    size_t count;

    saved->how = PTO_SAVED_LOST;
    if (dwarf_frame_register(frame, number, space, &ops, &count)) {
        return;
    }
    if (!count) {
        /* What the file does not mention is undefined, by RISC-V's numbers. */
        if (!ops || return_column == PTO_REG_RA) {
            saved->how = PTO_SAVED_NOWHERE;
        }
    } else if (count == 1 && ops[0].atom == DW_OP_regx) {
        saved->how = PTO_SAVED_IN_GPR;
        saved->where = gpr_of(ops[0].number, return_column);
    } else if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
               ops[1].atom == DW_OP_plus_uconst) {
        saved->how = PTO_SAVED_IN_FRAME;
        saved->where = ops[1].number;
    }
}

static bool read_rule(Dwarf_Frame *frame, PTOFrameRule *rule)
{
    bool is_signal;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    Dwarf_Op *ops;
    size_t count;

    if (dwarf_frame_cfa(frame, &ops, &count) || count != 1 ||
        ops->atom != DW_OP_bregx) {
        return false;
    }
    *rule = (PTOFrameRule) {
        .base = gpr_of(ops->number, return_column), .offset = ops->number2,
        .ignores_epilogues = return_column == PTO_REG_RA,
    };
    for (unsigned number = 0; number < DWARF_REGISTERS; number++) {
        read_saved(frame, number, return_column, rule);
    }
    if (is_signal && return_column >= DWARF_REGISTERS) {
        read_saved(frame, return_column, return_column, rule);
        rule->is_signal = true;
    }
    return rule->base;
}

bool pto_frame_rule(uint64_t address, PTOFrameRule *rule)
{
    const Image *image;
    bool found = false;

    qemu_mutex_lock(&libdw_lock);
    image = opened_image(address);
    for (unsigned n = 0; image && !found && n < ARRAY_SIZE(image->frames);
         n++) {
        g_autofree Dwarf_Frame *frame = NULL;

        found = !dwarf_cfi_addrframe(image->frames[n], address, &frame) &&
                read_rule(frame, rule);
    }
    qemu_mutex_unlock(&libdw_lock);
    return found;
}
