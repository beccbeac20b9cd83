/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the checker has found, as text and as JSON
 */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qobject/qdict.h"
#include "qobject/qlist.h"
#include "qobject/qnum.h"
#include "observe/backtrace.h"
#include "observe/check/findings.h"
#include "observe/check/internal.h"
#include "observe/debug-info.h"
#include "observe/symbols.h"
#include "observe/unwind.h"

#define MAX_LISTED_FRAMES 32

struct Finding {
    QDict *fields;
    GString *text;
    char *key; /* its kind and lines */
    bool follows_overflow; /* whose harm it may only be */
};

static const char *const kind_names[] = {
    [FINDING_OVERRUN] = "overrun",     [FINDING_FREED] = "freed",
    [FINDING_NULL] = "null",           [FINDING_READ_ONLY] = "read-only",
    [FINDING_STACK] = "stack",         [FINDING_RACE] = "race",
};

static QList *findings, *unchecked;
static GHashTable *keys;

static void make_lists(void)
{
    if (!findings) {
        findings = qlist_new();
        unchecked = qlist_new();
        keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
}

void pto_checker_cannot(const char *format, ...)
{
    g_autofree char *text = NULL;
    va_list args;

    va_start(args, format);
    text = g_strdup_vprintf(format, args);
    va_end(args);
    QEMU_LOCK_GUARD(&pto_checker_lock);
    make_lists();
    if (g_hash_table_add(keys, g_strdup(text))) {
        warn_report("check: %s", text);
        qlist_append_str(unchecked, text);
    }
}

bool pto_is_news(PTOPlace *place, FindingKind kind)
{
    return !(qatomic_read(&place->reported) & BIT(kind)) &&
           !(qatomic_fetch_or(&place->reported, BIT(kind)) & BIT(kind));
}

void pto_position_at(CheckedPE *pe, const PTOPlace *place,
                     PTOPosition *position)
{
    *position = (PTOPosition) { .pc = place->pc };
    memcpy(position->gpr, pe->late_gpr ?: pe->env->gpr, sizeof(position->gpr));
}

static void list_frames_at(QList *frames, uint64_t pc, uint64_t site)
{
    PTOSourceLine lines[PTO_MAX_INLINED];
    unsigned count = pto_source_lines(site, lines);

    for (unsigned n = 0; n < count; n++) {
        const char *function = lines[n].function ?: pto_symbol_name(site);
        QDict *frame = qdict_new();

        qdict_put(frame, "pc", qnum_from_uint(pc));
        if (*function) {
            qdict_put_str(frame, "function", function);
        }
        if (lines[n].file) {
            qdict_put_str(frame, "file", lines[n].file);
            qdict_put_int(frame, "line", lines[n].line);
        }
        qlist_append(frames, frame);
    }
}

static const char *operation_at(const PTOPlace *place, PTOTouch touch)
{
    return place->name ?: touch_is_atomic(touch) || touch == PTO_TOUCH_OBSERVE
                              ? "an atomic"
                              : touch_writes(touch) ? "a store" : "a load";
}

/* Gives the list for its frames. */
static QList *add_access(Finding *finding, unsigned pe, const PTOPlace *place,
                         PTOTouch touch)
{
    const char *operation = operation_at(place, touch);
    const char *noun = strchr(operation, ' ');
    QDict *access = qdict_new();
    QList *frames = qlist_new();

    qdict_put_int(access, "pe", pe);
    qdict_put_str(access, "operation", noun ? noun + 1 : operation);
    qdict_put_bool(access, "write", touch_writes(touch));
    qdict_put(access, "frames", frames);
    qlist_append(qdict_get_qlist(finding->fields, "accesses"), access);
    return frames;
}

/* A function of the library has many instructions, but one line calls it. */
static char *lines_of(const PTOPlace *place)
{
    GString *text = g_string_new(NULL);

    if (place->caller && !place->frame) {
        g_string_printf(text, "%s, called from ", pto_symbol_name(place->pc));
    }
    pto_append_place(text, place->caller ? place->caller - 1 : place->pc);
    return g_string_free(text, false);
}

static void describe_object(Finding *finding, const Region *object)
{
    if (object->kind) {
        qdict_put_str(finding->fields, "object", object->name ?:
                      object->kind == REGION_HEAP ? "heap" : "stack");
    }
    if (object->made) {
        g_string_append(finding->text, "\n  The block was allocated in ");
        pto_append_place(finding->text, object->made - 1);
    }
    if (object->freed) {
        g_string_append(finding->text, "\n  and freed in ");
        pto_append_place(finding->text, object->freed - 1);
    }
}

Finding *pto_finding_new(FindingKind kind, CheckedPE *pe, const PTOPlace *place,
                         PTOTouch touch, uint64_t address, const Region *object,
                         const char *format, ...)
{
    Finding *finding = g_new(Finding, 1);
    GString *text = g_string_new(NULL);
    PTOPosition position;
    QList *frames;
    PTOWalk walk;
    va_list args;

    g_string_printf(text, "PE%u: ", pe->number);
    if (kind != FINDING_STACK) {
        g_string_append_printf(text, "%s ", operation_at(place, touch));
    }
    va_start(args, format);
    g_string_append_vprintf(text, format, args);
    va_end(args);

    *finding = (Finding) {
        qdict_new(), text, lines_of(place),
        qatomic_read(&pto_checker.has_overflowed) && !pe->late_gpr,
    };
    qdict_put_str(finding->fields, "kind", kind_names[kind]);
    qdict_put_str(finding->fields, "message", text->str);
    qdict_put(finding->fields, "address", qnum_from_uint(address));
    qdict_put(finding->fields, "accesses", qlist_new());

    pto_position_at(pe, place, &position);
    pto_append_backtrace_from(text, pe->env, &position);
    describe_object(finding, object);
    frames = add_access(finding, pe->number, place, touch);
    pto_walk_begin(&walk, pe->env, &position);
    do {
        list_frames_at(frames, walk.frame.pc, walk.frame.site);
    } while (qlist_size(frames) < MAX_LISTED_FRAMES &&
             strcmp(pto_symbol_name(walk.frame.site), "main") &&
             pto_walk_next(&walk));
    return finding;
}

void pto_finding_add_earlier(Finding *finding, const Record *earlier)
{
    const PTOPlace *place = earlier->place;
    unsigned pe = earlier->stamp % CHECKED_PES;
    QList *frames = add_access(finding, pe, place, earlier->touch);
    g_autofree char *mine = lines_of(place), *other = finding->key;
    bool is_first = strcmp(mine, other) < 0;

    list_frames_at(frames, place->pc, place->pc);
    if (place->caller) {
        list_frames_at(frames, place->caller, place->caller - 1);
    }
    g_string_append_printf(
        finding->text, "\n  Nothing orders it with PE%u, where %s %s it in %s",
        pe, operation_at(place, earlier->touch),
        touch_writes(earlier->touch) ? "wrote" : "read", mine);
    finding->key = g_strjoin("\n", is_first ? mine : other,
                             is_first ? other : mine, NULL);
}

void pto_finding_add_remark(Finding *finding, const char *line)
{
    g_string_append_printf(finding->text, "\n  %s", line);
}

void pto_suspect_race(PTOPlace *place, PTOTouch touch, const Record *earlier)
{
    g_autofree char *here = NULL, *there = NULL;

    if (!pto_is_news(place, FINDING_SUSPICION)) {
        return;
    }
    QEMU_LOCK_GUARD(&pto_checker_lock);
    here = lines_of(place);
    there = lines_of(earlier->place);
    pto_checker_cannot("%s in %s may race with an earlier access, such as %s in "
                       "%s; to tell, raise -M check-memory",
                       operation_at(place, touch), here,
                       operation_at(earlier->place, earlier->touch), there);
}

void pto_finding_free(Finding *finding)
{
    qobject_unref(finding->fields);
    g_string_free(finding->text, true);
    g_free(finding->key);
    g_free(finding);
}

void pto_finding_report(Finding *finding)
{
    const char *kind = qdict_get_str(finding->fields, "kind");

    QEMU_LOCK_GUARD(&pto_checker_lock);
    make_lists();
    if (!finding->follows_overflow &&
        g_hash_table_add(keys, g_strjoin("\n", kind, finding->key, NULL))) {
        error_report("check: %s", finding->text->str);
        qdict_put_str(finding->fields, "text", finding->text->str);
        qlist_append(findings, qobject_ref(finding->fields));
    }
    pto_finding_free(finding);
}

QDict *pto_checker_finish(void)
{
    QDict *report = qdict_new();

    QEMU_LOCK_GUARD(&pto_checker_lock);
    pto_races_finish();
    make_lists();
    qdict_put(report, "findings", qlist_copy(findings));
    qdict_put(report, "unchecked", qlist_copy(unchecked));
    return report;
}
