/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "generic/target_resource.h"
