/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The release of newlib, and its optional parts that this runtime provides
 */
#ifndef _NEWLIB_VERSION_H__
#define _NEWLIB_VERSION_H__ 1

#define _NEWLIB_VERSION "4.5.0"
#define __NEWLIB__ 4
#define __NEWLIB_MINOR__ 5
#define __NEWLIB_PATCHLEVEL__ 0

#define _POSIX_CPUTIME 1
#define _POSIX_MONOTONIC_CLOCK 1
#define _POSIX_TIMERS 1

#endif
