/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Releases and dialects, and their names
 */
#include "isa.h"
#include "scalar.h"

const char *const pto_release_names[PTO_RELEASES] = {
#define RELEASE(id, name, hash) (name),
#include "releases.def"
#undef RELEASE
};

const PTODialect pto_dialects[PTO_DIALECTS] = {
    [PTO_DIALECT_ASL] = {
        .name = "asl",
        .call_register = PTO_REG_A7,
    },
    [PTO_DIALECT_LINXV5] = {
        .name = "linxv5",
        .compiler = "LinxV5",
        .sign = "linx64v5",
        .call_register = PTO_REG_X1,
        .runs_on_a_core = true,
    },
    [PTO_DIALECT_LINX64] = {
        .name = "linx64",
        .compiler = "linx64",
        .sign = "LinxISA/llvm-project",
        .call_register = PTO_REG_A7,
    },
};

const char *const pto_variant_names[PTO_DEPARTURES] = {
#define DEPARTURE(name, linxv5, linx64)
#define VARIANT(name, linxv5, linx64, property) [PTO_##name] = (property),
#include "departures.def"
#undef VARIANT
#undef DEPARTURE
};

static uint32_t departures_of(PTODialectId dialect, bool variants)
{
    static const bool holds[PTO_DEPARTURES][PTO_DIALECTS] = {
#define DEPARTURE(name, linxv5, linx64, ...) { false, linxv5, linx64 },
#define VARIANT DEPARTURE
#include "departures.def"
#undef VARIANT
#undef DEPARTURE
    };
    uint32_t result = 0;

    for (int i = 0; i < PTO_DEPARTURES; i++) {
        if (holds[i][dialect] && variants == (pto_variant_names[i] != NULL)) {
            result |= 1U << i;
        }
    }
    return result;
}

uint32_t pto_dialect_departures(PTODialectId dialect)
{
    return departures_of(dialect, false);
}

uint32_t pto_dialect_variants(PTODialectId dialect)
{
    return departures_of(dialect, true);
}

/* Sets *index to that of @value among the names, or to -1 for "auto". */
static char *find_value(const char *property, const char *value,
                        const char *const *names, int count, int *index)
{
    g_autoptr(GString) known = g_string_new("auto");

    *index = -1;
    for (int i = 0; i < count; i++) {
        if (!g_ascii_strcasecmp(value, names[i])) {
            *index = i;
        }
        g_string_append_printf(known, i + 1 < count ? ", %s" : " or %s",
                               names[i]);
    }
    if (*index < 0 && g_ascii_strcasecmp(value, "auto")) {
        return g_strdup_printf("%s must be %s, not '%s'", property, known->str,
                               value);
    }
    return NULL;
}

char *pto_isa_choice_set(PTOIsaChoice *choice, const char *name,
                         const char *value)
{
    static const char *const switches[] = { "off", "on" };
    const char *dialects[PTO_DIALECTS];
    char *error;
    int index;

    if (g_str_equal(name, "release")) {
        error = find_value(name, value, pto_release_names, PTO_RELEASES,
                           &index);
        choice->has_release = index >= 0;
        choice->release = MAX(index, 0);
        return error;
    }
    if (g_str_equal(name, "dialect")) {
        for (int i = 0; i < PTO_DIALECTS; i++) {
            dialects[i] = pto_dialects[i].name;
        }
        error = find_value(name, value, dialects, PTO_DIALECTS, &index);
        choice->has_dialect = index >= 0;
        choice->dialect = MAX(index, 0);
        return error;
    }
    for (int i = 0; i < PTO_DEPARTURES; i++) {
        if (!g_strcmp0(name, pto_variant_names[i])) {
            error = find_value(name, value, switches, G_N_ELEMENTS(switches),
                               &index);
            choice->given = (choice->given & ~(1U << i)) | (index >= 0) << i;
            choice->on = (choice->on & ~(1U << i)) | (index > 0) << i;
            return error;
        }
    }
    return g_strdup_printf("'%s' is no setting of the ISA", name);
}

char *pto_isa_settings(const PTOIsa *isa)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "release=%s,dialect=%s",
                    pto_release_names[isa->release],
                    pto_isa_dialect(isa)->name);
    for (int i = 0; i < PTO_DEPARTURES; i++) {
        if (pto_dialect_variants(isa->dialect) >> i & 1) {
            g_string_append_printf(text, ",%s=%s", pto_variant_names[i],
                                   pto_isa_departs(isa, i) ? "on" : "off");
        }
    }
    return g_string_free(text, false);
}
