/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each PE's copy of the thread-local data: on its stack, or if that is large,
 * at the start of the heap
 */
#include <string.h>
#include "runtime.h"

#define MAX_ON_STACK (64 << 10)

/* pto.ld */
#define ALIGNMENT 0x1000
extern char __tls_start[], __tls_data_end[], __tls_end[];

void *_sbrk(ptrdiff_t change);

static size_t room_needed(void)
{
    return __builtin_align_up(__tls_end - __tls_start, 16) + ALIGNMENT;
}

static bool is_large(void)
{
    return __tls_end - __tls_start > MAX_ON_STACK;
}

static void copy_to(char *room)
{
    char *tls = __builtin_align_up(room, ALIGNMENT);

    memset(tls, 0, __tls_end - __tls_start);
    memcpy(tls, __tls_start, __tls_data_end - __tls_start);
    pto_sysreg_write(PTO_SR_THREAD_PTR, tls);
}

size_t __pto_tls_stack_room(void)
{
    return is_large() ? 1 : room_needed();
}

void __pto_set_up_small_tls(char *stack_room)
{
    if (!is_large()) {
        copy_to(stack_room);
    }
}

/* PE0 comes first, and takes the room for all. */
void __pto_set_up_large_tls(void)
{
    static char *rooms;

    if (!is_large()) {
        return;
    }
    if (!rooms) {
        rooms = _sbrk(pto_pe_count() * room_needed());
    }
    if (rooms == (void *)-1) {
        __pto_die("no room for each PE's thread-local data; -m gives more\n");
    }
    copy_to(rooms + pto_pe_id() * room_needed());
}
