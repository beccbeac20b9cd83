/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef _ASM_PTO_UACCESS_H
#define _ASM_PTO_UACCESS_H

#include <linux/compiler.h>
#include <asm/processor.h>

/* Each gives the number of bytes that it could not do. */
unsigned long __must_check
raw_copy_from_user(void *to, const void __user *from, unsigned long size);
unsigned long __must_check
raw_copy_to_user(void __user *to, const void *from, unsigned long size);
unsigned long __must_check __clear_user(void __user *to, unsigned long size);

#define __clear_user __clear_user

#include <asm-generic/uaccess.h>

#endif
