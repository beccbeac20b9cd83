/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * strtol() and its kin. newlib's find no number in "0x", which starts with 0.
 */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include "../runtime.h"
#include "characters.h"

#define MAX_BASE 36

static unsigned digit(Char c)
{
    unsigned letter = (c | 0x20) - 'a';

    if (c >= '0' && c <= '9') {
        return c - '0';
    }
    return letter < 26 ? letter + 10 : MAX_BASE;
}

/* All the types have 64 bits. */
static unsigned long scan(struct _reent *state, const Char *start, Char **end,
                          int base, bool is_signed)
{
    const Char *text = after_spaces(start), *last = start;
    bool negative = *text == '-', overflow = false;
    unsigned long value = 0;
    unsigned long limit = is_signed ? LONG_MAX + 0ul + negative : ULONG_MAX;

    text += negative || *text == '+';
    if ((base == 0 || base == 16) && text[0] == '0' &&
        (text[1] | 0x20) == 'x' && digit(text[2]) < 16) {
        text += 2;
        base = 16;
    } else if (base == 0) {
        base = *text == '0' ? 8 : 10;
    } else if (base < 2 || base > MAX_BASE) {
        state->_errno = EINVAL;
        base = 0;
    }
    for (; digit(*text) < base; last = ++text) {
        overflow |= __builtin_mul_overflow(value, base, &value);
        overflow |= __builtin_add_overflow(value, digit(*text), &value);
    }
    if (end) {
        *end = (Char *)last;
    }
    if (overflow || value > limit) {
        state->_errno = ERANGE;
        return limit;
    }
    return negative ? -value : value;
}

#define DEFINE(type, to)                                                     \
    REPLACEABLE type NAME(_, to##_r)(struct _reent *state, const Char *text, \
                                     Char **end, int base)                   \
    {                                                                        \
        return scan(state, text, end, base, (type)~0ul < 0);                 \
    }                                                                        \
                                                                             \
    REPLACEABLE type NAME(, to)(const Char *text, Char **end, int base)      \
    {                                                                        \
        return NAME(_, to##_r)(_REENT, text, end, base);                     \
    }                                                                        \
                                                                             \
    REPLACEABLE type NAME(, to##_l)(const Char *text, Char **end, int base,  \
                                    locale_t locale)                         \
    {                                                                        \
        return NAME(_, to##_r)(_REENT, text, end, base);                     \
    }

DEFINE(long, tol)
DEFINE(long long, toll)
DEFINE(intmax_t, toimax)
DEFINE(unsigned long, toul)
DEFINE(unsigned long long, toull)
DEFINE(uintmax_t, toumax)
