# SPDX-License-Identifier: GPL-2.0-or-later

obj-y += string.o uaccess.o

# Or the loops in memcpy() would become calls of it.
CFLAGS_string.o += -ffreestanding
