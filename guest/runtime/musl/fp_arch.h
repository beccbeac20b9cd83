/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <features.h>

/* musl goes on to declare a variable by the name of this function. */
#define __signgam unused_signgam
