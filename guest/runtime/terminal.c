/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading the console a line at a time. QEMU makes the user's terminal raw, so
 * echoing and erasing are left to the guest.
 */
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include "runtime.h"

#define CONTROL(letter) ((letter) & 0x1f)
#define DELETE 0x7f

static char line[4096];
static size_t length, taken;

static void echo(const char *text, size_t size)
{
    __pto_call(PTO_HOST_WRITE, STDOUT_FILENO, (long)text, size, 0);
}

static void erase_character(void)
{
    if (length) {
        /* All the bytes of it, in UTF-8. */
        do {
            length--;
        } while (length && (line[length] & 0xc0) == 0x80);
        echo("\b \b", 3);
    }
}

/* The end of the input reads as ^D, and CR or CR LF as LF. */
static char next_key(void)
{
    static char previous;
    char key;

    if (__pto_call(PTO_HOST_READ, STDIN_FILENO, (long)&key, 1, 0) != 1) {
        return CONTROL('D');
    }
    if (previous == '\r' && key == '\n') {
        previous = key;
        return next_key();
    }
    previous = key;
    return key == '\r' ? '\n' : key;
}

static void edit_line(void)
{
    while (length < sizeof(line) && !(length && line[length - 1] == '\n')) {
        char key = next_key();

        switch (key) {
        case CONTROL('C'):
            length = 0;
            echo("^C\n", 3);
            raise(SIGINT);
            break;
        case CONTROL('D'):
            return;
        case CONTROL('U'):
            while (length) {
                erase_character();
            }
            break;
        case '\b':
        case DELETE:
            erase_character();
            break;
        default:
            line[length++] = key;
            echo(&key, 1);
        }
    }
}

long __pto_read_terminal(char *data, size_t size)
{
    if (size && taken == length) {
        taken = length = 0;
        edit_line();
    }
    size = size < length - taken ? size : length - taken;
    memcpy(data, line + taken, size);
    taken += size;
    return size;
}
