/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stddef.h>
#include "words.h"

void *memcpy(void *to, const void *from, size_t size)
{
    const char *source = from;
    char *target = to;

    if (size < FEW_WORDS && IS_ALIGNED((uintptr_t)to | (uintptr_t)from)) {
        for (; size >= sizeof(Word); size -= sizeof(Word)) {
            *(Word *)target = *(const Word *)source;
            target += sizeof(Word);
            source += sizeof(Word);
        }
    } else if (size >= FEW_BYTES) {
        /* Odd bytes would each cost MCOPY as much as all the rest. */
        size_t most = size - size % sizeof(Word);

        /* MCOPY refuses overlap, and a structure may be assigned to itself. */
        if (to != from) {
            copy_block(to, from, most);
        }
        target += most;
        source += most;
        size -= most;
    }
    for (const char *end = source + size; source != end;) {
        *target++ = *source++;
    }
    return to;
}
