/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The guest's symbols, for reports and logs
 *
 * QEMU's ELF loader keeps only functions that have a size, and gives no offset.
 * Firmware and kernels are full of plain labels.
 */
#include "qemu/osdep.h"
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include "qemu/interval-tree.h"
#include "disas/disas.h"
#include "observe/symbols.h"

/* A short symbol can stand for a name of any length. */
#define LONGEST_DEMANGLED 4096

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

typedef struct Demangling {
    GString *name;
    sigjmp_buf too_long;
} Demangling;

static void append_piece(const char *piece, size_t length, void *opaque)
{
    Demangling *state = opaque;

    if (g_string_append_len(state->name, piece, length)->len >
        LONGEST_DEMANGLED) {
        siglongjmp(state->too_long, 1);
    }
}

char *pto_demangle(const char *symbol, bool with_parameters)
{
    Demangling state = { g_string_new(NULL) };

    if (sigsetjmp(state.too_long, 0)) {
        return g_string_free(state.name, true);
    }
    return g_string_free(
        state.name,
        !cplus_demangle_v3_callback(symbol, with_parameters ? DMGL_PARAMS : 0,
                                    append_piece, &state));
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
