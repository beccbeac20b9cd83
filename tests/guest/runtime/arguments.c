/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 0; i < argc; i++) {
        puts(argv[i]);
    }
    return argv[argc] != NULL;
}
