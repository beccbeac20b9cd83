/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The CPU models: one for each release, and "max", which follows the program
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "hw/qdev-properties.h"
#include "cpu.h"

static char *get_isa(Object *obj, Error **errp)
{
    return pto_isa_settings(&PTO_CPU(obj)->cfg.isa);
}

/* What is in force, once the board has chosen. */
static void get_setting(Object *obj, Visitor *v, const char *name, void *opaque,
                        Error **errp)
{
    const PTOIsa *isa = &PTO_CPU(obj)->cfg.isa;
    const char *value = g_str_equal(name, "release")
                            ? pto_release_names[isa->release]
                            : pto_isa_dialect(isa)->name;

    for (int i = 0; i < PTO_DEPARTURES; i++) {
        if (!g_strcmp0(name, pto_variant_names[i])) {
            value = pto_isa_departs(isa, i) ? "on" : "off";
        }
    }
    visit_type_str(v, name, (char **)&value, errp);
}

static void set_setting(Object *obj, Visitor *v, const char *name, void *opaque,
                        Error **errp)
{
    g_autofree char *value = NULL;
    g_autofree char *error = NULL;

    if (DEVICE(obj)->realized) {
        qdev_prop_set_after_realize(DEVICE(obj), name, errp);
    } else if (visit_type_str(v, name, &value, errp)) {
        error = pto_isa_choice_set(&PTO_CPU(obj)->isa_choice, name, value);
    }
    if (error) {
        error_setg(errp, "%s", error);
    }
}

static void add_setting(ObjectClass *oc, const char *name, const char *help)
{
    object_class_property_add(oc, name, "str", get_setting, set_setting, NULL,
                              NULL);
    object_class_property_set_description(oc, name, help);
}

static void add_isa_property(ObjectClass *oc)
{
    object_class_property_add_str(oc, "isa", get_isa, NULL);
    object_class_property_set_description(oc, "isa",
        "The release, the dialect and its variants that are in force");
}

static void max_class_init(ObjectClass *oc, void *data)
{
    add_isa_property(oc);
    add_setting(oc, "release", "The ISA's release (default: auto)");
    add_setting(oc, "dialect", "asl, linxv5 or linx64 (default: auto)");
    for (int i = 0; i < PTO_DEPARTURES; i++) {
        if (pto_variant_names[i]) {
            add_setting(oc, pto_variant_names[i],
                        "A variant of the dialect: on or off (default: auto)");
        }
    }
}

static void max_init(Object *obj)
{
    PTOConfig *cfg = &PTO_CPU(obj)->cfg;

    cfg->compat = cfg->handoff = cfg->live_accounting = true;
}

static void release_class_init(ObjectClass *oc, void *release)
{
    add_isa_property(oc);
    PTO_CPU_CLASS(oc)->release = GPOINTER_TO_INT(release);
}

static void release_init(Object *obj)
{
    PTO_CPU(obj)->isa_choice = (PTOIsaChoice) {
        .has_release = true, .release = PTO_CPU_GET_CLASS(obj)->release,
        .has_dialect = true, .dialect = PTO_DIALECT_ASL,
    };
}

static const TypeInfo pto_cpu_models[] = {
#define RELEASE(id, version, hash)                       \
    {                                                    \
        .name = PTO_CPU_TYPE_NAME("v" version),          \
        .parent = TYPE_PTO_CPU,                          \
        .class_init = release_class_init,                \
        .class_data = GINT_TO_POINTER(PTO_RELEASE_##id), \
        .instance_init = release_init,                   \
    },
#include "isa/releases.def"
#undef RELEASE
    {
        .name = TYPE_PTO_CPU_MAX,
        .parent = TYPE_PTO_CPU,
        .class_init = max_class_init,
        .instance_init = max_init,
    },
};

DEFINE_TYPES(pto_cpu_models)
