/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What --coverage calls: it adds a run's counts to the .gcda files, in the
 * format of GCC 4.8 that clang's notes have
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "runtime.h"

#define MAGIC 0x67636461
#define TAG_FUNCTION 0x01000000
#define TAG_ARCS 0x01a10000
#define TAG_SUMMARY 0xa3000000

/* One for each source. */
typedef struct Unit {
    struct Unit *next;
    void (*write)(void), (*reset)(void);
} Unit;

static Unit *units;

static const char *path;
static FILE *earlier; /* while it has matched what is being written */
static FILE *buffer;
static char *contents;
static size_t size;

static void forget_earlier(void)
{
    if (earlier) {
        fclose(earlier);
        earlier = NULL;
    }
}

static uint64_t read_earlier(size_t bytes)
{
    uint64_t value = 0;

    if (earlier && !fread(&value, bytes, 1, earlier)) {
        forget_earlier();
        return 0;
    }
    return value;
}

static void put_words(const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (read_earlier(sizeof(*words)) != words[i]) {
            forget_earlier();
        }
    }
    fwrite(words, sizeof(*words), count, buffer);
}

#define PUT(...) \
    put_words((uint32_t[]) { __VA_ARGS__ }, \
              ARRAY_SIZE(((uint32_t[]) { __VA_ARGS__ })))

static void add(uint64_t count, size_t bytes)
{
    count += read_earlier(bytes);
    fwrite(&count, bytes, 1, buffer);
}

void llvm_gcda_start_file(const char *name, uint32_t version, uint32_t checksum)
{
    path = name;
    earlier = fopen(path, "rb");
    buffer = open_memstream(&contents, &size);
    if (!buffer) {
        __pto_die("coverage: out of memory\n");
    }
    PUT(MAGIC, version, checksum);
}

void llvm_gcda_emit_function(uint32_t number, uint32_t checksum,
                             uint32_t graph_checksum)
{
    PUT(TAG_FUNCTION, 3, number, checksum, graph_checksum);
}

void llvm_gcda_emit_arcs(uint32_t count, const uint64_t *counters)
{
    PUT(TAG_ARCS, 2 * count);
    for (uint32_t i = 0; i < count; i++) {
        add(counters[i], sizeof(uint64_t));
    }
}

/* Of the summary, only the number of runs is ever read. */
void llvm_gcda_summary_info(void)
{
    PUT(TAG_SUMMARY, 3, 0, 0);
    add(1, sizeof(uint32_t));
}

void llvm_gcda_end_file(void)
{
    FILE *file;

    PUT(0, 0);
    forget_earlier();
    if (ferror(buffer) | fclose(buffer)) {
        __pto_die("coverage: out of memory\n");
    }
    file = fopen(path, "wb");
    if (!file || (fwrite(contents, size, 1, file) != 1) | fclose(file)) {
        fprintf(stderr, "coverage: %s: %s\n", path, strerror(errno));
    }
    free(contents);
}

void llvm_gcov_init(void (*write)(void), void (*reset)(void))
{
    Unit *unit = malloc(sizeof(*unit));

    if (!unit) {
        __pto_die("coverage: out of memory\n");
    }
    *unit = (Unit) { units, write, reset };
    units = unit;
}

void __gcov_reset(void)
{
    for (Unit *unit = units; unit; unit = unit->next) {
        unit->reset();
    }
}

/* Also at the end, after the program's own destructors. */
__attribute__((destructor(101))) void __gcov_dump(void)
{
    for (Unit *unit = units; unit; unit = unit->next) {
        unit->write();
    }
    __gcov_reset();
}
