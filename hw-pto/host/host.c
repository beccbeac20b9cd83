/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host's services, as the board sets them up
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "../arguments.h"
#include "descriptors.h"
#include "exit.h"
#include "host.h"
#include "hostcall.h"
#include "system/counts.h"

typedef struct Option {
    const char *name, *type;
    size_t offset;
    const char *description;
} Option;

#define OPTION(name, type, field, description) \
    { name, type, offsetof(PTOHostOptions, field), description }

static const Option option_table[] = {
    OPTION("arguments", "string", arguments,
           "File with the program's name and arguments, a zero byte after "
           "each"),
    OPTION("environment", "string", environment,
           "File with the program's environment, a zero byte after each "
           "NAME=VALUE"),
    OPTION("host-stdio", "bool", host_stdio,
           "Give the guest the emulator's standard input, output and error "
           "(default: off)"),
    OPTION("max-instructions", "uint64", max_instructions,
           "Fail if a PE is to run more instructions than this (default: 0, "
           "no limit)"),
    OPTION("stats", "bool", stats,
           "Print each PE's instructions, bundles and time at exit (default: "
           "off)"),
    OPTION("strict-exit", "bool", strict_exit,
           "Exit with 0 only if the guest does (default: off)"),
};

PTOConsoleState *pto_host_console;
static size_t options_offset;

static void *find_field(Object *obj, const Option *option)
{
    return (void *)obj + options_offset + option->offset;
}

static void visit_option(Object *obj, Visitor *v, const char *name,
                         void *opaque, Error **errp)
{
    const Option *option = opaque;
    void *field = find_field(obj, option);

    if (g_str_equal(option->type, "string")) {
        visit_type_str(v, name, field, errp);
    } else if (g_str_equal(option->type, "bool")) {
        visit_type_bool(v, name, field, errp);
    } else {
        visit_type_uint64(v, name, field, errp);
    }
}

static void set_option(Object *obj, Visitor *v, const char *name, void *opaque,
                       Error **errp)
{
    if (phase_check(PHASE_MACHINE_INITIALIZED)) {
        error_setg(errp, "%s can be set only before the machine is made", name);
        return;
    }
    visit_option(obj, v, name, opaque, errp);
}

void pto_host_add_properties(ObjectClass *oc, size_t offset)
{
    options_offset = offset;
    for (int i = 0; i < ARRAY_SIZE(option_table); i++) {
        const Option *option = &option_table[i];

        object_class_property_add(oc, option->name, option->type, visit_option,
                                  set_option, NULL, (void *)option);
        object_class_property_set_description(oc, option->name,
                                              option->description);
    }
}

void pto_host_init(MachineState *ms, const PTOHostOptions *options,
                   PTOConsoleState *console, unsigned number_register)
{
    pto_host_console = console;
    pto_host_take_calls(number_register);
    pto_descriptors_init(options->host_stdio);
    pto_file_calls_init();
    pto_io_calls_init();
    pto_service_calls_init();
    pto_arguments_init(ms, options->arguments, options->environment,
                       &error_fatal);
    pto_counts_init(options->max_instructions, options->stats);
    if (options->strict_exit) {
        pto_exit_strictly();
    }
}
