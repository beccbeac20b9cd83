/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the macros of newlib 3.3 named, for objects that were compiled with them
 */
#include <reent.h>

struct _reent *const _global_impure_ptr = _GLOBAL_REENT;

/* _LIB_VERSION. The functions of <math.h> always set errno. */
int __fdlib_version;
