/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What lies at an address, by the ELF files and the board
 */
#include "qemu/osdep.h"
#include "qemu/units.h"
#include "observe/check/internal.h"
#include "observe/symbols.h"

/*
 * How far a null pointer reaches. A program without main() is likely to choose
 * its own addresses, and is left all but the first page.
 */
#define NULL_REACH (64 * KiB)
#define BARE_NULL_REACH (4 * KiB)

typedef struct Program {
    uint64_t start, end;
    uint64_t first_code_end; /* if it has code at address 0 */
    bool has_main;
} Program;

static GArray *programs;
static GArray *symbols, *read_only; /* of Region, ascending once sealed */

#define REGION(array, n) (&g_array_index(array, Region, n))

static void make_arrays(void)
{
    if (!programs) {
        programs = g_array_new(false, false, sizeof(Program));
        symbols = g_array_new(false, false, sizeof(Region));
        read_only = g_array_new(false, false, sizeof(Region));
    }
}

static void add_region(GArray *array, uint64_t start, uint64_t size,
                       const char *name)
{
    Region region = { REGION_SYMBOL, start, size, name };

    if (size && start + size > start) {
        g_array_append_val(array, region);
    }
}

static void add_read_only(Program *program, uint64_t start, uint64_t size,
                          bool is_code)
{
    add_region(read_only, start, size, is_code ? "code" : "constants");
    if (!start && is_code) {
        program->first_code_end = size;
    }
}

/* The loader has seen to it that the names are whole. */
static void read_symbols(Program *program, PTOSpan file, PTOSpan header)
{
    PTOSpan link = pto_elf_section(file, SHDR(header, sh_link));
    PTOSpan names = pto_span(file, SHDR(link, sh_offset), SHDR(link, sh_size));

    ELF_FOREACH(entry, pto_elf_section_contents(file, header), Elf64_Sym) {
        const char *name = (const char *)names.data + SYM(entry, st_name);
        PTOSpan section = pto_elf_section(file, SYM(entry, st_shndx));
        unsigned type = ELF_ST_TYPE(SYM(entry, st_info));

        if (!(SHDR(section, sh_flags) & SHF_ALLOC)) {
            continue;
        }
        if (type <= STT_OBJECT && !g_str_has_prefix(name, ".L_Merged")) {
            add_region(symbols, SYM(entry, st_value), SYM(entry, st_size),
                       name);
        }
        if (type != STT_OBJECT && SHDR(section, sh_flags) & SHF_EXECINSTR) {
            pto_library_note_symbol(name, SYM(entry, st_value));
            program->has_main |= g_str_equal(name, "main");
        }
    }
}

/* Segments stand in for sections only in a file that has none. */
static void read_segments(Program *program, PTOSpan file)
{
    ELF_FOREACH(header, pto_elf_segments(file), Elf64_Phdr) {
        uint64_t start = PHDR(header, p_paddr), size = PHDR(header, p_memsz);

        if (PHDR(header, p_type) != PT_LOAD || !size) {
            continue;
        }
        program->start = MIN(program->start, start);
        program->end = MAX(program->end, start + size);
        if (!pto_elf_sections(file).size && !(PHDR(header, p_flags) & PF_W)) {
            add_read_only(program, start, size, PHDR(header, p_flags) & PF_X);
        }
    }
}

void pto_checker_add_program(const char *name, PTOSpan file)
{
    Program program = { .start = UINT64_MAX };
    bool has_symbols = false;

    make_arrays();
    read_segments(&program, file);
    ELF_FOREACH(header, pto_elf_sections(file), Elf64_Shdr) {
        uint64_t flags = SHDR(header, sh_flags);

        if (SHDR(header, sh_type) == SHT_SYMTAB && !has_symbols) {
            has_symbols = true;
            read_symbols(&program, file, header);
        } else if ((flags & (SHF_ALLOC | SHF_WRITE)) == SHF_ALLOC &&
                   SHDR(header, sh_type) != SHT_NOBITS) {
            add_read_only(&program, SHDR(header, sh_addr),
                          SHDR(header, sh_size),
                          flags & SHF_EXECINSTR);
        }
    }
    g_array_append_val(programs, program);
    if (!has_symbols) {
        pto_checker_cannot("%s has no symbols, so the bounds of its variables "
                           "and heap blocks, and its use of freed memory, are "
                           "not checked", name);
    }
}

void pto_checker_add_raw_image(const char *name, uint64_t size)
{
    make_arrays();
    g_array_append_vals(programs, &(Program) { .end = size }, 1);
    pto_checker_cannot("%s is no ELF file, so its variables, heap, stacks and "
                       "code are not checked, nor any null pointer", name);
}

static int compare_regions(const void *one, const void *other)
{
    const Region *a = one, *b = other;

    if (a->start != b->start) {
        return a->start < b->start ? -1 : 1;
    }
    return (a->size < b->size) - (a->size > b->size);
}

/* Regions that overlap become one, with the name of the first. */
static void seal(GArray *array)
{
    unsigned kept = 0;

    g_array_sort(array, compare_regions);
    for (unsigned n = 0; n < array->len; n++) {
        Region *last = kept ? REGION(array, kept - 1) : NULL;
        const Region *next = REGION(array, n);

        if (last && region_holds(last, next->start, 1)) {
            last->size = MAX(last->size,
                             next->start - last->start + next->size);
        } else {
            *REGION(array, kept++) = *next;
        }
    }
    g_array_set_size(array, kept);
}

void pto_objects_seal(void)
{
    make_arrays();
    seal(symbols);
    seal(read_only);
    pto_checker.guarded_end = NULL_REACH;
    if (read_only->len) {
        const Region *last = REGION(read_only, read_only->len - 1);

        pto_checker.guarded_end = MAX(NULL_REACH, last->start + last->size);
    }
}

/* Another program's code at address 0, as firmware's, is as good as none. */
uint64_t pto_null_end(uint64_t pc)
{
    uint64_t end = NULL_REACH;
    bool is_known = false;

    for (unsigned n = 0; n < programs->len; n++) {
        const Program *program = &g_array_index(programs, Program, n);

        if (program->start <= pc && pc < program->end) {
            is_known = true;
            end = MIN(end, program->has_main ? NULL_REACH : BARE_NULL_REACH);
            end = MIN(end, program->start);
        } else {
            end = MIN(end, program->start ?: program->first_code_end);
        }
    }
    return is_known ? end : 0;
}

static const Region *first_overlap(const GArray *array, uint64_t address,
                                   uint64_t size)
{
    unsigned low = 0, high = array->len;

    while (low < high) {
        unsigned middle = (low + high) / 2;
        const Region *region = REGION(array, middle);

        if (region->start + region->size <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < array->len && REGION(array, low)->start < address + size
               ? REGION(array, low) : NULL;
}

const Region *pto_read_only_in(uint64_t address, uint64_t size)
{
    return first_overlap(read_only, address, size);
}

Region pto_object_at(uint64_t address)
{
    const PTOCheckedMachine *machine = &pto_checker.machine;
    uint64_t offset = address - machine->stacks;
    Region block = pto_block_at(address);
    const Region *symbol;

    if (block.kind) {
        return block;
    }
    symbol = first_overlap(symbols, address, 1);
    if (symbol) {
        return *symbol;
    }
    if (offset < machine->stack_size * pto_checker.pe_count) {
        return (Region) {
            REGION_STACK, address - offset % machine->stack_size,
            machine->stack_size,
        };
    }
    return (Region) { };
}

char *pto_object_text(const Region *object)
{
    const PTOCheckedMachine *machine = &pto_checker.machine;
    g_autofree char *plain = pto_demangle(object->name ?: "", false);
    g_autofree char *name =
        object->kind == REGION_STACK
            ? g_strdup_printf("PE%" PRIu64 "'s stack",
                              pto_checker.pe_count - 1 -
                              (object->start - machine->stacks) / object->size)
            : g_strescape(plain ?: object->name ?: "a heap block", NULL);

    return g_strdup_printf("%s (%" PRIu64 " bytes at 0x%" PRIx64 ")", name,
                           object->size, object->start);
}
