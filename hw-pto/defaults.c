/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What follows from the files to boot: the ISA, and the machine's defaults
 */
#include "qemu/osdep.h"
#include "qemu/accel.h"
#include "qemu/config-file.h"
#include "qemu/cutils.h"
#include "qemu/datadir.h"
#include "qemu/error-report.h"
#include "qemu/option.h"
#include "qapi/error.h"
#include "qobject/qdict.h"
#include "hw/core/generic-loader.h"
#include "cpu.h"
#include "isa/origin.h"
#include "observe/origin.h"
#include "process.h"
#include "profile.h"
#include "virt.h"

/* Apart from the system's QEMU, whose own directory this one may share. */
#define EXAMPLES_DIR CONFIG_PREFIX "/share/qemu-system-pto"

#define STACK_SIZE (2 * MiB)

/* For a process (D19) */
#define ALL_PROCESS_STACKS (PTO_PES_PER_CORE * PTO_PROCESS_STACK)
#define PROCESS_HEAP (1 * GiB)
#define MAX_PROCESS_IMAGE (16 * GiB)

/* The fork's link for bare metal calls all memory its heap. */
#define ENDLESS_SEGMENT (64 * GiB)

static PTOImage *open_image(const char *name, Error **errp)
{
    g_autofree char *found = qemu_find_file(QEMU_FILE_TYPE_BIOS, name);

    return pto_image_open(name, found ?: name, errp);
}

static bool open_images(PTOVirtState *s, Error **errp)
{
    ERRP_GUARD();
    const MachineState *ms = MACHINE(s);
    const char *const names[VIRT_IMAGES] = {
        ms->firmware, ms->kernel_filename, ms->initrd_filename,
    };

    qemu_add_data_dir(get_relocated_path(EXAMPLES_DIR));
    for (int i = 0; i < VIRT_IMAGES; i++) {
        PTOImage *image = names[i] ? open_image(names[i], errp) : NULL;

        if (image && (i == VIRT_KERNEL ||
                      (i == VIRT_FIRMWARE && pto_image_is_elf(image)))) {
            pto_image_read_executable(image, errp);
        }
        s->images[i] = image;
        if (*errp) {
            error_prepend(errp, "%s: ", names[i]);
            return false;
        }
    }
    return true;
}

typedef struct Choosing {
    PTOVirtState *s;
    PTOIsaChoice choice;
    char *by; /* the file that has decided */
} Choosing;

static bool follow_file(Choosing *choosing, const char *name, PTOSpan file,
                        Error **errp)
{
    PTOVirtState *s = choosing->s;
    g_autofree char *remark = NULL;
    PTOIsa isa;

    if (!pto_isa_choose(&isa, &choosing->choice, file, "-cpu max,", &remark)) {
        error_setg(errp, "%s: %s; -M virt,isa-check=off runs it anyway", name,
                   remark);
        return false;
    }
    if (choosing->by && s->isa_check && memcmp(&isa, &s->isa, sizeof(isa))) {
        g_autofree char *ours = pto_isa_settings(&isa);
        g_autofree char *theirs = pto_isa_settings(&s->isa);

        error_setg(errp, "%s needs %s, but %s needs %s", name, ours,
                   choosing->by, theirs);
        return false;
    }
    if (remark) {
        warn_report("%s: %s", name, remark);
    }
    s->isa = isa;
    pto_origin_set_compiler(pto_file_compiler(file, &isa));
    g_free(choosing->by);
    choosing->by = g_strdup(name);
    return true;
}

/* Such a file may be only data, so it counts just if its marks stand out. */
static int follow_loader(void *opaque, QemuOpts *opts, Error **errp)
{
    Choosing *choosing = opaque;
    PTOReleaseId release =
        choosing->by ? choosing->s->isa.release : choosing->choice.release;
    const char *name = qemu_opt_get(opts, "file");
    g_autoptr(PTOImage) image =
        name && !g_strcmp0(qemu_opt_get(opts, "driver"), TYPE_GENERIC_LOADER)
            ? open_image(name, NULL) : NULL;

    return image && pto_image_read_executable(image, NULL) &&
           (pto_file_dialect(image->file) != PTO_DIALECT_ASL ||
            pto_file_needs_other_release(image->file, release)) &&
           !follow_file(choosing, name, image->file, errp);
}

static bool choose_isa(PTOVirtState *s, Error **errp)
{
    g_autoptr(Object) pe = object_new(MACHINE(s)->cpu_type);
    Choosing choosing = { s, PTO_CPU(pe)->isa_choice };
    bool chosen = true;

    choosing.choice.unchecked = !s->isa_check;
    for (int i = 0; i < VIRT_IMAGES && chosen; i++) {
        const PTOImage *image = s->images[i];

        chosen = !image || !image->segments ||
                 follow_file(&choosing, image->name, image->file, errp);
    }
    chosen = chosen && !qemu_opts_foreach(qemu_find_opts("device"),
                                          follow_loader, &choosing, errp);
    if (chosen && !choosing.by) {
        chosen = follow_file(&choosing, "-cpu", (PTOSpan) {}, errp);
    }
    g_free(choosing.by);
    return chosen;
}

/* Where the room after the program and the devices begins. */
static uint64_t fit_process_image(PTOImage *program)
{
    const MemMapEntry *last_device = &pto_virt_memmap[VIRT_DEVICES - 1];

    for (int i = 0; i < program->segments->len; i++) {
        PTOSegment *segment = &g_array_index(program->segments, PTOSegment, i);

        if (segment->size >= ENDLESS_SEGMENT) {
            segment->size = segment->contents.size;
        }
    }
    return ROUND_UP(CLAMP(pto_image_end(program),
                          last_device->base + last_device->size,
                          MAX_PROCESS_IMAGE), 256 * MiB);
}

static bool is_given(const QDict *given, const char *name)
{
    QDict *fields = qdict_get_qdict(given, name);

    return fields && qdict_size(fields);
}

/* @room is for those of all PEs. */
static uint64_t process_stack_size(PTOVirtState *s, uint64_t room)
{
    return s->stack_size ?:
           CLAMP(pow2floor(MIN(room, ALL_PROCESS_STACKS) /
                           MACHINE(s)->smp.cpus),
                 STACK_SIZE, PTO_PROCESS_STACK);
}

uint64_t pto_virt_stack_size(PTOVirtState *s)
{
    if (!pto_virt_runs_process(s)) {
        return s->stack_size ?: STACK_SIZE;
    }
    return process_stack_size(s, MACHINE(s)->ram_size / 4);
}

bool pto_virt_runs_process(PTOVirtState *s)
{
    return s->images[VIRT_KERNEL] && !s->images[VIRT_FIRMWARE] &&
           s->isa.dialect != PTO_DIALECT_ASL;
}

static void size_process(PTOVirtState *s, const QDict *given)
{
    MachineState *ms = MACHINE(s);
    uint64_t image_end = fit_process_image(s->images[VIRT_KERNEL]);

    if (pto_isa_dialect(&s->isa)->runs_on_a_core && !is_given(given, "smp") &&
        pto_process_wants_core(s->images[VIRT_KERNEL])) {
        ms->smp.cpus = ms->smp.max_cpus = ms->smp.cores = PTO_PES_PER_CORE;
    }
    /* A memory backend overrides this. */
    if (!is_given(given, "memory")) {
        uint64_t stacks = ms->smp.cpus * process_stack_size(s, UINT64_MAX);

        ms->ram_size = ms->maxram_size =
            image_end + PROCESS_HEAP + ROUND_UP(stacks, 2 * MiB);
    }
}

bool pto_virt_choose_defaults(MachineState *ms, const QDict *given,
                              Error **errp)
{
    PTOVirtState *s = PTO_VIRT_MACHINE(ms);

    if (!open_images(s, errp) || !choose_isa(s, errp)) {
        return false;
    }
    if (pto_virt_runs_process(s)) {
        size_process(s, given);
    }
    if (!qdict_haskey(given, "syscall-register")) {
        s->syscall_register = pto_isa_dialect(&s->isa)->call_register;
    }
    if (!qdict_haskey(given, "schedule")) {
        /* Only in turns does a PE spin equally long in every run. */
        s->lockstep = pto_isa_dialect(&s->isa)->runs_on_a_core ||
                      (pto_profile_is_wanted() && ms->smp.cpus > 1);
    }
    if (s->lockstep) {
        object_register_sugar_prop(ACCEL_CLASS_NAME("tcg"), "thread", "single",
                                   false);
    }
    return true;
}
