/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which compiler made an ELF file, for which release, and so how to read it.
 * Needs GLib, and nothing of QEMU.
 */
#ifndef PTO_ISA_ORIGIN_H
#define PTO_ISA_ORIGIN_H

#include "elf-file.h"
#include "isa.h"

/*
 * Decide how to read @file, which may be empty. False if it contradicts
 * @choice. @remark gets the reason, or else what had to be assumed, or NULL;
 * it names a setting after @option, such as "-cpu max,".
 */
bool pto_isa_choose(PTOIsa *isa, const PTOIsaChoice *choice, PTOSpan file,
                    const char *option, char **remark);

/*
 * The same for the tools, with the choice as "NAME=VALUE,...". What they are
 * told holds against the file.
 */
bool pto_isa_for_tool(PTOIsa *isa, const char *settings, const void *file,
                      size_t size, char *remark, size_t remark_size);

/* The dialect that the file shows, if any. */
PTODialectId pto_file_dialect(PTOSpan file);

/* Whether its note says so. */
bool pto_file_needs_other_release(PTOSpan file, PTOReleaseId release);

bool pto_file_reads_thread_id(PTOSpan file);

/* As "LinxV5, clang version 15.0.4". NULL in the ASL's dialect. */
char *pto_file_compiler(PTOSpan file, const PTOIsa *isa);

#endif
