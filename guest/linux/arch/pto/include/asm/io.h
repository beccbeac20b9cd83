/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_IO_H
#define _ASM_PTO_IO_H

#include <linux/pgtable.h>

/* There are no I/O ports, and nothing is mapped here. */
#define PCI_IOBASE ((void __iomem *)VMALLOC_END)

#include <asm-generic/io.h>

#endif
