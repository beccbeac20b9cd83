/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <string.h>
#include "words.h"

#define PIECE 1024

/* Through a buffer, starting at the end that would be overwritten first. */
__attribute__((noinline))
static void move_overlapping(char *to, const char *from, size_t size)
{
    Word buffer[PIECE / sizeof(Word)];

    for (size_t done = 0; done < size; done += PIECE) {
        size_t length = size - done < PIECE ? size - done : PIECE;
        size_t offset = to < from ? done : size - done - length;

        memcpy(buffer, from + offset, length);
        memcpy(to + offset, buffer, length);
    }
}

void *memmove(void *to, const void *from, size_t size)
{
    uintptr_t distance = (uintptr_t)to - (uintptr_t)from;

    if (distance >= size && -distance >= size) {
        return memcpy(to, from, size);
    }
    move_overlapping(to, from, size);
    return to;
}
