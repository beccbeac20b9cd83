/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * brk, mmap and munmap for a process, from the RAM that is left (D18)
 */
#ifndef HW_PTO_HEAP_H
#define HW_PTO_HEAP_H

/* @free_ram holds MemMapEntry. The break starts at @image_end. */
void pto_heap_init(const GArray *free_ram, uint64_t image_end);

#endif
