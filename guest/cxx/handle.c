/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the destructors of static objects are registered under
 */
void *const __dso_handle;
