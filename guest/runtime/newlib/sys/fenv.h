/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The floating-point environment: the values are those of bits 39:32 of
 * CORE_STATE
 */
#ifndef _SYS_FENV_H
#define _SYS_FENV_H

#define FE_INVALID 0x01
#define FE_DIVBYZERO 0x02
#define FE_OVERFLOW 0x04
#define FE_UNDERFLOW 0x08
#define FE_INEXACT 0x10
#define FE_ALL_EXCEPT 0x1f

#define FE_TONEAREST 0x00
#define FE_DOWNWARD 0x20
#define FE_UPWARD 0x40
#define FE_TOWARDZERO 0x60

typedef unsigned fenv_t;
typedef unsigned fexcept_t;

extern const fenv_t __pto_default_fenv;
#define FE_DFL_ENV (&__pto_default_fenv)

#endif
