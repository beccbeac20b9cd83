/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_CACHEFLUSH_H
#define _ASM_PTO_CACHEFLUSH_H

#include <linux/mm.h>

/* A PE fetches afresh at each return from a trap, so any interrupt will do. */
void kick_all_cpus_sync(void);

#define flush_icache_range(start, end)			kick_all_cpus_sync()
#define flush_icache_user_page(vma, page, addr, len)	kick_all_cpus_sync()

#include <asm-generic/cacheflush.h>

#endif
