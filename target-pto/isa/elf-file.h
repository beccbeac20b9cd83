/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading a 64-bit, little-endian ELF file in memory. Whatever lies beyond its
 * end is absent, or reads as zero. Needs GLib, and nothing of QEMU.
 */
#ifndef PTO_ISA_ELF_FILE_H
#define PTO_ISA_ELF_FILE_H

#include <glib.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include "elf.h"

#define EM_PTO 0xe9
#define EM_PTO_OLD 0x105

typedef struct PTOSpan {
    const uint8_t *data;
    uint64_t size;
} PTOSpan;

static inline PTOSpan pto_span(PTOSpan span, uint64_t offset, uint64_t size)
{
    offset = MIN(offset, span.size);
    return (PTOSpan) { span.data + offset, MIN(size, span.size - offset) };
}

static inline PTOSpan pto_span_after(PTOSpan span, uint64_t offset)
{
    return pto_span(span, offset, span.size);
}

static inline uint64_t pto_span_number(PTOSpan span, uint64_t offset,
                                       unsigned size)
{
    PTOSpan bytes = pto_span(span, offset, size);
    uint64_t value = 0;

    if (bytes.size) {
        memcpy(&value, bytes.data, bytes.size);
    }
    return GUINT64_FROM_LE(value);
}

/* Its start, as text that is safe to show. */
static inline char *pto_span_printable(PTOSpan text)
{
    g_autofree char *raw = g_strndup((const char *)text.data,
                                     MIN(text.size, 200));

    return g_strescape(raw, NULL);
}

/* A field of the structure at the start of a span. */
#define ELF_FIELD(span, type, field) \
    pto_span_number(span, offsetof(type, field), sizeof(((type *)0)->field))
#define EHDR(span, field) ELF_FIELD(span, Elf64_Ehdr, field)
#define PHDR(span, field) ELF_FIELD(span, Elf64_Phdr, field)
#define SHDR(span, field) ELF_FIELD(span, Elf64_Shdr, field)
#define SYM(span, field) ELF_FIELD(span, Elf64_Sym, field)
#define NHDR(span, field) ELF_FIELD(span, Elf64_Nhdr, field)

#define ELF_FOREACH(entry, table, type)      \
    for (PTOSpan entry = (table); entry.size; \
         entry = pto_span_after(entry, sizeof(type)))

static inline PTOSpan pto_elf_segments(PTOSpan file)
{
    return pto_span(file, EHDR(file, e_phoff),
                    EHDR(file, e_phnum) * sizeof(Elf64_Phdr));
}

static inline PTOSpan pto_elf_sections(PTOSpan file)
{
    return pto_span(file, EHDR(file, e_shoff),
                    EHDR(file, e_shnum) * sizeof(Elf64_Shdr));
}

static inline PTOSpan pto_elf_section(PTOSpan file, uint64_t number)
{
    return pto_span_after(pto_elf_sections(file), number * sizeof(Elf64_Shdr));
}

static inline PTOSpan pto_elf_segment_contents(PTOSpan file, PTOSpan header)
{
    return pto_span(file, PHDR(header, p_offset), PHDR(header, p_filesz));
}

static inline PTOSpan pto_elf_section_contents(PTOSpan file, PTOSpan header)
{
    return pto_span(file, SHDR(header, sh_offset),
                    SHDR(header, sh_type) == SHT_NOBITS
                        ? 0 : SHDR(header, sh_size));
}

#endif
