/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <string.h>
#include "words.h"

void *memset(void *to, int byte, size_t size)
{
    char *target = to;

    if (size < FEW_WORDS && IS_ALIGNED(to)) {
        Word word = REPEATED(byte);

        for (; size >= sizeof(Word); size -= sizeof(Word)) {
            *(Word *)target = word;
            target += sizeof(Word);
        }
    } else if (size >= FEW_BYTES) {
        set_block(to, byte, size);
        return to;
    }
    for (char *end = target + size; target != end;) {
        *target++ = byte;
    }
    return to;
}
