/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Scalar floating-point helpers
 */
