/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Saved Shared tiles, in the manner of machine-tiles.c
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "cpu.h"
#include "migration/qemu-file-types.h"
#include "system/saved.h"
#include "tile/shared/shared.h"

static int get_shared_elements(QEMUFile *f, void *opaque, size_t size,
                               const VMStateField *field)
{
    PTOSharedTile *shared = opaque;

    for (unsigned n = 0; n < PTO_SHARED_TILES; n++) {
        qemu_get_buffer(f, shared[n].tile.data,
                        pto_saved_bytes(&shared[n].tile));
    }
    return 0;
}

static int put_shared_elements(QEMUFile *f, void *opaque, size_t size,
                               const VMStateField *field, JSONWriter *vmdesc)
{
    const PTOSharedTile *shared = opaque;

    for (unsigned n = 0; n < PTO_SHARED_TILES; n++) {
        qemu_put_buffer(f, shared[n].tile.data,
                        pto_saved_bytes(&shared[n].tile));
    }
    return 0;
}

const VMStateInfo vmstate_info_pto_shared_elements = {
    .name = "buffer",
    .get = get_shared_elements,
    .put = put_shared_elements,
};

static int core_pre_save(void *opaque)
{
    SavedCore *saved = opaque;

    for (unsigned n = 0; n < PTO_SHARED_TILES; n++) {
        const PTOSharedTile *shared = &saved->parent->shared[n];

        pto_save_tile(&saved->shared[n].tile, &shared->tile);
        saved->shared[n].published = shared->published;
    }
    return 0;
}

int pto_core_pre_load(void *opaque)
{
    SavedCore *saved = opaque;

    memset(saved->shared, 0, sizeof(saved->shared));
    pto_core_tiles_reset(saved->parent);
    return 0;
}

static const PTOTileRelease *release_of(const PTOCoreTiles *core)
{
    return pto_tile_release(core->pes[0]->run.config);
}

/* Makes a saved descriptor that of S@id, with a buffer unless it is consumed. */
static bool restore_tile(PTOCoreTiles *core, unsigned id, PTOTile *tile)
{
    const PTOTileRelease *release = release_of(core);

    if (id >= release->shared_tiles ||
        !pto_restore_tile(release, tile, PTO_SHARED_SIZE_MAX) ||
        (tile->defined != PTO_MASK_ALL && tile->stage != PTO_TILE_CONSUMED) ||
        tile->shape.predicate || pto_layout_is_matrix(tile->shape.layout)) {
        return false;
    }
    tile->data = tile->defined ? pto_pool_take(&core->pool, tile->size) : NULL;
    return true;
}

static int refuse(unsigned id)
{
    error_report("the saved state has an S%u that cannot exist", id);
    return -EINVAL;
}

int pto_core_post_load(void *opaque, int version)
{
    SavedCore *saved = opaque;
    PTOCoreTiles *core = saved->parent;

    for (unsigned id = 0; id < PTO_SHARED_TILES; id++) {
        PTOSharedTile *shared = &saved->shared[id];

        if (shared->tile.size ? !restore_tile(core, id, &shared->tile)
                              : shared->published) {
            return refuse(id);
        }
        core->shared[id] = shared->tile.size ? *shared : (PTOSharedTile) { 0 };
        core->charge += pto_tile_charge(&core->shared[id].tile);
        if (core->charge > core->capacity) {
            return refuse(id);
        }
    }
    return 0;
}

const VMStateDescription vmstate_pto_shared = {
    .name = "pto-shared-tile",
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(tile, PTOSharedTile, 0, vmstate_pto_descriptor, PTOTile),
        VMSTATE_BOOL(published, PTOSharedTile),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_saved_core = {
    .name = "pto-core-tiles/descriptors",
    .pre_save = core_pre_save,
    .pre_load = pto_core_pre_load,
    .post_load = pto_core_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_ARRAY(shared, SavedCore, PTO_SHARED_TILES, 0,
                             vmstate_pto_shared, PTOSharedTile),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_assembly = {
    .name = "pto-shared-assembly",
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(tile, PTOSharedAssembly, 0, vmstate_pto_descriptor,
                       PTOTile),
        VMSTATE_UINT8(arrived, PTOSharedAssembly),
        VMSTATE_BOOL(closing, PTOSharedAssembly),
        VMSTATE_UINT64_ARRAY(inputs, PTOSharedAssembly, PTO_WRITER_INPUTS),
        VMSTATE_BOOL_ARRAY(covered, PTOSharedAssembly, PTO_MAX_UNITS),
        VMSTATE_END_OF_LIST()
    },
};

static int get_assembly(QEMUFile *f, PTOCoreTiles *core, unsigned id)
{
    g_autofree PTOSharedAssembly *assembly = g_new0(PTOSharedAssembly, 1);
    PTOTile *tile = &assembly->tile;
    uint32_t before = pto_shared_charge(core, id);

    if (vmstate_load_state(f, &vmstate_assembly, assembly, 0) ||
        !tile->defined || !restore_tile(core, id, tile)) {
        return refuse(id);
    }
    core->exchange->assemblies[id] = g_steal_pointer(&assembly);
    core->charge += pto_shared_charge(core, id) - before;
    qemu_get_buffer(f, tile->data, tile->size);
    return core->charge <= core->capacity ? 0 : refuse(id);
}

static int get_assemblies(QEMUFile *f, void *opaque, size_t size,
                          const VMStateField *field)
{
    PTOCoreTiles *core = container_of(opaque, PTOCoreTiles, exchange);
    int error = 0;

    for (unsigned id = 0; id < PTO_EXCHANGE_TILES && !error; id++) {
        pto_shared_abort_assembly(core, id);
        error = qemu_get_byte(f) ? get_assembly(f, core, id) : 0;
    }
    return error;
}

static int put_assemblies(QEMUFile *f, void *opaque, size_t size,
                          const VMStateField *field, JSONWriter *vmdesc)
{
    const PTOExchange *exchange = *(PTOExchange **)opaque;
    int error = 0;

    for (unsigned id = 0; id < PTO_EXCHANGE_TILES && !error; id++) {
        const PTOSharedAssembly *assembly = exchange->assemblies[id];

        qemu_put_byte(f, assembly != NULL);
        if (assembly) {
            g_autofree PTOSharedAssembly *saved =
                g_memdup2(assembly, sizeof(*assembly));

            pto_save_tile(&saved->tile, &assembly->tile);
            error = vmstate_save_state(f, &vmstate_assembly, saved, NULL);
            qemu_put_buffer(f, assembly->tile.data, assembly->tile.size);
        }
    }
    return error;
}

static const VMStateInfo vmstate_info_assemblies = {
    .name = "buffer",
    .get = get_assemblies,
    .put = put_assemblies,
};

static const VMStateDescription vmstate_sharer = {
    .name = "pto-sharer",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32_2DARRAY(passed[PTO_READS], PTOSharer, PTO_EXCHANGE_TILES,
                               PTO_QUARTERS),
        VMSTATE_UINT32_2DARRAY(passed[PTO_CHANGES], PTOSharer,
                               PTO_EXCHANGE_TILES, PTO_QUARTERS),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_order = {
    .name = "pto-shared-order",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8_ARRAY(leaving, PTOExchange, PTO_EXCHANGE_TILES),
        VMSTATE_BOOL_ARRAY(spared, PTOExchange, PTO_EXCHANGE_TILES),
        VMSTATE_STRUCT_ARRAY(sharers, PTOExchange, PTO_QUARTERS, 0,
                             vmstate_sharer, PTOSharer),
        VMSTATE_END_OF_LIST()
    },
};

static bool has_exchange(void *opaque)
{
    return release_of(opaque)->exchanges;
}

static const VMStateDescription vmstate_exchange = {
    .name = "pto-core-tiles/exchange",
    .needed = has_exchange,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_POINTER(exchange, PTOCoreTiles, vmstate_order,
                               PTOExchange),
        VMSTATE_BUFFER_UNSAFE_INFO(exchange, PTOCoreTiles, 0,
                                   vmstate_info_assemblies, 0),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_pto_core_tiles = {
    .name = "pto-core-tiles",
    .fields = (const VMStateField[]) {
        VMSTATE_PTO_CAPACITY(),
        VMSTATE_WITH_TMP(PTOCoreTiles, SavedCore, vmstate_saved_core),
        VMSTATE_PTO_SHARED_ELEMENTS(),
        VMSTATE_END_OF_LIST()
    },
    .subsections = (const VMStateDescription * const []) {
        &vmstate_exchange,
        NULL
    },
};
