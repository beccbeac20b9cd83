/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Following the ELF file and the CPU's properties, before anything runs
 */
#include "qemu/osdep.h"
#include <sys/prctl.h>
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qemu/error-report.h"
#include "qemu.h"
#include "user-internals.h"
#include "loader.h"
#include "isa/origin.h"
#include "linux-user/process.h"
#include "observe/debug-info.h"
#include "observe/origin.h"

/* The start-up code of the bare board's C library, which needs that board. */
#define BOARD_RUNTIME "__pto_start"

PTOProgram pto_program = { .tile_capacity = PTO_TILE_CAPACITY };

/* Each new thread's CPU is given the same values again. */
static void set_pes(Object *obj, Visitor *v, const char *name, void *opaque,
                    Error **errp)
{
    uint32_t pes;

    if (!visit_type_uint32(v, name, &pes, errp)) {
        return;
    }
    if (pes != 1 && (!pes || pes % PTO_PES_PER_CORE || pes > PTO_MAX_PES)) {
        error_setg(errp, "pes must be 1, or a multiple of %d up to %d",
                   PTO_PES_PER_CORE, PTO_MAX_PES);
    } else if (!pto_program.pes) {
        pto_program.pes = pes;
    }
}

static void set_tile_capacity(Object *obj, Visitor *v, const char *name,
                              void *opaque, Error **errp)
{
    uint64_t size;

    if (visit_type_size(v, name, &size, errp) &&
        pto_check_tile_capacity(size, errp) && !pto_program.cpu_type) {
        pto_program.tile_capacity = size;
    }
}

void pto_program_add_properties(ObjectClass *oc)
{
    object_class_property_add(oc, "pes", "uint32", NULL, set_pes, NULL, NULL);
    object_class_property_add(oc, "tile-capacity", "size", NULL,
                              set_tile_capacity, NULL, NULL);
}

static bool choose_isa(const PTOImage *image, const char *cpu_type,
                       Error **errp)
{
    g_autoptr(Object) pe = object_new(cpu_type);
    g_autofree char *remark = NULL;

    if (!pto_isa_choose(&pto_program.isa, &PTO_CPU(pe)->isa_choice, image->file,
                        "-cpu max,", &remark)) {
        error_setg(errp, "%s", remark);
        return false;
    }
    if (remark) {
        warn_report("%s: %s", image->name, remark);
    }
    pto_origin_set_compiler(pto_file_compiler(image->file, &pto_program.isa));
    return true;
}

/* D19 to D21, which here hold for linx64 too. */
static void follow_dialect(const PTOImage *image)
{
    bool wants_core = pto_process_wants_core(image);

    pto_program.pes = pto_program.pes ?: wants_core ? PTO_PES_PER_CORE : 1;
    pto_program.has_team = pto_program.pes > 1;
    pto_program.process = pto_process_of(image, true);
    guest_stack_size = MAX(guest_stack_size, PTO_PROCESS_STACK);
}

static bool follow_file(const char *cpu_type, Error **errp)
{
    g_autoptr(PTOImage) image = pto_image_open(exec_path, exec_path, errp);
    g_autoptr(GArray) symbols = NULL;

    if (!image) {
        return false;
    }
    if (!pto_image_is_elf(image)) {
        error_setg(errp, "not an ELF file");
        return false;
    }
    if (!pto_image_read_executable(image, errp) ||
        !choose_isa(image, cpu_type, errp)) {
        return false;
    }
    symbols = pto_image_symbols(image);
    if (pto_symbols_find(symbols, BOARD_RUNTIME)) {
        error_setg(errp, "built for the bare board; run it with pto-run, or "
                   "build it with --target=pto-linux-musl");
        return false;
    }
    pto_symbols_publish(symbols);
    if (pto_program.isa.dialect != PTO_DIALECT_ASL) {
        follow_dialect(image);
    }
    pto_program.pes = pto_program.pes ?: PTO_PES_PER_CORE;
    return true;
}

void pto_open_program(int fd, const char *cpu_type, const char *cpu_model)
{
    g_autofree char *name = g_path_get_basename(exec_path);
    Error *error = NULL;

    if (!follow_file(cpu_type, &error)) {
        error_reportf_err(error, "%s: ", exec_path);
        exit(EXIT_FAILURE);
    }
    pto_program.cpu_type = cpu_type;
    pto_program.cpu_model = cpu_model;
    pto_debug_info_map(fd);
    /* For ps and pidof, as after an execve(). */
    prctl(PR_SET_NAME, name);
}
