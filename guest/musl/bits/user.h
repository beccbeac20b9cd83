/* SPDX-License-Identifier: GPL-2.0-or-later */
/* As in a core file: the first members of a signal's context. */
#define ELF_NGREG 43
typedef unsigned long elf_greg_t, elf_gregset_t[ELF_NGREG];

/* Floating point has no registers of its own. */
typedef struct { unsigned long __unused; } elf_fpregset_t;
