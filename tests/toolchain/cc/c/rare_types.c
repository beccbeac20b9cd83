/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <limits.h>
#include <math.h>
#include "expect.h"

#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))

typedef _BitInt(65) Narrow;
typedef unsigned _BitInt(100) Wide;

struct __attribute__((packed)) Packed {
    char tag;
    long value;
    int bits : 20;
    double real;
} packed[2] = { [1] = { 1, -2, -3, 4 } };

volatile double big = 1e30, none = __builtin_nan(""), fraction = -2.5;
volatile float single = 1e30f;
volatile long five = 5;

NOINLINE Wide widen(long x)
{
    return (Wide)x << 70;
}

NOINLINE long last(Narrow first, Narrow second, long third)
{
    return (first >> 64) + (second >> 63) + third;
}

NOINLINE double total(struct Packed *p)
{
    p->value *= 5;
    return p->value + p->bits + p->real;
}

NOINLINE _Complex double quotient(double a, double b, double c, double d)
{
    return CMPLX(a, b) / CMPLX(c, d);
}

/* li 1, ->a0 in a RET block, whose constant is then changed. */
static unsigned short code[] = { 0x3800, 0x1056, 0 };

int main(void)
{
    EXPECT(widen(five) >> 70 == 5);
    EXPECT(last(-five, (Narrow)five << 61, five + 1) == 6);

    EXPECT((int)big == INT_MAX && (int)-big == INT_MIN && !(int)none);
    EXPECT((long)big == LONG_MAX && (long)-big == LONG_MIN && !(long)none);
    EXPECT((unsigned)big == UINT_MAX && !(unsigned)-big && !(unsigned)none);
    EXPECT((unsigned long)single == ULONG_MAX && !(unsigned long)fraction);
    EXPECT((int)single == INT_MAX && (long)-single == LONG_MIN);
    EXPECT((short)big == SHRT_MAX && (int)fraction == -2);

    EXPECT(quotient(5, 5, 1, 2) == CMPLX(3, -1));
    EXPECT(quotient(0x1p1023, 0x1p1023, 1, 1) == 0x1p1023);
    EXPECT(quotient(0x1p1000, 0, 0x1p500, 0x1p-900) ==
           CMPLX(0x1p500, -0x1p-900));
    EXPECT(quotient(1, -1, 0, 0) == CMPLX(INFINITY, -INFINITY));
    EXPECT(quotient(INFINITY, NAN, 1, 1) == CMPLX(INFINITY, -INFINITY));
    EXPECT(quotient(1, 1, INFINITY, NAN) == 0);

    EXPECT(total(&packed[1]) == -9 && packed[1].value == -10);

    for (int result = 1; result < 3; result++) {
        code[1] = 0x1016 | result << 6;
        __builtin___clear_cache((char *)code, (char *)&code[3]);
        EXPECT(((int (*)(void))code)() == result);
    }
    return 0;
}
