/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Saved Shared tiles, in the manner of machine-tiles.c
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "cpu.h"
#include "migration/qemu-file-types.h"
#include "system/saved.h"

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

static bool restore_shared(const PTOTileRelease *release, PTOSharedTile *shared)
{
    PTOTile *tile = &shared->tile;

    if (!tile->size) {
        return !shared->published;
    }
    return pto_restore_tile(release, tile, PTO_SHARED_SIZE_MAX) &&
           tile->defined == PTO_MASK_ALL && !tile->shape.predicate &&
           !pto_layout_is_matrix(tile->shape.layout);
}

int pto_core_post_load(void *opaque, int version)
{
    SavedCore *saved = opaque;
    PTOCoreTiles *core = saved->parent;
    const PTOTileRelease *release = pto_tile_release(core->pes[0]->run.config);

    for (unsigned n = 0; n < PTO_SHARED_TILES; n++) {
        PTOSharedTile *shared = &saved->shared[n];

        if (!restore_shared(release, shared) ||
            pto_tile_charge(&shared->tile) > core->capacity - core->charge) {
            error_report("the saved state has an S%u that cannot exist", n);
            return -EINVAL;
        }
        if (shared->tile.size) {
            pto_shared_allocate(core, &core->shared[n], &shared->tile);
            core->shared[n].published = shared->published;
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

const VMStateDescription vmstate_pto_core_tiles = {
    .name = "pto-core-tiles",
    .fields = (const VMStateField[]) {
        VMSTATE_PTO_CAPACITY(),
        VMSTATE_WITH_TMP(PTOCoreTiles, SavedCore, vmstate_saved_core),
        VMSTATE_PTO_SHARED_ELEMENTS(),
        VMSTATE_END_OF_LIST()
    },
};
