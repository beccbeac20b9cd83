// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What the firmware does for the kernel: the first console, and the power
 */
#include <linux/console.h>
#include <linux/reboot.h>
#include <linux/smp.h>
#include <asm/firmware.h>

long firmware_request(long request, long first, long second, long third)
{
	register long a0 asm("a0") = request;
	register long a1 asm("a1") = first;
	register long a2 asm("a2") = second;
	register long a3 asm("a3") = third;

	/* It changes the registers that a function may. */
	asm volatile("acrc 0" : "+r" (a0), "+r" (a1), "+r" (a2), "+r" (a3)
		     : : "a4", "a5", "a6", "a7", "t0", "t1", "t2", "t3", "memory");
	return a0;
}

/* printk's buffers are in the linear map. */
static void boot_console_write(struct console *console, const char *text,
			       unsigned int size)
{
	firmware_request(FIRMWARE_PRINT, __pa(text), size, 0);
}

static struct console boot_console = {
	.name = "firmware",
	.write = boot_console_write,
	.flags = CON_BOOT | CON_PRINTBUFFER,
};

void __init firmware_console_init(void)
{
	register_console(&boot_console);
}

void (*pm_power_off)(void) = machine_power_off;

void machine_power_off(void)
{
	firmware_request(FIRMWARE_POWER_OFF, 0, 0, 0);
}

void machine_restart(char *command)
{
	firmware_request(FIRMWARE_REBOOT, 0, 0, 0);
}

void machine_halt(void)
{
	smp_send_stop();
	panic_smp_self_stop();
}
