/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tables of tile operations, as a read-only property of the CPU
 */
#ifndef PTO_TILE_OPS_CATALOG_H
#define PTO_TILE_OPS_CATALOG_H

/* A CPU has its PTOConfig at @config_offset. */
void pto_catalog_add_property(ObjectClass *oc, size_t config_offset);

#endif
