/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <sys/reent.h>

/*
 * newlib declares the functions of a long double only for machines that it
 * knows, and classifies one as a double for what it takes to be an old GCC.
 */
#pragma push_macro("__riscv")
#pragma push_macro("__GNUC_PREREQ")
#undef __GNUC_PREREQ
#define __riscv 1
#define __GNUC_PREREQ(major, minor) 1
#include_next <math.h>
#pragma pop_macro("__GNUC_PREREQ")
#pragma pop_macro("__riscv")
