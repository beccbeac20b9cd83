/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From the entry point to main()
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <pto/fdt.h>
#include "runtime.h"

/* More than this of arguments or environment goes on the heap. */
#define MAX_ON_STACK (32 << 10)

/* pto.ld */
extern char __bss_start[], __bss_end[];

extern char **environ;

void *_sbrk(ptrdiff_t change);
void __libc_init_array(void);
void __libc_fini_array(void);
int main(int argc, char **argv, char **envp);

/* Copy a word without its quotes, as a shell reads it, and return the rest. */
static const char *take_word(const char *text, char *word)
{
    char quote = 0;

    for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
        if (*text == quote) {
            quote = 0;
        } else if (!quote && (*text == '\'' || *text == '"')) {
            quote = *text;
        } else if (*text == '\\' && text[1] && quote != '\'' &&
                   (!quote || strchr("\"\\$`", text[1]))) {
            *word++ = *++text;
        } else {
            *word++ = *text;
        }
    }
    *word = 0;
    return text;
}

static void *take_from_heap(size_t size)
{
    void *room = _sbrk(__builtin_align_up(size, sizeof(max_align_t)));

    if (room == (void *)-1) {
        __pto_die("no room for the arguments and the environment\n");
    }
    return room;
}

#define TAKE(size) \
    ((size) <= MAX_ON_STACK ? __builtin_alloca(size) : take_from_heap(size))

/*
 * Go on with the strings that a host call gives, which may be on this stack.
 * As a function it would make a cycle above main() in every profile.
 */
static inline __attribute__((always_inline)) void
ask_host(long number, void (*then)(char **strings))
{
    size_t size = pto_host_call(number, 0, 0, 0, 0), count = 0;
    char *text = TAKE(size);
    char **strings;

    pto_host_call(number, (long)text, size, 0, 0);
    for (size_t at = 0; at < size; at++) {
        count += !text[at];
    }
    strings = TAKE((count + 1) * sizeof(*strings));
    for (size_t i = 0; i < count; i++, text = strchr(text, 0) + 1) {
        strings[i] = text;
    }
    strings[count] = NULL;
    then(strings);
}

static bool host_has(const char *name)
{
    return pto_fdt_property(__pto_board.tree, "chosen", 0, name, NULL);
}

static _Noreturn void run_main(char **argv)
{
    int argc = 0;

    while (argv[argc]) {
        argc++;
    }
    atexit(__libc_fini_array);
    __libc_init_array();
    exit(main(argc, argv, environ));
}

static _Noreturn void run_with_bootargs(void)
{
    const char *text = __pto_board.arguments;
    char words[strlen(__pto_board.program) + strlen(text) + 2];
    char *argv[sizeof(words) / 2 + 2];
    int argc = 1;

    argv[0] = strcpy(words, __pto_board.program);
    while (*text) {
        if (isspace((unsigned char)*text)) {
            text++;
        } else {
            argv[argc] = strchr(argv[argc - 1], 0) + 1;
            text = take_word(text, argv[argc++]);
        }
    }
    argv[argc] = NULL;
    run_main(argv);
}

static _Noreturn void run_in_environment(char **variables)
{
    environ = variables;
    if (host_has("pto,host-arguments")) {
        ask_host(PTO_HOST_ARGUMENTS, run_main);
    }
    run_with_bootargs();
}

_Noreturn void __pto_start(const void *tree)
{
    char tls[__pto_tls_stack_room()];

    __pto_set_up_small_tls(tls);
    if (pto_pe_id() != 0) {
        __pto_meet_at_start();
        __pto_serve();
    }
    /* A raw image leaves this out, and a reset does not clear it. */
    memset(__bss_start, 0, __bss_end - __bss_start);
    __pto_read_board(tree);
    __pto_set_up_large_tls();
    __pto_meet_at_start();
    if (host_has("pto,host-environment")) {
        ask_host(PTO_HOST_ENVIRONMENT, run_in_environment);
    }
    run_in_environment(environ);
}
