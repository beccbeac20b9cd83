/* SPDX-License-Identifier: GPL-2.0-or-later */
#define _CLOCKS_PER_SEC_ 1000000
