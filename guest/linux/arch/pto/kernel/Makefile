# SPDX-License-Identifier: GPL-2.0-or-later

extra-y += vmlinux.lds

obj-y += head.o entry.o context.o firmware.o irq.o process.o ptrace.o setup.o
obj-y += signal.o smp.o syscall.o tiles.o time.o traps.o
