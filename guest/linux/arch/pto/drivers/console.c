// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The console of the virt board, as the kernel's console and as /dev/ttyPTO0
 */
#include <linux/console.h>
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/of_address.h>
#include <linux/of_irq.h>
#include <linux/tty.h>
#include <linux/tty_flip.h>

#define NAME "ttyPTO"

/* What may wait for the line discipline, before the device has to hold it. */
#define MOST_AT_ONCE 256

struct registers {
	u32 data, status, control;
};

#define STATUS_HAS_INPUT	BIT(1)
#define CONTROL_INTERRUPT	BIT(0)

static struct registers __iomem *device;
static struct device_node *node;
static struct tty_driver *driver;
static struct tty_port port;

/* The device holds the PE back if its reader is slow, and drops nothing. */
static void send(u8 byte)
{
	writel(byte, &device->data);
}

static void listen(bool on)
{
	writel(on ? CONTROL_INTERRUPT : 0, &device->control);
}

static void listen_again(struct timer_list *timer)
{
	listen(true);
}

static DEFINE_TIMER(pause, listen_again);

static irqreturn_t input_interrupt(int irq, void *data)
{
	int room = tty_buffer_request_room(&port, MOST_AT_ONCE);

	/* Nobody is reading. The line is a level, so it has to be silenced. */
	if (!room) {
		listen(false);
		mod_timer(&pause, jiffies + 1);
	}
	while (room-- && readl(&device->status) & STATUS_HAS_INPUT)
		tty_insert_flip_char(&port, readl(&device->data), TTY_NORMAL);
	tty_flip_buffer_push(&port);
	return IRQ_HANDLED;
}

static int activate(struct tty_port *port, struct tty_struct *tty)
{
	listen(true);
	return 0;
}

static void shutdown(struct tty_port *port)
{
	timer_delete_sync(&pause);
	listen(false);
}

static const struct tty_port_operations port_ops = {
	.activate = activate,
	.shutdown = shutdown,
};

static int terminal_open(struct tty_struct *tty, struct file *file)
{
	return tty_port_open(&port, tty, file);
}

static void terminal_close(struct tty_struct *tty, struct file *file)
{
	tty_port_close(&port, tty, file);
}

static void terminal_hang_up(struct tty_struct *tty)
{
	tty_port_hangup(&port);
}

static ssize_t terminal_write(struct tty_struct *tty, const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		send(bytes[i]);
	return size;
}

static unsigned int terminal_room(struct tty_struct *tty)
{
	return PAGE_SIZE;
}

static const struct tty_operations terminal_ops = {
	.open = terminal_open,
	.close = terminal_close,
	.hangup = terminal_hang_up,
	.write = terminal_write,
	.write_room = terminal_room,
};

static int __init terminal_init(void)
{
	int error;

	if (!device)
		return -ENODEV;
	driver = tty_alloc_driver(1, TTY_DRIVER_REAL_RAW);
	if (IS_ERR(driver))
		return PTR_ERR(driver);
	driver->driver_name = "pto-console";
	driver->name = NAME;
	driver->type = TTY_DRIVER_TYPE_SERIAL;
	driver->init_termios = tty_std_termios;
	tty_set_operations(driver, &terminal_ops);

	tty_port_init(&port);
	port.ops = &port_ops;
	tty_port_link_device(&port, driver, 0);

	error = request_irq(of_irq_get(node, 0), input_interrupt, 0, NAME, NULL);
	return error ?: tty_register_driver(driver);
}
device_initcall(terminal_init);

static void console_write(struct console *console, const char *text,
			  unsigned int size)
{
	for (unsigned int i = 0; i < size; i++) {
		if (text[i] == '\n')
			send('\r');
		send(text[i]);
	}
}

static struct tty_driver *console_terminal(struct console *console, int *index)
{
	*index = 0;
	return driver;
}

static struct console console = {
	.name = NAME,
	.write = console_write,
	.device = console_terminal,
	.flags = CON_PRINTBUFFER,
	.index = -1,
};

static int __init board_console_init(void)
{
	node = of_find_compatible_node(NULL, NULL, "pto,console");
	device = of_iomap(node, 0);
	if (device)
		register_console(&console);
	return 0;
}
console_initcall(board_console_init);
