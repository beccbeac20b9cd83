/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The functions of a C library that the checker knows by name
 *
 * The allocator's are watched from their first instruction to their return.
 * What it does between the two, its locks too, is none of the program's order.
 * Nor is how our own library sleeps and wakes: a PE that is slow to leave one
 * barrier would so hear of another that is at the next.
 */
#include "qemu/osdep.h"
#include "qemu/units.h"
#include "exec/helper-proto.h"
#include "observe/check/internal.h"
#include "observe/symbols.h"
#include "pe/memory.h"

#define PAGE (4 * KiB)
/* sp this little above a call's is on the same stack, so the call is over. */
#define SAME_STACK (64 * KiB)
#define LEAST_FORETOLD 128 /* bytes; a shorter copy may be of a flag */

typedef enum Role {
    ROLE_NONE,
    ROLE_ALLOCATES,
    ROLE_ALLOCATES_PAGES,
    ROLE_ALLOCATES_TO, /* where its pointer points */
    ROLE_REALLOCATES,
    ROLE_FREES,
    ROLE_MEASURES, /* all that it gives may be used */
    ROLE_MAPS,     /* memory that is no block, and no longer freed */
    ROLE_NEW,
    ROLE_SCHEDULES,
} Role;

typedef struct Function {
    const char *name;
    Role role;
    /* Which arguments these are, from 1. The size is a product. */
    uint8_t pointer, size, count;
    Errand errand; /* with a size, it writes that much at its first argument */
} Function;

static const Function functions[] = {
    { "malloc", ROLE_ALLOCATES, .size = 1 },
    { "malloc_impl", ROLE_ALLOCATES, .size = 1 },
    { "calloc", ROLE_ALLOCATES, .size = 2, .count = 1 },
    { "memalign", ROLE_ALLOCATES, .size = 2 },
    { "aligned_alloc", ROLE_ALLOCATES, .size = 2 },
    { "valloc", ROLE_ALLOCATES, .size = 1 },
    { "pvalloc", ROLE_ALLOCATES_PAGES, .size = 1 },
    { "posix_memalign", ROLE_ALLOCATES_TO, .pointer = 1, .size = 3 },
    { "realloc", ROLE_REALLOCATES, .pointer = 1, .size = 2 },
    { "reallocarray", ROLE_REALLOCATES, .pointer = 1, .size = 3, .count = 2 },
    { "free", ROLE_FREES, .pointer = 1 },
    { "malloc_usable_size", ROLE_MEASURES, .pointer = 1 },
    { "mmap", ROLE_MAPS, .size = 2 },
    { "sbrk", ROLE_MAPS, .size = 1 },
    { "pto_doze", ROLE_SCHEDULES },
    { "pto_wake", ROLE_SCHEDULES },
    { "memcpy", .pointer = 2, .size = 3, .errand = ERRAND_COPY },
    { "memmove", .pointer = 2, .size = 3, .errand = ERRAND_COPY },
    { "memset", .size = 3, .errand = ERRAND_EXACT },
#define ERRAND(name, kind) { #name, .errand = ERRAND_##kind }
    ERRAND(memcmp, EXACT), ERRAND(memchr, EXACT),
    ERRAND(strlen, STRING), ERRAND(strnlen, STRING), ERRAND(strcpy, STRING),
    ERRAND(stpcpy, STRING), ERRAND(strncpy, STRING), ERRAND(stpncpy, STRING),
    ERRAND(strcat, STRING), ERRAND(strncat, STRING), ERRAND(strcmp, STRING),
    ERRAND(strncmp, STRING), ERRAND(strchr, STRING), ERRAND(strchrnul, STRING),
#undef ERRAND
};

static GHashTable *by_address; /* of Function */

static void add_function(uint64_t address, Function function)
{
    if (!by_address) {
        by_address = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    }
    g_hash_table_insert(by_address, GSIZE_TO_POINTER(address),
                        g_memdup2(&function, sizeof(function)));
}

/* newlib has _NAME_r, with one more argument in front; musl has __libc_NAME. */
void pto_library_note_symbol(const char *name, uint64_t address)
{
    const char *stem = name + strspn(name, "_");

    if (g_str_has_prefix(name, "_Znwm") || g_str_has_prefix(name, "_Znam")) {
        add_function(address, (Function) { "new", ROLE_NEW });
    }
    stem += g_str_has_prefix(name, "__libc_") ? strlen("libc_") : 0;
    for (int i = 0; i < ARRAY_SIZE(functions); i++) {
        Function function = functions[i];
        const char *rest;

        if (!g_str_has_prefix(stem, function.name)) {
            continue;
        }
        rest = stem + strlen(function.name);
        if (stem == name + 1 && g_str_equal(rest, "_r")) {
            function.pointer += !!function.pointer;
            function.size += !!function.size;
            function.count += !!function.count;
            add_function(address, function);
        } else if (!*rest) {
            add_function(address, function);
        }
    }
}

static const Function *function_at(uint64_t address)
{
    return by_address ? g_hash_table_lookup(by_address, (void *)address) : NULL;
}

static const Function *function_around(uint64_t pc)
{
    uint64_t start;

    return pto_symbol_start(pc, &start) ? function_at(start) : NULL;
}

Errand pto_errand_at(uint64_t pc)
{
    const Function *function = function_around(pc);

    return function ? function->errand : ERRAND_NONE;
}

const void *pto_checker_function(uint64_t pc)
{
    const Function *function = function_at(pc);

    return function && (function->role || function->size) ? function : NULL;
}

static uint64_t argument(CPUPTOState *env, unsigned number, uint64_t otherwise)
{
    return number ? env->gpr[PTO_REG_A0 + number - 1] : otherwise;
}

/* To another PE that still uses the block, this is as bad as a store. */
static void free_block(CheckedPE *pe, const Function *function, uint64_t pc)
{
    Region *old = &pe->call.old;

    *old = pto_block_at(pe->call.pointer);
    if (old->kind && !old->freed && pto_checker.pe_count > 1) {
        pto_races_access(pe, pto_place_for(pe, pc, pe->call.ra, function->name),
                         old->start, old->size, PTO_TOUCH_BLOCK_STORE);
    }
    *old = pto_block_free(pe->call.pointer, pe->call.ra);
}

/* The function's loop may go back to its first instruction. */
static void foretell(CheckedPE *pe, const Function *function, uint64_t pc,
                     Region range, PTOTouch touch)
{
    uint64_t caller = pe->env->gpr[PTO_REG_RA];
    PTOPlace *place;

    if (is_foretold(pe, range.start, range.size, touch) ||
        !pto_races_cover(pe, range.start, range.size) ||
        (touch_writes(touch) && pto_read_only_in(range.start, range.size))) {
        return;
    }
    place = pto_place_for(pe, pc, caller, function->name);
    if (range.start >= place->null_end) {
        pto_races_access(pe, place, range.start, range.size, touch);
        pe->foretold[touch_writes(touch)] =
            (typeof(pe->foretold[0])) { range, pe->now, caller };
    }
}

/* Word by word, its lines of the shadow would be split and joined again. */
static void foretell_errand(CheckedPE *pe, const Function *function,
                            uint64_t pc)
{
    Region range = pe->copy_source;

    if (is_overheard(pe)) {
        tick(pe);
    }
    if (function->pointer) {
        foretell(pe, function, pc, range, PTO_TOUCH_BLOCK_LOAD);
    }
    range.start = argument(pe->env, 1, 0);
    foretell(pe, function, pc, range, PTO_TOUCH_BLOCK_STORE);
}

void helper_checker_call(CPUPTOState *env, const void *opaque, uint64_t pc)
{
    const Function *function = opaque, *caller;
    CheckedPE *pe = checked_pe(env);
    uint64_t ra = env->gpr[PTO_REG_RA];
    uint64_t pointer = argument(env, function->pointer, 0);
    uint64_t size = argument(env, function->size, 0) *
                    argument(env, function->count, 1);

    if (function->errand) {
        pe->copy_source = (Region) { .start = pointer, .size = size };
        if (size >= LEAST_FORETOLD && pto_checker.pe_count > 1 &&
            !pe->call.function) {
            foretell_errand(pe, function, pc);
        }
        return;
    }
    memset(pe->foretold, 0, sizeof(pe->foretold)); /* a block may be renewed */
    if (pe->call.function || !ra) {
        return;
    }
    settle(pe);
    caller = pe->caller_of_new ? function_around(ra - 1) : NULL;
    pe->call.caller =
        caller && caller->role == ROLE_NEW ? pe->caller_of_new : ra;
    if (function->role == ROLE_NEW) {
        pe->caller_of_new = pe->call.caller;
        return;
    }
    pe->call.ra = ra;
    pe->call.sp = env->gpr[PTO_REG_SP];
    pe->call.pointer = pointer;
    pe->call.size = size;
    if (function->role == ROLE_FREES || function->role == ROLE_REALLOCATES) {
        free_block(pe, function, pc);
    }
    pe->call.function = function;
}

static void renew(CheckedPE *pe, uint64_t address, uint64_t size, uint64_t made)
{
    uint64_t ram_size = pto_checker.machine.ram_size;

    if (address && address < ram_size && size <= ram_size - address) {
        pto_block_put(address, size, made);
        if (pto_checker.pe_count > 1) {
            pto_races_forget(pe, address, size);
        }
    }
}

static void finish_call(CheckedPE *pe, Role role, uint64_t result)
{
    const Region *old = &pe->call.old;
    uint64_t size = pe->call.size, caller = pe->call.caller;
    Region block;

    switch (role) {
    case ROLE_ALLOCATES_TO:
        if (!(uint32_t)result &&
            !pto_memory_get(pe->env, pe->call.pointer, &result,
                            sizeof(result))) {
            renew(pe, le64_to_cpu(result), size, caller);
        }
        break;
    case ROLE_REALLOCATES:
        if (!result && size && old->kind) {
            renew(pe, old->start, old->size, old->made);
        }
        /* fall through */
    case ROLE_ALLOCATES:
        renew(pe, result, size, caller);
        break;
    case ROLE_ALLOCATES_PAGES:
        renew(pe, result, ROUND_UP(size, PAGE), caller);
        break;
    case ROLE_MAPS:
        renew(pe, result, size, 0);
        break;
    case ROLE_MEASURES:
        block = pto_block_at(pe->call.pointer);
        if (block.kind && !block.freed && result > block.size) {
            renew(pe, block.start + block.size, result - block.size, 0);
            pto_block_put(block.start, result, block.made);
        }
        break;
    default:
        break;
    }
}

void helper_checker_jump(CPUPTOState *env, uint64_t target)
{
    CheckedPE *pe = checked_pe(env);
    const Function *function = pe->call.function;
    uint64_t rise = env->gpr[PTO_REG_SP] - pe->call.sp;

    if (likely(!function)) {
        return;
    }
    if (!rise && target == pe->call.ra) {
        pe->call.function = NULL;
        finish_call(pe, function->role, env->gpr[PTO_REG_A0]);
    } else if (rise && rise < SAME_STACK) {
        pe->call.function = NULL; /* by longjmp(), or an exception */
    }
}
