/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ISA notes of an ELF file
 */
#include "census.h"
#include "notes.h"

#define NOTE_OWNER "PTO"
#define NOTE_TYPE 1

static const struct {
    const char *name, *hash;
    PTOReleaseId nearest;
    uint32_t hazards;
} known_releases[] = {
#define RELEASE(id, name, hash) { name, "", PTO_RELEASE_##id, 0 },
#include "releases.def"
#define H PTO_HAZARD_BIT
#define BETWEEN(name, hash, id, hazards) \
    { name, hash, PTO_RELEASE_##id, hazards },
#include "between.def"
};

/* The descriptor is a JSON object. NULL if it has no such string. */
static char *member_of(PTOSpan descriptor, const char *key)
{
    g_autofree char *pattern = g_strdup_printf(
        "\"%s\"\\s*:\\s*\"((?:[^\"\\\\]|\\\\.){0,64})\"", key);
    g_autoptr(GRegex) member = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *quoted = NULL;
    g_autofree char *value = NULL;

    if (!g_regex_match_full(member, (const char *)descriptor.data,
                            MIN(descriptor.size, G_MAXINT), 0, 0, &match,
                            NULL)) {
        return NULL;
    }
    quoted = g_match_info_fetch(match, 1);
    value = g_strcompress(quoted);
    return pto_span_printable((PTOSpan) { (uint8_t *)value, strlen(value) });
}

static PTONote read_note(PTOSpan descriptor)
{
    g_autofree char *hash = member_of(descriptor, "encoding_projection_sha256");
    char *name =
        member_of(descriptor, "release") ?: g_strdup("(unreadable note)");

    for (size_t i = 0; i < G_N_ELEMENTS(known_releases); i++) {
        if (g_str_equal(name, known_releases[i].name) &&
            g_str_has_prefix(hash ?: "", known_releases[i].hash)) {
            return (PTONote) {
                name, true, known_releases[i].nearest, known_releases[i].hazards
            };
        }
    }
    return (PTONote) { name };
}

static uint64_t padded(uint64_t size)
{
    return (size + 3) / 4 * 4;
}

/* A section's notes are met again in its segment. */
static void add_note(GArray *found, PTONote note)
{
    const PTONote *last =
        found->len ? &g_array_index(found, PTONote, found->len - 1) : NULL;

    if (last && g_str_equal(last->name, note.name) &&
        last->hazards == note.hazards) {
        g_free(note.name);
    } else {
        g_array_append_val(found, note);
    }
}

static void add_notes(GArray *found, PTOSpan notes)
{
    while (notes.size >= sizeof(Elf64_Nhdr)) {
        PTOSpan body = pto_span_after(notes, sizeof(Elf64_Nhdr));
        PTOSpan owner = pto_span(body, 0, NHDR(notes, n_namesz));
        PTOSpan rest = pto_span_after(body, padded(NHDR(notes, n_namesz)));
        uint64_t size = NHDR(notes, n_descsz);

        if (NHDR(notes, n_type) == NOTE_TYPE &&
            owner.size == sizeof(NOTE_OWNER) &&
            !memcmp(owner.data, NOTE_OWNER, owner.size)) {
            add_note(found, read_note(pto_span(rest, 0, size)));
        }
        notes = pto_span_after(rest, padded(size));
    }
}

static void clear_note(void *note)
{
    g_free(((PTONote *)note)->name);
}

GArray *pto_file_notes(PTOSpan file)
{
    GArray *found = g_array_new(false, false, sizeof(PTONote));

    g_array_set_clear_func(found, clear_note);
    ELF_FOREACH(header, pto_elf_segments(file), Elf64_Phdr) {
        if (PHDR(header, p_type) == PT_NOTE) {
            add_notes(found, pto_elf_segment_contents(file, header));
        }
    }
    ELF_FOREACH(header, pto_elf_sections(file), Elf64_Shdr) {
        if (SHDR(header, sh_type) == SHT_NOTE) {
            add_notes(found, pto_elf_section_contents(file, header));
        }
    }
    return found;
}
