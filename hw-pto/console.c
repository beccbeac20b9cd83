/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The console of the PTO virt board
 */
#include "qemu/osdep.h"
#include "qemu/fifo8.h"
#include "qemu/log.h"
#include "qemu/main-loop.h"
#include "chardev/char-fd.h"
#include "chardev/char-fe.h"
#include "chardev/chardev-internal.h"
#include "hw/irq.h"
#include "hw/qdev-properties.h"
#include "hw/qdev-properties-system.h"
#include "hw/registerfields.h"
#include "hw/sysbus.h"
#include "migration/vmstate.h"
#include "system/cpu-timers.h"
#include "system/cpus.h"
#include "system/replay.h"
#include "system/runstate.h"
#include "system/runstate-action.h"
#include "console.h"

REG32(DATA, 0)
REG32(STATUS, 4)
    FIELD(STATUS, CAN_SEND, 0, 1)
    FIELD(STATUS, HAS_INPUT, 1, 1)
REG32(CONTROL, 8)
    FIELD(CONTROL, INPUT_INTERRUPT, 0, 1)

#define REGISTERS_SIZE (A_CONTROL + 4)
#define INPUT_SIZE 4096
/* Beyond this the queue still takes what it is given, but the PE then waits. */
#define OUTPUT_SIZE 4096

struct PTOConsoleState {
    SysBusDevice parent_obj;

    MemoryRegion mmio;
    qemu_irq irq;
    CharBackend chr;
    Notifier shutdown;

    /* Sent, as far as the guest knows, and so no part of its saved state. */
    GByteArray *output;
    guint watch;

    Fifo8 input;
    bool input_closed;
    bool interrupt_enabled;
};

static void console_update_irq(PTOConsoleState *s)
{
    qemu_set_irq(s->irq, s->interrupt_enabled && !fifo8_is_empty(&s->input));
}

bool pto_console_may_interrupt(const PTOConsoleState *s)
{
    return s->interrupt_enabled && !s->input_closed;
}

static size_t console_take(PTOConsoleState *s, uint8_t *data, size_t size)
{
    size_t taken = MIN(size, fifo8_num_used(&s->input));

    if (taken) {
        fifo8_pop_buf(&s->input, data, taken);
        console_update_irq(s);
        qemu_chr_fe_accept_input(&s->chr);
    }
    return taken;
}

static bool console_can_send(void *opaque)
{
    PTOConsoleState *s = opaque;

    return s->output->len < OUTPUT_SIZE;
}

/* Pass on what the backend takes now. False if some must wait. */
static bool console_flush(PTOConsoleState *s)
{
    while (s->output->len) {
        int sent = qemu_chr_fe_write(&s->chr, s->output->data, s->output->len);

        if (sent < 0 && errno == EAGAIN) {
            return false;
        }
        /* After an error nobody is listening. */
        g_byte_array_remove_range(s->output, 0,
                                  sent > 0 ? sent : s->output->len);
    }
    return true;
}

static gboolean console_writable(void *unused, GIOCondition cond, void *opaque)
{
    PTOConsoleState *s = opaque;

    if (!console_flush(s)) {
        return G_SOURCE_CONTINUE;
    }
    s->watch = 0;
    pto_host_console_changed();
    return G_SOURCE_REMOVE;
}

static void console_send(void *opaque, const uint8_t *data, size_t size)
{
    PTOConsoleState *s = opaque;

    /* The reader's speed must not show in a run that is to be repeatable. */
    if (icount_enabled()) {
        qemu_chr_fe_write_all(&s->chr, data, size);
        return;
    }
    g_byte_array_append(s->output, data, size);
    if (!s->watch && !console_flush(s)) {
        s->watch = qemu_chr_fe_add_watch(&s->chr, G_IO_OUT | G_IO_HUP,
                                         console_writable, s);
        if (!s->watch) {
            qemu_chr_fe_write_all(&s->chr, s->output->data, s->output->len);
            g_byte_array_set_size(s->output, 0);
        }
    }
}

static bool user_wants_to_quit(void)
{
    ShutdownCause request = qemu_shutdown_requested_get();

    return request && !shutdown_caused_by_guest(request);
}

/* A guest's last words wait for their reader, unless the user says to quit. */
static void console_shutdown(Notifier *notifier, void *opaque)
{
    PTOConsoleState *s = container_of(notifier, PTOConsoleState, shutdown);
    ShutdownCause *cause = opaque;

    if (!s->watch || !shutdown_caused_by_guest(*cause) ||
        shutdown_action == SHUTDOWN_ACTION_PAUSE) {
        return;
    }
    pause_all_vcpus();
    while (s->watch && !user_wants_to_quit()) {
        main_loop_wait(false);
    }
}

/* The backend, also if the monitor shares it, if it is of this type. */
static Object *console_backend(PTOConsoleState *s, const char *type)
{
    Chardev *chr = qemu_chr_fe_get_driver(&s->chr);

    if (CHARDEV_IS_MUX(chr)) {
        chr = qemu_chr_fe_get_driver(&MUX_CHARDEV(chr)->chr);
    }
    return object_dynamic_cast(OBJECT(chr), type);
}

static bool console_input_ended(PTOConsoleState *s)
{
    Object *file = console_backend(s, TYPE_CHARDEV_FILE);

    /* A recording does not hold the moment at which a backend closed. */
    if (replay_mode != REPLAY_MODE_NONE) {
        return false;
    }
    return s->input_closed || !qemu_chr_fe_backend_connected(&s->chr) ||
           console_backend(s, TYPE_CHARDEV_NULL) ||
           (file && !FD_CHARDEV(file)->ioc_in);
}

/* Whether someone may be typing. A replay must get the recording's answer. */
static bool console_is_terminal(void *opaque)
{
    if (replay_mode != REPLAY_MODE_NONE) {
        return true;
    }
    if (console_backend(opaque, TYPE_CHARDEV_STDIO)) {
        return isatty(STDIN_FILENO);
    }
    return !console_backend(opaque, TYPE_CHARDEV_FILE) &&
           !console_backend(opaque, TYPE_CHARDEV_PIPE);
}

static ssize_t console_host_read(void *opaque, uint8_t *data, size_t size)
{
    PTOConsoleState *s = opaque;

    if (fifo8_is_empty(&s->input) && !console_input_ended(s)) {
        return -EAGAIN;
    }
    return console_take(s, data, size);
}

const PTOHostConsoleOps pto_console_host_ops = {
    .read = console_host_read,
    .can_write = console_can_send,
    .write = console_send,
    .is_terminal = console_is_terminal,
};

static uint64_t console_read(void *opaque, hwaddr offset, unsigned size)
{
    PTOConsoleState *s = opaque;
    uint8_t byte = 0;

    switch (offset) {
    case A_DATA:
        console_take(s, &byte, 1);
        return byte;
    case A_STATUS:
        return (console_can_send(s) ? R_STATUS_CAN_SEND_MASK : 0) |
               (fifo8_is_empty(&s->input) ? 0 : R_STATUS_HAS_INPUT_MASK);
    case A_CONTROL:
        return s->interrupt_enabled;
    default:
        return 0;
    }
}

static void console_write(void *opaque, hwaddr offset, uint64_t value,
                          unsigned size)
{
    PTOConsoleState *s = opaque;
    uint8_t byte = value;

    switch (offset) {
    case A_DATA:
        console_send(s, &byte, 1);
        if (s->output->len > OUTPUT_SIZE) {
            pto_host_console_overrun();
        }
        break;
    case A_CONTROL:
        s->interrupt_enabled = FIELD_EX32(value, CONTROL, INPUT_INTERRUPT);
        console_update_irq(s);
        break;
    default:
        qemu_log_mask(LOG_GUEST_ERROR, "%s: offset %" HWADDR_PRIu
                      " is read-only\n", TYPE_PTO_CONSOLE, offset);
    }
}

static const MemoryRegionOps console_ops = {
    .read = console_read,
    .write = console_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 1, .max_access_size = 8 },
    .impl = { .min_access_size = 1, .max_access_size = 4 },
};

static int console_can_receive(void *opaque)
{
    PTOConsoleState *s = opaque;

    /* What came now would be overwritten. */
    if (runstate_check(RUN_STATE_INMIGRATE)) {
        return 0;
    }
    return fifo8_num_free(&s->input);
}

static void console_receive(void *opaque, const uint8_t *data, int size)
{
    PTOConsoleState *s = opaque;

    fifo8_push_all(&s->input, data, MIN(size, console_can_receive(s)));
    console_update_irq(s);
    pto_host_console_changed();
}

static void console_event(void *opaque, QEMUChrEvent event)
{
    PTOConsoleState *s = opaque;

    if (event == CHR_EVENT_OPENED) {
        s->input_closed = false;
    } else if (event == CHR_EVENT_CLOSED && replay_mode == REPLAY_MODE_NONE) {
        s->input_closed = true;
        pto_host_console_changed();
    }
}

/* PEs that were saved while they waited may now have another backend. */
static void console_vm_state_changed(void *opaque, bool running, RunState state)
{
    PTOConsoleState *s = opaque;

    if (running && replay_mode == REPLAY_MODE_NONE) {
        qemu_chr_fe_accept_input(&s->chr);
        pto_host_console_changed();
    }
}

/* Unread input stays, as it would have if it had been typed a little later. */
static void console_reset_hold(Object *obj, ResetType type)
{
    PTOConsoleState *s = PTO_CONSOLE(obj);

    s->interrupt_enabled = false;
    console_update_irq(s);
}

static void console_realize(DeviceState *dev, Error **errp)
{
    PTOConsoleState *s = PTO_CONSOLE(dev);

    s->output = g_byte_array_new();
    s->shutdown.notify = console_shutdown;
    qemu_register_shutdown_notifier(&s->shutdown);
    fifo8_create(&s->input, INPUT_SIZE);
    qemu_chr_fe_set_handlers(&s->chr, console_can_receive, console_receive,
                             console_event, NULL, s, NULL, true);
    qemu_add_vm_change_state_handler(console_vm_state_changed, s);
}

static void console_init(Object *obj)
{
    PTOConsoleState *s = PTO_CONSOLE(obj);

    memory_region_init_io(&s->mmio, obj, &console_ops, s, TYPE_PTO_CONSOLE,
                          REGISTERS_SIZE);
    sysbus_init_mmio(SYS_BUS_DEVICE(obj), &s->mmio);
    sysbus_init_irq(SYS_BUS_DEVICE(obj), &s->irq);
}

static int console_post_load(void *opaque, int version_id)
{
    PTOConsoleState *s = opaque;

    if (s->input.head >= INPUT_SIZE || s->input.num > INPUT_SIZE) {
        fifo8_reset(&s->input);
        return -EINVAL;
    }
    return 0;
}

static const VMStateDescription vmstate_console = {
    .name = TYPE_PTO_CONSOLE,
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = console_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_FIFO8(input, PTOConsoleState),
        VMSTATE_BOOL(interrupt_enabled, PTOConsoleState),
        VMSTATE_END_OF_LIST()
    },
};

static const Property console_properties[] = {
    DEFINE_PROP_CHR("chardev", PTOConsoleState, chr),
};

static void console_class_init(ObjectClass *oc, void *data)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->realize = console_realize;
    dc->vmsd = &vmstate_console;
    device_class_set_props(dc, console_properties);
    RESETTABLE_CLASS(oc)->phases.hold = console_reset_hold;
}

static const TypeInfo console_types[] = {
    {
        .name = TYPE_PTO_CONSOLE,
        .parent = TYPE_SYS_BUS_DEVICE,
        .instance_size = sizeof(PTOConsoleState),
        .instance_init = console_init,
        .class_init = console_class_init,
    },
};

DEFINE_TYPES(console_types)
