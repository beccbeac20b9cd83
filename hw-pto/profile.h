/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The machine's properties for a profile, and its files
 */
#ifndef HW_PTO_PROFILE_H
#define HW_PTO_PROFILE_H

#include "qom/object.h"

void pto_profile_add_properties(ObjectClass *oc);

/* Whether any of its files is asked for. */
bool pto_profile_is_wanted(void);

/* After the host's services, which set up the PEs' counts. */
bool pto_profile_init(Error **errp);

#endif
