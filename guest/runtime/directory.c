/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * <dirent.h>
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include "runtime.h"

#define BUFFER_SIZE 4096

_Static_assert(offsetof(struct dirent, d_name) == offsetof(PTOHostDirent, name),
               "the host's entries are handed out as they are");

struct __directory {
    int fd;
    long position;
    size_t taken, size;
    /* With room to copy the last entry as a whole structure. */
    char entries[BUFFER_SIZE + sizeof(struct dirent)];
};

REPLACEABLE DIR *fdopendir(int fd)
{
    struct stat file;
    DIR *directory;

    if (fstat(fd, &file)) {
        return NULL;
    }
    if (!S_ISDIR(file.st_mode)) {
        errno = ENOTDIR;
        return NULL;
    }
    directory = calloc(1, sizeof(*directory));
    if (directory) {
        directory->fd = fd;
    }
    return directory;
}

REPLACEABLE DIR *opendir(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY);
    DIR *directory = fd < 0 ? NULL : fdopendir(fd);

    if (fd >= 0 && !directory) {
        close(fd);
    }
    return directory;
}

REPLACEABLE int closedir(DIR *directory)
{
    int fd = directory->fd;

    free(directory);
    return close(fd);
}

REPLACEABLE int dirfd(DIR *directory)
{
    return directory->fd;
}

REPLACEABLE struct dirent *readdir(DIR *directory)
{
    struct dirent *entry;

    if (directory->taken == directory->size) {
        long size = __pto_call(PTO_HOST_GETDENTS64, directory->fd,
                               (long)directory->entries, BUFFER_SIZE, 0);

        if (size <= 0) {
            return NULL;
        }
        directory->taken = 0;
        directory->size = size;
    }
    entry = (struct dirent *)(directory->entries + directory->taken);
    directory->taken += entry->d_reclen;
    directory->position = entry->d_off;
    return entry;
}

REPLACEABLE void seekdir(DIR *directory, long position)
{
    directory->position = lseek(directory->fd, position, SEEK_SET);
    directory->taken = directory->size = 0;
}

REPLACEABLE void rewinddir(DIR *directory)
{
    seekdir(directory, 0);
}

REPLACEABLE long telldir(DIR *directory)
{
    return directory->position;
}

REPLACEABLE int alphasort(const struct dirent **a, const struct dirent **b)
{
    return strcoll((*a)->d_name, (*b)->d_name);
}

static bool append_copy(struct dirent ***list, int count,
                        const struct dirent *entry)
{
    /* The list doubles when its length is a power of two. */
    if (!(count & (count - 1))) {
        void *longer = realloc(*list, (2 * count + 1) * sizeof(**list));

        if (!longer) {
            return false;
        }
        *list = longer;
    }
    (*list)[count] = malloc(entry->d_reclen);
    return (*list)[count] && memcpy((*list)[count], entry, entry->d_reclen);
}

REPLACEABLE int
scandir(const char *path, struct dirent ***result,
        int (*wanted)(const struct dirent *),
        int (*compare)(const struct dirent **, const struct dirent **))
{
    DIR *directory = opendir(path);
    struct dirent **list = NULL, *entry;
    int count = 0, error;

    if (!directory) {
        return -1;
    }
    while (errno = 0, entry = readdir(directory)) {
        if (!wanted || wanted(entry)) {
            if (!append_copy(&list, count, entry)) {
                break;
            }
            count++;
        }
    }
    error = errno;
    closedir(directory);
    if (error) {
        while (count) {
            free(list[--count]);
        }
        free(list);
        return __pto_fail(error);
    }
    if (compare) {
        qsort(list, count, sizeof(*list),
              (int (*)(const void *, const void *))compare);
    }
    *result = list;
    return count;
}
