/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The general queues
 */
#ifndef PTO_TCG_GQM_H
#define PTO_TCG_GQM_H

enum { PTO_QMT_INIT = 1, PTO_QMT_SUSPEND = 2, PTO_QMT_RESTORE = 4 };

void pto_gqm_init(void);

#endif
