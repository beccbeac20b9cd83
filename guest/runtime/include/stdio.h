/* SPDX-License-Identifier: GPL-2.0-or-later */
#include_next <stdio.h>

/* newlib 3.3's did this, and programs rely on it for uint32_t and the like. */
#include <sys/types.h>
