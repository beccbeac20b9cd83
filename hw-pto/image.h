/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checking an ELF file before it is loaded, and reading its symbols
 */
#ifndef HW_PTO_IMAGE_H
#define HW_PTO_IMAGE_H

#define EM_PTO 0xe9
#define PTO_ISA_RELEASE "0.58.3"

typedef struct PTOSegment {
    uint64_t address, size;
    uint64_t in_file; /* the rest is zeros */
} PTOSegment;

/* Whether the file starts as an ELF file does. */
bool pto_image_is_elf(GBytes *file);

/*
 * The PTOSegments of an executable that is whole, for PTO and, with
 * @isa_check, not for another release. load_elf() says little about what is
 * wrong with a file and trusts its symbol table, so this comes first.
 */
GArray *pto_image_check_elf(GBytes *file, bool isa_check, Error **errp);

/* Makes the symbols of a file that passed that check known to reports. */
void pto_image_read_symbols(GBytes *file);

#endif
