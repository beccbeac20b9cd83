/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Encodings that mean something elsewhere
 */
#include <glib.h>

#include "foreign.h"
#include "scalar.h"

#define FOREIGN(name, bits, mask, match, home, in) \
    { name, PTO_HOME_##home, PTO_IN_##in, bits, mask, match },

static const PTOForeign reservations[] = {
#define RESERVED FOREIGN
#define RESERVED_OFFSET(...)
#define DELETED(name, successor)
#include "reserved.def"
#undef RESERVED
#undef RESERVED_OFFSET
};

/* These are also the starts that they extend, if their offset is zero. */
static const PTOForeign offset_reservations[] = {
#define RESERVED(...)
#define RESERVED_OFFSET FOREIGN
#include "reserved.def"
};

static const PTOForeign obsolete[] = {
#define OBSOLETE(...) FOREIGN(__VA_ARGS__, EARLIER, ALL)
#include "obsolete.def"
};

static const PTOForeign *find(const PTOForeign *table, unsigned count,
                              PTOReleaseId release, uint64_t insn)
{
    unsigned bits = 8 * pto_insn_length(insn);

    for (const PTOForeign *row = table; row < table + count; row++) {
        if ((insn & row->mask) == row->match && row->bits == bits &&
            pto_release_in(release, row->releases)) {
            return row;
        }
    }
    return NULL;
}

#define FIND(table, ...) find(table, G_N_ELEMENTS(table), __VA_ARGS__)

const PTOForeign *pto_reservation_find(PTOReleaseId release, uint64_t insn)
{
    const PTOForeign *row = FIND(offset_reservations, release, insn);

    return row && insn & ~row->mask ? row : FIND(reservations, release, insn);
}

const PTOForeign *pto_foreign_find(PTOReleaseId release, uint64_t insn)
{
    return pto_reservation_find(release, insn) ?: FIND(obsolete, release, insn);
}
