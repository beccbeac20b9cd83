/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Getting data into a program's memory, stopping it, and getting results out
 */
#ifndef HW_PTO_RESULTS_H
#define HW_PTO_RESULTS_H

#include "virt.h"

/* The properties "load", "load-at", "stop-at" and "dump". */
void pto_results_add_properties(ObjectClass *oc);

/* The PEs exist, and the images are loaded. */
bool pto_results_init(PTOVirtState *s, Error **errp);

#endif
