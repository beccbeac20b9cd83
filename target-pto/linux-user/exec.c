/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Executing a PTO program where binfmt_misc does not know them
 *
 * The host has found the file and checked the rights to it, and failed only at
 * its format. So the emulator executes itself in the program's place.
 */
#include "qemu/osdep.h"
#include <sys/syscall.h>
#include "qemu.h"
#include "user-internals.h"
#include "user/safe-syscall.h"
#include "linux-user/process.h"

/* As much of a file as Linux looks at. */
#define HEAD_BYTES 256

/* @head ends in a NUL. */
static PTOSpan read_head(const char *path, char head[HEAD_BYTES])
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, head, HEAD_BYTES - 1);

    if (fd >= 0) {
        close(fd);
    }
    head[MAX(size, 0)] = '\0';
    return (PTOSpan) { (uint8_t *)head, MAX(size, 0) };
}

static bool is_program(const char *path)
{
    char head[HEAD_BYTES];
    PTOSpan file = read_head(path, head);

    return g_str_has_prefix(head, ELFMAG) && EHDR(file, e_type) == ET_EXEC &&
           (EHDR(file, e_machine) == EM_PTO ||
            EHDR(file, e_machine) == EM_PTO_OLD);
}

/* A script's interpreter, and perhaps one argument for that; or NULL. */
static GStrv interpreter_of(const char *path)
{
    char head[HEAD_BYTES];
    GStrv words;

    read_head(path, head);
    if (!g_str_has_prefix(head, "#!")) {
        return NULL;
    }
    head[strcspn(head, "\n")] = '\0';
    words = g_strsplit_set(g_strstrip(head + 2), " \t", 2);
    if (words[0] && words[1]) {
        g_strchug(words[1]);
    }
    return words;
}

/* A descriptor may be closed by the time that the new emulator looks. */
static char *path_of(int directory, const char *path)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", directory);
    g_autofree char *base = NULL;

    if (directory == AT_FDCWD || g_path_is_absolute(path)) {
        return g_strdup(path);
    }
    base = g_file_read_link(link, NULL);
    return g_build_filename(base ?: link, path, NULL);
}

static void add_words(GPtrArray *command, const char *const *words)
{
    for (; *words; words++) {
        g_ptr_array_add(command, (char *)*words);
    }
}

#define ADD(command, ...) \
    add_words(command, (const char *const[]) { __VA_ARGS__, NULL })

/* NULL unless @path is a PTO program, or a script for one. */
static GPtrArray *make_command(const char *path, GStrv interpreter,
                               char **arguments)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new();

    ADD(command, "qemu-pto", "-cpu", pto_program.cpu_model);
    if (qemu_loglevel_mask(LOG_STRACE) && !qemu_log_separate()) {
        ADD(command, "-strace");
    }
    if (is_program(path)) {
        ADD(command, "-0", arguments[0] ?: "", "--", path);
    } else if (interpreter && interpreter[0] && is_program(interpreter[0])) {
        ADD(command, "--", interpreter[0], interpreter[1]);
        ADD(command, path);
    } else {
        return NULL;
    }
    if (arguments[0]) {
        add_words(command, (const char *const *)arguments + 1);
    }
    g_ptr_array_add(command, NULL);
    return g_steal_pointer(&command);
}

int pto_exec_emulated(int directory, const char *name, char **arguments,
                      char **environment, int flags)
{
    g_autofree char *path = path_of(directory, name);
    g_auto(GStrv) interpreter = interpreter_of(path);
    g_autoptr(GPtrArray) command = make_command(path, interpreter, arguments);

    if (!command) {
        errno = ENOEXEC;
        return -1;
    }
    return (int)safe_syscall(SYS_execve, "/proc/self/exe", command->pdata,
                             environment);
}
