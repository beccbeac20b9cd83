/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The guest's symbols, for reports and logs
 *
 * QEMU's ELF loader keeps only functions that have a size, and gives no offset.
 * Firmware and kernels are full of plain labels.
 */
#include "qemu/osdep.h"
#include "qemu/interval-tree.h"
#include "disas/disas.h"
#include "observe/symbols.h"

typedef struct Symbol {
    IntervalTreeNode range;
    char name[];
} Symbol;

static IntervalTreeRoot symbols;

/* The first that has any of these addresses. No two overlap. */
static Symbol *first_in(uint64_t start, uint64_t last)
{
    IntervalTreeNode *node = interval_tree_iter_first(&symbols, start, last);

    return node ? container_of(node, Symbol, range) : NULL;
}

static Symbol *find(uint64_t address)
{
    return first_in(address, address);
}

static void end_symbol_at(uint64_t address)
{
    Symbol *symbol = find(address);

    if (!symbol) {
        return;
    }
    interval_tree_remove(&symbol->range, &symbols);
    if (symbol->range.start == address) {
        g_free(symbol);
    } else {
        symbol->range.last = address - 1;
        interval_tree_insert(&symbol->range, &symbols);
    }
}

static const char *name_at(struct syminfo *info, uint64_t address)
{
    const Symbol *symbol = find(address);

    return symbol ? symbol->name : "";
}

void pto_symbol_add(const char *name, uint64_t address, uint64_t limit)
{
    static struct syminfo info = { .lookup_symbol = name_at };
    size_t size = strlen(name) + 1;
    Symbol *symbol = g_malloc0(sizeof(Symbol) + size);
    const Symbol *next;

    if (interval_tree_is_empty(&symbols)) {
        info.next = syminfos;
        syminfos = &info;
    }
    end_symbol_at(address);
    next = first_in(address, limit - 1);
    memcpy(symbol->name, name, size);
    symbol->range.start = address;
    symbol->range.last = (next ? next->range.start : limit) - 1;
    interval_tree_insert(&symbol->range, &symbols);
}

const char *pto_symbol_name(uint64_t address)
{
    const Symbol *symbol = find(address);

    /* The others are such as those of -device loader. */
    return symbol ? symbol->name : lookup_symbol(address);
}

bool pto_symbol_start(uint64_t address, uint64_t *start)
{
    const Symbol *symbol = find(address);

    if (symbol) {
        *start = symbol->range.start;
    }
    return symbol;
}

void pto_append_address(GString *text, uint64_t address)
{
    const Symbol *symbol = find(address);
    const char *name = pto_symbol_name(address);

    g_string_append_printf(text, "0x%" PRIx64, address);
    if (symbol && address != symbol->range.start) {
        g_string_append_printf(text, " <%s+0x%" PRIx64 ">", name,
                               address - symbol->range.start);
    } else if (*name) {
        g_string_append_printf(text, " <%s>", name);
    }
}
