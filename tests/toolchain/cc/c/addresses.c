/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>
#include <string.h>
#include "expect.h"

extern int absent __attribute__((weak));
extern void never(void) __attribute__((weak));
_Thread_local int own __attribute__((tls_model("global-dynamic"))) = 3;
unsigned table[4] = { 1, 2, 3, 4 };
char bytes[3] = { 5, 6, 7 };
volatile long one = 1, far = 5000001;

NOINLINE int choose(int n, int (*otherwise)(int))
{
    switch (n) {
    case 0: return table[one];
    case 1: return bytes[2];
    case 2: return own++;
    case 3: return table[3]++;
    case 4: return ++bytes[1];
    case 5: return one + 8;
    }
    return otherwise(n);
}

static int negate(int n)
{
    return -n;
}

NOINLINE int interpret(const char *program)
{
    static void *const steps[] = { &&stop, &&add, &&twice };
    int value = 0;

add:
    value += 1;
    goto *steps[*program++];
twice:
    value *= 2;
    goto *steps[*program++];
stop:
    return value;
}

NOINLINE void maybe(void)
{
    if (never) {
        never();
    }
}

int main(void)
{
    volatile long whole = (long)table;
    char text[20];
    int sum = 0;

    EXPECT((int)whole == (int)(long)table);
    EXPECT(bytes[far - 5000000] == 6);
    for (int i = 0; i < 7; i++) {
        sum += choose(i, negate);
    }
    EXPECT(sum == 2 + 7 + 3 + 4 + 7 + 9 - 6 && own == 4);
    EXPECT(interpret("\1\2\2\1") == 9);
    EXPECT(!&absent || absent);
    maybe();
    snprintf(text, sizeof(text), "%g %x", one / 4.0, sum);
    EXPECT(!strcmp(text, "0.25 1a"));
    return 0;
}
