/* SPDX-License-Identifier: GPL-2.0-or-later */
/* PTO adds nothing to prctl(). */
