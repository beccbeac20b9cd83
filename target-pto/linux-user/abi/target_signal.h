/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PTO_TARGET_SIGNAL_H
#define PTO_TARGET_SIGNAL_H

#include "generic/signal.h"

#define TARGET_SA_RESTORER 0x04000000
#define TARGET_ARCH_HAS_SIGTRAMP_PAGE 0

#endif
