/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Programs are static, so there are no relocations for a loader to know
 */
