/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PE's block, tiles and wait, as text
 */
#include "qemu/osdep.h"
#include <float.h>
#include "cpu.h"
#include "numeric/element.h"
#include "observe/backtrace.h"
#include "observe/describe.h"
#include "observe/report.h"
#include "observe/symbols.h"
#include "tile/inspect.h"
#include "tile/state.h"

#define UNDEFINED "?"

static void append_block(GString *text, CPUPTOState *env)
{
    static const char *const kinds[] = {
        [PTO_BLOCK_STD] = "Standard",
        [PTO_BLOCK_FP] = "floating-point",
        [PTO_BLOCK_SYS] = "system",
        [PTO_BLOCK_TILE_ELEMENT] = "tile element",
        [PTO_BLOCK_TILE_MEMORY] = "tile memory",
        [PTO_BLOCK_TILE_MATRIX] = "tile matrix",
        [PTO_BLOCK_FRAME] = "frame",
    };
    static const char *const transfers[] = {
        [PTO_TRANSFER_FALL] = "FALL", [PTO_TRANSFER_DIRECT] = "DIRECT",
        [PTO_TRANSFER_COND] = "COND", [PTO_TRANSFER_CALL] = "CALL",
        [PTO_TRANSFER_RET] = "RET", [PTO_TRANSFER_IND] = "IND",
        [PTO_TRANSFER_ICALL] = "ICALL",
    };
    const PTOBlock *block = &env->block;
    const PTOHeader *header = pto_block_header(block);
    PTOBranch transfer = FIELD_EX32(block->state, STATE, TRANSFER);

    g_string_append_printf(
        text, "in the %s of a %s block at ",
        FIELD_EX32(block->state, STATE, BODY) ? "body" : "header",
        kinds[FIELD_EX32(block->state, STATE, KIND)]);
    pto_append_address(text, pto_block_bpc(block));
    g_string_append_printf(text, "\ntransfer: %s", transfers[transfer]);
    if (transfer != PTO_TRANSFER_FALL) {
        g_string_append(text, " to ");
        pto_append_address(text, pto_block_bpcn(block));
    }
    if (transfer == PTO_TRANSFER_COND) {
        g_string_append(text,
                        pto_block_taken(block) ? ", taken" : ", not taken");
    }
    if (header->op != PTO_OP_NONE) {
        g_string_append_printf(text, "\nbundle: %s %s", pto_op_name(header->op),
                               pto_type_name(header->dtype));
    }
    for (unsigned n = 0; n < PTO_DIMENSIONS; n++) {
        if (header->dimensions & BIT(n)) {
            g_string_append_printf(text, ", lb%u %u", n, block->dimension[n]);
        }
    }
}

static void append_queue(GString *text, CPUPTOState *env, unsigned queue,
                         unsigned pushed)
{
    g_string_append_printf(text, "\n%c queue:%s", "TU"[queue],
                           pushed ? "" : " empty");
    for (unsigned age = 0; age < pushed; age++) {
        g_string_append_printf(
            text, " %s=0x%" PRIx64,
            pto_selector_name(PTO_SRC_T1 + queue * PTO_QUEUE_DEPTH + age),
            env->queue[queue][age]);
    }
}

static void append_wait(GString *text, CPUPTOState *env)
{
    static const char *const waits[] = {
        [PTO_WAIT_INTERRUPT] = "waiting for an interrupt",
        [PTO_WAIT_HOST] = "waiting in a host call",
        [PTO_WAIT_RESET] = "exited",
    };
    g_autofree char *other = pto_inspect_other_wait(env->tiles);
    PTOTileOp op;
    unsigned party;

    if (pto_inspect_waiting(env->tiles, &op, &party)) {
        g_string_append_printf(text, "\nwaiting at the collective %s of PEs %s",
                               pto_op_name(op), pto_mask_text(party).text);
    } else if (other) {
        g_string_append_printf(text, "\nwaiting %s", other);
    } else if (waits[env->wait]) {
        g_string_append_printf(text, "\n%s", waits[env->wait]);
    }
}

void pto_describe_block(GString *text, CPUPTOState *env)
{
    uint32_t state = env->block.state;

    g_string_append_printf(text, "PE%d, ring %u: ", env_cpu(env)->cpu_index,
                           pto_ring(env));
    if (FIELD_EX32(state, STATE, OPEN)) {
        append_block(text, env);
    } else {
        g_string_append(text, "between blocks");
    }
    append_queue(text, env, PTO_QUEUE_T, FIELD_EX32(state, STATE, T_PUSHED));
    append_queue(text, env, PTO_QUEUE_U, FIELD_EX32(state, STATE, U_PUSHED));
    append_wait(text, env);
    pto_append_code(text, env);
    g_string_append_c(text, '\n');
}

/* Local tiles are numbered by selector, and the Shared ones follow. */
#define ALL_TILES (PTO_LOCAL_TILES + PTO_SHARED_TILES)

static const PTOTile *tile_by_number(CPUPTOState *env, unsigned number)
{
    return number < PTO_LOCAL_TILES
               ? pto_inspect_local(env->tiles, number)
               : pto_inspect_shared(env->tiles, number - PTO_LOCAL_TILES);
}

static char *tile_name(unsigned number)
{
    return number < PTO_LOCAL_TILES
               ? g_strdup(pto_tile_name(number))
               : g_strdup_printf("S%u", number - PTO_LOCAL_TILES);
}

static void append_descriptor(GString *text, const char *name,
                              const PTOTile *tile)
{
    g_string_append_printf(text, "%-5s%s, %u bytes, mask %s", name,
                           pto_shape_text(&tile->shape).text, tile->size,
                           pto_mask_text(tile->mask).text);
    if (tile->stage == PTO_TILE_CONSUMED) {
        g_string_append(text, ", consumed");
    } else if (tile->stage == PTO_TILE_OPEN) {
        g_string_append(text, ", being assembled");
    } else if (!tile->defined) {
        g_string_append(text, ", undefined");
    } else if (tile->defined != PTO_MASK_ALL) {
        g_string_append_printf(text, ", quarters %s defined",
                               pto_mask_text(tile->defined).text);
    }
    g_string_append(text, tile->slot ? ", handoff slot\n" : "\n");
}

void pto_describe_tiles(GString *text, CPUPTOState *env)
{
    PTOTileUsage usage = pto_inspect_usage(env->tiles);

    g_string_append_printf(
        text, "PE%d: capacity %u bytes%s; Local tiles hold %u, Shared %u%s\n",
        env_cpu(env)->cpu_index, usage.capacity,
        usage.two_pools ? " in each of two pools" : "", usage.local,
        usage.shared,
        pto_config(env)->live_accounting
            ? "; a Local tile counts only until its last read" : "");
    for (unsigned number = 0; number < ALL_TILES; number++) {
        const PTOTile *tile = tile_by_number(env, number);
        g_autofree char *name = tile_name(number);
        PTOTile next = { 0 };

        if (tile->size) {
            append_descriptor(text, name, tile);
        }
        if (number >= PTO_LOCAL_TILES) {
            next = pto_inspect_next_shared(env->tiles, number - PTO_LOCAL_TILES);
        }
        if (next.size) {
            append_descriptor(text, name, &next);
        }
    }
}

/* The fewest digits that read back exactly: as FP64, or else as FP32. */
static char *float_text(PTODataType type, uint64_t bits)
{
    unsigned flags = 0;
    uint64_t wide =
        pto_convert(PTO_FP64, type, bits, PTO_ROUND_RNE, false, &flags);
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double exact;

    memcpy(&exact, &wide, sizeof(exact));
    for (int digits = FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        double read;

        snprintf(text, sizeof(text), "%.*g", digits, exact);
        read = g_ascii_strtod(text, NULL);
        if (exact == (type == PTO_FP64 ? read : (float)read)) {
            break;
        }
    }
    return g_strdup(text);
}

static char *element_text(const PTOTile *tile, unsigned row, unsigned column,
                          bool raw)
{
    unsigned width = pto_element_bits(&tile->shape);
    uint64_t bits;

    if (!pto_tile_peek(tile, row, column, &bits)) {
        return g_strdup(UNDEFINED);
    }
    if (raw) {
        return g_strdup_printf("%0*" PRIx64, DIV_ROUND_UP(width, 4), bits);
    }
    switch (pto_type_kind(tile->shape.type)) {
    case PTO_KIND_FLOAT:
        return float_text(tile->shape.type, bits);
    case PTO_KIND_SIGNED:
        return g_strdup_printf("%" PRId64, sextract64(bits, 0, width));
    default:
        return g_strdup_printf("%" PRIu64, bits);
    }
}

static void append_elements(GString *text, const PTOTile *tile, bool raw)
{
    g_autoptr(GPtrArray) elements = g_ptr_array_new_with_free_func(g_free);
    unsigned columns = tile->shape.valid_columns;
    unsigned count = tile->shape.valid_rows * columns;
    int width = 0;

    for (unsigned n = 0; n < count; n++) {
        char *element = element_text(tile, n / columns, n % columns, raw);

        width = MAX(width, (int)strlen(element));
        g_ptr_array_add(elements, element);
    }
    for (unsigned n = 0; n < count; n++) {
        if (n % columns == 0) {
            g_string_append_printf(text, "%4u:", n / columns);
        }
        g_string_append_printf(text, " %*s%s", width,
                               (char *)g_ptr_array_index(elements, n),
                               (n + 1) % columns ? "" : "\n");
    }
}

void pto_describe_tile(GString *text, CPUPTOState *env, const char *wanted,
                       bool raw)
{
    for (unsigned number = 0; number < ALL_TILES; number++) {
        const PTOTile *tile = tile_by_number(env, number);
        g_autofree char *name = tile_name(number);

        if (g_ascii_strcasecmp(name, wanted)) {
            continue;
        }
        if (tile->size) {
            append_descriptor(text, name, tile);
            append_elements(text, tile, raw);
        } else {
            g_string_printf(text, "Error: %s holds no tile on PE%d\n",
                            name, env_cpu(env)->cpu_index);
        }
        return;
    }
    g_string_printf(text, "Error: '%s' names no tile; use t#1 to "
                    "t#16, the same for u, m and n, or S0 to S%u\n", wanted,
                    pto_tile_release(pto_config(env))->shared_tiles - 1);
}

static void describe_wait(GString *text, CPUState *cs)
{
    CPUPTOState *env = cpu_env(cs);
    g_autofree char *other = pto_inspect_other_wait(env->tiles);
    PTOTileOp op;
    unsigned party;

    g_string_append_printf(text, "\n  PE%d at TPC ", cs->cpu_index);
    pto_append_address(text, env->pc);
    if (pto_inspect_waiting(env->tiles, &op, &party)) {
        g_string_append_printf(text, " waits in %s for PEs %s of core %u",
                               pto_op_name(op), pto_mask_text(party).text,
                               env_archcpu(env)->core_id);
    } else if (other) {
        g_string_append_printf(text, " waits %s", other);
    } else {
        g_string_append(text, env->wait == PTO_WAIT_RESET
                                  ? " has exited" : " waits in BWI");
    }
    pto_append_backtrace(text, env, 0);
}

char *pto_describe_deadlock(void)
{
    GString *text =
        g_string_new("deadlock: every PE waits, and nothing can wake one");
    CPUState *cs;

    CPU_FOREACH(cs) {
        describe_wait(text, cs);
    }
    return g_string_free(text, false);
}
