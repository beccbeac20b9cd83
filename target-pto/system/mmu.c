/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Page tables: walking them, and showing them
 *
 * Only QEMU's TLB remembers a translation. Helpers walk the tables afresh,
 * which is a few loads and needs nothing of the PE's own thread.
 */
#include "qemu/osdep.h"
#include "exec/cputlb.h"
#include "exec/page-protection.h"
#include "system/memory.h"
#include "system/mmu.h"
#include "tcg/code-pages.h"

#define LEVELS 4
#define INDEX_BITS 9
#define ENTRIES (1 << INDEX_BITS)
#define PAGED_INDEXES (BIT(PTO_MMU_KERNEL) | BIT(PTO_MMU_TASK))
/* Tables may share tables, so a few of them can hold 2^36 mappings. */
#define MAX_LISTED_TABLES 8192

FIELD(TCR, SIZE, 1, 6) /* of root 0; root 1's follows */
FIELD(TCR, NO_WALK, 13, 2)
FIELD(TTBR, ASID, 48, PTO_ASID_BITS)
FIELD(ENTRY, TYPE, 0, 2)
FIELD(ENTRY, RIGHTS, 2, 3)
FIELD(ENTRY, TASK, 5, 1)
FIELD(ENTRY, ACCESSED, 6, 1)
FIELD(ENTRY, ADDRESS, 12, 36) /* also of a root */

#define ENTRY_FLAGS MAKE_64BIT_MASK(0, R_ENTRY_ACCESSED_SHIFT + 1)

QEMU_BUILD_BUG_ON(PAGE_READ != 1 || PAGE_WRITE != 2 || PAGE_EXEC != 4);

enum { TYPE_INVALID, TYPE_PAGE, TYPE_BLOCK, TYPE_TABLE };

typedef struct Walk {
    unsigned steps;
    hwaddr where[LEVELS];
    uint64_t entry[LEVELS];
    const char *failure; /* NULL if the last entry is a page or a block */
} Walk;

static unsigned shift_of(unsigned level)
{
    return TARGET_PAGE_BITS + INDEX_BITS * (LEVELS - 1 - level);
}

static unsigned index_of(uint64_t address, unsigned level)
{
    return extract64(address, (int)shift_of(level), INDEX_BITS);
}

static unsigned root_of(uint64_t address)
{
    return extract64(address, PTO_VIRTUAL_ADDRESS_BITS - 1, 1);
}

static uint64_t ttbr(CPUPTOState *env, unsigned root)
{
    return root ? MMU_REG(env, TTBR1) : MMU_REG(env, TTBR0);
}

static const char *root_defect(CPUPTOState *env, unsigned root)
{
    uint64_t tcr = MMU_REG(env, TCR);

    if (FIELD_EX64(tcr, TCR, NO_WALK) & BIT(root)) {
        return "TCR_ACR1 forbids walks from this root";
    }
    if (FIELD_EX64(tcr >> root * R_TCR_SIZE_LENGTH, TCR, SIZE) !=
        TARGET_LONG_BITS - PTO_VIRTUAL_ADDRESS_BITS) {
        return "this root's size in TCR_ACR1 is not 16";
    }
    return NULL;
}

static bool is_table(uint64_t entry, unsigned level)
{
    return FIELD_EX64(entry, ENTRY, TYPE) == TYPE_TABLE && level < LEVELS - 1;
}

/* Why an entry that is no table maps nothing, or NULL. */
static const char *leaf_defect(uint64_t entry, unsigned level)
{
    unsigned type = FIELD_EX64(entry, ENTRY, TYPE);

    if (type == TYPE_INVALID) {
        return "the entry is invalid";
    }
    if (!level || type != (level == LEVELS - 1 ? TYPE_PAGE : TYPE_BLOCK)) {
        return "an entry of this type cannot be at this level";
    }
    if (!QEMU_IS_ALIGNED(entry & R_ENTRY_ADDRESS_MASK,
                         BIT_ULL(shift_of(level)))) {
        return "the block's address is no multiple of its size";
    }
    return NULL;
}

/* Other PEs write entries at any time. */
static bool load_entry(CPUPTOState *env, hwaddr where, uint64_t *entry)
{
    const uint64_t *host = pto_physical_ram(env, where, sizeof(*entry));

    if (host) {
        *entry = le64_to_cpu(qatomic_load_acquire(host));
    }
    return host;
}

static void walk_tables(Walk *walk, CPUPTOState *env, uint64_t address)
{
    uint64_t entry = ttbr(env, root_of(address));

    walk->steps = 0;
    walk->failure = address != sextract64(address, 0, PTO_VIRTUAL_ADDRESS_BITS)
                        ? "the address is not sign-extended from 48 bits"
                        : root_defect(env, root_of(address));
    for (unsigned level = 0; !walk->failure; level++) {
        walk->where[level] = (entry & R_ENTRY_ADDRESS_MASK) +
                             index_of(address, level) * sizeof(entry);
        if (!load_entry(env, walk->where[level], &entry)) {
            walk->failure = "the table is not in RAM";
            return;
        }
        walk->entry[walk->steps++] = entry;
        if (!is_table(entry, level)) {
            walk->failure = leaf_defect(entry, level);
            return;
        }
    }
}

/* Whether @next maps what follows @entry's @size bytes, and in the same way. */
static bool continues(uint64_t entry, uint64_t size, uint64_t next)
{
    return !((entry ^ next) & ENTRY_FLAGS) &&
           (next & R_ENTRY_ADDRESS_MASK) ==
               (entry & R_ENTRY_ADDRESS_MASK) + size;
}

PTOMapping pto_mmu_translate(CPUPTOState *env, uint64_t address,
                             uint64_t length)
{
    PTOMapping mapping = { .length = 1, .page.absent = true };
    uint64_t entry, next, size, reach;
    unsigned level;
    Walk walk;

    walk_tables(&walk, env, address);
    if (walk.failure) {
        return mapping;
    }
    level = walk.steps - 1;
    entry = walk.entry[level];
    size = BIT_ULL(shift_of(level));

    reach = size - address % size;
    for (unsigned n = 1;
         reach < length && index_of(address, level) + n < ENTRIES &&
         load_entry(env, walk.where[level] + n * sizeof(next), &next) &&
         continues(entry, n * size, next); n++) {
        reach += size;
    }

    mapping.physical = (entry & R_ENTRY_ADDRESS_MASK) + address % size;
    mapping.length = MIN(reach, length);
    if (env->mmu_index == PTO_MMU_KERNEL || FIELD_EX64(entry, ENTRY, TASK)) {
        mapping.prot = FIELD_EX64(entry, ENTRY, RIGHTS);
    }
    mapping.page = (PTOPageState) {
        .forbidden = PAGE_RWX & ~mapping.prot,
        .unaccessed = !FIELD_EX64(entry, ENTRY, ACCESSED),
    };
    if (mapping.page.unaccessed) {
        mapping.prot = 0;
    }
    return mapping;
}

/* The TLB */

void pto_mmu_forget_all(CPUPTOState *env)
{
    if (pto_config(env)->mmu) {
        tlb_flush_by_mmuidx(env_cpu(env), PAGED_INDEXES);
        memset(env->code_pages, 0, sizeof(env->code_pages));
    }
}

void pto_mmu_forget_page(CPUPTOState *env, uint64_t address)
{
    if (pto_config(env)->mmu) {
        tlb_flush_page_by_mmuidx(env_cpu(env), address, PAGED_INDEXES);
        env->code_pages[pto_code_page_slot(address)] = 0;
    }
}

/* It holds no other ASID's entries, as changing a root empties it. */
void pto_mmu_forget_asid(CPUPTOState *env, unsigned asid)
{
    if (asid == FIELD_EX64(ttbr(env, 0), TTBR, ASID)) {
        pto_mmu_forget_all(env);
    }
}

/* Showing them */

static void append_flags(GString *text, uint64_t entry)
{
    static const char letters[] = "rwxua";

    for (unsigned n = 0; letters[n]; n++) {
        g_string_append_c(text, entry & BIT(R_ENTRY_RIGHTS_SHIFT + n)
                                    ? letters[n] : '-');
    }
}

void pto_mmu_append_walk(GString *text, CPUPTOState *env, uint64_t address)
{
    static const char *const types[] = { "invalid", "page", "block", "table" };
    Walk walk;

    walk_tables(&walk, env, address);
    g_string_append_printf(text, "\n  Ring %u's walk for 0x%" PRIx64
                           ", from TTBR%u_ACR1 = 0x%" PRIx64 ":", pto_ring(env),
                           address, root_of(address),
                           ttbr(env, root_of(address)));
    for (unsigned level = 0; level < walk.steps; level++) {
        uint64_t entry = walk.entry[level];

        g_string_append_printf(text, "\n    level %u, entry %3u at 0x%"
                               HWADDR_PRIx ": 0x%016" PRIx64 " %s", level,
                               index_of(address, level), walk.where[level],
                               entry, types[FIELD_EX64(entry, ENTRY, TYPE)]);
    }
    if (walk.failure) {
        g_string_append_printf(text, "\n    It fails, as %s.", walk.failure);
    } else {
        g_string_append_c(text, ' ');
        append_flags(text, walk.entry[walk.steps - 1]);
    }
}

typedef struct Listing {
    GString *text;
    CPUPTOState *env;
    unsigned tables;
    uint64_t address, size, entry; /* of the run that is still growing */
} Listing;

static void end_run(Listing *list)
{
    if (list->size) {
        g_string_append_printf(list->text, "%016" PRIx64 " %016" PRIx64
                               " %016" PRIx64 " ", list->address,
                               (uint64_t)(list->entry & R_ENTRY_ADDRESS_MASK),
                               list->size);
        append_flags(list->text, list->entry);
        g_string_append_c(list->text, '\n');
    }
    list->size = 0;
}

static void list_leaf(Listing *list, uint64_t address, uint64_t size,
                      uint64_t entry)
{
    /* Software's bits and the type make no difference here. */
    entry &= ~R_ENTRY_TYPE_MASK;
    if (!list->size || address != list->address + list->size ||
        !continues(list->entry, list->size, entry)) {
        end_run(list);
        list->address = address;
        list->entry = entry;
    }
    list->size += size;
}

static void list_table(Listing *list, uint64_t table, unsigned level,
                       uint64_t base, unsigned first, unsigned count)
{
    uint64_t size = BIT_ULL(shift_of(level)), entry;

    if (++list->tables > MAX_LISTED_TABLES) {
        return;
    }
    for (unsigned n = first; n < first + count; n++) {
        uint64_t address = sextract64(base + n * size, 0,
                                      PTO_VIRTUAL_ADDRESS_BITS);

        if (!load_entry(list->env,
                        (table & R_ENTRY_ADDRESS_MASK) + n * sizeof(entry),
                        &entry)) {
            continue;
        }
        if (is_table(entry, level)) {
            list_table(list, entry, level + 1, address, 0, ENTRIES);
        } else if (!leaf_defect(entry, level)) {
            list_leaf(list, address, size, entry);
        }
    }
}

void pto_mmu_append_mappings(GString *text, CPUPTOState *env)
{
    Listing list = { .text = text, .env = env };

    if (!pto_config(env)->mmu || !FIELD_EX64(MMU_REG(env, TCR), TCR, ENABLE)) {
        g_string_append_printf(text, "Addresses are not translated, as %s\n",
                               pto_config(env)->mmu ? "bit 0 of TCR_ACR1 is 0"
                                                    : "the CPU has mmu=off");
        return;
    }
    g_string_append_printf(text, "%-16s %-16s %-16s flags\n", "virtual",
                           "physical", "size");
    for (unsigned root = 0; root < 2; root++) {
        if (!root_defect(env, root)) {
            list_table(&list, ttbr(env, root), 0, 0, root * ENTRIES / 2,
                       ENTRIES / 2);
        }
    }
    end_run(&list);
    if (list.tables > MAX_LISTED_TABLES) {
        g_string_append_printf(text, "Only the first %d tables are listed\n",
                               MAX_LISTED_TABLES);
    }
}
