/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The console of the PTO virt board
 */
#include "qemu/osdep.h"
#include <glib-unix.h>
#include "qemu/error-report.h"
#include "qemu/fifo8.h"
#include "qemu/main-loop.h"
#include "hw/irq.h"
#include "hw/qdev-properties.h"
#include "hw/qdev-properties-system.h"
#include "hw/registerfields.h"
#include "hw/sysbus.h"
#include "migration/vmstate.h"
#include "system/cpus.h"
#include "system/replay.h"
#include "system/runstate.h"
#include "system/runstate-action.h"
#include "hw/core/cpu.h"
#include "console.h"
#include "pe/warning.h"
#include "console-line.h"
#include "host/exit.h"
#include "host/hostcall.h"
#include "host/wait.h"
#include "system/deadlock.h"
#include "system/shutdown.h"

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
    PTOConsoleLine line;
    Notifier shutdown;

    /* Sent, as far as the guest knows, and so no part of its saved state. */
    GByteArray *output;
    guint watch;
    int untold_error; /* why some of it was lost */

    Fifo8 input;
    GByteArray *excess; /* a recording lags, and delivers more than fits */
    bool input_closed;
    bool end_recorded; /* the same under record, where only a read may see it */
    bool interrupt_enabled;
    guint stdin_watch;
};

static bool console_has_input(PTOConsoleState *s)
{
    return !fifo8_is_empty(&s->input) ||
           (s->line.host_stdio && pto_host_recorded(pto_stdin_has_byte()));
}

static gboolean stdin_readable(int fd, GIOCondition condition, void *opaque)
{
    PTOConsoleState *s = opaque;

    s->stdin_watch = 0;
    s->input_closed = !console_has_input(s);
    qemu_set_irq(s->irq, s->interrupt_enabled && !s->input_closed);
    if (s->input_closed) {
        pto_device_fell_silent();
    }
    return G_SOURCE_REMOVE;
}

static void console_update_irq(PTOConsoleState *s)
{
    bool level = s->interrupt_enabled && console_has_input(s);

    qemu_set_irq(s->irq, level);
    if (!s->line.host_stdio || !s->interrupt_enabled || level) {
        return;
    }
    if (replay_mode != REPLAY_MODE_NONE) {
        warn_report_once("the console's interrupt can be recorded only with "
                         "-serial");
    } else if (!s->stdin_watch) {
        s->stdin_watch = g_unix_fd_add(STDIN_FILENO, G_IO_IN | G_IO_HUP,
                                       stdin_readable, s);
    }
}

bool pto_console_may_interrupt(const PTOConsoleState *s)
{
    return s->interrupt_enabled && !s->input_closed;
}

static void console_refill(PTOConsoleState *s)
{
    size_t size = MIN(s->excess->len, fifo8_num_free(&s->input));

    if (size) {
        fifo8_push_all(&s->input, s->excess->data, size);
        g_byte_array_remove_range(s->excess, 0, size);
    }
    console_update_irq(s);
}

static size_t console_take(PTOConsoleState *s, uint8_t *data, size_t size)
{
    size_t taken = MIN(size, fifo8_num_used(&s->input));

    if (taken) {
        fifo8_pop_buf(&s->input, data, taken);
        console_refill(s);
        qemu_chr_fe_accept_input(&s->line.chr);
    }
    return taken;
}

static uint8_t console_take_byte(PTOConsoleState *s)
{
    uint8_t byte = 0;

    if (!console_take(s, &byte, 1) && s->line.host_stdio) {
        byte = pto_host_recorded(replay_mode == REPLAY_MODE_PLAY
                                     ? 0 : pto_stdin_take_byte());
        console_update_irq(s);
    }
    return byte;
}

static bool console_can_send(const PTOConsoleState *s)
{
    return s->output->len < OUTPUT_SIZE;
}

bool pto_console_is_behind(const PTOConsoleState *s)
{
    return s->line.host_stdio && s->output->len;
}

/* Pass on what the backend takes now. False if some must wait. */
static bool console_flush(PTOConsoleState *s)
{
    while (s->output->len) {
        int sent = pto_line_write(&s->line, s->output->data, s->output->len);

        if (sent == -EAGAIN) {
            return false;
        }
        if (sent < 0) {
            s->untold_error = -sent;
        }
        g_byte_array_remove_range(s->output, 0,
                                  sent < 0 ? s->output->len : sent);
    }
    return true;
}

static gboolean console_writable(PTOConsoleLine *line)
{
    PTOConsoleState *s = container_of(line, PTOConsoleState, line);

    if (!console_flush(s)) {
        return G_SOURCE_CONTINUE;
    }
    s->watch = 0;
    pto_host_changed();
    return G_SOURCE_REMOVE;
}

/* Gives the errno, if these bytes are lost or some before them were. */
static int console_send(PTOConsoleState *s, const uint8_t *data, size_t size)
{
    int error;

    if (pto_runs_repeat()) {
        return -pto_host_recorded(pto_line_write_all(&s->line, data, size));
    }
    if (!s->untold_error) {
        g_byte_array_append(s->output, data, size);
    }
    if (!s->watch && !console_flush(s)) {
        s->watch = pto_line_watch(&s->line);
        if (!s->watch) {
            s->untold_error = -pto_line_write_all(&s->line, s->output->data,
                                                  s->output->len);
            g_byte_array_set_size(s->output, 0);
        }
    }
    error = s->untold_error;
    s->untold_error = 0;
    return error;
}

/* A store has no result, so its failure ends the machine. */
static void console_send_byte(PTOConsoleState *s, uint8_t byte)
{
    int error = console_send(s, &byte, 1);

    if (error) {
        pto_note_lost_output(error);
        pto_end_machine(EXIT_FAILURE);
    } else if (s->output->len > OUTPUT_SIZE) {
        pto_host_halt();
    }
}

/* A guest's last words wait for their reader, unless the user says to quit. */
static void console_shutdown(Notifier *notifier, void *opaque)
{
    PTOConsoleState *s = container_of(notifier, PTOConsoleState, shutdown);
    ShutdownCause *cause = opaque;

    if (s->watch && shutdown_caused_by_guest(*cause) &&
        shutdown_action != SHUTDOWN_ACTION_PAUSE) {
        pause_all_vcpus();
        while (s->watch && !pto_user_wants_to_quit()) {
            main_loop_wait(false);
        }
    }
    if (s->untold_error) {
        pto_note_lost_output(s->untold_error);
    }
}

bool pto_console_is_terminal(PTOConsoleState *s)
{
    return pto_line_is_terminal(&s->line);
}

int64_t pto_console_read(PTOConsoleState *s, uint8_t *data, size_t size)
{
    if (fifo8_is_empty(&s->input) &&
        !pto_host_recorded(s->input_closed || s->end_recorded ||
                           pto_line_is_silent(&s->line))) {
        return PTO_HOST_BLOCKED;
    }
    return console_take(s, data, size);
}

int64_t pto_console_write(PTOConsoleState *s, const uint8_t *data, size_t size)
{
    int error;

    if (!console_can_send(s)) {
        return PTO_HOST_BLOCKED;
    }
    error = console_send(s, data, size);
    if (error && error != EPIPE) {
        /* Whatever the guest says of it goes the same way. */
        warn_report_once("cannot write to the console: %s", strerror(error));
    }
    return -error ?: (int64_t)size;
}

static uint64_t console_read(void *opaque, hwaddr offset, unsigned size)
{
    PTOConsoleState *s = opaque;

    switch (offset) {
    case A_DATA:
        return console_take_byte(s);
    case A_STATUS:
        return (console_can_send(s) ? R_STATUS_CAN_SEND_MASK : 0) |
               (console_has_input(s) ? R_STATUS_HAS_INPUT_MASK : 0);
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

    switch (offset) {
    case A_DATA:
        console_send_byte(s, value);
        break;
    case A_CONTROL:
        s->interrupt_enabled = FIELD_EX32(value, CONTROL, INPUT_INTERRUPT);
        console_update_irq(s);
        break;
    default:
        pto_log_guest_error(current_cpu ? current_cpu->mem_io_pc : 0,
                            "%s: offset %" HWADDR_PRIu " is read-only",
                            TYPE_PTO_CONSOLE, offset);
    }
}

static const MemoryRegionOps console_ops = {
    .read = console_read,
    .write = console_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid = { .min_access_size = 1, .max_access_size = 8 },
    .impl = { .min_access_size = 1, .max_access_size = 4 },
};

/* Recorded input is delivered by the PEs' thread, which sleeps if they do. */
static void deliver_recorded_input(void)
{
    if (replay_mode == REPLAY_MODE_RECORD && !replay_can_snapshot()) {
        qemu_clock_notify(QEMU_CLOCK_VIRTUAL);
    }
}

static int console_can_receive(void *opaque)
{
    PTOConsoleState *s = opaque;

    deliver_recorded_input();
    /* What came now would be overwritten. */
    if (runstate_check(RUN_STATE_INMIGRATE)) {
        return 0;
    }
    return fifo8_num_free(&s->input);
}

static void console_receive(void *opaque, const uint8_t *data, int size)
{
    PTOConsoleState *s = opaque;

    s->end_recorded |= !size;
    g_byte_array_append(s->excess, data, size);
    console_refill(s);
    pto_host_changed();
}

static void console_event(void *opaque, QEMUChrEvent event)
{
    PTOConsoleState *s = opaque;
    Chardev *chr = qemu_chr_fe_get_driver(&s->line.chr);

    if (event == CHR_EVENT_OPENED) {
        s->input_closed = false;
    } else if (event == CHR_EVENT_CLOSED && replay_mode == REPLAY_MODE_NONE) {
        s->input_closed = true;
        pto_host_changed();
    } else if (event == CHR_EVENT_CLOSED && pto_line_ends_once(&s->line) &&
               qemu_chr_has_feature(chr, QEMU_CHAR_FEATURE_REPLAY)) {
        /* A recording holds no events, but it holds input of no bytes. */
        qemu_chr_be_write(chr, (const uint8_t *)"", 0);
        deliver_recorded_input();
    }
}

/* PEs that were saved while they waited may now have another backend. */
static void console_vm_state_changed(void *opaque, bool running, RunState state)
{
    PTOConsoleState *s = opaque;

    if (running && replay_mode == REPLAY_MODE_NONE) {
        qemu_chr_fe_accept_input(&s->line.chr);
        console_update_irq(s);
        pto_host_changed();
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

    pto_line_init(&s->line);
    s->line.writable = console_writable;
    s->output = g_byte_array_new();
    s->excess = g_byte_array_new();
    s->shutdown.notify = console_shutdown;
    qemu_register_shutdown_notifier(&s->shutdown);
    fifo8_create(&s->input, INPUT_SIZE);
    qemu_chr_fe_set_handlers(&s->line.chr, console_can_receive,
                             console_receive, console_event, NULL, s, NULL,
                             true);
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

    g_byte_array_set_size(s->excess, 0);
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
    DEFINE_PROP_CHR("chardev", PTOConsoleState, line.chr),
    DEFINE_PROP_BOOL("host-stdio", PTOConsoleState, line.host_stdio, false),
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
