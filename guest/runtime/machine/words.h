/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Memory as aligned words
 */
#ifndef WORDS_H
#define WORDS_H

#include <stdint.h>

typedef uint64_t __attribute__((may_alias)) Word;

/* From these sizes on, MCOPY and MSET beat a loop over words or over bytes. */
#define FEW_WORDS (16 * sizeof(Word))
#define FEW_BYTES 24

#define IS_ALIGNED(address) ((uintptr_t)(address) % sizeof(Word) == 0)

#endif
