/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Registers for the debugger
 *
 * GDB knows no PTO, so it is shown a RISC-V whose registers have the same ABI
 * roles. A second feature has the real state under its own names.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "internals.h"
#include "exec/gdbstub.h"
#include "gdbstub/helpers.h"

typedef enum {
    ABSENT, GPR, TPC, BPC, BPCN, BARG, QUEUE, DIMENSION, SYSTEM,
} Kind;

typedef struct Register {
    const char *name;
    Kind kind;
    unsigned index;
} Register;

#define NAMED(name, index) { name, GPR, index }
#define A(n) NAMED("a" #n, PTO_REG_A0 + (n))
#define S(n) NAMED("s" #n, PTO_REG_S0 + (n))
#define T(n) NAMED("t" #n, PTO_REG_X0 + (n))

static const Register riscv_registers[] = {
    NAMED("zero", PTO_REG_ZERO), NAMED("ra", PTO_REG_RA),
    NAMED("sp", PTO_REG_SP),
    { "gp", SYSTEM, PTO_SR_GLOBAL_PTR }, { "tp", SYSTEM, PTO_SR_THREAD_PTR },
    T(0), T(1), T(2), NAMED("fp", PTO_REG_S0), S(1),
    A(0), A(1), A(2), A(3), A(4), A(5), A(6), A(7),
    S(2), S(3), S(4), S(5), S(6), S(7), S(8), { "s9" }, { "s10" }, { "s11" },
    T(3), { "t4" }, { "t5" }, { "t6" }, { "pc", TPC },
};

static GArray *pto_registers;

static uint64_t read_register(CPUPTOState *env, const Register *reg)
{
    const PTOBlock *block = &env->block;

    switch (reg->kind) {
    case GPR:
        return env->gpr[reg->index];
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
        return pto_sysreg_read(env, reg->index);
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
    case TPC:
        cpu_set_pc(env_cpu(env), value);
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
        if (pto_sysreg_writable(reg->index)) {
            pto_sysreg_write(env, reg->index, value);
        }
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

static void list_pto_registers(void)
{
    pto_registers = g_array_new(false, false, sizeof(Register));
    for (unsigned i = 0; i < PTO_GPRS; i++) {
        add(GPR, i, "r%u", i);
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

    /* Only the banks that traps go to. */
#define SYSREG(name, address, access) add(SYSTEM, address, #name);
#define RING_SYSREG(name, address, access) \
    add(SYSTEM, address, #name "_acr0");   \
    add(SYSTEM, (address) | 1 << PTO_RING_SHIFT, #name "_acr1");
#include "isa/sysregs.def"
#undef RING_SYSREG
#undef SYSREG
}

static void describe(GDBFeature *feature, const char *name, const char *file,
                     int base, const Register *registers, unsigned count)
{
    GDBFeatureBuilder builder;

    gdb_feature_builder_init(&builder, feature, name, file, base);
    for (int i = 0; i < count; i++) {
        Kind kind = registers[i].kind;
        bool is_code = kind == TPC || kind == BPC || kind == BPCN;

        gdb_feature_builder_append_reg(
            &builder, registers[i].name, 64, i, is_code ? "code_ptr" : "int",
            kind == SYSTEM ? "system" : "pto");
    }
    gdb_feature_builder_end(&builder);
}

void pto_gdb_register(CPUState *cs)
{
    /* Or GDB would single-step by decoding the code as RISC-V. */
    static const GDBFeature no_os = {
        .xmlname = "osabi.xml", .name = "osabi", .xml = "<osabi>none</osabi>",
    };
    static GDBFeature pto;

    if (!pto_registers) {
        list_pto_registers();
        describe(&pto, "org.qemu.gdb.pto", "pto.xml", cs->gdb_num_regs,
                 &g_array_index(pto_registers, Register, 0),
                 pto_registers->len);
    }
    gdb_register_coprocessor(cs, NULL, NULL, &no_os, 0);
    gdb_register_coprocessor(cs, get_pto, set_pto, &pto, 0);
}

const char *pto_gdb_arch_name(CPUState *cs)
{
    return "riscv:rv64";
}
