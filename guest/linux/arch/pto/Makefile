# SPDX-License-Identifier: GPL-2.0-or-later

KBUILD_DEFCONFIG := defconfig

# The kernel lies at the top of the address space.
KBUILD_CFLAGS += -mcmodel=medany

# Kconfig reads the first line of each tool's version. pto-cc assembles by
# itself, and pto-ld names GNU ld first unless --version is all that it gets.
export CLANG_FLAGS := -fintegrated-as
LD += -static

# Enough for backtraces with lines, in a tenth more time. CONFIG_DEBUG_INFO
# adds the variables.
KBUILD_CFLAGS += -gline-tables-only
