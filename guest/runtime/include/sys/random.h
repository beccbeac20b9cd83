/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Random bytes from the host
 */
#ifndef _SYS_RANDOM_H
#define _SYS_RANDOM_H

#include <_ansi.h>
#include <sys/types.h>

/* None makes a difference. */
#define GRND_NONBLOCK 1
#define GRND_RANDOM 2
#define GRND_INSECURE 4

_BEGIN_STD_C
ssize_t getrandom(void *, size_t, unsigned);
int getentropy(void *, size_t);
_END_STD_C

#endif
