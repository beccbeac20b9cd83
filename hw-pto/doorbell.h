/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Doorbells: an interrupt line to each PE that any PE can set or clear
 */
#ifndef HW_PTO_DOORBELL_H
#define HW_PTO_DOORBELL_H

#include "qom/object.h"

/* Has the property "count", and that many 32-bit registers and IRQs. */
#define TYPE_PTO_DOORBELL "pto-doorbell"
OBJECT_DECLARE_SIMPLE_TYPE(PTODoorbellState, PTO_DOORBELL)

#define PTO_DOORBELL_STRIDE 4

#endif
