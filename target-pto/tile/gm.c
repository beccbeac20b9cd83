/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tile accesses to global memory
 *
 * A transfer that lies in one piece of RAM is checked by its two ends and
 * copied through one host pointer.  Any other goes page by page if its rows
 * lie close, and otherwise row by row.
 */
#include "qemu/osdep.h"
#include "gm.h"
#include "pe/checker.h"
#include "pe/warning.h"

QEMU_BUILD_BUG_MSG(HOST_BIG_ENDIAN, "tiles are copied as little-endian bytes");

/* Rows no further apart than a page leave no page between them untouched. */
#define CLOSE_STRIDE 4096

static unsigned element_bytes(unsigned bits)
{
    return DIV_ROUND_UP(bits, 8);
}

bool pto_gm_check(PTORun *run, uint64_t address, uint32_t bytes, unsigned bits,
                  unsigned row, unsigned column, MMUAccessType access)
{
    unsigned size = element_bytes(bits);
    bool aligned = !(address & (size - 1));
    uint64_t good = aligned ? pto_memory_reach_in_units(run->env, address,
                                                        bytes, size, access)
                            : 0;

    if (likely(good == bytes)) {
        return true;
    }
    good = ROUND_DOWN(good, size);
    if (good) {
        column = ROUND_DOWN(column, bits == 4 ? 2 : 1) + good * 8 / bits;
    }
    pto_refuse(&run->fault, aligned ? PTO_RULE_MAPPED : PTO_RULE_ALIGNED,
               "row %u, column %u %s %u bytes at 0x%" PRIx64, row, column,
               access == MMU_DATA_STORE ? "writes" : "reads", size,
               address + good);
    run->fault.address = address + good;
    run->fault.space = run->env;
    run->fault.cause = pto_memory_denial(run->env, address + good, access).cause;
    run->fault.order = row << 16 | column;
    return false;
}

uint64_t pto_transfer_address(const PTOTransfer *transfer, unsigned row)
{
    return transfer->base + row * transfer->stride +
           transfer->rect.column * transfer->bits / 8;
}

static uint8_t *probe_as_one_piece(PTORun *run, PTOTransfer *transfer)
{
    uint64_t first = pto_transfer_address(transfer, transfer->rect.row);
    int64_t stride = transfer->rect.rows > 1 ? transfer->stride : 0;
    uint64_t span;
    uint8_t *host;

    transfer->span = 0;
    if (stride != (int32_t)stride ||
        (first | stride) & (element_bytes(transfer->bits) - 1)) {
        return NULL;
    }
    span = ABS(stride) * (transfer->rect.rows - 1);
    transfer->lowest = stride < 0 ? first - span : first;
    transfer->span = span + transfer->bytes;
    host = pto_memory_plain(run->env, transfer->lowest, transfer->span);
    return host ? host + (first - transfer->lowest) : NULL;
}

/* A collective stops only once all its PEs are checked: see collective.c. */
static void watch(PTORun *run, uint64_t address, uint64_t length,
                  MMUAccessType access)
{
    if (!run->bundle->party) {
        pto_memory_watch(run->env, address, length, access, run->ra);
    } else if (!run->watched.length &&
               pto_memory_watched(run->env, address, length, access)) {
        run->watched.address = address;
        run->watched.length = length;
        run->watched.access = access;
    }
}

static bool __attribute__((noinline))
probe_rows(PTORun *run, PTOTransfer *transfer, MMUAccessType access)
{
    const PTORect *rect = &transfer->rect;
    unsigned end = rect->row + rect->rows;

    transfer->in_pages =
        transfer->span && uabs64(transfer->stride) <= CLOSE_STRIDE &&
        pto_memory_is_ram(run->env, transfer->lowest, transfer->span, access) &&
        !pto_memory_watched(run->env, transfer->lowest, transfer->span, access);
    for (unsigned row = rect->row; row < end && !transfer->in_pages; row++) {
        if (!pto_gm_check(run, pto_transfer_address(transfer, row),
                          transfer->bytes, transfer->bits, row,
                          rect->column, access)) {
            char *values = run->fault.values;
            size_t used = strlen(values);

            snprintf(values + used, sizeof(run->fault.values) - used,
                     " (base 0x%" PRIx64 ", stride %" PRId64 " bytes)",
                     transfer->base, transfer->stride);
            return false;
        }
    }
    for (unsigned row = rect->row; row < end && !transfer->in_pages; row++) {
        watch(run, pto_transfer_address(transfer, row), transfer->bytes,
              access);
    }
    if (transfer->bits == 4) {
        transfer->bounce = pto_scratch(run, transfer->bytes);
    }
    return true;
}

bool pto_gm_probe(PTORun *run, PTOTransfer *transfer, MMUAccessType access)
{
    const PTORect *rect = &transfer->rect;

    transfer->bytes = pto_row_bytes(rect->column + rect->columns,
                                    transfer->bits) -
                      rect->column * transfer->bits / 8;
    transfer->host = probe_as_one_piece(run, transfer);
    return likely(transfer->host) || probe_rows(run, transfer, access);
}

/* How many bytes of a row are whole both in the tile and in memory. */
static unsigned whole_bytes(const PTOTile *tile, unsigned row,
                            const PTORect *rect)
{
    return (rect->column | row * tile->shape.columns) % 2 ? 0
                                                          : rect->columns / 2;
}

static void unpack_row(const PTOTile *tile, unsigned row, const PTORect *rect,
                       const uint8_t *memory)
{
    unsigned whole = whole_bytes(tile, row, rect);

    memcpy(pto_tile_at(tile, row, rect->column), memory, whole);
    for (unsigned column = rect->column + whole * 2;
         column < rect->column + rect->columns; column++) {
        pto_put_nibble(pto_tile_at(tile, row, column),
                       (row * tile->shape.columns + column) % 2,
                       memory[column / 2 - rect->column / 2] >> column % 2 * 4);
    }
}

static void pack_row(uint8_t *memory, const PTOTile *tile, unsigned row,
                     const PTORect *rect)
{
    unsigned whole = whole_bytes(tile, row, rect);

    memcpy(memory, pto_tile_at(tile, row, rect->column), whole);
    for (unsigned column = rect->column + whole * 2;
         column < rect->column + rect->columns; column++) {
        pto_put_nibble(&memory[column / 2 - rect->column / 2], column % 2,
                       pto_tile_get(tile, row, column));
    }
}

static uint8_t *host_row(const PTOTransfer *transfer, unsigned row)
{
    return transfer->host +
           (int64_t)((row - transfer->rect.row) * transfer->stride);
}

static bool in_whole_bytes(const PTOTransfer *transfer, const PTOTile *tile)
{
    const PTORect *rect = &transfer->rect;

    return transfer->bits >= 8 ||
           !((rect->column | rect->columns | tile->shape.columns) % 2);
}

void pto_copy_apart(uint8_t *to, int64_t to_stride, const uint8_t *from,
                    int64_t from_stride, size_t bytes, unsigned rows)
{
    for (int64_t row = 0; row < rows; row++) {
        memcpy(to + row * to_stride, from + row * from_stride, bytes);
    }
}

static uint8_t *first_element(const PTOTransfer *transfer, const PTOTile *tile)
{
    size_t index = (size_t)transfer->rect.row * tile->shape.columns +
                   transfer->rect.column;

    return (uint8_t *)tile->data + index * transfer->bits / 8;
}

/* Whether it crosses pages, but has no gaps in memory or in the tile. */
static bool is_dense(const PTOTransfer *transfer, const PTOTile *tile)
{
    return !transfer->host && transfer->in_pages &&
           in_whole_bytes(transfer, tile) &&
           transfer->stride == transfer->bytes &&
           transfer->rect.columns == tile->shape.columns;
}

static void __attribute__((noinline))
load_row(PTORun *run, const PTOTransfer *transfer, const PTOTile *tile,
         unsigned row)
{
    bool whole = in_whole_bytes(transfer, tile);

    if (transfer->host) {
        unpack_row(tile, row, &transfer->rect, host_row(transfer, row));
        return;
    }
    pto_memory_read(run->env, pto_transfer_address(transfer, row),
                    whole ? pto_tile_at(tile, row, transfer->rect.column)
                          : transfer->bounce,
                    transfer->bytes, element_bytes(transfer->bits),
                    run->ra);
    if (!whole) {
        unpack_row(tile, row, &transfer->rect, transfer->bounce);
    }
}

void pto_gm_load(PTORun *run, const PTOTransfer *transfer, const PTOTile *tile)
{
    const PTORect *rect = &transfer->rect;

    if (unlikely(pto_checking)) {
        pto_checker_transfer(run, transfer, PTO_TOUCH_BLOCK_LOAD);
    }
    smp_mb_acquire(); /* TSO: after the PE's earlier loads */
    if (likely(transfer->host && in_whole_bytes(transfer, tile))) {
        pto_copy_rows(first_element(transfer, tile),
                      tile->shape.columns * transfer->bits / 8, transfer->host,
                      transfer->stride, transfer->bytes, rect->rows);
    } else if (is_dense(transfer, tile)) {
        pto_memory_read(run->env, transfer->lowest,
                        first_element(transfer, tile), transfer->span,
                        element_bytes(transfer->bits), run->ra);
    } else {
        for (unsigned n = 0; n < rect->rows; n++) {
            load_row(run, transfer, tile, rect->row + n);
        }
    }
    smp_mb_acquire(); /* TSO: before all its later accesses */
}

void pto_gm_store_row(PTORun *run, const PTOTransfer *transfer,
                      const PTOTile *tile, unsigned row)
{
    const PTORect *rect = &transfer->rect;
    uint64_t address = pto_transfer_address(transfer, row);
    uint32_t bytes = transfer->bytes;
    const void *data;

    if (row - rect->row >= rect->rows) {
        return;
    }
    if (unlikely(pto_checking) && row == rect->row) {
        pto_checker_transfer(run, transfer, PTO_TOUCH_BLOCK_STORE);
    }
    data = pto_tile_at(tile, row, rect->column);
    if (transfer->host && in_whole_bytes(transfer, tile)) {
        memcpy(host_row(transfer, row), data, bytes);
        pto_memory_written(run->env, address, bytes);
    } else if (transfer->host) {
        pack_row(host_row(transfer, row), tile, row, rect);
        pto_memory_written(run->env, address, bytes);
    } else {
        if (!in_whole_bytes(transfer, tile)) {
            pto_memory_read(run->env, address, transfer->bounce, bytes, 1,
                            run->ra);
            pack_row(transfer->bounce, tile, row, rect);
            data = transfer->bounce;
        }
        pto_memory_write(run->env, address, data, bytes,
                         element_bytes(transfer->bits), run->ra);
    }
}

/* Halves the rows until no code lies between them, or one row is left. */
static void rows_written(CPUPTOState *env, uint64_t lowest, uint64_t stride,
                         uint32_t bytes, unsigned rows)
{
    unsigned half = rows / 2;

    if (rows == 1) {
        pto_memory_written(env, lowest, bytes);
    } else if (rows &&
               pto_memory_tracked(env, lowest, (rows - 1) * stride + bytes)) {
        rows_written(env, lowest, stride, bytes, half);
        rows_written(env, lowest + half * stride, stride, bytes, rows - half);
    }
}

void pto_gm_written(CPUPTOState *env, uint64_t lowest, uint64_t stride,
                    uint32_t bytes, unsigned rows)
{
    if (stride <= bytes) { /* no gaps */
        pto_memory_written(env, lowest, (rows - 1) * stride + bytes);
    } else {
        rows_written(env, lowest, stride, bytes, rows);
    }
}

void pto_gm_store(PTORun *run, const PTOTransfer *transfer, const PTOTile *tile)
{
    const PTORect *rect = &transfer->rect;

    if (unlikely(pto_checking)) {
        pto_checker_transfer(run, transfer, PTO_TOUCH_BLOCK_STORE);
    }
    smp_mb_release(); /* TSO: after all the PE's earlier accesses */
    if (likely(transfer->host && in_whole_bytes(transfer, tile))) {
        pto_copy_rows(transfer->host, transfer->stride,
                      first_element(transfer, tile),
                      tile->shape.columns * transfer->bits / 8,
                      transfer->bytes, rect->rows);
        pto_gm_written(run->env, transfer->lowest, uabs64(transfer->stride),
                       transfer->bytes, rect->rows);
    } else if (is_dense(transfer, tile)) {
        pto_memory_write(run->env, transfer->lowest,
                         first_element(transfer, tile), transfer->span,
                         element_bytes(transfer->bits), run->ra);
    } else {
        for (unsigned n = 0; n < rect->rows; n++) {
            pto_gm_store_row(run, transfer, tile, rect->row + n);
        }
    }
    smp_mb_release(); /* TSO: before its later stores */
}

void pto_gm_warn_stride(const PTORun *run, const PTOShape *shape,
                        uint64_t stride)
{
    uint32_t row = pto_row_bytes(shape->valid_columns,
                                 pto_type_bits(shape->type));

    if (stride && uabs64(stride) < row && shape->valid_rows > 1) {
        pto_log_guest_error(run->ra,
                            "PE%d: %s: a stride of %" PRId64 " bytes is "
                            "shorter than a row of %u %s elements, %u bytes; "
                            "strides count bytes, not elements",
                            env_cpu(run->env)->cpu_index,
                            pto_op_name(run->bundle->op), stride,
                            shape->valid_columns, pto_type_name(shape->type),
                            row);
    }
}
