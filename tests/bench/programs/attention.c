/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: attention TURNS
 *
 * Repeat the example's flash attention on the file DATA, and print the output.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define main example_main
#include "../../../guest/examples/attention.c"
#undef main

static const char data[] = {
#embed DATA
};

int main(int argc, char **argv)
{
    memcpy(queries, data, sizeof(queries));
    memcpy(keys, data + sizeof(queries), sizeof(keys));
    memcpy(values, data + sizeof(queries) + sizeof(keys), sizeof(values));
    for (long turn = atol(argv[1]); turn > 0; turn--) {
        attention(NULL);
    }
    return write(STDOUT_FILENO, output, sizeof(output)) < 0;
}
