/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Encodings that mean something elsewhere
 */
#include <glib.h>

#include "foreign.h"
#include "scalar.h"

#define FOREIGN(name, bits, mask, match, home) \
    { name, PTO_HOME_##home, bits, mask, match },

static const PTOForeign reservations[] = {
#define RESERVED FOREIGN
#define RESERVED_OFFSET(name, bits, mask, match, home)
#define DELETED(name, successor)
#include "reserved.def"
#undef RESERVED
#undef RESERVED_OFFSET
};

/* These are also the starts that they extend, if their offset is zero. */
static const PTOForeign offset_reservations[] = {
#define RESERVED(name, bits, mask, match, home)
#define RESERVED_OFFSET FOREIGN
#include "reserved.def"
};

static const PTOForeign other_releases[] = {
#include "foreign.def"
};

static const PTOForeign *find(const PTOForeign *table, unsigned count,
                              uint64_t insn)
{
    unsigned bits = 8 * pto_insn_length(insn);

    for (const PTOForeign *row = table; row < table + count; row++) {
        if ((insn & row->mask) == row->match && row->bits == bits) {
            return row;
        }
    }
    return NULL;
}

const PTOForeign *pto_reservation_find(uint64_t insn)
{
    const PTOForeign *row =
        find(offset_reservations, G_N_ELEMENTS(offset_reservations), insn);

    return row && insn & ~row->mask
               ? row : find(reservations, G_N_ELEMENTS(reservations), insn);
}

const PTOForeign *pto_foreign_find(uint64_t insn)
{
    return pto_reservation_find(insn) ?:
           find(other_releases, G_N_ELEMENTS(other_releases), insn);
}
