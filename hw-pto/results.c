/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Getting data into a program's memory, stopping it, and getting results out
 */
#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qobject/qlist.h"
#include "qobject/qstring.h"
#include "exec/address-spaces.h"
#include "system/reset.h"
#include "system/runstate.h"
#include "system/system.h"
#include "host/exit.h"
#include "process.h"
#include "results.h"

typedef struct Dump {
    MemMapEntry range;
    char *path;
    int fd;
} Dump;

typedef struct Load {
    hwaddr base;
    char *data;
    size_t size;
} Load;

static char *stop_at, *load_at;
static QList *dump_options, *load_options;
static GArray *dumps, *loads;
static bool loads_are_due;

/* Places */

/* Whether this is C++'s name, or a function's own, for such a variable. */
static bool stands_for(const char *symbol, const char *name)
{
    g_autofree char *counted = g_strdup_printf("%zu%s", strlen(name), name);
    const char *dot = strchr(symbol, '.');

    return g_str_has_prefix(symbol, "_Z")
               ? g_str_has_suffix(symbol, counted) ||
                     (g_str_has_suffix(symbol, "E") &&
                      g_strrstr(symbol, counted) ==
                          symbol + strlen(symbol) - strlen(counted) - 1)
               : dot && g_str_equal(dot + 1, name);
}

static bool is_named(const char *symbol, const char *name)
{
    return g_str_equal(symbol, name);
}

/* Sets @found to the one symbol that matches, if there is any. */
static bool search(const GArray *symbols, const char *name,
                   bool (*matches)(const char *symbol, const char *name),
                   const PTOSymbol **found, Error **errp)
{
    for (int i = 0; i < symbols->len; i++) {
        const PTOSymbol *symbol = &g_array_index(symbols, PTOSymbol, i);

        if (!matches(symbol->name, name)) {
            continue;
        }
        if (*found && (*found)->address != symbol->address) {
            error_setg(errp, "'%s' could be %s at 0x%" PRIx64 " or %s at 0x%"
                       PRIx64, name, (*found)->name, (*found)->address,
                       symbol->name, symbol->address);
            return false;
        }
        *found = symbol;
    }
    return true;
}

/* An address, which has no size, or a symbol. */
static bool find_place(const GArray *symbols, const char *text,
                       MemMapEntry *place, Error **errp)
{
    const PTOSymbol *symbol = NULL;

    *place = (MemMapEntry) {};
    if (g_ascii_isdigit(*text) && !qemu_strtou64(text, NULL, 0, &place->base)) {
        return true;
    }
    if (!search(symbols, text, is_named, &symbol, errp) ||
        (!symbol && !search(symbols, text, stands_for, &symbol, errp))) {
        return false;
    }
    if (!symbol) {
        error_setg(errp, "the program has no symbol '%s'", text);
        return false;
    }
    *place = (MemMapEntry) { symbol->address, symbol->size };
    return true;
}

/* Stopping */

static G_NORETURN void stop(CPUPTOState *env)
{
    bql_lock(); /* leaving the CPU loop unlocks it */
    pto_process_exit(env, EXIT_SUCCESS);
}

static bool set_stop(const GArray *symbols, Error **errp)
{
    MemMapEntry place;
    CPUState *cs;

    if (!find_place(symbols, stop_at, &place, errp)) {
        return false;
    }
    if (place.base & 1) {
        error_setg(errp, "no instruction starts at an odd address");
        return false;
    }
    CPU_FOREACH(cs) {
        PTO_CPU(cs)->cfg.stop_address = place.base;
        PTO_CPU(cs)->cfg.stop = stop;
    }
    return true;
}

/* Dumps and loads */

static bool find_range(PTOVirtState *s, const GArray *symbols, const char *text,
                       MemMapEntry *range, Error **errp)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", 2);

    if (!find_place(symbols, parts[0] ?: "", range, errp)) {
        return false;
    }
    if (parts[1] && qemu_strtosz(parts[1], NULL, &range->size)) {
        error_setg(errp, "'%s' is no size", parts[1]);
    } else if (!range->size) {
        error_setg(errp, "its size is not known; give it as %s:SIZE", parts[0]);
    } else if (!pto_virt_is_ram(s, range->base, range->size)) {
        error_setg(errp, "it is not all in RAM");
    } else {
        return true;
    }
    return false;
}

/* The file is opened now, so that no long run ends with nowhere to write. */
static bool add_dump(PTOVirtState *s, const GArray *symbols, const char *what,
                     const char *path, Error **errp)
{
    Dump dump;

    if (!find_range(s, symbols, what, &dump.range, errp)) {
        return false;
    }
    dump.fd = qemu_create(path, O_WRONLY, 0666, errp);
    if (dump.fd < 0) {
        return false;
    }
    dump.path = g_strdup(path);
    g_array_append_val(dumps, dump);
    return true;
}

/* Whichever way the emulator ends: the debugger's kill just calls exit(). */
static void write_dumps(Notifier *notifier, void *data)
{
    const uint8_t *ram = memory_region_get_ram_ptr(current_machine->ram);

    for (int i = 0; i < dumps->len && phase_check(PHASE_MACHINE_READY); i++) {
        const Dump *dump = &g_array_index(dumps, Dump, i);

        if (!pto_replace_contents(dump->fd, ram + dump->range.base,
                                  dump->range.size)) {
            error_report("%s: %s", dump->path, strerror(errno));
            pto_note_failure();
        }
    }
}

static bool add_load(PTOVirtState *s, const GArray *symbols, const char *what,
                     const char *path, Error **errp)
{
    g_autoptr(GError) error = NULL;
    MemMapEntry range;
    Load load;

    if (!find_range(s, symbols, what, &range, errp)) {
        return false;
    }
    if (!g_file_get_contents(path, &load.data, &load.size, &error)) {
        error_setg(errp, "%s", error->message);
        return false;
    }
    if (load.size != range.size) {
        error_setg(errp, "the file has %zu bytes, but %s has %" PRIu64,
                   load.size, what, range.size);
        g_free(load.data);
        return false;
    }
    load.base = range.base;
    g_array_append_val(loads, load);
    return true;
}

/* The first PE to arrive does it, and any other waits. */
static void make_loads(void)
{
    BQL_LOCK_GUARD();
    for (int i = 0; i < loads->len && loads_are_due; i++) {
        const Load *load = &g_array_index(loads, Load, i);

        address_space_write(&address_space_memory, load->base,
                            MEMTXATTRS_UNSPECIFIED, load->data, load->size);
    }
    loads_are_due = false;
}

static void reset_loads(void *unused)
{
    loads_are_due = !runstate_check(RUN_STATE_INMIGRATE);
}

static void check_loads(Notifier *notifier, void *data)
{
    if (loads_are_due) {
        error_report("nothing was loaded, as control never arrived at %s",
                     load_at);
        pto_note_failure();
    }
}

/* A program's start-up clears .bss, and its constructors may fill it. */
static bool schedule_loads(PTOVirtState *s, const GArray *symbols, Error **errp)
{
    static Notifier at_exit = { .notify = check_loads };
    MemMapEntry place;
    CPUState *cs;

    if (!load_at) {
        load_at = pto_symbols_find(symbols, "main")
                      ? g_strdup("main")
                      : g_strdup_printf("0x%" PRIx64, s->boot.reset_pc);
    }
    if (!find_place(symbols, load_at, &place, errp)) {
        return false;
    }
    CPU_FOREACH(cs) {
        PTO_CPU(cs)->cfg.arrive_address = place.base;
        PTO_CPU(cs)->cfg.arrive = make_loads;
    }
    qemu_register_reset(reset_loads, NULL);
    qemu_add_exit_notifier(&at_exit);
    return true;
}

typedef bool Adder(PTOVirtState *s, const GArray *symbols, const char *what,
                   const char *path, Error **errp);

static bool add_all(PTOVirtState *s, const GArray *symbols, const char *name,
                    const QList *options, Adder *add, Error **errp)
{
    ERRP_GUARD();
    const QListEntry *entry;

    QLIST_FOREACH_ENTRY(options, entry) {
        const char *text = qstring_get_str(qobject_to(QString, entry->value));
        g_auto(GStrv) parts = g_strsplit(text, "=", 2);

        if (g_strv_length(parts) != 2) {
            error_setg(errp, "it must be SYMBOL=FILE or ADDRESS:SIZE=FILE");
        }
        if (*errp || !add(s, symbols, parts[0], parts[1], errp)) {
            error_prepend(errp, "%s=%s: ", name, text);
            return false;
        }
    }
    return true;
}

bool pto_results_init(PTOVirtState *s, Error **errp)
{
    ERRP_GUARD();
    static Notifier at_exit = { .notify = write_dumps };
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(PTOSymbol));
    bool names_places = stop_at || dump_options || load_options;

    for (int i = 0; i < VIRT_IMAGES && names_places; i++) {
        if (s->images[i] && s->images[i]->segments) {
            g_autoptr(GArray) own = pto_image_symbols(s->images[i]);

            g_array_append_vals(symbols, own->data, own->len);
        }
    }
    if (stop_at && !set_stop(symbols, errp)) {
        error_prepend(errp, "stop-at=%s: ", stop_at);
        return false;
    }
    if (load_options) {
        loads = g_array_new(false, false, sizeof(Load));
        if (!add_all(s, symbols, "load", load_options, add_load, errp)) {
            return false;
        }
        if (!schedule_loads(s, symbols, errp)) {
            error_prepend(errp, "load-at=%s: ", load_at);
            return false;
        }
    }
    if (dump_options) {
        dumps = g_array_new(false, false, sizeof(Dump));
        qemu_add_exit_notifier(&at_exit);
        return add_all(s, symbols, "dump", dump_options, add_dump, errp);
    }
    return true;
}

/* Properties */

static void set_stop_at(Object *obj, const char *value, Error **errp)
{
    g_free(stop_at);
    stop_at = g_strdup(value);
}

static void set_load_at(Object *obj, const char *value, Error **errp)
{
    g_free(load_at);
    load_at = g_strdup(value);
}

/* One string, or a list of them: dump.0=...,dump.1=... */
static void set_list(Object *obj, Visitor *v, const char *name, void *opaque,
                     Error **errp)
{
    QList **options = opaque;
    QObject *value;
    const QListEntry *entry;

    if (!visit_type_any(v, name, &value, errp)) {
        return;
    }
    qobject_unref(*options);
    *options = qobject_to(QList, value);
    if (!*options) {
        *options = qlist_new();
        qlist_append_obj(*options, value);
    }
    QLIST_FOREACH_ENTRY(*options, entry) {
        if (qobject_type(entry->value) != QTYPE_QSTRING) {
            error_setg(errp, "several %ss are %s.0, %s.1 and so on", name, name,
                       name);
            return;
        }
    }
}

void pto_results_add_properties(ObjectClass *oc)
{
    object_class_property_add_str(oc, "stop-at", NULL, set_stop_at);
    object_class_property_set_description(oc, "stop-at",
        "Symbol or address at which a PE exits with 0");
    object_class_property_add(oc, "dump", "any", NULL, set_list, NULL,
                              &dump_options);
    object_class_property_set_description(oc, "dump",
        "Memory to write at the end, as SYMBOL=FILE or ADDRESS:SIZE=FILE; "
        "several are dump.0, dump.1 and so on");
    object_class_property_add(oc, "load", "any", NULL, set_list, NULL,
                              &load_options);
    object_class_property_set_description(oc, "load",
        "Memory to fill from a file, given as for dump");
    object_class_property_add_str(oc, "load-at", NULL, set_load_at);
    object_class_property_set_description(oc, "load-at",
        "Symbol or address at which the loads are made (default: main, or else "
        "the entry point)");
}
