/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Prints what calls on paths give, and leaves nothing. "link" is a link.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILES 300
#define SHOW(value) printf("%s: %ld\n", #value, (long)(value))
#define FAILS(call, error) \
    printf("%s: %d\n", #call, (call) == -1 && errno == (error))

static void list(void)
{
    struct dirent **names, *entry;
    DIR *directory = opendir(".");
    int count = 0, files = 0;
    char name[256];
    long place;

    for (int i = 0; i < FILES; i++) {
        sprintf(name, "a name that fills the buffer soon, %d", i);
        close(creat(name, 0600));
    }
    while ((entry = readdir(directory))) {
        count++;
        files += entry->d_type == DT_REG;
    }
    SHOW(count);
    SHOW(files);

    rewinddir(directory);
    readdir(directory);
    place = telldir(directory);
    strcpy(name, readdir(directory)->d_name);
    seekdir(directory, place);
    SHOW(strcmp(name, readdir(directory)->d_name));
    SHOW(closedir(directory));

    count = scandir(".", &names, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        printf("%s %d\n", names[i]->d_name, unlink(names[i]->d_name));
    }
}

static void read_and_write(void)
{
    int fd = open("file", O_RDWR | O_CREAT, 0600);
    FILE *file = fdopen(fd, "r");
    char text[8] = "", *line = NULL;
    size_t room = 0;

    SHOW(write(fd, "one\nt\0o\nend", 11));
    SHOW(pwrite(fd, "N", 1, 1));
    SHOW(pread(fd, text, 3, 0));
    SHOW(lseek(fd, 0, SEEK_CUR));
    FAILS(pread(fd, text, 1, -1), EINVAL);
    puts(text);

    rewind(file);
    SHOW(getline(&line, &room, file));
    SHOW(getline(&line, &room, file));
    SHOW(getdelim(&line, &room, 'n', file));
    SHOW(getline(&line, &room, file));
    SHOW(getline(&line, &room, file));
    SHOW(fclose(file));
}

int main(void)
{
    char text[4096];
    struct stat about;

    SHOW(!lstat("link", &about) && S_ISLNK(about.st_mode));
    SHOW(!stat("link", &about) && S_ISREG(about.st_mode));
    SHOW(about.st_ino);
    SHOW(about.st_mtim.tv_nsec);
    SHOW(readlink("link", text, sizeof(text)));
    SHOW(!opendir("link") && errno == ENOTDIR);
    FAILS(stat("", &about), ENOENT);
    FAILS(chdir("link"), ENOTDIR);

    SHOW(mkdir("made", 0700));
    FAILS(mkdir("made", 0700), EEXIST);
    SHOW(chdir("made"));
    puts(getcwd(text, sizeof(text)));
    puts(getcwd(NULL, 0));
    SHOW(!getcwd(text, 2) && errno == ERANGE);

    read_and_write();
    SHOW(rename("file", "other"));
    FAILS(rename("file", "other"), ENOENT);
    FAILS(rmdir("../made"), ENOTEMPTY);
    list();

    SHOW(chdir(".."));
    SHOW(rmdir("made"));
    puts("done");
}
