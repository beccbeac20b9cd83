/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_TILES_H
#define _ASM_PTO_TILES_H

#include <linux/types.h>

#define PES_PER_CORE 4

struct task_struct;

/* Ring 2 was denied a bundle. Give the thread tiles, or wait for a signal. */
void tiles_first_use(void);

/* Release the running thread's tiles, if it has any. */
void tiles_leave(void);

/* Whether ring 2 may use this PE's tiles now. */
bool tiles_allowed(void);

/* For a new task: in its parent, and then in itself. */
void tiles_copy_thread(struct task_struct *child);
void tiles_unbind(void);

#endif
