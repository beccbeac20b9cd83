/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The life of a Shared tile: assembled, published, read and consumed
 */
#include "qemu/osdep.h"
#include "qemu/lockable.h"
#include "pe/warning.h"
#include "shared.h"

PTOExchange *pto_exchange_new(void)
{
    return g_new0(PTOExchange, 1);
}

static void give_back(PTOCoreTiles *core, PTOSharer *sharer)
{
    while (sharer->borrowed_count) {
        pto_pool_drop(&core->pool, sharer->borrowed[--sharer->borrowed_count]);
    }
}

void pto_exchange_reset(PTOCoreTiles *core)
{
    PTOExchange *exchange = core->exchange;

    for (unsigned pe = 0; pe < PTO_QUARTERS; pe++) {
        give_back(core, &exchange->sharers[pe]);
    }
    for (unsigned id = 0; id < PTO_EXCHANGE_TILES; id++) {
        pto_shared_abort_assembly(core, id);
    }
    memset(exchange, 0, sizeof(*exchange));
}

/* A tile and the one that is to replace it take the room of the greater. */
uint32_t pto_shared_charge(const PTOCoreTiles *core, unsigned id)
{
    const PTOSharedAssembly *assembly = core->exchange->assemblies[id];

    return MAX(pto_tile_charge(&core->shared[id].tile),
               assembly ? assembly->tile.size : 0);
}

static void recharge(PTOCoreTiles *core, unsigned id, uint32_t before)
{
    qatomic_set(&core->charge,
                core->charge - before + pto_shared_charge(core, id));
}

/* Reading */

void pto_shared_give_back(PTOTileFile *file)
{
    give_back(file->core, pto_sharer(file));
}

void pto_shared_borrow(PTORun *run)
{
    PTOCoreTiles *core = run->file->core;
    PTOSharer *sharer = pto_sharer(run->file);

    pto_shared_give_back(run->file);
    for (unsigned n = 0; n < run->bundle->shared_count; n++) {
        unsigned id = pto_shared_id(run, n);
        const PTOSharedAssembly *assembly = core->exchange->assemblies[id];
        PTOSharedTile *seen = run->shared[n] = &sharer->seen[n];

        if (pto_shared_is_written(run->bundle, n)) {
            seen->tile = assembly ? assembly->tile : (PTOTile) { 0 };
        } else {
            *seen = core->shared[id];
            pto_pool_share(seen->tile.data);
            sharer->borrowed[sharer->borrowed_count++] = seen->tile.data;
        }
    }
}

bool pto_shared_rect(PTORun *run, const PTOShape *shape, uint32_t offset,
                     uint32_t bytes, PTORect *rect)
{
    unsigned bits = pto_type_bits(shape->type), columns = shape->columns;
    unsigned first = offset * 8 / bits, count = bytes * 8 / bits;

    *rect = (PTORect) { first / columns, first % columns, 1, count };
    if (count <= columns - rect->column) {
        return true;
    }
    rect->rows = count / columns;
    rect->columns = columns;
    return (!rect->column && !(count % columns)) ||
           pto_refuse(&run->fault, PTO_RULE_SHARED_RANGE,
                      "%u bytes from byte %u of %s are neither", bytes, offset,
                      pto_shape_text(shape).text);
}

PTORect pto_clip_rect(PTORect rect, const PTOShape *shape)
{
    if (rect.row >= shape->valid_rows || rect.column >= shape->valid_columns) {
        return (PTORect) { 0 };
    }
    rect.rows = MIN(rect.rows, shape->valid_rows - rect.row);
    rect.columns = MIN(rect.columns, shape->valid_columns - rect.column);
    return rect;
}

/* Elements are stored by rows, so bytes mean something only in such a tile. */
static bool check_range(PTORun *run, unsigned n, const PTOTile *tile,
                        uint32_t offset, uint32_t bytes)
{
    if (tile->shape.layout != PTO_LAYOUT_ND) {
        return pto_refuse(&run->fault, PTO_RULE_LAYOUT,
                          "S%u is %s, but only a row-major tile has ranges",
                          pto_shared_id(run, n),
                          pto_shape_text(&tile->shape).text);
    }
    return offset + bytes <= tile->size ||
           pto_refuse(&run->fault, PTO_RULE_SHARED_RANGE,
                      "S%u has %u bytes, but the range %u from byte %u",
                      pto_shared_id(run, n), tile->size, bytes, offset);
}

static bool narrow(PTORun *run, unsigned n, const PTORange *range)
{
    PTOTile *tile = &run->shared[n]->tile;
    uint32_t offset = pto_range_offset(run, range) * PTO_CELL_BYTES;
    uint32_t bytes = pto_size_of_code(range->size);
    PTORect rect, valid;

    if (!check_range(run, n, tile, offset, bytes) ||
        !pto_shared_rect(run, &tile->shape, offset, bytes, &rect)) {
        return false;
    }
    valid = pto_clip_rect(rect, &tile->shape);
    if (!valid.rows) {
        return pto_refuse(&run->fault, PTO_RULE_REGION,
                          "S%u is %s, but the range begins at row %u, column "
                          "%u", pto_shared_id(run, n),
                          pto_shape_text(&tile->shape).text, rect.row,
                          rect.column);
    }
    tile->data = (uint8_t *)tile->data + offset;
    tile->size = bytes;
    tile->shape.rows = rect.rows;
    tile->shape.columns = rect.columns;
    tile->shape.valid_rows = valid.rows;
    tile->shape.valid_columns = valid.columns;
    return true;
}

static bool check_source(PTORun *run, unsigned n)
{
    const PTOSharedTile *shared = run->shared[n];
    const PTORange *range = pto_shared_range(run->bundle, n);

    if (!shared->tile.size) {
        return pto_refuse(&run->fault, PTO_RULE_READY,
                          "S%u was never published, and " PTO_WHEN_ALONE
                          " no other PE can do that", pto_shared_id(run, n));
    }
    if (shared->tile.stage == PTO_TILE_CONSUMED) {
        pto_refuse(&run->fault, PTO_RULE_CONSUMED, "S%u, %s, has been consumed",
                   pto_shared_id(run, n),
                   pto_shape_text(&shared->tile.shape).text);
        run->fault.consumer = shared->origin;
        return false;
    }
    return !range || narrow(run, n, range);
}

bool pto_shared_check_sources(PTORun *run)
{
    for (unsigned n = 0; n < run->bundle->shared_count; n++) {
        if (!pto_shared_is_written(run->bundle, n) && !check_source(run, n)) {
            return false;
        }
    }
    return true;
}

void pto_shared_use_last(PTORun *run, unsigned n, bool succeeded)
{
    PTOCoreTiles *core = run->file->core;
    unsigned id = pto_shared_id(run, n);
    uint8_t *leaving = &core->exchange->leaving[id];
    bool *spared = &core->exchange->spared[id];
    PTOSharedTile *shared = &core->shared[id];
    uint32_t before = pto_shared_charge(core, id);

    /* A PE that runs other code may have replaced it meanwhile. */
    if (!shared->tile.data ||
        (succeeded && shared->tile.data != pto_sharer(run->file)->borrowed[n])) {
        return;
    }
    *spared = (*leaving && *spared) || !succeeded;
    *leaving = (*leaving ?: run->bundle->mask) & ~run->file->self;
    if (!*leaving && !*spared) {
        pto_pool_drop(&core->pool, shared->tile.data);
        shared->tile.data = NULL;
        shared->tile.defined = shared->tile.copies = 0;
        shared->tile.stage = PTO_TILE_CONSUMED;
        shared->origin = *run->registers.bpc;
        recharge(core, id, before);
    }
}

/* Writing */

bool pto_shared_decode_destination(const PTOBundle *bundle, PTOFault *fault)
{
    unsigned id = bundle->header.shared[0].id;

    if (!pto_shared_is_written(bundle, 0)) {
        return pto_refuse(fault, PTO_RULE_OPERANDS,
                          "S%u is bound as a source, without a size", id);
    }
    return is_power_of_2(bundle->mask) || pto_shared_assemble(bundle, 0) ||
           pto_refuse(fault, PTO_RULE_SHARED_WRITER, "S%u has the mask %s", id,
                      pto_mask_text(bundle->mask).text);
}

static bool refuse_unopened(PTORun *run)
{
    return pto_refuse(&run->fault, PTO_RULE_SHARED_PARTS,
                      "no INIT has begun S%u", pto_shared_id(run, 0));
}

PTOSharedWrite *pto_shared_describe(PTORun *run, PTOShape shape)
{
    const PTORange *range = pto_shared_assemble(run->bundle, 0);
    unsigned code = run->bundle->header.shared[0].size;
    uint32_t size = code ? pto_size_of_code(code) : run->shared[0]->tile.size;
    PTOSharedWrite *write = &pto_sharer(run->file)->write;

    if (!size) {
        refuse_unopened(run);
        return NULL;
    }
    *write = (PTOSharedWrite) {
        .whole = {
            .shape = shape, .size = size, .mask = run->bundle->mask,
            .defined = PTO_MASK_ALL, .pad = PTO_PAD_NULL, .copies = 1,
        },
        .offset = range ? pto_range_offset(run, range) * PTO_CELL_BYTES : 0,
        .length = range ? pto_size_of_code(range->size) : size,
    };
    write->filled = write->length;
    return write;
}

static bool check_capacity(PTORun *run, uint32_t size)
{
    const PTOCoreTiles *core = run->file->core;
    unsigned id = pto_shared_id(run, 0);
    uint32_t others = core->charge - pto_shared_charge(core, id);

    return others + size <= core->capacity ||
           pto_refuse(&run->fault, PTO_RULE_SHARED_CAPACITY,
                      "S%u of %u bytes, with %u of other Shared tiles, exceeds "
                      "%u", id, size, others, core->capacity);
}

/* C12 lets a compiler use one name for tiles of any shape. */
static bool check_rewrite(PTORun *run, const PTOTile *new)
{
    unsigned id = pto_shared_id(run, 0);
    const PTOTile *old = &run->file->core->shared[id].tile;

    if (!old->size || run->config->compat) {
        return true;
    }
    if (old->size != new->size || !pto_same_shape(&old->shape, &new->shape)) {
        return pto_refuse(&run->fault, PTO_RULE_SHARED_FIXED,
                          "S%u is %s of %u bytes but the bundle has %s of %u",
                          id, pto_shape_text(&old->shape).text, old->size,
                          pto_shape_text(&new->shape).text, new->size);
    }
    return !(new->mask & ~old->mask) ||
           pto_refuse(&run->fault, PTO_RULE_SHARED_FIXED,
                      "S%u has mask %s but the bundle %s", id,
                      pto_mask_text(old->mask).text,
                      pto_mask_text(new->mask).text);
}

static bool check_same_whole(PTORun *run, const PTOSharedAssembly *assembly,
                             const PTOSharedWrite *write)
{
    const PTOTile *a = &assembly->tile, *b = &write->whole;
    unsigned id = pto_shared_id(run, 0);

    if (a->size != b->size || a->mask != b->mask ||
        a->shape.columns != b->shape.columns || a->shape.type != b->shape.type) {
        return pto_refuse(&run->fault, PTO_RULE_SHARED_PARTS,
                          "S%u was begun as %s of %u bytes by %s, not %s of %u "
                          "by %s", id, pto_shape_text(&a->shape).text, a->size,
                          pto_mask_text(a->mask).text,
                          pto_shape_text(&b->shape).text, b->size,
                          pto_mask_text(b->mask).text);
    }
    return !memcmp(assembly->inputs, write->inputs, sizeof(write->inputs)) ||
           pto_refuse(&run->fault, PTO_RULE_SHARED_PARTS,
                      "S%u was begun with another operation, layout, base or "
                      "parameters", id);
}

/* The first byte from @start up to @end that is covered, or is not; or @end. */
static uint32_t find_unit(const PTOSharedAssembly *assembly, bool covered,
                          uint32_t start, uint32_t end)
{
    const bool *unit;

    if (!assembly) {
        return covered ? end : start;
    }
    unit = memchr(assembly->covered + start / PTO_UNIT_BYTES, covered,
                  (end - start) / PTO_UNIT_BYTES);
    return unit ? (unit - assembly->covered) * PTO_UNIT_BYTES : end;
}

/* The PEs of a mask write in turn, so the last of them completes the tile. */
static bool completes(const PTORun *run, const PTOSharedAssembly *assembly)
{
    const PTOBundle *bundle = run->bundle;
    bool last = pto_shared_assemble(bundle, 0)->flags & PTO_RANGE_LAST;

    return (last || (assembly && assembly->closing)) &&
           run->file->self & BIT(ctz32(bundle->mask));
}

static bool check_part(PTORun *run, const PTOSharedWrite *write)
{
    unsigned id = pto_shared_id(run, 0);
    const PTOSharedAssembly *assembly = run->file->core->exchange->assemblies[id];
    bool init = pto_shared_assemble(run->bundle, 0)->flags & PTO_RANGE_INIT;
    uint32_t end = write->offset + write->length, size = write->whole.size, at;

    if (!assembly && !init) {
        return refuse_unopened(run);
    }
    if (assembly && init && assembly->arrived & run->file->self) {
        return pto_refuse(&run->fault, PTO_RULE_SHARED_PARTS,
                          "S%u is still being assembled", id);
    }
    if (assembly && !check_same_whole(run, assembly, write)) {
        return false;
    }
    at = find_unit(assembly, true, write->offset, end);
    if (at < end) {
        return pto_refuse(&run->fault, PTO_RULE_SHARED_PARTS,
                          "byte %u of S%u has already been written", at, id);
    }
    if (!completes(run, assembly)) {
        return true;
    }
    at = find_unit(assembly, false, 0, write->offset);
    at = at < write->offset ? at : find_unit(assembly, false, end, size);
    return at == size ||
           pto_refuse(&run->fault, PTO_RULE_SHARED_PARTS,
                      "byte %u of S%u is unwritten at its LAST%s", at, id,
                      pto_is_alone(run->file) && ctpop8(run->bundle->mask) > 1
                      ? "; the other PEs need " PTO_FOR_OTHERS : "");
}

static bool admit(PTORun *run, const PTOSharedWrite *write)
{
    return (pto_shared_assemble(run->bundle, 0)
            ? check_part(run, write) : check_rewrite(run, &write->whole)) &&
           check_capacity(run, write->whole.size);
}

bool pto_shared_prepare(PTORun *run)
{
    PTOCoreTiles *core = run->file->core;
    PTOSharer *sharer = pto_sharer(run->file);
    PTOSharedWrite *write = &sharer->write;
    PTOTile *whole = &write->whole;
    bool is_part = pto_shared_assemble(run->bundle, 0);
    const char *why;

    if (is_part && !check_range(run, 0, whole, write->offset, write->length)) {
        return false;
    }
    why = pto_shape_complete(run->bundle->release, &whole->shape, whole->size);
    if (why) {
        return pto_refuse(&run->fault, PTO_RULE_SIZE,
                          "S%u of %u bytes cannot be %s: %s",
                          pto_shared_id(run, 0), whole->size,
                          pto_shape_text(&whole->shape).text, why);
    }
    WITH_QEMU_LOCK_GUARD(&core->lock) {
        if (!admit(run, write)) {
            return false;
        }
        whole->data = pto_pool_take(&core->pool, MAX(write->filled, 1));
        sharer->borrowed[sharer->borrowed_count++] = whole->data;
    }
    if (is_part) {
        /* What it leaves out may yet lie in the whole's valid region. */
        memset(whole->data, 0, write->filled);
    }
    return true;
}

void pto_shared_abort_assembly(PTOCoreTiles *core, unsigned id)
{
    PTOExchange *exchange = core->exchange;
    uint32_t before = pto_shared_charge(core, id);

    if (exchange->assemblies[id]) {
        pto_pool_drop(&core->pool, exchange->assemblies[id]->tile.data);
        g_clear_pointer(&exchange->assemblies[id], g_free);
        recharge(core, id, before);
    }
}

static void replace(PTORun *run, const PTOTile *tile)
{
    PTOCoreTiles *core = run->file->core;
    unsigned id = pto_shared_id(run, 0);
    PTOSharedTile *shared = &core->shared[id];
    uint32_t before = pto_shared_charge(core, id);

    pto_pool_drop(&core->pool, shared->tile.data);
    pto_pool_share(tile->data);
    *shared = (PTOSharedTile) { *tile, true, *run->registers.bpc };
    core->exchange->leaving[id] = 0;
    recharge(core, id, before);
}

static PTOSharedAssembly *begin_assembly(PTOCoreTiles *core, unsigned id,
                                         const PTOSharedWrite *write)
{
    PTOSharedAssembly *assembly = g_new0(PTOSharedAssembly, 1);
    uint32_t before = pto_shared_charge(core, id);

    assembly->tile = write->whole;
    assembly->tile.data = pto_pool_take(&core->pool, write->whole.size);
    memcpy(assembly->inputs, write->inputs, sizeof(write->inputs));
    core->exchange->assemblies[id] = assembly;
    recharge(core, id, before);
    return assembly;
}

static void add_part(PTORun *run, const PTOSharedWrite *write)
{
    PTOCoreTiles *core = run->file->core;
    unsigned id = pto_shared_id(run, 0);
    PTOSharedAssembly *assembly = core->exchange->assemblies[id]
                                  ?: begin_assembly(core, id, write);
    PTOShape *shape = &assembly->tile.shape;
    uint8_t *to = (uint8_t *)assembly->tile.data + write->offset;

    memcpy(to, write->whole.data, write->filled);
    memset(to + write->filled, 0, write->length - write->filled);
    memset(assembly->covered + write->offset / PTO_UNIT_BYTES, true,
           write->length / PTO_UNIT_BYTES);
    shape->valid_rows = MAX(shape->valid_rows, write->whole.shape.valid_rows);
    shape->valid_columns = MAX(shape->valid_columns,
                               write->whole.shape.valid_columns);
    assembly->arrived |= run->file->self;
    assembly->closing |= pto_shared_assemble(run->bundle, 0)->flags &
                         PTO_RANGE_LAST;
    if (completes(run, assembly)) {
        replace(run, &assembly->tile);
        pto_shared_abort_assembly(core, id);
    }
}

/* A PE that runs other code may have come between, so all is checked again. */
bool pto_shared_publish(PTORun *run)
{
    const PTOSharedWrite *write = &pto_sharer(run->file)->write;

    if (!admit(run, write)) {
        return false;
    }
    if (pto_shared_assemble(run->bundle, 0)) {
        add_part(run, write);
    } else {
        replace(run, &write->whole);
    }
    return true;
}
