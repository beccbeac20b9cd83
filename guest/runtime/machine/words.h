/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Memory as aligned words
 */
#ifndef WORDS_H
#define WORDS_H

#include <stddef.h>
#include <stdint.h>

typedef uint64_t __attribute__((may_alias)) Word;

#define REPEATED(byte) ((uint8_t)(byte) * (UINT64_MAX / UINT8_MAX))

/* From these sizes on, a block beats a loop over words or over bytes. */
#define FEW_WORDS (16 * sizeof(Word))
#define FEW_BYTES 24

#define IS_ALIGNED(address) ((uintptr_t)(address) % sizeof(Word) == 0)

#if __PTO_RELEASE__ < 5901

static inline void copy_block(char *to, const char *from, size_t size)
{
    __asm__ volatile("MCOPY [%0, %1, %2]"
                     : : "r"(to), "r"(from), "r"(size) : "memory");
}

static inline void set_block(char *to, int byte, size_t size)
{
    __asm__ volatile("MSET [%0, %1, %2]"
                     : : "r"(to), "r"(byte), "r"(size) : "memory");
}

#else

/* MCOPY and MSET take no scope, so tiles and other PEs need not see them. */

static inline void copy_block(char *to, const char *from, size_t size)
{
    char *end = to + size;
    Word *word;
    size_t count;

    while (!IS_ALIGNED(to)) {
        *to++ = *from++;
    }
    word = (Word *)to;
    count = (end - to) / sizeof(Word);
    if (IS_ALIGNED(from)) {
#pragma clang loop unroll_count(8)
        for (size_t i = 0; i < count; i++) {
            word[i] = ((const Word *)from)[i];
        }
    } else {
        /* Each word that is read has a byte of the source in it. */
        const Word *source =
            (const Word *)__builtin_align_down(from, sizeof(Word));
        unsigned shift = (uintptr_t)from % sizeof(Word) * 8;

#pragma clang loop unroll_count(4)
        for (size_t i = 0; i < count; i++) {
            word[i] = source[i] >> shift | source[i + 1] << (64 - shift);
        }
    }
    for (size_t i = count * sizeof(Word); to + i != end; i++) {
        to[i] = from[i];
    }
}

static inline void set_block(char *to, int byte, size_t size)
{
    char *end = to + size;

    while (!IS_ALIGNED(to)) {
        *to++ = byte;
    }
    while (!IS_ALIGNED(end)) {
        *--end = byte;
    }
#pragma clang loop unroll_count(8)
    for (Word *word = (Word *)to; word != (Word *)end; word++) {
        *word = REPEATED(byte);
    }
}

#endif

#endif
