/* SPDX-License-Identifier: GPL-2.0-or-later */
#define TASK_UNMAPPED_BASE (1ull << 45)
#define ELF_ET_DYN_BASE (2 * TASK_UNMAPPED_BASE)

#include "generic/target_mman.h"
