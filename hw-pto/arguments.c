/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The program's arguments and environment
 */
#include "qemu/osdep.h"
#include "qemu/config-file.h"
#include "qemu/error-report.h"
#include "qemu/option.h"
#include "qapi/error.h"
#include "system/device_tree.h"
#include "system/system.h"
#include "arguments.h"
#include "host/hostcall.h"

static const MachineState *machine;
static GStrv arguments, environment;
static bool from_append, arguments_taken;

static GStrv copy_strings(GPtrArray *strings)
{
    g_ptr_array_add(strings, NULL);
    return g_strdupv((GStrv)strings->pdata);
}

static GStrv read_strings(const char *path, Error **errp)
{
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    g_autoptr(GError) error = NULL;
    g_autofree char *text = NULL;
    size_t size = 0;

    if (path && !g_file_get_contents(path, &text, &size, &error)) {
        error_setg(errp, "%s", error->message);
        return NULL;
    }
    for (size_t at = 0; at < size; at += strlen(text + at) + 1) {
        g_ptr_array_add(strings, text + at);
    }
    return copy_strings(strings);
}

static int add_if_argument(void *strings, const char *name, const char *value,
                           Error **errp)
{
    if (g_str_equal(name, "arg")) {
        g_ptr_array_add(strings, (char *)value);
    }
    return 0;
}

/* Without arg=, semihosting_get_arg() has -append, split with no quoting. */
static GStrv semihosting_arguments(void)
{
    g_autoptr(GPtrArray) strings = g_ptr_array_new();

    qemu_opt_foreach(qemu_find_opts_singleton("semihosting-config"),
                     add_if_argument, strings, NULL);
    return copy_strings(strings);
}

static GStrv split_append(Error **errp)
{
    g_autofree char *name = g_path_get_basename(machine->kernel_filename ?:
                                                machine->firmware ?: "");
    g_autofree char *quoted = g_shell_quote(name);
    g_autofree char *line = g_strjoin(" ", quoted, machine->kernel_cmdline,
                                      NULL);
    g_autoptr(GError) error = NULL;
    GStrv words = NULL;

    if (!g_shell_parse_argv(line, NULL, &words, &error)) {
        error_setg(errp, "-append: %s", error->message);
    }
    return words;
}

GStrv pto_arguments(Error **errp)
{
    arguments_taken = true;
    if (!arguments) {
        arguments = split_append(errp);
    }
    return arguments;
}

GStrv pto_environment(void)
{
    return environment;
}

/* Gives the size of the strings, and copies them if they fit the buffer. */
static int64_t put_strings(PTOHostCall *call, GStrv strings)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (; *strings; strings++) {
        g_string_append_len(text, *strings, strlen(*strings) + 1);
    }
    if (text->len > call->arg[1]) {
        return text->len;
    }
    return pto_host_put(call, call->arg[0], text->str, text->len) ?: text->len;
}

static int64_t call_arguments(PTOHostCall *call)
{
    return pto_arguments(NULL) ? put_strings(call, arguments) : -EINVAL;
}

static int64_t call_environment(PTOHostCall *call)
{
    return put_strings(call, environment);
}

static void warn_if_not_taken(Notifier *notifier, void *data)
{
    if (!arguments_taken) {
        warn_report("the program got no arguments: they are too long for the "
                    "device tree, and it did not ask the host for them");
    }
}

static char *quote_arguments(void)
{
    GString *line = g_string_new(NULL);

    for (GStrv word = arguments + 1; *word; word++) {
        g_autofree char *quoted = g_shell_quote(*word);

        g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
    }
    return g_string_free(line, false);
}

void pto_arguments_describe(void *fdt, size_t room)
{
    static Notifier at_exit = { .notify = warn_if_not_taken };
    g_autofree char *line = NULL;

    if (environment[0]) {
        qemu_fdt_setprop(fdt, "/chosen", "pto,host-environment", NULL, 0);
    }
    if (from_append) {
        return;
    }
    qemu_fdt_setprop(fdt, "/chosen", "pto,host-arguments", NULL, 0);

    /* The rest is for programs that read only the tree. */
    if (strlen(arguments[0]) < PTO_HOST_PATH_MAX) {
        qemu_fdt_setprop_string(fdt, "/chosen", "pto,program", arguments[0]);
    }
    if (machine->kernel_cmdline[0]) {
        return;
    }
    line = quote_arguments();
    if (strlen(line) <= room) {
        qemu_fdt_setprop_string(fdt, "/chosen", "bootargs", line);
    } else {
        qemu_add_exit_notifier(&at_exit);
    }
}

bool pto_arguments_init(const MachineState *ms, const char *arguments_file,
                        const char *environment_file, Error **errp)
{
    static const PTOHostRow rows[] = {
        { PTO_HOST_ARGUMENTS, call_arguments, PTO_HOST_RECORDED },
        { PTO_HOST_ENVIRONMENT, call_environment, PTO_HOST_RECORDED },
    };

    machine = ms;
    arguments = arguments_file ? read_strings(arguments_file, errp)
                               : semihosting_arguments();
    environment = arguments ? read_strings(environment_file, errp) : NULL;
    if (!environment) {
        return false;
    }
    from_append = !arguments[0];
    if (from_append) {
        g_clear_pointer(&arguments, g_strfreev);
    }
    pto_host_add_calls(rows, ARRAY_SIZE(rows));
    return true;
}
