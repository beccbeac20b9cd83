/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading a flattened device tree
 */
#include <stdbool.h>
#include <string.h>
#include <pto/fdt.h>

enum { HEADER_STRUCTURE = 2, HEADER_STRINGS = 3 };
enum { BEGIN_NODE = 1, PROPERTY = 3, END = 9 };

static size_t cells_for(size_t size)
{
    return (size + sizeof(uint32_t) - 1) / sizeof(uint32_t);
}

static bool has_name(const char *node, const char *name)
{
    while (*name && *node == *name) {
        node++;
        name++;
    }
    return !*name && (!*node || *node == '@');
}

const void *pto_fdt_property(const void *tree, const char *node,
                             unsigned index, const char *name, size_t *size)
{
    const uint32_t *next = tree + pto_fdt_cell(tree, HEADER_STRUCTURE);
    const char *strings = tree + pto_fdt_cell(tree, HEADER_STRINGS);
    bool found = false;
    uint32_t token;

    while ((token = pto_fdt_cell(next++, 0)) != END) {
        if (token == BEGIN_NODE) {
            /* A node's properties come before its children. */
            if (found) {
                break;
            }
            found = has_name((const char *)next, node) && index-- == 0;
            next += cells_for(strlen((const char *)next) + 1);
        } else if (token == PROPERTY) {
            size_t length = pto_fdt_cell(next++, 0);
            const char *its_name = strings + pto_fdt_cell(next++, 0);

            if (found && !strcmp(its_name, name)) {
                if (size) {
                    *size = length;
                }
                return next;
            }
            next += cells_for(length);
        }
    }
    return NULL;
}
