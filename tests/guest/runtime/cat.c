/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <stdio.h>

int main(void)
{
    for (int byte = getchar(); byte != EOF; byte = getchar()) {
        putchar(byte);
    }
    return ferror(stdin);
}
