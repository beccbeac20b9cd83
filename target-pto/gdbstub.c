/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Registers for the debugger
 *
 * GDB knows no PTO, so it is shown a RISC-V whose registers have the same ABI
 * roles. A second feature has the real state under its own names.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "gdbstub.h"
#include "observe/unwind.h"
#include "pe/debug.h"
#include "pe/sysreg.h"
#include "tcg/messages.h"
#include "exec/gdbstub.h"
#include "gdbstub/helpers.h"
#include "tile/inspect.h"

typedef enum {
    ABSENT, GPR, PC, TPC, BPC, BPCN, BARG, QUEUE, DIMENSION, SYSTEM,
    TILE_COUNTER, HIDE_COMMITS,
} Kind;

typedef struct Register {
    const char *name;
    Kind kind;
    unsigned index;
} Register;

/* By RISC-V's numbers; the rest are ABSENT. */
static const Register riscv_registers[] = {
#define GPR(id, name, riscv_name, number) \
    [number] = { riscv_name, GPR, PTO_REG_##id },
#include "isa/registers.def"
#undef GPR
    [3] = { "gp", SYSTEM, PTO_SR_GLOBAL_PTR },
    [4] = { "tp", SYSTEM, PTO_SR_THREAD_PTR },
    [32] = { "pc", PC },
};

static GArray *pto_registers;

/* For plugins, which see no other trace of what a bundle does. */
static const char *const counter_names[] = {
    "bundles", "operation", "loaded", "stored", "peak",
};

static uint64_t read_counter(CPUPTOState *env, unsigned counter)
{
    const PTOTileProfile *profile = pto_inspect_profile(env->tiles);
    const uint64_t values[ARRAY_SIZE(counter_names)] = {
        profile->bundles, profile->last_op, profile->loaded, profile->stored,
        profile->peak,
    };

    return values[counter];
}

static uint64_t read_register(CPUPTOState *env, const Register *reg)
{
    const PTOBlock *block = &env->block;

    switch (reg->kind) {
    case GPR:
        return env->gpr[reg->index];
    case PC:
        return pto_debug_pc(env);
    case TPC:
        return env->pc;
    case BPC:
        return pto_block_bpc(block);
    case BPCN:
        return pto_block_bpcn(block);
    case BARG:
        return pto_block_control(block);
    case QUEUE:
        return env->queue[reg->index / PTO_QUEUE_DEPTH]
                         [reg->index % PTO_QUEUE_DEPTH];
    case DIMENSION:
        return pto_block_header(block)->dimensions & BIT(reg->index)
                   ? block->dimension[reg->index] : 0;
    case SYSTEM:
        return pto_is_message_register(reg->index)
                   ? pto_message_peek(env, reg->index)
                   : pto_sysreg_read(env, reg->index);
    case TILE_COUNTER:
        return read_counter(env, reg->index);
    case HIDE_COMMITS:
        return pto_debug_hide_commits;
    default:
        return 0;
    }
}

static void write_register(CPUPTOState *env, const Register *reg,
                           uint64_t value)
{
    /* GDB writes back what it has read, which must then have no side effect. */
    if (value == read_register(env, reg)) {
        return;
    }
    switch (reg->kind) {
    case GPR:
        pto_set_gpr(env, reg->index, value);
        break;
    case PC:
    case TPC:
        pto_debug_set_pc(env, value);
        break;
    case BPC:
        env->block.bpc = value;
        break;
    case BPCN:
        env->block.bpcn = value;
        break;
    case QUEUE:
        env->queue[reg->index / PTO_QUEUE_DEPTH][reg->index % PTO_QUEUE_DEPTH] =
            value;
        break;
    case DIMENSION:
        env->block.dimension[reg->index] = value;
        break;
    case SYSTEM:
        if (pto_sysreg_writable(reg->index) &&
            !pto_is_message_register(reg->index)) {
            pto_sysreg_write(env, reg->index, value);
        }
        break;
    case HIDE_COMMITS:
        pto_debug_hide_commits = value;
        break;
    default:
        break;
    }
}

int pto_gdb_read_register(CPUState *cs, GByteArray *buf, int n)
{
    return gdb_get_reg64(buf, read_register(cpu_env(cs), &riscv_registers[n]));
}

int pto_gdb_write_register(CPUState *cs, uint8_t *buf, int n)
{
    write_register(cpu_env(cs), &riscv_registers[n], ldq_le_p(buf));
    return sizeof(uint64_t);
}

static int get_pto(CPUState *cs, GByteArray *buf, int n)
{
    return gdb_get_reg64(
        buf, read_register(cpu_env(cs),
                           &g_array_index(pto_registers, Register, n)));
}

static int set_pto(CPUState *cs, uint8_t *buf, int n)
{
    write_register(cpu_env(cs), &g_array_index(pto_registers, Register, n),
                   ldq_le_p(buf));
    return sizeof(uint64_t);
}

static void G_GNUC_PRINTF(3, 4) add(Kind kind, unsigned index,
                                    const char *format, ...)
{
    Register reg = { .kind = kind, .index = index };
    g_autofree char *name = NULL;
    va_list args;

    va_start(args, format);
    name = g_strdup_vprintf(format, args);
    va_end(args);
    reg.name = g_ascii_strdown(name, -1);
    g_array_append_val(pto_registers, reg);
}

/* Only the banks that traps go to. */
static void add_banks(const char *name, unsigned address)
{
    for (unsigned ring = 0; ring < PTO_HANDLING_RINGS; ring++) {
        add(SYSTEM, address | ring << PTO_RING_SHIFT, "%s_acr%u", name, ring);
    }
}

static void list_pto_registers(PTOReleaseId release)
{
    pto_registers = g_array_new(false, false, sizeof(Register));
    for (unsigned i = 0; i < PTO_GPRS; i++) {
        add(GPR, i, "r%u", i);
    }
    /* Or GDB would give these names RISC-V's meaning. */
    for (unsigned i = PTO_REG_X0; i < PTO_GPRS; i++) {
        add(GPR, i, "%s", pto_selector_name(i));
    }
    add(TPC, 0, "tpc");
    add(BPC, 0, "bpc");
    add(BPCN, 0, "bpcn");
    add(BARG, 0, "barg");
    for (unsigned i = 0; i < PTO_QUEUES * PTO_QUEUE_DEPTH; i++) {
        add(QUEUE, i, "%cq%u", "tu"[i / PTO_QUEUE_DEPTH],
            i % PTO_QUEUE_DEPTH + 1);
    }
    for (unsigned i = 0; i < PTO_DIMENSIONS; i++) {
        add(DIMENSION, i, "lb%u", i);
    }

#define SYSREG(name, address, access, in)       \
    if (pto_release_in(release, PTO_IN_##in)) { \
        add(SYSTEM, address, #name);            \
    }
#define RING_SYSREG(name, address, ...) add_banks(#name, address);
#include "isa/sysregs.def"
#undef RING_SYSREG
#undef SYSREG

    for (unsigned i = 0; i < ARRAY_SIZE(counter_names); i++) {
        add(TILE_COUNTER, i, "tile_%s", counter_names[i]);
    }
    add(HIDE_COMMITS, 0, "hide_commits");
}

static const Register *find(const Register *registers, unsigned count,
                            const char *name)
{
    for (unsigned i = 0; i < count; i++) {
        if (registers[i].name && !g_ascii_strcasecmp(registers[i].name, name)) {
            return &registers[i];
        }
    }
    return NULL;
}

bool pto_register_by_name(CPUPTOState *env, const char *name, uint64_t *value)
{
    const Register *reg =
        find(&g_array_index(pto_registers, Register, 0), pto_registers->len,
             name) ?: find(riscv_registers, ARRAY_SIZE(riscv_registers), name);

    if (reg) {
        *value = read_register(env, reg);
    }
    return reg;
}

static void describe(GDBFeature *feature, int base)
{
    GDBFeatureBuilder builder;

    gdb_feature_builder_init(&builder, feature, "org.qemu.gdb.pto", "pto.xml",
                             base);
    for (int i = 0; i < pto_registers->len; i++) {
        const Register *reg = &g_array_index(pto_registers, Register, i);
        Kind kind = reg->kind;
        bool is_code = kind == TPC || kind == BPC || kind == BPCN;

        gdb_feature_builder_append_reg(
            &builder, reg->name, 64, i, is_code ? "code_ptr" : "int",
            kind < SYSTEM ? "pto" : kind == SYSTEM ? "system" : "emulator");
    }
    gdb_feature_builder_end(&builder);
}

/*
 * One register, `traps`, lets toolchain/gdb/unwinder.py go through the traps
 * whose handlers have not returned. For each, the newest first, it has the
 * vector, or else 0; the TPC; the address that has its line; and the GPRs.
 */
enum { TRAP_WORDS = 3 + PTO_GPRS };
#define TRAPS_BYTES (PTO_TRAIL_TRAPS * TRAP_WORDS * sizeof(uint64_t))

static int get_traps(CPUState *cs, GByteArray *buf, int n)
{
    for (unsigned age = 0; age < PTO_TRAIL_TRAPS; age++) {
        const PTOTrapped *trapped = pto_trapped(cpu_env(cs), age);
        PTOWalk walk;

        if (!trapped) {
            gdb_get_zeroes(buf, TRAP_WORDS * sizeof(uint64_t));
            continue;
        }
        pto_walk_begin(&walk, cpu_env(cs), &trapped->position);
        gdb_get_reg64(buf, trapped->vector);
        gdb_get_reg64(buf, walk.frame.pc);
        gdb_get_reg64(buf, walk.frame.site);
        for (unsigned i = 0; i < PTO_GPRS; i++) {
            gdb_get_reg64(buf, walk.position.gpr[i]);
        }
    }
    return TRAPS_BYTES;
}

static int set_traps(CPUState *cs, uint8_t *buf, int n)
{
    return TRAPS_BYTES;
}

static void describe_traps(GDBFeature *feature, int base)
{
    GDBFeatureBuilder builder;

    gdb_feature_builder_init(&builder, feature, "org.qemu.gdb.pto.traps",
                             "pto-traps.xml", base);
    gdb_feature_builder_append_tag(
        &builder, "<vector id=\"traps\" type=\"uint64\" count=\"%d\"/>",
        PTO_TRAIL_TRAPS * TRAP_WORDS);
    gdb_feature_builder_append_reg(&builder, "traps",
                                   TRAPS_BYTES * BITS_PER_BYTE, 0, "traps",
                                   "unwinding");
    gdb_feature_builder_end(&builder);
}

void pto_gdb_register(CPUState *cs)
{
    /* Or GDB would single-step by decoding the code as RISC-V. */
    static const GDBFeature no_os = {
        .xmlname = "osabi.xml", .name = "osabi", .xml = "<osabi>none</osabi>",
    };
    static GDBFeature pto, traps;

    if (!pto_registers) {
        list_pto_registers(pto_config(cpu_env(cs))->isa.release);
        describe(&pto, cs->gdb_num_regs);
        describe_traps(&traps, cs->gdb_num_regs + pto.num_regs);
        pto_debug_init();
    }
    gdb_register_coprocessor(cs, NULL, NULL, &no_os, 0);
    gdb_register_coprocessor(cs, get_pto, set_pto, &pto, 0);
    gdb_register_coprocessor(cs, get_traps, set_traps, &traps, 0);
}

const char *pto_gdb_arch_name(CPUState *cs)
{
    return "riscv:rv64";
}
