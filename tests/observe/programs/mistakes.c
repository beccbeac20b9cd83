/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: mistakes ADDRESS [all]
 *
 * Runs the case at that address. The checker must name just its marked lines.
 */
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <pto/sys.h>
#include <pto/tile.h>

#define ALONE(name) __attribute__((used, retain)) void name(void *unused)
#define ON_ALL(name) __attribute__((used, retain)) void name(void *unused)
#define ME pto_pe_id()
#define NEXT ((pto_pe_id() + 1) % pto_pe_count())

typedef PTO_TILE(S32, 4, 8) Tile;

int before[64], small[3][8], after[64], rows[PTO_MAX_PES][4][8];
int slots[PTO_MAX_PES], sink[PTO_MAX_PES], data, counter;
char bytes[PTO_MAX_PES], texts[PTO_MAX_PES][5], copies[PTO_MAX_PES][32];
const int constants[4][8] = { 1 };
int *volatile nothing, *volatile escaped;
volatile int flag, flags[PTO_MAX_PES];
volatile long much = 3 << 20;
struct {
    int other;
    atomic_int last;
} states[2];
_Atomic int latest;

static __attribute__((noinline)) void *opaque(const void *pointer)
{
    escaped = (int *)pointer;
    return escaped;
}

ALONE(store_past_end)
{
    Tile a;
    TEXPANDS(a, 7);
#pragma clang loop unroll(full)
    for (int i = 0; i < 3; i++) {
        TSTORE(small, 32, a); /* overrun */
    }
    TSTORE(rows, 32, a);
}

ALONE(load_backwards)
{
    Tile a;
    TLOAD(a, small[2], -32); /* overrun */
    TSTORE(rows[0][3], -32, a);
}

ALONE(stride_into_another)
{
    PTO_TILE(S32, 2, 8) a;
    TLOAD(a, small, (char *)after - (char *)small); /* overrun */
    TSTORE(rows, 32, a);
}

ALONE(gather_and_scatter)
{
    PTO_TILE(S32, 1, 32) a, at;
    TCI(at, 0, 0);
    TSHLS(at, at, 2);
    MGATHER(a, after, at);
    MGATHER(a, small, at); /* overrun */
    MSCATTER(after + 32, at, a);
    MSCATTER(after + 33, at, a); /* overrun */
    TSUBS(at, at, 128);
    MSCATTER(after + 64, at, a);
    MSCATTER(after + 31, at, a); /* overrun */
}

ALONE(heap_bounds)
{
    int *fits = malloc(128), *odd = calloc(31, 4);
    int *wide = aligned_alloc(64, 64);
    void *posix;
    Tile a;
    TEXPANDS(a, 7);
    TSTORE(fits, 32, a);
    TLOAD(a, odd, 32); TSTORE(rows, 32, a); /* overrun */
    TLOAD(a, fits + 32, 32); TSTORE(rows, 32, a); /* overrun */
    TLOAD(a, wide, 32); TSTORE(rows, 32, a); /* overrun */
    TSTORE(realloc(wide, 128), 32, a);
    TLOAD(a, realloc(fits, 100), 32); TSTORE(rows, 32, a); /* overrun */
    if (!posix_memalign(&posix, 256, 124)) {
        TLOAD(a, posix, 32); TSTORE(rows, 32, a); /* overrun */
    }
}

ALONE(use_after_free)
{
    int *block = opaque(malloc(4096)), *moved = opaque(malloc(128));
    Tile a;
    opaque(malloc(1));
    TLOAD(a, block, 32);
    free(opaque(block));
    TSTORE(block + 64, 32, a); /* freed */
    TSTORE(opaque(malloc(128)), 32, a);
    TLOAD(a, block + 512, 32); /* freed */
    if (!opaque(realloc(opaque(moved), 1L << 40))) {
        TSTORE(moved, 32, a);
    }
    TSTORE(realloc(opaque(moved), 1 << 20), 32, a);
    TSTORE(moved, 32, a); /* freed */
}

ALONE(null_pointers)
{
    Tile a;
    data = nothing[2]; /* null */
    nothing[5000] = 1; /* null */
    atomic_fetch_add((atomic_int *)nothing, 1); /* null */
    memset(nothing, 0, much >> 12); /* null */
    TLOAD(a, nothing, 32); /* null */
    TSTORE(rows, 32, a);
}

ALONE(read_only)
{
    Tile a;
    TLOAD(a, constants, 32);
    TSTORE(opaque(constants), 32, a); /* read-only */
    *(char *)opaque("text") = 't'; /* read-only */
    *(volatile char *)opaque(opaque) = *(char *)opaque(opaque); /* read-only */
}

static int deep(int n)
{ /* stack */
    volatile char room[999];
    room[0] = 0;
    return deep(n + 1) + room[0];
} /* the mark is for the next case */

ALONE(recursion)
{
    data = deep(0);
}

ALONE(large_array)
{
    char room[much]; /* stack */
    opaque(room);
}

ALONE(arrays_that_fit)
{
    char room[much / 2];
    Tile a;
    TLOAD(a, opaque(room), 32);
    TSTORE(room + 128, 32, a);
}

ON_ALL(tile_race)
{
    Tile a;
    TEXPANDS(a, ME);
    TSTORE(rows[ME], 32, a); /* race */
    TLOAD(a, rows[NEXT], 32); /* race */
    pto_barrier();
    TSTORE(rows[ME], 32, a);
}

ON_ALL(interleaved_columns)
{
    PTO_TILE(S32, 16, 2) a;
    TEXPANDS(a, ME);
    TSTORE(&rows[ME / 4 * 4][0][ME % 4 * 2], 32, a);
    pto_barrier();
    TSTORE(&rows[0][0][ME % 4], 32, a); /* race */
}

ON_ALL(tile_and_scalar)
{
    Tile a;
    TEXPANDS(a, ME);
    TSTORE(rows[ME], 32, a); /* race */
    sink[ME] = rows[NEXT][3][7]; /* race */
}

ON_ALL(second_barrier_missing)
{
    for (int round = 0; round < 3; round++) {
        slots[ME] = round; /* race */
        pto_barrier();
        if (slots[NEXT] != round) { /* race */
            sink[ME]++;
        }
    }
}

ON_ALL(lost_update)
{
    counter++; /* race */
}

ON_ALL(counted_flag)
{
    flag++; /* race */
    for (int i = 0; i < 100 && flag < 1; i++) {
        continue;
    }
}

ON_ALL(racing_maximum)
{
    for (int i = 0; i < 64; i++) {
        int mine = before[i] + ME + 1;
        mine > flag ? flag = mine : 0; /* race */
    }
    pto_barrier();
}

ON_ALL(copy_race)
{
    memset(rows[ME], 1, much >> 15); /* race */
    memcpy(copies[ME], rows[NEXT], much >> 17); /* race */
    pto_barrier();
}

ON_ALL(long_copies)
{
    static char from[PTO_MAX_PES + 1][383], to[PTO_MAX_PES + 1][383];
    static const char fixed[383] = { 1 };
    size_t size = (much >> 13) - 1;
    memset(from[ME], 1, size);
    memcpy(to[ME], from[ME], size);
    memmove(to[ME] + 1, to[ME], size - 1);
    pto_barrier();
    memset(from[ME], 1, size + 1); /* race */
    pto_barrier();
    memcpy(to[ME], from[ME], size + 1); /* race */
    pto_barrier();
    memmove(to[ME], from[ME] + 1, size); /* race */
    *(volatile char *)from[ME] = 2; /* race */
    pto_barrier();
    ME ? NULL : memset(opaque(fixed), 0, size); /* read-only */
    pto_barrier();
}

ON_ALL(flag_too_early)
{
    if (ME == 0) {
        flag = 1;
        *(volatile int *)&data = 5; /* race */
    } else {
        while (!flag) {
            continue;
        }
        sink[ME] = *(volatile int *)&data; /* race */
    }
}

ON_ALL(unread_count_orders_nothing)
{
    static atomic_int count;
    slots[ME] = 1; /* race */
    atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
    void *volatile block = malloc(8);
    free(block);
    sink[ME] = slots[NEXT]; /* race */
}

ON_ALL(neighbouring_bytes)
{
    bytes[ME] = 1;
    strcpy(texts[ME], &"abcdef"[2 + data]);
    sink[ME] = strlen(texts[ME]);
    memcpy((char *)rows + ME * 37, (char *)after + ME % 4, much >> 16 & 37);
}

ON_ALL(barriers)
{
    for (int round = 0; round < 20; round++) {
        slots[ME] = round;
        pto_barrier();
        sink[ME] += slots[NEXT];
        pto_barrier();
    }
}

static __attribute__((noinline)) int is_up(volatile int *which)
{
    return *which;
}

ON_ALL(polled_flags)
{
    if (ME == 0) {
        data = 5;
        flag = 1;
    }
    while (!flag) {
        continue;
    }
    slots[ME] = data;
    flags[ME] = 1;
    while (!is_up(&flags[NEXT])) {
        continue;
    }
    sink[ME] = slots[NEXT];
}

ON_ALL(flag_up_long_before)
{
    static _Atomic int ready;
    if (ME == 0) {
        data = 5;
        atomic_store_explicit(&ready, 1, memory_order_release);
    }
    for (uint64_t end = pto_time_ns() + 20000000; pto_time_ns() < end;) {
        continue;
    }
    while (!atomic_load_explicit(&ready, memory_order_acquire)) {
        sink[ME]++;
    }
    sink[ME] = data;
}

ON_ALL(spin_and_ticket_locks)
{
    static int lock, tickets, serving;
    for (int i = 0; i < 3; i++) {
        while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE)) {
            continue;
        }
        counter++;
        __atomic_store_n(&lock, 0, __ATOMIC_RELEASE);
    }
    int mine = __atomic_fetch_add(&tickets, 1, __ATOMIC_RELAXED);
    while (__atomic_load_n(&serving, __ATOMIC_ACQUIRE) != mine) {
        continue;
    }
    data++;
    __atomic_store_n(&serving, serving + 1, __ATOMIC_RELEASE);
}

ON_ALL(work_until_stopped)
{
    static _Atomic int *stop;
    if (ME == 0) {
        stop = calloc(1, sizeof(*stop));
    }
    pto_barrier();
    if (ME == 0) {
        data = 1;
        *stop = 1;
    }
    while (!*stop) {
        sink[ME] += strlen(texts[ME]);
    }
    sink[ME] = data;
}

ON_ALL(scan_of_flags)
{
    int all;
    slots[ME] = 1;
    flags[ME] = 1;
    do {
        all = 1;
        for (unsigned n = 0; n < pto_pe_count(); n++) {
            if (!flags[n]) {
                all = 0;
            }
        }
    } while (!all);
    sink[ME] = slots[NEXT];
}

ON_ALL(count_of_flags)
{
    unsigned count, pes = pto_pe_count();
    slots[ME] = 1;
    flags[ME] = 1;
    do {
        count = 0;
        for (unsigned n = 0; n < pes; n++) {
            count += flags[n];
        }
    } while (count < pes);
    sink[ME] = slots[NEXT];
}

ON_ALL(barrier_of_its_own)
{
    static atomic_uint count;
    static volatile int sense;
    for (int round = 1; round <= 6; round++) {
        if (round % 2) {
            slots[ME] = round;
        } else {
            sink[ME] = slots[NEXT];
        }
        if (++count == pto_pe_count()) {
            count = 0;
            sense = round;
        }
        while (sense != round) {
            continue;
        }
    }
}

ON_ALL(sum_without_barrier)
{
    slots[ME] = ME; /* race */
    for (unsigned n = 0; n < pto_pe_count() && ME == 0; n++) {
        if (slots[n] != n) { /* race */
            data++;
        }
    }
}

ON_ALL(beside_an_atomic)
{
    states[1].other = ME; /* race */
}

ON_ALL(freed_while_in_use)
{
    if (ME == 0) {
        opaque(malloc(128));
    }
    pto_barrier();
    if (ME == 1) {
        sink[ME] = *escaped; /* race */
    } else if (ME == 0) {
        free(escaped); /* race */
    }
    pto_barrier();
}

ON_ALL(ring_buffer)
{
    static volatile unsigned head, tail;
    static volatile int ring[4];
    for (unsigned i = 0; i < 12 && ME < 2; i++) {
        if (ME == 0) {
            while (head - tail == 4) {
                continue;
            }
            ring[head % 4] = i;
            head++;
        } else {
            while (head == tail) {
                continue;
            }
            data += ring[tail % 4];
            tail++;
        }
    }
}

ON_ALL(declared_atomics)
{
    static int most;
    int old = most;
    latest = ME;
    __atomic_store_n(&data, ME, __ATOMIC_RELAXED);
    sink[ME] = latest + __atomic_load_n(&data, __ATOMIC_RELAXED);
    states[1].last = ME;
    sink[ME] = states[1].last;
    while (old < (int)ME &&
           !__atomic_compare_exchange_n(&most, &old, ME, 0, 0, 0)) {
        continue;
    }
}

ON_ALL(last_one_sums)
{
    static atomic_uint done;
    slots[ME] = 1;
    if (++done == pto_pe_count()) {
        data = slots[NEXT];
    }
}

ON_ALL(doorbell)
{
    volatile unsigned *bells = (unsigned *)0x1000a000;
    static volatile int message;
    pto_sysreg_write(PTO_SR_ECONFIG, 0);
    pto_barrier();
    if (ME == 0) {
        for (uint64_t end = pto_time_ns() + 50000000; pto_time_ns() < end;) {
            continue;
        }
        message = 1;
        bells[1] = 1;
    } else if (ME == 1) {
        while (!bells[1]) {
            continue;
        }
        sink[ME] = message;
        bells[1] = 0;
    }
}

ON_ALL(library)
{
    for (int i = 0; i < 5; i++) {
        Tile a;
        char *block = malloc(200);
        snprintf(block, 200, "%u %f", ME, i / 3.0);
        puts(block);
        TLOAD(a, block, 32);
        TSTORE(block, 32, a);
        free(block);
    }
}

ON_ALL(shared_tile_orders)
{
    PTO_SHARED(0, S32, 4, 8) s;
    if (ME < 4) {
        slots[ME] = 1;
#if __PTO_RELEASE__ < 5901
        TLOAD(s, before, 32);
        sink[ME] = slots[(ME + 1) % 4];
        TSTORE(after, 32, s);
#else
        Tile a, b;
        TEXPANDS(a, 1);
        GMOV(b, a, 0);
        sink[ME] = slots[(ME + 1) % 4];
        TSTORE(rows[ME], 32, b);
#endif
    }
}

ON_ALL(last_quarter_outside)
{
    static int three[3][32];
    PTO_SHARED(1, S32, 4, 32) s;
    if (ME < 4) {
        TLOAD(s, three, 128); /* overrun */
    }
}

ON_ALL(gather_between_stores)
{
    PTO_TILE(S32, 1, 32) a, at;
    TCI(at, 0, 0);
    TSHLS(at, at, 3);
    after[ME * 2 + 1] = 1;
    if (ME == 0) {
        after[8] = 1; /* race */
    }
    MGATHER(a, after, at); /* race */
}

/* In lockstep these stores come after the gather, and nothing says so. */
ON_ALL(stores_after_a_gather)
{
    PTO_TILE(S32, 1, 32) a, at;
    TCI(at, 0, 0);
    TSHLS(at, at, 3);
    if (ME == 0) {
        MGATHER(a, after, at); /* race */
        TSTORE(rows, 128, a);
        return;
    }
    for (volatile int i = 0; i < 1000; i++) {
        continue;
    }
    after[ME * 2 + 1] = 1;
    if (ME == 1) {
        ((char *)&after[62])[3] = 1; /* race */
    }
}

/* More gathers from one page than have a bitmap, over many barriers. */
ON_ALL(gathers_in_rounds)
{
    PTO_TILE(S32, 1, 8) a, b, c, at;
    TCI(at, 0, 0);
    TSHLS(at, at, 3);
    for (int round = 0; round < 20; round++) {
        after[ME * 2] = after[ME * 2 + 17] = after[ME * 2 + 32] = round;
        pto_barrier();
        MGATHER(a, after, at);
        MGATHER(b, after + 17, at);
        MGATHER(c, after + 32, at); /* race */
        TADD(a, a, b);
        TADD(a, a, c);
        TSTORE(rows[ME], 32, a);
        if (ME == 2 && round == 17) {
            after[46] = 1; /* race */
        }
        pto_barrier();
    }
}

/* Stores that may raise flags part the scatters, until no bitmap is left. */
ON_ALL(scatters_between_stores)
{
    PTO_TILE(S32, 1, 8) at;
    TCI(at, 0, 0);
    TSHLS(at, at, 4);
#pragma clang loop unroll(disable)
    for (int round = 0; round < 300; round++) {
        ((volatile int *)slots)[ME] = round;
        MSCATTER(after + (round < 299 ? ME : 0), at, at); /* race */
    }
}

ON_ALL(flag_in_a_scatter)
{
    PTO_TILE(S32, 1, 1) at, one;
    if (ME == 0) {
        data = 1;
        TEXPANDS(at, 0);
        TEXPANDS(one, 1);
        MSCATTER((int *)&flag, at, one);
        return;
    }
    while (!flag) {
        continue;
    }
    sink[ME] = *(volatile int *)&data;
}

ON_ALL(gathers_from_blocks_that_are_reused)
{
    PTO_TILE(S32, 1, 8) a, at;
    TCI(at, 0, 0);
    TSHLS(at, at, 3);
    for (int round = 0; round < 50; round++) {
        int *block = memset(malloc(64), round, 64);
        MGATHER(a, block, at);
        TSTORE(rows[ME], 32, a);
        free(block);
    }
}

/* Enough different histories that those no longer needed are collected. */
ON_ALL(long_run)
{
    static atomic_int next;
    static short results[100000];
    for (int i; (i = next++) < 100000;) {
        results[i] = i;
    }
    slots[ME] = 1; /* race */
    sink[ME] = slots[NEXT]; /* race */
    pto_barrier();
    for (int i = 0; i < 100000; i += 7) {
        sink[ME] += results[i];
    }
}

int main(int argc, char **argv)
{
    void (*function)(void *) = (void (*)(void *))strtoul(argv[1], NULL, 0);

    if (argc > 2) {
        pto_run_on_all_pes(function, NULL);
    } else {
        function(NULL);
    }
    return 0;
}
