/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <string.h>
#include "words.h"

void *memset(void *to, int byte, size_t size)
{
    char *target = to;

    if (size < FEW_WORDS && IS_ALIGNED(to)) {
        Word word = (uint8_t)byte * (UINT64_MAX / UINT8_MAX);

        for (; size >= sizeof(Word); size -= sizeof(Word)) {
            *(Word *)target = word;
            target += sizeof(Word);
        }
    } else if (size >= FEW_BYTES) {
        __asm__ volatile("MSET [%0, %1, %2]"
                         : : "r"(to), "r"(byte), "r"(size) : "memory");
        return to;
    }
    for (char *end = target + size; target != end;) {
        *target++ = byte;
    }
    return to;
}
