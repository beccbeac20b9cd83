/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A file to load: opening it, checking it, and reading its symbols
 */
#ifndef PTO_LOADER_IMAGE_H
#define PTO_LOADER_IMAGE_H

#include "isa/elf-file.h"

typedef struct PTOSegment {
    uint64_t address, size;
    PTOSpan contents; /* the rest is zeros */
} PTOSegment;

typedef struct PTOImage {
    char *name; /* as it was given */
    char *path;
    GMappedFile *mapping;
    PTOSpan file;

    /* Of an executable */
    GArray *segments; /* PTOSegment */
    uint64_t entry;
} PTOImage;

PTOImage *pto_image_open(const char *name, const char *path, Error **errp);
void pto_image_free(PTOImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PTOImage, pto_image_free)

/* Whether the file starts as an ELF file does. */
bool pto_image_is_elf(const PTOImage *image);

/*
 * Finds the segments and the entry of an executable that is whole and for PTO.
 * load_elf() says little about what is wrong with a file, trusts its symbol
 * table, and touches every page of a segment's zeros.
 */
bool pto_image_read_executable(PTOImage *image, Error **errp);

/* Whether it has GNU's ABI tag for Linux, as musl's start-up gives it. */
bool pto_image_is_for_linux(const PTOImage *image);

/* The address after its highest segment. */
uint64_t pto_image_end(const PTOImage *image);

typedef struct PTOSymbol {
    const char *name;
    uint64_t address, size;
    uint64_t limit; /* the end of its section, or 0 if it is absolute */
} PTOSymbol;

/* The PTOSymbols that name an address in an executable. */
GArray *pto_image_symbols(const PTOImage *image);
/* The first of them with this name, or NULL. */
const PTOSymbol *pto_symbols_find(const GArray *symbols, const char *name);
/* Reports and logs name addresses by them from now on. */
void pto_symbols_publish(const GArray *symbols);

#endif
