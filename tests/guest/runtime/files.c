/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads "given", removes the directory "empty", and leaves "made"
 */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FAILS(call, error) assert((call) == -1 && errno == (error))

static void read_given(FILE *file)
{
    char word[300];
    struct stat about;
    int number;

    assert(fscanf(file, "%d %9s", &number, word) == 2);
    assert(number == 12 && !strcmp(word, "monkeys") && ftell(file) == 10);
    assert(!isatty(fileno(file)) && !fclose(file));
    assert(!stat("given", &about) && S_ISREG(about.st_mode));
    assert(about.st_size == 11 && about.st_mtime > 1700000000);

    assert(!access("given", R_OK | W_OK) && !access("empty", W_OK | X_OK));
    FAILS(access("given", X_OK), EACCES);
    FAILS(access("missing", F_OK), ENOENT);
    FAILS(open("given", O_WRONLY | O_CREAT | O_EXCL, 0666), EEXIST);
    FAILS(open("given", O_DIRECTORY), ENOTDIR);
    FAILS(close(77), EBADF);

    assert(!access(strcat(getcwd(word, 200), "/given"), F_OK));
    memset(word, 'x', sizeof(word) - 1);
    word[sizeof(word) - 1] = 0;
    FAILS(open(word, O_RDONLY), ENAMETOOLONG);
}

int main(void)
{
    FILE *file = fopen("given", "r");

    if (!file) {
        perror("given");
        return 1;
    }
    read_given(file);
    assert(!rmdir("empty"));
    assert(!fclose(fopen("passing", "w")) && !remove("passing"));

    file = fopen("made", "w");
    fputs("longer than what follows it", file);
    file = freopen("made", "w+", file);
    fputs("one\ntwo\n", file);
    assert(!fseek(file, 4, SEEK_SET) && fgetc(file) == 't');
    assert(!fseek(file, -1, SEEK_CUR) && fputs("TWO", file) >= 0);
    assert(!fclose(file));

    file = fopen("made", "a");
    fputs("three", file);
    assert(!fflush(file) && !ftruncate(fileno(file), 14));
    assert(!fsync(fileno(file)));

    /* This is left for exit() to write. */
    fputc(0, file);
}
