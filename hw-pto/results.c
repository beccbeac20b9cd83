/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Getting results out of a program: stopping it, and writing its memory
 */
#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qobject/qlist.h"
#include "qobject/qstring.h"
#include "system/system.h"
#include "host/exit.h"
#include "process.h"
#include "results.h"

typedef struct Dump {
    MemMapEntry range;
    char *path;
    int fd;
} Dump;

static char *stop_at;
static QList *dump_options;
static GArray *dumps;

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

/* Dumps */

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
static bool add_dump(PTOVirtState *s, const GArray *symbols, const char *text,
                     Error **errp)
{
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    Dump dump;

    if (g_strv_length(parts) != 2) {
        error_setg(errp, "it must be SYMBOL=FILE or ADDRESS:SIZE=FILE");
        return false;
    }
    if (!find_range(s, symbols, parts[0], &dump.range, errp)) {
        return false;
    }
    dump.fd = qemu_create(parts[1], O_WRONLY, 0666, errp);
    if (dump.fd < 0) {
        return false;
    }
    dump.path = g_strdup(parts[1]);
    g_array_append_val(dumps, dump);
    return true;
}

static bool write_dump(const Dump *dump)
{
    const uint8_t *ram = memory_region_get_ram_ptr(current_machine->ram);

    /* Only a regular file can be cut. */
    return (!ftruncate(dump->fd, 0) || errno == EINVAL) &&
           qemu_write_full(dump->fd, ram + dump->range.base,
                           dump->range.size) == dump->range.size &&
           !close(dump->fd);
}

/* Whichever way the emulator ends: the debugger's kill just calls exit(). */
static void write_dumps(Notifier *notifier, void *data)
{
    for (int i = 0; i < dumps->len && phase_check(PHASE_MACHINE_READY); i++) {
        const Dump *dump = &g_array_index(dumps, Dump, i);

        if (!write_dump(dump)) {
            error_report("%s: %s", dump->path, strerror(errno));
            pto_note_failure();
        }
    }
}

bool pto_results_init(PTOVirtState *s, Error **errp)
{
    ERRP_GUARD();
    static Notifier at_exit = { .notify = write_dumps };
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(PTOSymbol));
    const QListEntry *entry;

    for (int i = 0; i < VIRT_IMAGES && (stop_at || dump_options); i++) {
        if (s->images[i] && s->images[i]->segments) {
            g_autoptr(GArray) own = pto_image_symbols(s->images[i]);

            g_array_append_vals(symbols, own->data, own->len);
        }
    }
    if (stop_at && !set_stop(symbols, errp)) {
        error_prepend(errp, "stop-at=%s: ", stop_at);
        return false;
    }
    if (!dump_options) {
        return true;
    }
    dumps = g_array_new(false, false, sizeof(Dump));
    QLIST_FOREACH_ENTRY(dump_options, entry) {
        const char *text = qstring_get_str(qobject_to(QString, entry->value));

        if (!add_dump(s, symbols, text, errp)) {
            error_prepend(errp, "dump=%s: ", text);
            return false;
        }
    }
    qemu_add_exit_notifier(&at_exit);
    return true;
}

/* Properties */

static void set_stop_at(Object *obj, const char *value, Error **errp)
{
    g_free(stop_at);
    stop_at = g_strdup(value);
}

/* One string, or a list of them: dump.0=...,dump.1=... */
static void set_dump(Object *obj, Visitor *v, const char *name, void *opaque,
                     Error **errp)
{
    QObject *value;
    const QListEntry *entry;

    if (!visit_type_any(v, name, &value, errp)) {
        return;
    }
    qobject_unref(dump_options);
    dump_options = qobject_to(QList, value);
    if (!dump_options) {
        dump_options = qlist_new();
        qlist_append_obj(dump_options, value);
    }
    QLIST_FOREACH_ENTRY(dump_options, entry) {
        if (qobject_type(entry->value) != QTYPE_QSTRING) {
            error_setg(errp, "several dumps are dump.0, dump.1 and so on");
            return;
        }
    }
}

void pto_results_add_properties(ObjectClass *oc)
{
    object_class_property_add_str(oc, "stop-at", NULL, set_stop_at);
    object_class_property_set_description(oc, "stop-at",
        "Symbol or address at which a PE exits with 0");
    object_class_property_add(oc, "dump", "any", NULL, set_dump, NULL, NULL);
    object_class_property_set_description(oc, "dump",
        "Memory to write at the end, as SYMBOL=FILE or ADDRESS:SIZE=FILE; "
        "several are dump.0, dump.1 and so on");
}
