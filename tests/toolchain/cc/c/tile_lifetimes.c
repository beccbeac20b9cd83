/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PE has room for four of these tiles. Each function lets one die in another
 * way, and runs so often that it must leave none allocated.
 */
#include <pto/tile.h>
#include "expect.h"

typedef PTO_TILE(S32, 64, 256) Large;
typedef PTO_TILE(S32, 32, 512, PTO_M32) Cells;

static int row[512];
static volatile int no, three = 3;

static void nothing(void)
{
}

static void (*volatile opaque)(void) = nothing;

static NOINLINE void never_read(void)
{
    Large a;
    Cells b;

    TEXPANDS(a, 1);
    TEXPANDS(b, 1);
}

static NOINLINE void read_on_another_path(void)
{
    Large a;

    TEXPANDS(a, 1);
    if (no) {
        TSTORE(row, 0, a);
    }
}

static NOINLINE void kept_through_a_loop(void)
{
    Large step, sum;

    TEXPANDS(step, 2);
    TEXPANDS(sum, 0);
    for (int i = 0; i < three; i++) {
        TADD(sum, sum, step);
    }
    TSTORE(row, 0, sum);
}

static NOINLINE void saved_and_swapped(void)
{
    Large a, b, old;

    TEXPANDS(a, 1);
    TEXPANDS(b, 2);
    for (int i = 0; i < three; i++) {
        old = a;
        a = b;
        b = old;
        if (i == 1) {
            opaque();
        }
    }
    TSTORE(row, 0, a);
}

static NOINLINE void only_a_mask_or_its_base(void)
{
    PTO_TILE(U8, 32, 512, PTO_M32) p;
    Cells a, base;

    TEXPANDS(a, 1);
    TEXPANDS(base, 7);
    TCMPS(p, a, 0, EQ);
    PTO_WHERE_ELSE(p, base, TNEG(a, a));
    TSTORE(row, 0, a);
}

int main(void)
{
    for (int i = 0; i < 16; i++) {
        never_read();
    }
    for (int i = 0; i < 16; i++) {
        read_on_another_path();
    }
    for (int i = 0; i < 16; i++) {
        kept_through_a_loop();
        EXPECT(row[255] == 6);
        saved_and_swapped();
        EXPECT(row[255] == 2);
        only_a_mask_or_its_base();
        EXPECT(row[511] == 7);
    }
    return 0;
}
