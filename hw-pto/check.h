/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The board's checker: its properties, and its report
 */
#ifndef HW_PTO_CHECK_H
#define HW_PTO_CHECK_H

#include "virt.h"

void pto_check_add_properties(ObjectClass *oc);
bool pto_check_init(PTOVirtState *s, Error **errp);

#endif
