/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * sql DATABASE STATEMENTS...: print the rows as the sqlite3 shell does
 */
#include <stdio.h>
#include "sqlite3.h"

static int print_row(void *unused, int count, char **values, char **names)
{
    for (int i = 0; i < count; i++) {
        printf("%s%c", values[i] ? values[i] : "", i + 1 < count ? '|' : '\n');
    }
    return 0;
}

int main(int argc, char **argv)
{
    sqlite3 *database;
    int error = sqlite3_open(argv[1], &database);

    for (int i = 2; i < argc && !error; i++) {
        error = sqlite3_exec(database, argv[i], print_row, NULL, NULL);
    }
    if (error) {
        fprintf(stderr, "%s\n", sqlite3_errmsg(database));
    }
    return sqlite3_close(database) || error;
}
