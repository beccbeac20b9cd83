/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The shell, and its commands for devices
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include "user.h"

#define LINE_SIZE 256
#define BLANKS " \t"

enum { CONTROL_D = 4, DELETE = 127 };

void print(const char *format, ...)
{
    char line[SECTOR_SIZE + 2];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    call(CALL_WRITE, (long)line, strlen(line), 0);
}

static long read_sector(unsigned long number, const char *text)
{
    char sector[SECTOR_SIZE];
    long result = call(CALL_READ_DISK, (long)sector, number, 0);

    if (!result) {
        print("%.*s\n", SECTOR_SIZE, sector);
    }
    return result;
}

static long write_sector(unsigned long number, const char *text)
{
    char sector[SECTOR_SIZE];

    strncpy(sector, text, sizeof(sector));
    return call(CALL_WRITE_DISK, (long)sector, number, 0);
}

static long show_random(unsigned long number, const char *text)
{
    uint8_t bytes[16];
    long count = call(CALL_RANDOM, (long)bytes, sizeof(bytes), 0);

    for (long i = 0; i < count; i++) {
        print("%02x%s", bytes[i], i + 1 == count ? "\n" : "");
    }
    return count;
}

static long sleep_a_while(unsigned long number, const char *text)
{
    uint64_t start = pto_time_ns();

    call(CALL_SLEEP_UNTIL, start + number * 1000000, 0, 0);
    print("slept for %lu ms\n", (pto_time_ns() - start) / 1000000);
    return 0;
}

static long reboot(unsigned long number, const char *text)
{
    return call(CALL_REBOOT, 0, 0, 0);
}

static long power_off(unsigned long number, const char *text)
{
    return call(CALL_POWER_OFF, number, 0, 0);
}

static Command help;

static const struct {
    const char *name, *arguments, *purpose;
    Command *run;
} commands[] = {
    { "turns", "", "three busy tasks take turns on one PE", take_turns },
    { "primes", "LIMIT", "count them, with two tasks a PE", count_primes },
    { "faults", "", "tasks misbehave, and are ended or refused", make_faults },
    { "tiles", "", "two tasks a PE want the tiles", use_tiles },
    { "read", "SECTOR", "print a sector of the disk", read_sector },
    { "write", "SECTOR TEXT", "replace one", write_sector },
    { "random", "", "print 16 random bytes", show_random },
    { "sleep", "MS", "wait for the timer", sleep_a_while },
    { "reboot", "", "reset the machine", reboot },
    { "exit", "[STATUS]", "power off", power_off },
    { "help", "", "print this", help },
    { NULL },
};

static long help(unsigned long number, const char *text)
{
    for (int i = 0; commands[i].name; i++) {
        print("%-7s%-13s%s\n", commands[i].name, commands[i].arguments,
              commands[i].purpose);
    }
    return 0;
}

static void run(char *line)
{
    char *rest, *text;
    const char *name = strtok_r(line, BLANKS, &rest);
    unsigned long number;
    long result;
    int i = 0;

    if (!name) {
        return;
    }
    while (commands[i].name && strcmp(commands[i].name, name)) {
        i++;
    }
    if (!commands[i].name) {
        print("%s: no such command; try help\n", name);
        return;
    }
    rest = rest ? rest : "";
    number = strtoul(rest, &text, 10);
    if (text == rest && *commands[i].arguments &&
        *commands[i].arguments != '[') {
        print("usage: %s %s\n", name, commands[i].arguments);
        return;
    }
    result = commands[i].run(number, text + strspn(text, BLANKS));
    if (result < 0) {
        print("%s: %s\n", name, strerror(-result));
    }
}

/* The terminal neither echoes nor edits. */
static void read_line(char line[LINE_SIZE])
{
    static char key;

    for (size_t length = 0;;) {
        char previous = key;

        line[length] = '\0';
        call(CALL_READ, (long)&key, 1, 0);
        if (key == '\r' || (key == '\n' && previous != '\r')) {
            return;
        } else if (key == CONTROL_D && !length) {
            strcpy(line, "exit");
            return;
        } else if (key == '\b' || key == DELETE) {
            print("%s", length ? "\b \b" : "");
            length -= length > 0;
        } else if ((key >= ' ' || key == '\t') && length + 1 < LINE_SIZE) {
            print("%c", key);
            line[length++] = key;
        }
    }
}

int shell(long first_commands)
{
    const char *script = (const char *)first_commands;
    char line[LINE_SIZE];

    for (;;) {
        script += strspn(script, BLANKS ";");
        print("> ");
        if (*script) {
            int length = strcspn(script, ";");

            snprintf(line, sizeof(line), "%.*s", length, script);
            script += length;
            print("%s", line);
        } else {
            read_line(line);
        }
        print("\n");
        run(line);
    }
}
