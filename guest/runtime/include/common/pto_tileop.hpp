/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tile operations for C++, in the interface that PTO kernels are written in.
 * docs/tileop.md is the guide.
 */
#ifndef COMMON_PTO_TILEOP_HPP
#define COMMON_PTO_TILEOP_HPP

/* Kernels count on these. */
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>

#include "global_iterator.hpp"
#include "pto_tile.hpp"
#include "tileop/atomic.hpp"
#include "tileop/axes.hpp"
#include "tileop/cells.hpp"
#include "tileop/elementwise.hpp"
#include "tileop/matrix.hpp"
#include "tileop/memory.hpp"
#include "tileop/rearrange.hpp"
#include "tileop/shared.hpp"
#include "tileop/sort.hpp"

/* Kernels may mark the direction of a parameter. */
#define __in__
#define __out__

#endif
