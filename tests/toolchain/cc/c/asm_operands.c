/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "expect.h"

/* Names of registers, on either machine. */
long t0 = 1, a0 = 2, x1 = 3, zero = 4, tp = 5;
int words[2000] = { [0] = 6, [1999] = 7 };

NOINLINE long t1(void)
{
    return 8;
}

#define AT(symbol, constraint) ({                      \
    long *p;                                           \
    asm("la %1, ->%0" : "=r"(p) : constraint(&symbol)); \
    *p;                                                \
})

NOINLINE int sign(long n)
{
    asm goto("BSTART COND, %l[below]\n setc.lti %0, 0" : : "r"(n) : : below);
    asm goto("BSTART COND, %l[above]\n setc.nei %1, 0\n li 1, ->%0"
             : "=&r"(n) : "r"(n) : : above);
    return n - 1;
below:
    return -1;
above:
    return n;
}

/* So many values are live that clang would keep some in x0 to x3. */
NOINLINE long crowded(volatile long *p)
{
    long a = *p, b = *p, c = *p, d = *p, e = *p, f = *p, g = *p, h = *p;
    long i = *p, j = *p, k = *p, l = *p;

    asm volatile("li 0, ->x0; li 0, ->t1; li 0, ->x2; li 0, ->x3"
                 : : : "x0", "t1", "x2", "x3");
    return *p + a + b + c + d + e + f + g + h + i + j + k + l;
}

int main(void)
{
    volatile long one = 1;
    char bytes[16] __attribute__((aligned(8))) = { [3] = 9 };
    long first, second;
    const char *text;

    EXPECT(AT(t0, "i") + AT(a0, "i") + AT(x1, "s") + AT(zero, "i") == 10);
    EXPECT(AT(tp, "i") == 5);
    asm volatile("call %1\n C.BSTART.STD\n mov a0, ->%0"
                 : "=r"(first) : "i"(t1) : "ra", "a0");
    EXPECT(first == 8);
    asm("la t0, ->t; ldi [t#1], ->%0" : "=r"(first));
    EXPECT(first == 1);

    asm("lwi %2, ->%0; lwi %3, ->%1"
        : "=&r"(first), "=r"(second) : "m"(words[0]), "o"(words[1999]));
    EXPECT(first == 6 && second == 7);
    asm("lbi %1, ->%0" : "=r"(first) : "m"(bytes[3]));
    EXPECT(first == 9);
    asm("lbi %a1, ->%0" : "=r"(first) : "p"(&bytes[3]) : "memory");
    EXPECT(first == 9);
    asm("lw.add %1, %2, ->%0" : "=r"(first), "+m"(words[0]) : "r"(10));
    asm("swapw %1, %z2, ->%0" : "=r"(second), "+A"(words[0]) : "rJ"(0));
    EXPECT(first == 6 && second == 16 && !words[0]);
    asm("add %1, %2, ->%0" : "=g"(first) : "rm"(one), "g"(one));
    EXPECT(first == 2);

    asm(".pushsection .rodata\n1: .asciz \"t0 8(sp) %c1\"\n.popsection\n"
        "la 1b, ->%0" : "=r"(text) : "i"(-5));
    EXPECT(!__builtin_strcmp(text, "t0 8(sp) -5"));

    EXPECT(sign(-one) == -1 && sign(one - 1) == 0 && sign(one + 4) == 1);
    EXPECT(crowded(&one) == 13);
    return 0;
}
