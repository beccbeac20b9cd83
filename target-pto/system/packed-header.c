/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A header in the context registers. It has the fields of a saved state's, and
 * is trusted no more.
 */
#include "qemu/osdep.h"
#include "system/saved.h"
#include "tcg/context.h"

QEMU_BUILD_BUG_ON(sizeof(SavedHeader) > PTO_PACKED_HEADER_BYTES);

void pto_header_pack(uint8_t *bytes, const PTOHeader *header,
                     const uint16_t *offset)
{
    SavedHeader saved;

    pto_save_header(&saved, header, offset);
    memcpy(bytes, &saved, sizeof(saved));
    memset(bytes + sizeof(saved), 0, PTO_PACKED_HEADER_BYTES - sizeof(saved));
}

bool pto_header_unpack(PTOHeader *header, uint16_t *offset,
                       const uint8_t *bytes, const PTOConfig *config)
{
    SavedHeader saved;

    memcpy(&saved, bytes, sizeof(saved));
    return pto_restore_header(header, offset, &saved, config);
}
