/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The board's checker: its properties, and its report
 */
#include "qemu/osdep.h"
#include "qapi/visitor.h"
#include "qemu/units.h"
#include "qemu/error-report.h"
#include "qapi/error.h"
#include "qobject/qdict.h"
#include "qobject/qjson.h"
#include "qobject/qlist.h"
#include "system/reset.h"
#include "system/runstate.h"
#include "system/system.h"
#include "check.h"
#include "host/exit.h"
#include "observe/check/check.h"
#include "system/shutdown.h"

static bool enabled;
static uint64_t spare_memory = 16 * MiB;
static char *report_path;
static int report_fd = -1;

static void write_report(const QDict *report)
{
    g_autoptr(GString) text = qobject_to_json_pretty(QOBJECT(report), true);

    g_string_append_c(text, '\n');
    if (!pto_replace_contents(report_fd, text->str, text->len)) {
        error_report("%s: %s", report_path, strerror(errno));
        pto_note_failure();
    }
}

static void finish(Notifier *notifier, void *data)
{
    g_autoptr(QDict) report = pto_checker_finish();

    if (!qlist_empty(qdict_get_qlist(report, "findings"))) {
        pto_note_findings();
    }
    if (report_path) {
        write_report(report);
    }
}

static void stop(void)
{
    pto_end_machine(EXIT_FAILURE);
}

static void reset(void *opaque)
{
    pto_checker_reset();
}

static void note_run_state(void *opaque, bool running, RunState state)
{
    if (!running) {
        pto_checker_settle();
    }
}

static void add_programs(PTOVirtState *s)
{
    for (int i = VIRT_FIRMWARE; i <= VIRT_KERNEL; i++) {
        const PTOImage *image = s->images[i];

        if (image && image->segments) {
            pto_checker_add_program(image->name, image->file);
        } else if (image) {
            pto_checker_add_raw_image(image->name, image->file.size);
        }
    }
    if (!s->images[VIRT_FIRMWARE] && !s->images[VIRT_KERNEL]) {
        pto_checker_cannot("with no -kernel or -bios, only races are checked");
    }
}

bool pto_check_init(PTOVirtState *s, Error **errp)
{
    static Notifier at_exit = { .notify = finish };
    MachineState *ms = MACHINE(s);

    if (!enabled && !report_path) {
        return true;
    }
    if (pto_config(cpu_env(first_cpu))->mmu) {
        error_setg(errp, "check: a machine with mmu=on cannot be checked, as "
                   "an address there does not tell which object is meant");
        return false;
    }
    if (report_path) {
        report_fd = qemu_create(report_path, O_WRONLY, 0666, errp);
        if (report_fd < 0) {
            return false;
        }
    }
    add_programs(s);
    pto_checker_start(&(PTOCheckedMachine) {
        .ram_size = ms->ram_size,
        .stacks = s->boot.stacks.base,
        .stack_size = s->boot.stacks.size / ms->smp.cpus,
        .spare_memory = spare_memory,
        .stop = stop,
    });
    qemu_register_reset(reset, NULL);
    qemu_add_vm_change_state_handler(note_run_state, NULL);
    qemu_add_exit_notifier(&at_exit);
    return true;
}

static bool get_check(Object *obj, Error **errp)
{
    return pto_checking || enabled;
}

static bool may_set(Error **errp)
{
    if (phase_check(PHASE_MACHINE_INITIALIZED)) {
        error_setg(errp, "the checker is chosen before the machine is made");
        return false;
    }
    return true;
}

static void set_check(Object *obj, bool value, Error **errp)
{
    if (may_set(errp)) {
        enabled = value;
    }
}

static void set_report(Object *obj, const char *value, Error **errp)
{
    if (may_set(errp)) {
        g_free(report_path);
        report_path = g_strdup(value);
    }
}

static void visit_memory(Object *obj, Visitor *v, const char *name,
                         void *opaque, Error **errp)
{
    visit_type_size(v, name, &spare_memory, errp);
}

static void set_memory(Object *obj, Visitor *v, const char *name, void *opaque,
                       Error **errp)
{
    if (may_set(errp)) {
        visit_memory(obj, v, name, opaque, errp);
    }
}

void pto_check_add_properties(ObjectClass *oc)
{
    object_class_property_add_bool(oc, "check", get_check, set_check);
    object_class_property_set_description(oc, "check",
        "Report overruns, null pointers, stack overflows and data races");
    object_class_property_add_str(oc, "check-report", NULL, set_report);
    object_class_property_set_description(oc, "check-report",
        "Check, and write the findings to this file as JSON");
    object_class_property_add(oc, "check-memory", "size", visit_memory,
                              set_memory, NULL, NULL);
    object_class_property_set_description(oc, "check-memory",
        "Memory for checking gathers and scatters, beyond their arrays' size");
}
