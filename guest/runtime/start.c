/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From the entry point to main()
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include "runtime.h"

/* pto.ld */
#define TLS_ALIGNMENT 0x1000
extern char __bss_start[], __bss_end[];
extern char __tls_start[], __tls_data_end[], __tls_end[];

extern char **environ;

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

static _Noreturn void run_main(void)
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

    atexit(__libc_fini_array);
    __libc_init_array();
    exit(main(argc, argv, environ));
}

_Noreturn void __pto_start(const void *tree)
{
    size_t size = __tls_end - __tls_start;
    char room[size + TLS_ALIGNMENT];
    char *tls = room + -(uintptr_t)room % TLS_ALIGNMENT;

    memset(tls, 0, size);
    memcpy(tls, __tls_start, __tls_data_end - __tls_start);
    pto_sysreg_write(PTO_SR_THREAD_PTR, tls);

    if (pto_pe_id() != 0) {
        __pto_serve();
    }
    /* A raw image leaves this out, and a reset does not clear it. */
    memset(__bss_start, 0, __bss_end - __bss_start);
    __pto_read_board(tree);
    run_main();
}
