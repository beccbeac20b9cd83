/* SPDX-License-Identifier: GPL-2.0-or-later */
#define __IEEE_LITTLE_ENDIAN

/* Choose the exp, log and pow that glibc has too. */
#define __OBSOLETE_MATH 0
