/* SPDX-License-Identifier: GPL-2.0-or-later */
#include_next <sys/stat.h>

/* newlib declares this only for some systems. */
_BEGIN_STD_C
int lstat(const char *path, struct stat *result);
_END_STD_C
