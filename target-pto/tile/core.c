/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The life of a PE's and of a core's tile state
 */
#include "qemu/osdep.h"
#include "state.h"

PTOVerdict pto_no_verdicts[1 << PTO_VERDICT_BITS];

PTOTileFile *pto_tiles_new(CPUPTOState *env, const PTOConfig *config,
                           PTORegisters registers)
{
    PTOTileFile *file = g_new0(PTOTileFile, 1);

    file->verdicts = pto_no_verdicts;
    pto_hands_straighten(file);
    file->run.file = file;
    file->run.env = env;
    file->run.registers = registers;
    file->run.config = config;
    return file;
}

void pto_tiles_reset(PTOTileFile *file)
{
    pto_run_tidy(file);
    for (unsigned n = 0; n < PTO_LOCAL_TILES; n++) {
        pto_entry_free(file, &file->tiles[n]);
    }
    pto_pool_drain(&file->pool);
    pto_hands_straighten(file);
    memset(file->origins, 0, sizeof(file->origins));
    memset(file->peak_origins, 0, sizeof(file->peak_origins));
    file->peak_count = 0;
    file->meeting = PTO_MEETING_NONE;
    qatomic_set(&file->leads, 0);
}

void pto_tiles_free(PTOTileFile *file)
{
    pto_tiles_reset(file);
    if (file->verdicts != pto_no_verdicts) {
        g_free(file->verdicts);
    }
    g_free(file->assemblies);
    g_free(file);
}

PTOCoreTiles *pto_core_tiles_new(unsigned id, uint32_t capacity)
{
    PTOCoreTiles *core = g_new0(PTOCoreTiles, 1);

    core->id = id;
    core->capacity = capacity;
    core->exchange = pto_exchange_new();
    qemu_mutex_init(&core->lock);
    qemu_cond_init(&core->news);
    return core;
}

void pto_core_tiles_free(PTOCoreTiles *core)
{
    pto_core_tiles_reset(core);
    qemu_cond_destroy(&core->news);
    qemu_mutex_destroy(&core->lock);
    g_free(core->exchange);
    g_free(core);
}

uint32_t pto_core_tiles_capacity(const PTOCoreTiles *core)
{
    return core->capacity;
}

void pto_core_tiles_attach(PTOCoreTiles *core, unsigned pe, PTOTileFile *file)
{
    file->core = core;
    file->pe = pe;
    file->self = pto_mask_of_pe(pe);
    core->pes[pe] = file;
    if (core->pes[0]) {
        core->pes[0]->self = core->pes[1] ? pto_mask_of_pe(0) : PTO_MASK_ALL;
    }
}

void pto_core_tiles_reset(PTOCoreTiles *core)
{
    pto_exchange_reset(core);
    for (unsigned n = 0; n < PTO_SHARED_TILES; n++) {
        pto_pool_drop(&core->pool, core->shared[n].tile.data);
        core->shared[n] = (PTOSharedTile) { 0 };
    }
    pto_pool_drain(&core->pool);
    core->charge = 0;
}

void pto_core_tiles_release(PTOCoreTiles *core)
{
    for (unsigned pe = 0; pe < PTO_QUARTERS && core->pes[pe]; pe++) {
        pto_tiles_abandon(core->pes[pe]);
        pto_tiles_reset(core->pes[pe]);
    }
    pto_core_tiles_reset(core);
}

/* An unwritten element reads as the tile's number XOR the element's index. */
void pto_shared_fill_unwritten(const PTOTile *tile, unsigned number,
                               unsigned quarters)
{
    FOR_EACH_QUARTER(pe, quarters) {
        PTORect rect = pto_quarter_rect(&tile->shape, pe);

        for (unsigned r = rect.row; r < rect.row + rect.rows; r++) {
            for (unsigned c = rect.column; c < rect.column + rect.columns;
                 c++) {
                pto_tile_set(tile, r, c,
                             number ^ pto_layout_index(&tile->shape, r, c));
            }
        }
    }
}

/* The caller holds the core's lock, or all PEs are stopped. */
void pto_shared_allocate(PTOCoreTiles *core, PTOSharedTile *shared,
                         const PTOTile *tile)
{
    shared->tile.data = pto_pool_take(&core->pool, tile->size);
    shared->tile.shape = tile->shape;
    shared->tile.mask = tile->mask;
    shared->tile.copies = tile->copies;
    shared->tile.defined = PTO_MASK_ALL;
    shared->tile.pad = PTO_PAD_NULL;
    pto_shared_fill_unwritten(&shared->tile, shared - core->shared,
                              ~tile->mask);

    /* Pairs with readers that take no lock: a size means that all is set. */
    qatomic_store_release(&shared->tile.size, tile->size);
    qatomic_store_release(&core->charge, core->charge + pto_tile_charge(tile));
}
