/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The machine's properties for a profile, and its files
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "hw/qdev-core.h"
#include "system/system.h"
#include "host/exit.h"
#include "observe/profile.h"
#include "profile.h"

typedef struct Output {
    const char *property, *description;
    GString *(*make)(PTOProfile *profile);
    char *path;
    int fd;
} Output;

enum { JSON, CALLGRIND, TIMELINE, OUTPUTS };

static Output outputs[OUTPUTS] = {
    [JSON] = { "profile", "File for the counts of each line, function and PE, "
               "as JSON", pto_profile_json },
    [CALLGRIND] = { "callgrind", "File for the profile in callgrind's format",
                    pto_profile_callgrind },
    [TIMELINE] = { "timeline", "File for a timeline of the PEs, for Perfetto",
                   pto_profile_timeline },
};

static bool with_table;

static void write_output(const Output *output, PTOProfile *profile)
{
    g_autoptr(GString) text = output->make(profile);

    if (!pto_replace_contents(output->fd, text->str, text->len)) {
        error_report("%s: %s", output->path, strerror(errno));
        pto_note_failure();
    }
}

static void write_outputs(Notifier *notifier, void *data)
{
    PTOProfile *profile;

    if (!phase_check(PHASE_MACHINE_READY)) {
        return;
    }
    profile = pto_profile_finish();
    if (with_table) {
        g_autoptr(GString) table = pto_profile_table(profile);

        error_printf("%s", table->str);
    }
    if (profile->slices_are_cut) {
        warn_report("the timeline is full, and shows only the start of the run");
    }
    for (int i = 0; i < OUTPUTS; i++) {
        if (outputs[i].path) {
            write_output(&outputs[i], profile);
        }
    }
}

bool pto_profile_is_wanted(void)
{
    return with_table || outputs[JSON].path || outputs[CALLGRIND].path ||
           outputs[TIMELINE].path;
}

/* The files are opened now, so that no long run ends with nowhere to write. */
bool pto_profile_init(Error **errp)
{
    static Notifier at_exit = { .notify = write_outputs };

    for (Output *output = outputs; output < outputs + OUTPUTS; output++) {
        if (output->path) {
            output->fd = qemu_create(output->path, O_WRONLY, 0666, errp);
            if (output->fd < 0) {
                return false;
            }
        }
    }
    if (pto_profile_is_wanted()) {
        pto_profile_start(outputs[TIMELINE].path);
        qemu_add_exit_notifier(&at_exit);
    }
    return true;
}

static void set_option(Object *obj, Visitor *v, const char *name, void *opaque,
                       Error **errp)
{
    if (phase_check(PHASE_MACHINE_INITIALIZED)) {
        error_setg(errp, "%s can be set only before the machine is made", name);
    } else if (opaque == &with_table) {
        visit_type_bool(v, name, opaque, errp);
    } else {
        visit_type_str(v, name, opaque, errp);
    }
}

void pto_profile_add_properties(ObjectClass *oc)
{
    for (Output *output = outputs; output < outputs + OUTPUTS; output++) {
        object_class_property_add(oc, output->property, "string", NULL,
                                  set_option, NULL, &output->path);
        object_class_property_set_description(oc, output->property,
                                              output->description);
    }
    object_class_property_add(oc, "profile-table", "bool", NULL, set_option,
                              NULL, &with_table);
    object_class_property_set_description(oc, "profile-table",
        "Print a short table of the profile at exit (default: off)");
}
