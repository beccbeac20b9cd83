/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * System calls, interrupts and faults
 */
#include "kernel.h"

#define TRAP_NUMBER_MASK 0x3f
#define ACRC_LENGTH 4

enum { TRAP_SCALL = 6, TRAP_INTERRUPT = 44 };

/* There is no paging: all that tasks have lies in the kernel's image. */
static bool in_image(uintptr_t address, size_t size)
{
    extern char _end[];

    return address >= (uintptr_t)_start && address <= (uintptr_t)_end &&
           size <= (uintptr_t)_end - address;
}

static long system_call(Task *task)
{
    const Context *c = &task->context;
    void *buffer = (void *)c->a0;

    switch (c->a7) {
    case CALL_EXIT:
        task_end(task, c->a0);
        return 0;
    case CALL_SPAWN:
        return task_spawn(c->a0, c->a1, c->a2);
    case CALL_WAIT:
        return task_wait(c->a0);
    case CALL_SLEEP_UNTIL:
        return task_sleep_until(c->a0);
    case CALL_PE_COUNT:
        return board.pes;
    case CALL_PREEMPTIONS:
        return task->preemptions;
    case CALL_CLAIM_TILES:
        return task_claim_tiles();
    case CALL_READ:
        return in_image(c->a0, c->a1) ? console_read(buffer, c->a1) : -EFAULT;
    case CALL_WRITE:
        if (!in_image(c->a0, c->a1)) {
            return -EFAULT;
        }
        board_write(buffer, c->a1);
        return c->a1;
    case CALL_READ_DISK:
    case CALL_WRITE_DISK:
        if (!in_image(c->a0, SECTOR_SIZE)) {
            return -EFAULT;
        }
        return disk_transfer(buffer, c->a1, c->a7 == CALL_WRITE_DISK);
    case CALL_RANDOM:
        return in_image(c->a0, c->a1) ? random_fill(buffer, c->a1) : -EFAULT;
    case CALL_POWER_OFF:
        return firmware_request(FIRMWARE_POWER_OFF, c->a0, 0, 0);
    case CALL_REBOOT:
        return firmware_request(FIRMWARE_REBOOT, 0, 0, 0);
    default:
        return -ENOSYS;
    }
}

/* The timer and the doorbell ask only that schedule() looks again. */
void handle_interrupts(void)
{
    uint64_t pending = sysreg_read(IPENDING);

    board.doorbells[pto_pe_id()] = 0;
    console_interrupt(pending);
    virtio_interrupt(pending);
}

static void report_fault(const char *what, unsigned trap)
{
    report("%s: trap %u at 0x%lx, argument 0x%lx\n", what, trap,
           sysreg_read(EBARG_TPC), sysreg_read(TRAPARG0));
}

void handle_trap(void)
{
    unsigned trap = sysreg_read(TRAPNO) & TRAP_NUMBER_MASK;
    Task *task = current_task();
    long result;

    if ((sysreg_read(ECSTATE) & RING_MASK) == KERNEL_RING) {
        report_fault("panic", trap);
        firmware_request(FIRMWARE_POWER_OFF, STATUS_FAULTED + trap, 0, 0);
    }
#define SAVE(name) task->context.name = sysreg_read(name);
    CONTEXT_REGISTERS(SAVE)

    kernel_lock();
    switch (trap) {
    case TRAP_INTERRUPT:
        handle_interrupts();
        break;
    case TRAP_SCALL:
        result = system_call(task);
        if (result == BLOCKED) {
            task->context.EBARG_TPC -= ACRC_LENGTH;
        } else {
            task->context.a0 = result;
        }
        break;
    default:
        report_fault("a task is ended", trap);
        task_end(task, STATUS_FAULTED + trap);
        break;
    }
    schedule();
}
