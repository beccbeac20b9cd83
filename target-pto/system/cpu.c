/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What system emulation adds to a PE
 */
#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "mode.h"
#include "hw/core/sysemu-cpu-ops.h"
#include "system/counts.h"
#include "system/debug.h"
#include "system/interrupt.h"
#include "system/lockstep.h"
#include "system/machine.h"
#include "system/memory.h"
#include "system/shutdown.h"
#include "system/trap.h"

static const SysemuCPUOps pto_sysemu_ops = {
    .has_work = pto_cpu_has_work,
    .get_phys_page_debug = pto_cpu_get_phys_page_debug,
    .legacy_vmsd = &vmstate_pto_cpu,
};

static void pto_cpu_exec_enter(CPUState *cs)
{
    pto_lockstep_enter(cs);
    pto_counts_enter(cs);
}

static void pto_cpu_exec_exit(CPUState *cs)
{
    pto_counts_leave(cs);
    pto_debug_exec_exit(cs);
}

void pto_mode_class_init(CPUClass *cc, TCGCPUOps *tcg_ops)
{
    cc->sysemu_ops = &pto_sysemu_ops;
    tcg_ops->cpu_exec_enter = pto_cpu_exec_enter;
    tcg_ops->cpu_exec_exit = pto_cpu_exec_exit;
    tcg_ops->debug_excp_handler = pto_debug_excp_handler;
    tcg_ops->tlb_fill = pto_cpu_tlb_fill;
    tcg_ops->cpu_exec_interrupt = pto_cpu_exec_interrupt;
    tcg_ops->cpu_exec_halt = pto_cpu_exec_halt;
    tcg_ops->do_interrupt = pto_cpu_do_interrupt;
    tcg_ops->do_unaligned_access = pto_cpu_do_unaligned_access;
    tcg_ops->do_transaction_failed = pto_cpu_do_transaction_failed;
}

void pto_mode_tcg_init(void)
{
    pto_time_init();
    pto_shutdown_init();
    pto_vmstate_init();
}

void pto_mode_init(PTOCPU *cpu)
{
    qdev_init_gpio_in(DEVICE(cpu), pto_cpu_set_irq, PTO_INTERRUPTS);
    cpu->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, pto_timer_expired, &cpu->env);
    pto_space_init(&cpu->env);
    cpu->cfg.blocks_in_turn = pto_lockstep_counter();
}

void pto_mode_reset(PTOCPU *cpu)
{
    CPUPTOState *env = &cpu->env;

    env->reset_time = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    timer_del(cpu->timer);
    if (env->lines) {
        cpu_interrupt(CPU(cpu), CPU_INTERRUPT_HARD);
    }
    pto_space_flush(env);
}

void pto_mode_finalize(PTOCPU *cpu)
{
    pto_space_finalize(&cpu->env);
    timer_free(cpu->timer);
}
