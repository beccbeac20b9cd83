/* SPDX-License-Identifier: GPL-2.0-or-later */
#include_next <sys/stdio.h>

/* newlib's <stdio.h> has these only under names of its own. */
#if __POSIX_VISIBLE >= 200809
_BEGIN_STD_C
_ssize_t getdelim(char **, size_t *, int, struct __sFILE *);
_ssize_t getline(char **, size_t *, struct __sFILE *);
_END_STD_C
#endif
