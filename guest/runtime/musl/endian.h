/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This directory has what musl's sources include, and newlib lacks. */
#define __LITTLE_ENDIAN __ORDER_LITTLE_ENDIAN__
#define __BIG_ENDIAN __ORDER_BIG_ENDIAN__
#define __BYTE_ORDER __BYTE_ORDER__
