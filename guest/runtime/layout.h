/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a PE must know before it can read the device tree
 */
#ifndef LAYOUT_H
#define LAYOUT_H

#define DOORBELLS 0x1000a000
#define DEVICE_TREE 0x10100000

/* If the board gives no stacks, one for each PE follows the program. */
#define STACK_SIZE (2 << 20)

/* An access that meets compiled code's must have the same scope. */
#if __PTO_RELEASE__ >= 5901
#define SCOPED(access) access.intra
#else
#define SCOPED(access) access
#endif

#endif
