/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What lets one source read both narrow and wide text
 */
#include <ctype.h>
#include <wchar.h>
#include <wctype.h>

#ifdef WIDE
#define NAME(before, after) before##wcs##after
#define IS_SPACE iswspace
typedef wchar_t Char;
#else
#define NAME(before, after) before##str##after
#define IS_SPACE isspace
typedef char Char;
#endif

static const Char *after_spaces(const Char *text)
{
    while (IS_SPACE(*text)) {
        text++;
    }
    return text;
}
