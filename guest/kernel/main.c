/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Starting the kernel on each PE
 */
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <pto/fdt.h>
#include "kernel.h"

static atomic_flag lock = ATOMIC_FLAG_INIT;

void kernel_lock(void)
{
    while (atomic_flag_test_and_set(&lock)) {
        continue;
    }
}

void kernel_unlock(void)
{
    atomic_flag_clear(&lock);
}

void report(const char *format, ...)
{
    char line[128] = "kernel: ";
    size_t used = strlen(line);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line + used, sizeof(line) - used, format, arguments);
    va_end(arguments);
    board_write(line, strlen(line));
}

static void boot(const void *tree)
{
    board_probe(tree);
    if ((pto_sysreg_read(PTO_SR_CORE_STATE) & RING_MASK) != KERNEL_RING) {
        report("the firmware must come first: add -bios firmware.elf\n");
        pto_host_call(94 /* exit_group */, 1, 0, 0, 0);
    }
    console_init();
    virtio_init();
    for (unsigned pe = 1; pe < board.pes; pe++) {
        firmware_request(FIRMWARE_START_PE, pe, (long)_start, 0);
    }
    report("running on %u PE%s\n", board.pes, board.pes > 1 ? "s" : "");
    task_spawn((long)shell,
               (long)pto_fdt_property(tree, "chosen", 0, "bootargs", NULL), 0);
}

void kernel_main(unsigned pe, const void *tree)
{
    kernel_lock();
    if (pe == 0) {
        boot(tree);
    }
    schedule();
}
