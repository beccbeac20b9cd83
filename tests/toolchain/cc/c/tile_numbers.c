/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For each narrow floating type, a hash of the elements that doubles become:
 * ties and their neighbours at every exponent, and the special values.
 */
#include <pto/tile.h>
#include "check.h"

static double number(int exponent, int i)
{
    static const uint64_t tails[] = { 0, 1, -1, 0xa09e667f3bcc, 0xa09e667f3bcd };
    int shift = i / 160 % 2 ? 37 : 48;
    union { uint64_t bits; double value; } x = {
        ((uint64_t)(i / 320) << 63 | (uint64_t)(exponent + 1023) << 52 |
         (uint64_t)(i % 16) << shift | (uint64_t)(i / 16 % 2) << (shift - 1)) +
        tails[i / 32 % 5]
    };

    return x.value;
}

#define EACH_OF(type)                                                       \
    do {                                                                    \
        uint64_t hash = 0;                                                  \
                                                                            \
        for (int e = -1023; e <= 1024; e += e < -140 || e > 130 ? 1 + 13 *  \
                                            (e > -1020 && e < 1005) : 1) {  \
            for (int i = 0; i < 640; i++) {                                 \
                hash = mix(hash, PTO__AS_ELEMENT(PTO_##type, number(e, i))); \
            }                                                               \
        }                                                                   \
        show(#type, hash);                                                  \
    } while (0)

int main(void)
{
    EACH_OF(HF32);
    EACH_OF(FP16);
    EACH_OF(BF16);
    EACH_OF(HIF8);
    EACH_OF(E4M3);
    EACH_OF(E5M2);
    EACH_OF(E3M2);
    EACH_OF(E2M3);
    EACH_OF(E2M1X2);
    EACH_OF(E1M2X2);
    EACH_OF(E8M0);
    EACH_OF(HIF4X2);
    return 0;
}
