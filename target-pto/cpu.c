/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PTO CPU: models, properties, reset and QEMU's hooks
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/qemu-print.h"
#include "cpu.h"
#include "disas.h"
#include "gdbstub.h"
#include "mode.h"
#include "pe/sysreg.h"
#include "tcg/fpu.h"
#include "tcg/gqm.h"
#include "tcg/translate.h"
#include "exec/translation-block.h"
#include "hw/qdev-properties.h"
#include "numeric/kernels.h"
#include "tile/bundle.h"
#include "tile/ops/catalog.h"

void pto_set_gpr(CPUPTOState *env, unsigned number, uint64_t value)
{
    if (number != PTO_REG_ZERO) {
        env->gpr[number] = value;
    }
    if (number == PTO_REG_RA) {
        env->return_address = value;
    }
}

/* Whoever moves TPC from outside means to go there, not to commit there. */
static void pto_cpu_set_pc(CPUState *cs, vaddr pc)
{
    CPUPTOState *env = cpu_env(cs);

    if (pc != env->pc) {
        pto_tiles_abandon(env->tiles);
    }
    env->pc = pc;
    env->block.state &= ~PTO_STATE_TRANSIENT;
    env->block.frame.active = env->block.copy.active = false;
}

static vaddr pto_cpu_get_pc(CPUState *cs)
{
    return cpu_env(cs)->pc;
}

static void pto_cpu_synchronize_from_tb(CPUState *cs,
                                        const TranslationBlock *tb)
{
    cpu_env(cs)->pc = tb->pc - FIELD_EX32(tb->flags, STATE, BREAK_HERE);
}

static int pto_cpu_mmu_index(CPUState *cs, bool ifetch)
{
    return (int)cpu_env(cs)->mmu_index;
}

static void pto_cpu_disas_set_info(CPUState *cs, disassemble_info *info)
{
    info->endian = BFD_ENDIAN_LITTLE;
    info->print_insn = pto_print_insn;
    info->target_info = &PTO_CPU(cs)->cfg.isa;
}

static void dump_value(FILE *f, const char *name, uint64_t value,
                       unsigned position)
{
    qemu_fprintf(f, "%-4s %016" PRIx64 "%c", name, value,
                 position % 4 == 3 ? '\n' : ' ');
}

static void pto_cpu_dump_state(CPUState *cs, FILE *f, int flags)
{
    CPUPTOState *env = cpu_env(cs);

    dump_value(f, "tpc", env->pc, 0);
    dump_value(f, "bpc", pto_block_bpc(&env->block), 1);
    dump_value(f, "bpcn", pto_block_bpcn(&env->block), 2);
    dump_value(f, "barg", pto_block_control(&env->block), 3);
    for (unsigned i = 0; i < PTO_GPRS; i++) {
        dump_value(f, pto_selector_name(i), env->gpr[i], i);
    }
    for (unsigned i = 0; i < PTO_QUEUES * PTO_QUEUE_DEPTH; i++) {
        dump_value(f, pto_selector_name(PTO_SRC_T1 + i),
                   env->queue[i / PTO_QUEUE_DEPTH][i % PTO_QUEUE_DEPTH], i);
    }
    qemu_fprintf(f, "ring %u, core_state %016" PRIx64 "\n", pto_ring(env),
                 pto_sysreg_read(env, PTO_SR_CORE_STATE));
    for (unsigned ring = 0; ring < PTO_HANDLING_RINGS; ring++) {
        qemu_fprintf(f, "acr%u evbase %016" PRIx64 " trapno %016" PRIx64
                     " traparg0 %016" PRIx64 " ebarg_tpc %016" PRIx64 "\n",
                     ring, RING_REG(env, ring, EVBASE),
                     RING_REG(env, ring, TRAPNO), RING_REG(env, ring, TRAPARG0),
                     RING_REG(env, ring, EBARG_TPC));
    }
}

static void pto_cpu_reset_hold(Object *obj, ResetType type)
{
    PTOCPUClass *pcc = PTO_CPU_GET_CLASS(obj);
    CPUPTOState *env = &PTO_CPU(obj)->env;

    if (pcc->parent_phases.hold) {
        pcc->parent_phases.hold(obj, type);
    }

    memset(env, 0, offsetof(CPUPTOState, end_reset_fields));
    env->reserved_address = PTO_NO_RESERVATION;
    for (unsigned ring = 0; ring < PTO_RINGS; ring++) {
        RING_REG(env, ring, ECONFIG) =
            R_ECONFIG_EXTERNAL_MASK | R_ECONFIG_TIMER_MASK;
    }
    pto_fpu_set_state(env, 0);
    g_clear_pointer(&env->untraced, g_array_unref);
    pto_tiles_reset(env->tiles);
    pto_mode_reset(PTO_CPU(obj));
}

static void pto_cpu_realize(DeviceState *dev, Error **errp)
{
    ERRP_GUARD();
    PTOCPU *cpu = PTO_CPU(dev);
    CPUState *cs = CPU(dev);

    if (!cpu->env.core) {
        error_setg(errp, "a PE exists only as part of a core; use -smp");
        return;
    }
    cpu->cfg.kernels = pto_kernels_get(cpu->cfg.kernel_path);
    if (!cpu->cfg.kernels) {
        error_setg(errp, "this host cannot run tile-kernels=%s",
                   pto_kernel_path_names[cpu->cfg.kernel_path]);
        return;
    }
    cpu_exec_realizefn(cs, errp);
    if (*errp) {
        return;
    }
    pto_gdb_register(cs);
    qemu_init_vcpu(cs);
    cpu_reset(cs);
    PTO_CPU_GET_CLASS(dev)->parent_realize(dev, errp);
}

static void pto_cpu_init(Object *obj)
{
    CPUPTOState *env = &PTO_CPU(obj)->env;

    env->tiles = pto_tiles_new(env, pto_config(env), (PTORegisters) {
        .gpr = env->gpr,
        .bpc = &env->block.bpc,
        .dimension = env->block.dimension,
        .offset = env->block.offset,
        .fp_flags = &env->fp_status.float_exception_flags,
        .wait = &env->wait,
    });
    pto_mode_init(PTO_CPU(obj));
}

static void pto_cpu_finalize(Object *obj)
{
    pto_mode_finalize(PTO_CPU(obj));
    pto_tiles_free(PTO_CPU(obj)->env.tiles);
}

static ObjectClass *pto_cpu_class_by_name(const char *model)
{
    g_autofree char *name = g_strdup_printf(PTO_CPU_TYPE_NAME("%s"), model);

    return object_class_by_name(name);
}

static const QEnumLookup accounting_names = {
    .array = (const char *const[]) { "allocated", "live" },
    .size = 2,
};

static int get_accounting(Object *obj, Error **errp)
{
    return PTO_CPU(obj)->cfg.live_accounting;
}

static void set_accounting(Object *obj, int live, Error **errp)
{
    if (DEVICE(obj)->realized) {
        qdev_prop_set_after_realize(DEVICE(obj), "tile-accounting", errp);
        return;
    }
    PTO_CPU(obj)->cfg.live_accounting = live;
}

static const QEnumLookup kernel_path_names = {
    .array = pto_kernel_path_names,
    .size = PTO_PATH_COUNT,
};

static int get_kernel_path(Object *obj, Error **errp)
{
    return PTO_CPU(obj)->cfg.kernel_path;
}

static void set_kernel_path(Object *obj, int path, Error **errp)
{
    if (DEVICE(obj)->realized) {
        qdev_prop_set_after_realize(DEVICE(obj), "tile-kernels", errp);
        return;
    }
    PTO_CPU(obj)->cfg.kernel_path = path;
}

static const Property pto_cpu_properties[] = {
    DEFINE_PROP_BOOL("compat", PTOCPU, cfg.compat, false),
    DEFINE_PROP_BOOL("handoff", PTOCPU, cfg.handoff, false),
    DEFINE_PROP_BOOL("mmu", PTOCPU, cfg.mmu, false),
    DEFINE_PROP_UINT32("core-id", PTOCPU, core_id, 0),
    DEFINE_PROP_UINT32("cores", PTOCPU, cores, 1),
    DEFINE_PROP_UINT32("thread-id", PTOCPU, thread_id, 0),
};

static void pto_tcg_init(void)
{
    pto_translate_init();
    pto_gqm_init();
    pto_mode_tcg_init();
}

static TCGCPUOps pto_tcg_ops = {
    .initialize = pto_tcg_init,
    .translate_code = pto_translate_code,
    .synchronize_from_tb = pto_cpu_synchronize_from_tb,
    .restore_state_to_opc = pto_restore_state_to_opc,
};

static void pto_cpu_class_init(ObjectClass *oc, void *data)
{
    PTOCPUClass *pcc = PTO_CPU_CLASS(oc);
    CPUClass *cc = CPU_CLASS(oc);
    DeviceClass *dc = DEVICE_CLASS(oc);

    device_class_set_parent_realize(dc, pto_cpu_realize, &pcc->parent_realize);
    resettable_class_set_parent_phases(RESETTABLE_CLASS(oc), NULL,
                                       pto_cpu_reset_hold, NULL,
                                       &pcc->parent_phases);
    device_class_set_props(dc, pto_cpu_properties);
    object_class_property_add_enum(oc, "tile-accounting", "PTOTileAccounting",
                                   &accounting_names, get_accounting,
                                   set_accounting);
    object_class_property_add_enum(oc, "tile-kernels", "PTOKernelPath",
                                   &kernel_path_names, get_kernel_path,
                                   set_kernel_path);
    pto_catalog_add_property(oc, offsetof(PTOCPU, cfg));

    cc->class_by_name = pto_cpu_class_by_name;
    cc->mmu_index = pto_cpu_mmu_index;
    cc->dump_state = pto_cpu_dump_state;
    cc->set_pc = pto_cpu_set_pc;
    cc->get_pc = pto_cpu_get_pc;
    cc->disas_set_info = pto_cpu_disas_set_info;
    cc->gdb_core_xml_file = "riscv-64bit-cpu.xml";
    cc->gdb_read_register = pto_gdb_read_register;
    cc->gdb_write_register = pto_gdb_write_register;
    cc->gdb_arch_name = pto_gdb_arch_name;
    cc->gdb_stop_before_watchpoint = true;
    cc->tcg_ops = &pto_tcg_ops;
    pto_mode_class_init(cc, &pto_tcg_ops);
}

static const TypeInfo pto_cpu_types[] = {
    {
        .name = TYPE_PTO_CPU,
        .parent = TYPE_CPU,
        .abstract = true,
        .instance_size = sizeof(PTOCPU),
        .instance_align = __alignof(PTOCPU),
        .instance_init = pto_cpu_init,
        .instance_finalize = pto_cpu_finalize,
        .class_size = sizeof(PTOCPUClass),
        .class_init = pto_cpu_class_init,
    },
};

DEFINE_TYPES(pto_cpu_types)
