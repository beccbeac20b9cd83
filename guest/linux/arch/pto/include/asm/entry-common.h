/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_ENTRY_COMMON_H
#define _ASM_PTO_ENTRY_COMMON_H

#include <linux/sched/task_stack.h>

#define on_thread_stack() object_is_on_stack(__builtin_frame_address(0))

#endif
