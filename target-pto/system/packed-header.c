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
                     const PTOConfig *config)
{
    SavedHeader saved;

    pto_save_header(&saved, header);
    memcpy(bytes, &saved, sizeof(saved));
    memset(bytes + sizeof(saved), 0, PTO_PACKED_HEADER_BYTES - sizeof(saved));
}

bool pto_header_unpack(PTOHeader *header, const uint8_t *bytes,
                       const PTOConfig *config)
{
    SavedHeader saved;

    /* These are its members of type bool. */
    for (size_t at = offsetof(SavedHeader, trace);
         at < offsetof(SavedHeader, data); at++) {
        if (bytes[at] > true) {
            return false;
        }
    }
    memcpy(&saved, bytes, sizeof(saved));
    return pto_restore_header(header, &saved, config);
}
