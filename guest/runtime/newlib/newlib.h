/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How newlib is configured. Its configure script would write this file.
 */
#ifndef __NEWLIB_H__
#define __NEWLIB_H__ 1

#include <_newlib_version.h>

/* Each PE has its own errno, and all share the streams under locks. */
#define __DYNAMIC_REENT__ 1
#define _RETARGETABLE_LOCKING 1

/* Objects that were compiled for newlib 3.3 find each field where it was. */
#define _WANT_REENT_BACKWARD_BINARY_COMPAT 1

#define _WANT_IO_C99_FORMATS 1
#define _WANT_IO_LONG_DOUBLE 1
#define _WANT_IO_LONG_LONG 1
#define _WANT_IO_POS_ARGS 1
#define _WANT_USE_GDTOA 1
#define _FVWRITE_IN_STREAMIO 1
#define _UNBUF_STREAM_OPT 1
#define _WIDE_ORIENT 1
#define _READ_WRITE_RETURN_TYPE _ssize_t

#define _ATEXIT_DYNAMIC_ALLOC 1
#define _HAVE_INITFINI_ARRAY 1
#define _HAVE_LONG_DOUBLE 1
#define _MB_CAPABLE 1
#define _MB_LEN_MAX 8
#define _REENT_CHECK_VERIFY 1

#endif
