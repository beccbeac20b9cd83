/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A file to load: opening it, checking it, and reading its symbols
 */
#include "qemu/osdep.h"
#include "qemu/range.h"
#include "qapi/error.h"
#include "loader/image.h"
#include "observe/symbols.h"

#define MAX_PROGRAM_HEADERS 256

static GMappedFile *map_file(const char *path, Error **errp)
{
    g_autoptr(GError) error = NULL;
    GMappedFile *file;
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
    }
    return file;
}

PTOImage *pto_image_open(const char *name, const char *path, Error **errp)
{
    g_autoptr(PTOImage) image = g_new0(PTOImage, 1);

    image->name = g_strdup(name);
    image->path = g_strdup(path);
    image->mapping = map_file(image->path, errp);
    if (!image->mapping) {
        return NULL;
    }
    image->file.data = (uint8_t *)g_mapped_file_get_contents(image->mapping);
    image->file.size = g_mapped_file_get_length(image->mapping);
    return g_steal_pointer(&image);
}

void pto_image_free(PTOImage *image)
{
    g_clear_pointer(&image->segments, g_array_unref);
    g_clear_pointer(&image->mapping, g_mapped_file_unref);
    g_free(image->path);
    g_free(image->name);
    g_free(image);
}

static bool subspan(PTOSpan file, uint64_t offset, uint64_t size,
                    const char *what, PTOSpan *part, Error **errp)
{
    *part = pto_span(file, offset, size);
    if (part->size < size) {
        error_setg(errp, "truncated: the file ends at byte %" PRIu64
                   ", before the end of its %s", file.size, what);
        return false;
    }
    return true;
}

static const char *machine_name(unsigned machine)
{
    switch (machine) {
    case EM_386:
    case EM_X86_64:
        return "x86";
    case EM_ARM:
    case EM_AARCH64:
        return "Arm";
    case EM_RISCV:
        return "RISC-V";
    default:
        return "another architecture";
    }
}

static bool check_header(PTOSpan file, Error **errp)
{
    PTOSpan header;

    if (!subspan(file, 0, sizeof(Elf64_Ehdr), "ELF header", &header, errp)) {
        return false;
    }
    if (header.data[EI_DATA] != ELFDATA2LSB) {
        error_setg(errp, "a big-endian ELF file, but PTO is little-endian");
    } else if (header.data[EI_CLASS] != ELFCLASS64) {
        error_setg(errp, "a 32-bit ELF file, but PTO is 64-bit");
    } else if (EHDR(header, e_machine) != EM_PTO &&
               EHDR(header, e_machine) != EM_PTO_OLD) {
        error_setg(errp, "built for %s (ELF machine 0x%" PRIx64 "), not for "
                   "PTO (0x%x)", machine_name(EHDR(header, e_machine)),
                   EHDR(header, e_machine), EM_PTO);
    } else if (EHDR(header, e_type) == ET_REL) {
        error_setg(errp, "an object file, not an executable; link it first");
    } else if (EHDR(header, e_type) != ET_EXEC &&
               EHDR(header, e_type) != ET_DYN) {
        error_setg(errp, "an ELF file, but not an executable");
    } else if ((EHDR(header, e_phnum) &&
                EHDR(header, e_phentsize) != sizeof(Elf64_Phdr)) ||
               (EHDR(header, e_shnum) &&
                EHDR(header, e_shentsize) != sizeof(Elf64_Shdr))) {
        error_setg(errp, "damaged: its ELF headers have the wrong size");
    } else if (EHDR(header, e_phnum) > MAX_PROGRAM_HEADERS) {
        error_setg(errp, "it has more than %d segments", MAX_PROGRAM_HEADERS);
    } else {
        return true;
    }
    return false;
}

/* Zeros may lie under another segment, as in an overlay; contents may not. */
static bool contents_overlap(const GArray *segments, const PTOSegment *added)
{
    for (int i = 0; i < segments->len && added->contents.size; i++) {
        const PTOSegment *other = &g_array_index(segments, PTOSegment, i);

        if (other->contents.size &&
            ranges_overlap(other->address, other->contents.size,
                           added->address, added->contents.size)) {
            return true;
        }
    }
    return false;
}

static bool read_segment(PTOImage *image, PTOSpan header, Error **errp)
{
    unsigned type = PHDR(header, p_type);
    uint64_t to_entry = EHDR(image->file, e_entry) - PHDR(header, p_vaddr);
    PTOSegment segment = {
        .address = PHDR(header, p_paddr),
        .size = PHDR(header, p_memsz),
    };

    if (type == PT_INTERP) {
        error_setg(errp, "dynamically linked; link it with -static");
        return false;
    }
    if ((type == PT_LOAD || type == PT_NOTE) &&
        !subspan(image->file, PHDR(header, p_offset), PHDR(header, p_filesz),
                 "segments", &segment.contents, errp)) {
        return false;
    }
    if (type != PT_LOAD) {
        return true;
    }
    if (segment.contents.size > segment.size) {
        error_setg(errp, "damaged: a segment holds more than its size");
        return false;
    }
    if (contents_overlap(image->segments, &segment)) {
        error_setg(errp, "its segment at 0x%" PRIx64 " overlaps another",
                   segment.address);
        return false;
    }
    if (to_entry < segment.contents.size && PHDR(header, p_flags) & PF_X) {
        image->entry = segment.address + to_entry;
    }
    if (segment.size) {
        g_array_append_val(image->segments, segment);
    }
    return true;
}

static bool read_segments(PTOImage *image, Error **errp)
{
    PTOSpan file = image->file, table;

    if (!subspan(file, EHDR(file, e_phoff),
                 EHDR(file, e_phnum) * sizeof(Elf64_Phdr), "program headers",
                 &table, errp)) {
        return false;
    }
    image->entry = EHDR(file, e_entry);
    image->segments = g_array_new(false, false, sizeof(PTOSegment));
    ELF_FOREACH(header, table, Elf64_Phdr) {
        if (!read_segment(image, header, errp)) {
            return false;
        }
    }
    if (!image->segments->len) {
        error_setg(errp, "empty: it has no segment to load");
        return false;
    }
    return true;
}

static bool section_contents(PTOSpan file, PTOSpan header, PTOSpan *contents,
                             Error **errp)
{
    return subspan(file, SHDR(header, sh_offset), SHDR(header, sh_size),
                   "sections", contents, errp);
}

static bool symbols_have_names(PTOSpan symbols, PTOSpan names)
{
    if (!names.size || names.data[names.size - 1] ||
        symbols.size % sizeof(Elf64_Sym)) {
        return false;
    }
    ELF_FOREACH(symbol, symbols, Elf64_Sym) {
        if (SYM(symbol, st_name) >= names.size) {
            return false;
        }
    }
    return true;
}

static bool check_symbols(PTOSpan file, PTOSpan header, Error **errp)
{
    PTOSpan link = pto_elf_section(file, SHDR(header, sh_link));
    PTOSpan symbols, names = {};

    if (!section_contents(file, header, &symbols, errp) ||
        (link.size && !section_contents(file, link, &names, errp))) {
        return false;
    }
    if (!symbols_have_names(symbols, names)) {
        error_setg(errp, "damaged: its symbol table does not fit its names");
        return false;
    }
    return true;
}

static bool check_sections(PTOSpan file, Error **errp)
{
    PTOSpan table, notes;

    if (!subspan(file, EHDR(file, e_shoff),
                 EHDR(file, e_shnum) * sizeof(Elf64_Shdr), "section headers",
                 &table, errp)) {
        return false;
    }
    ELF_FOREACH(header, table, Elf64_Shdr) {
        unsigned type = SHDR(header, sh_type);

        if ((type == SHT_SYMTAB && !check_symbols(file, header, errp)) ||
            (type == SHT_NOTE &&
             !section_contents(file, header, &notes, errp))) {
            return false;
        }
    }
    return true;
}

bool pto_image_is_elf(const PTOImage *image)
{
    return image->file.size >= SELFMAG &&
           !memcmp(image->file.data, ELFMAG, SELFMAG);
}

bool pto_image_read_executable(PTOImage *image, Error **errp)
{
    if (!pto_image_is_elf(image)) {
        error_setg(errp, "not an ELF file; a raw image goes with -bios");
        return false;
    }
    return check_header(image->file, errp) && read_segments(image, errp) &&
           check_sections(image->file, errp);
}

bool pto_image_is_for_linux(const PTOImage *image)
{
    /* The note's sizes, type and owner, and the number of the system */
    static const char tag[] = "\4\0\0\0" "\20\0\0\0" "\1\0\0\0" "GNU\0" "\0\0\0";

    ELF_FOREACH(header, pto_elf_segments(image->file), Elf64_Phdr) {
        PTOSpan notes = pto_elf_segment_contents(image->file, header);

        if (PHDR(header, p_type) == PT_NOTE &&
            memmem(notes.data, notes.size, tag, sizeof(tag))) {
            return true;
        }
    }
    return false;
}

uint64_t pto_image_end(const PTOImage *image)
{
    uint64_t end = 0;

    for (int i = 0; i < image->segments->len; i++) {
        PTOSegment *segment = &g_array_index(image->segments, PTOSegment, i);

        end = MAX(end, segment->address + segment->size);
    }
    return end;
}

static void add_symbol(GArray *symbols, PTOSpan file, PTOSpan entry,
                       PTOSpan names)
{
    PTOSpan section = pto_elf_section(file, SYM(entry, st_shndx));
    PTOSymbol symbol = {
        .name = (const char *)names.data + SYM(entry, st_name),
        .address = SYM(entry, st_value),
        .size = SYM(entry, st_size),
        .limit = SHDR(section, sh_addr) + SHDR(section, sh_size),
    };

    if (*symbol.name && *symbol.name != '$' &&
        ELF_ST_TYPE(SYM(entry, st_info)) <= STT_FUNC &&
        (SHDR(section, sh_flags) & SHF_ALLOC ||
         SYM(entry, st_shndx) == SHN_ABS)) {
        g_array_append_val(symbols, symbol);
    }
}

GArray *pto_image_symbols(const PTOImage *image)
{
    GArray *symbols = g_array_new(false, false, sizeof(PTOSymbol));
    PTOSpan file = image->file;

    ELF_FOREACH(header, pto_elf_sections(file), Elf64_Shdr) {
        PTOSpan link = pto_elf_section(file, SHDR(header, sh_link));
        PTOSpan names = pto_span(file, SHDR(link, sh_offset), SHDR(link, sh_size));

        if (SHDR(header, sh_type) == SHT_SYMTAB) {
            ELF_FOREACH(entry, pto_elf_section_contents(file, header),
                        Elf64_Sym) {
                add_symbol(symbols, file, entry, names);
            }
            break;
        }
    }
    return symbols;
}

const PTOSymbol *pto_symbols_find(const GArray *symbols, const char *name)
{
    for (int i = 0; i < symbols->len; i++) {
        const PTOSymbol *symbol = &g_array_index(symbols, PTOSymbol, i);

        if (g_str_equal(symbol->name, name)) {
            return symbol;
        }
    }
    return NULL;
}

void pto_symbols_publish(const GArray *symbols)
{
    for (int i = 0; i < symbols->len; i++) {
        const PTOSymbol *symbol = &g_array_index(symbols, PTOSymbol, i);

        if (symbol->address < symbol->limit &&
            !g_str_has_prefix(symbol->name, ".L")) {
            pto_symbol_add(symbol->name, symbol->address, symbol->limit);
        }
    }
}
