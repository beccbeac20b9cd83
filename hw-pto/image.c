/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checking an ELF file before it is loaded, and reading its symbols
 */
#include "qemu/osdep.h"
#include "qemu/bswap.h"
#include "qemu/range.h"
#include "qapi/error.h"
#include "qobject/qdict.h"
#include "qobject/qjson.h"
#include "elf.h"
#include "image.h"
#include "observe/symbols.h"

#define MAX_PROGRAM_HEADERS 256

#define ISA_NOTE_OWNER "PTO"
#define ISA_NOTE_TYPE 1

typedef struct Span {
    const uint8_t *data;
    uint64_t size;
} Span;

/* A field of the little-endian structure @type at the start of a Span. */
#define ELF_FIELD(span, type, field) \
    ldn_le_p((span).data + offsetof(type, field), sizeof_field(type, field))
#define EHDR(span, field) ELF_FIELD(span, Elf64_Ehdr, field)
#define PHDR(span, field) ELF_FIELD(span, Elf64_Phdr, field)
#define SHDR(span, field) ELF_FIELD(span, Elf64_Shdr, field)
#define SYM(span, field) ELF_FIELD(span, Elf64_Sym, field)
#define NHDR(span, field) ELF_FIELD(span, Elf64_Nhdr, field)

static bool subspan(Span file, uint64_t offset, uint64_t size, const char *what,
                    Span *part, Error **errp)
{
    if (size && (offset > file.size || size > file.size - offset)) {
        error_setg(errp, "truncated: the file ends at byte %" PRIu64
                   ", before the end of its %s", file.size, what);
        return false;
    }
    *part = (Span) { file.data + (size ? offset : 0), size };
    return true;
}

static Span span_after(Span span, uint64_t count)
{
    count = MIN(count, span.size);
    return (Span) { span.data + count, span.size - count };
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

static bool check_header(Span file, Error **errp)
{
    Span header;

    if (!subspan(file, 0, sizeof(Elf64_Ehdr), "ELF header", &header, errp)) {
        return false;
    }
    if (header.data[EI_DATA] != ELFDATA2LSB) {
        error_setg(errp, "a big-endian ELF file, but PTO is little-endian");
    } else if (header.data[EI_CLASS] != ELFCLASS64) {
        error_setg(errp, "a 32-bit ELF file, but PTO is 64-bit");
    } else if (EHDR(header, e_machine) != EM_PTO) {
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

/* The descriptor is a JSON object. */
static bool check_release(Span descriptor, Error **errp)
{
    g_autofree char *text = g_strndup((const char *)descriptor.data,
                                      descriptor.size);
    QObject *json = qobject_from_json(text, NULL);
    QDict *identity = qobject_to(QDict, json);
    const char *release = identity ? qdict_get_try_str(identity, "release")
                                   : NULL;
    g_autofree char *name = g_strescape(release ?: "(unreadable note)", NULL);

    qobject_unref(json);
    if (strcmp(name, PTO_ISA_RELEASE)) {
        error_setg(errp, "built for PTO ISA release %s, but this machine is "
                   PTO_ISA_RELEASE "; -M virt,isa-check=off runs it anyway",
                   name);
        return false;
    }
    return true;
}

static bool check_notes(Span notes, Error **errp)
{
    while (notes.size >= sizeof(Elf64_Nhdr)) {
        uint64_t owner_size = NHDR(notes, n_namesz);
        uint64_t size = NHDR(notes, n_descsz);
        Span owner = span_after(notes, sizeof(Elf64_Nhdr));
        Span rest = span_after(owner, ROUND_UP(owner_size, 4));

        if (NHDR(notes, n_type) == ISA_NOTE_TYPE &&
            owner_size == sizeof(ISA_NOTE_OWNER) && owner.size >= owner_size &&
            !memcmp(owner.data, ISA_NOTE_OWNER, owner_size) &&
            !check_release((Span) { rest.data, MIN(size, rest.size) }, errp)) {
            return false;
        }
        notes = span_after(rest, ROUND_UP(size, 4));
    }
    return true;
}

/* Zeros may lie under another segment, as in an overlay; contents may not. */
static bool contents_overlap(const GArray *segments, const PTOSegment *added)
{
    for (int i = 0; i < segments->len && added->in_file; i++) {
        const PTOSegment *other = &g_array_index(segments, PTOSegment, i);

        if (other->in_file && ranges_overlap(other->address, other->in_file,
                                             added->address, added->in_file)) {
            return true;
        }
    }
    return false;
}

static bool check_segments(Span file, bool isa_check, GArray *segments,
                           Error **errp)
{
    Span header, contents;

    if (!subspan(file, EHDR(file, e_phoff),
                 EHDR(file, e_phnum) * sizeof(Elf64_Phdr), "program headers",
                 &header, errp)) {
        return false;
    }
    for (; header.size; header = span_after(header, sizeof(Elf64_Phdr))) {
        unsigned type = PHDR(header, p_type);
        PTOSegment segment = {
            .address = PHDR(header, p_paddr),
            .size = PHDR(header, p_memsz),
            .in_file = PHDR(header, p_filesz),
        };

        if (type == PT_INTERP) {
            error_setg(errp, "dynamically linked; link it with -static");
            return false;
        }
        if (type != PT_LOAD && type != PT_NOTE) {
            continue;
        }
        if (!subspan(file, PHDR(header, p_offset), PHDR(header, p_filesz),
                     "segments", &contents, errp)) {
            return false;
        }
        if (type == PT_NOTE) {
            if (isa_check && !check_notes(contents, errp)) {
                return false;
            }
        } else if (contents.size > segment.size) {
            error_setg(errp, "damaged: a segment holds more than its size");
            return false;
        } else if (contents_overlap(segments, &segment)) {
            error_setg(errp, "its segment at 0x%" PRIx64 " overlaps another",
                       segment.address);
            return false;
        } else if (segment.size) {
            g_array_append_val(segments, segment);
        }
    }
    if (!segments->len) {
        error_setg(errp, "empty: it has no segment to load");
        return false;
    }
    return true;
}

static bool section_contents(Span file, Span header, Span *contents,
                             Error **errp)
{
    return subspan(file, SHDR(header, sh_offset), SHDR(header, sh_size),
                   "sections", contents, errp);
}

static bool symbols_have_names(Span symbols, Span names)
{
    if (!names.size || names.data[names.size - 1] ||
        symbols.size % sizeof(Elf64_Sym)) {
        return false;
    }
    for (; symbols.size; symbols = span_after(symbols, sizeof(Elf64_Sym))) {
        if (SYM(symbols, st_name) >= names.size) {
            return false;
        }
    }
    return true;
}

static bool check_symbols(Span file, Span table, Span header, Error **errp)
{
    Span link = span_after(table, SHDR(header, sh_link) * sizeof(Elf64_Shdr));
    Span symbols, names = {};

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

static bool check_sections(Span file, bool isa_check, Error **errp)
{
    Span table, notes;

    if (!subspan(file, EHDR(file, e_shoff),
                 EHDR(file, e_shnum) * sizeof(Elf64_Shdr), "section headers",
                 &table, errp)) {
        return false;
    }
    for (Span header = table; header.size;
         header = span_after(header, sizeof(Elf64_Shdr))) {
        unsigned type = SHDR(header, sh_type);

        if (type == SHT_SYMTAB && !check_symbols(file, table, header, errp)) {
            return false;
        }
        if (type == SHT_NOTE && isa_check &&
            !(section_contents(file, header, &notes, errp) &&
              check_notes(notes, errp))) {
            return false;
        }
    }
    return true;
}

bool pto_image_is_elf(GBytes *file)
{
    return g_bytes_get_size(file) >= SELFMAG &&
           !memcmp(g_bytes_get_data(file, NULL), ELFMAG, SELFMAG);
}

GArray *pto_image_check_elf(GBytes *file, bool isa_check, Error **errp)
{
    g_autoptr(GArray) segments = g_array_new(false, false, sizeof(PTOSegment));
    Span all = { g_bytes_get_data(file, NULL), g_bytes_get_size(file) };

    if (!pto_image_is_elf(file)) {
        error_setg(errp, "not an ELF file; a raw image goes with -bios");
        return NULL;
    }
    if (!check_header(all, errp) ||
        !check_segments(all, isa_check, segments, errp) ||
        !check_sections(all, isa_check, errp)) {
        return NULL;
    }
    return g_steal_pointer(&segments);
}

static Span section_header(Span file, uint64_t number)
{
    return span_after(file, EHDR(file, e_shoff) + number * sizeof(Elf64_Shdr));
}

static void read_symbol(Span file, Span symbol, Span names)
{
    const char *name = (const char *)names.data + SYM(symbol, st_name);
    uint64_t address = SYM(symbol, st_value);
    uint64_t section = SYM(symbol, st_shndx);

    if (*name && *name != '$' && section < EHDR(file, e_shnum) &&
        ELF_ST_TYPE(SYM(symbol, st_info)) <= STT_FUNC) {
        Span header = section_header(file, section);
        uint64_t end = SHDR(header, sh_addr) + SHDR(header, sh_size);

        if (SHDR(header, sh_flags) & SHF_ALLOC && address < end) {
            pto_symbol_add(name, address, end);
        }
    }
}

void pto_image_read_symbols(GBytes *file)
{
    Span all = { g_bytes_get_data(file, NULL), g_bytes_get_size(file) };

    for (unsigned n = 0; n < EHDR(all, e_shnum); n++) {
        Span header = section_header(all, n), symbols, names;

        if (SHDR(header, sh_type) != SHT_SYMTAB) {
            continue;
        }
        symbols = span_after(all, SHDR(header, sh_offset));
        symbols.size = SHDR(header, sh_size);
        header = section_header(all, SHDR(header, sh_link));
        names = span_after(all, SHDR(header, sh_offset));
        for (; symbols.size; symbols = span_after(symbols, sizeof(Elf64_Sym))) {
            read_symbol(all, symbols, names);
        }
    }
}
