/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PTO CPU QOM types
 */
#ifndef PTO_CPU_QOM_H
#define PTO_CPU_QOM_H

#include "hw/core/cpu.h"

#define TYPE_PTO_CPU "pto-cpu"
#define PTO_CPU_TYPE_NAME(model) model "-" TYPE_PTO_CPU
#define TYPE_PTO_CPU_MAX PTO_CPU_TYPE_NAME("max")

OBJECT_DECLARE_CPU_TYPE(PTOCPU, PTOCPUClass, PTO_CPU)

#endif
