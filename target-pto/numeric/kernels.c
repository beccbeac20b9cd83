/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which code paths the host can run, and the table of kernels for each.
 */
#include "qemu/osdep.h"
#include <pthread.h>
#include <stdatomic.h>
#include "internal.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

struct PTOKernels {
    PTOKernelPath path;
    atomic_bool is_filled;
    size_t first; /* of host_paths; the narrower ones serve too */
    PTOKernel by_op[PTO_K_COUNT][PTO_DTYPE_CODES];
    PTOKernel conversions[PTO_DTYPE_CODES][PTO_DTYPE_CODES]; /* to, from */
};

typedef const PTOKernelBody *BodyTable;

#define TABLE(name) name,
#define PATH(name, path) \
    { path, (BodyTable[]) { PTO_BODY_TABLES(TABLE, name) NULL } },

static const struct {
    PTOKernelPath path;
    const BodyTable *tables;
} host_paths[] = {
    PTO_VECTOR_PATHS(PATH)
    { PTO_PATH_SOFTFLOAT, (BodyTable[]) { NULL } },
};

const char *const pto_kernel_path_names[PTO_PATH_COUNT] = {
    [PTO_PATH_AUTO] = "auto",
    [PTO_PATH_SOFTFLOAT] = "softfloat",
    [PTO_PATH_SSE2] = "sse2",
    [PTO_PATH_AVX2] = "avx2",
    [PTO_PATH_AVX512] = "avx512",
    [PTO_PATH_NEON] = "neon",
};

/* For one of host_paths.  QEMU's cpuinfo knows neither FMA nor F16C. */
static bool cpu_can_run(PTOKernelPath path)
{
#ifdef __x86_64__
    unsigned eax, ebx, ecx, edx;

    switch (path) {
    case PTO_PATH_AVX512:
        return __builtin_cpu_supports("avx512f") &&
               __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && cpu_can_run(PTO_PATH_AVX2);
    case PTO_PATH_AVX2:
        return __builtin_cpu_supports("avx2") &&
               __builtin_cpu_supports("fma") &&
               __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
    default:
        break;
    }
#endif
    return true;
}

static PTODataType unsigned_type(PTODataType type)
{
    return PTO_U64 + ctz32(64 / pto_type_bits(type));
}

/* The type whose kernel for @op gives the same bits as that of @type. */
static PTODataType equivalent_type(PTOKernelOp op, PTODataType type)
{
    bool is_float = pto_type_kind(type) == PTO_KIND_FLOAT;

    switch (op) {
    case PTO_K_AND ... PTO_K_SHL:
    case PTO_K_NOT:
    case PTO_K_SELECT:
    case PTO_K_BROADCAST:
    case PTO_K_TRANSPOSE:
        return unsigned_type(type);
    case PTO_K_ADD ... PTO_K_MUL:
    case PTO_K_FMA:
    case PTO_K_ROW_SUM ... PTO_K_ROW_PROD:
    case PTO_K_COL_SUM ... PTO_K_COL_PROD:
        return is_float ? type : unsigned_type(type);
    case PTO_K_NEG:
    case PTO_K_EQ ... PTO_K_NE:
        return is_float ? equivalent_type(PTO_K_MIN, type)
                        : unsigned_type(type);
    case PTO_K_MIN ... PTO_K_MAX:
    case PTO_K_ABS:
    case PTO_K_RELU:
    case PTO_K_LT ... PTO_K_GE:
    case PTO_K_ROW_MIN ... PTO_K_ROW_MAX:
    case PTO_K_COL_MIN ... PTO_K_COL_MAX:
        return type == PTO_TF32 || type == PTO_HF32 ? PTO_FP32 : type;
    default:
        return type;
    }
}

static PTOKernelFn *choose_driver(const PTOKernels *kernels, PTOKernelOp op)
{
    switch (op) {
    case PTO_K_EXPDIF:
    case PTO_K_EXPDIF_FP32:
        return kernels->path == PTO_PATH_SOFTFLOAT ? pto_drive_map
                                                   : pto_drive_expdif;
    case PTO_K_TRANSPOSE:
        return pto_drive_transpose;
    case PTO_K_ROW_SUM ... PTO_K_ROW_MAX:
    case PTO_K_COL_SUM ... PTO_K_COL_MAX:
        return pto_drive_reduction;
    case PTO_K_ROW_ARGMIN ... PTO_K_ROW_ARGMAX:
    case PTO_K_COL_ARGMIN ... PTO_K_COL_ARGMAX:
        return pto_drive_arg_reduction;
    default:
        return pto_drive_map;
    }
}

static PTOKernel *slot(PTOKernels *kernels, PTOKernelOp op, PTODataType type,
                       PTODataType to)
{
    return op == PTO_K_CONVERT ? &kernels->conversions[to][type]
                               : &kernels->by_op[op][type];
}

/* A conversion with no body of its own may be made of two that have one. */
static bool has_two_steps(PTOKernels *kernels, PTODataType to, PTODataType from)
{
    PTODataType middle = pto_intermediate_type(to, from);
    bool exact = pto_type_bits(from) < 32 || from == PTO_TF32 ||
                 from == PTO_HF32;

    return exact && kernels->conversions[middle][from].bodies[0] &&
           kernels->conversions[to][middle].bodies[0];
}

/* Completes a kernel whose bodies have been added. */
static void finish_kernel(PTOKernels *kernels, PTOKernelOp op, PTODataType type,
                          PTODataType to)
{
    PTOKernel *k = slot(kernels, op, type, to);

    if (op == PTO_K_FMOD && pto_type_kind(type) != PTO_KIND_FLOAT) {
        op = PTO_K_REM;
    }
    if (op != PTO_K_CONVERT) {
        type = to = equivalent_type(op, type);
        *k = *slot(kernels, op, type, to);
    }
    k->kernels = kernels;
    k->op = op;
    k->type = type;
    k->to = to;
    k->bits = pto_operand_bits(op, type, to);
    k->driver = op == PTO_K_CONVERT && !k->bodies[0] &&
                has_two_steps(kernels, to, type)
                ? pto_drive_two_conversions : choose_driver(kernels, op);
}

static void add_bodies(PTOKernels *kernels, const PTOKernelBody *body)
{
    for (; body->run; body++) {
        const PTOKernelBody **end =
            slot(kernels, body->op, body->type, body->to)->bodies;

        while (*end) {
            end++;
        }
        *end = body;
    }
}

static void __attribute__((noinline)) fill(PTOKernels *kernels)
{
    for (size_t i = kernels->first; i < ARRAY_SIZE(host_paths); i++) {
        for (const BodyTable *t = host_paths[i].tables; *t; t++) {
            add_bodies(kernels, *t);
        }
    }

    for (unsigned type = 0; type < PTO_DTYPE_CODES; type++) {
        if (!pto_type_valid(type)) {
            continue;
        }
        for (unsigned op = 0; op < PTO_K_COUNT; op++) {
            finish_kernel(kernels, op, type, type);
        }
        for (unsigned to = 0; to < PTO_DTYPE_CODES; to++) {
            if (pto_type_valid(to)) {
                finish_kernel(kernels, PTO_K_CONVERT, type, to);
            }
        }
    }
}

const PTOKernels *pto_kernels_get(PTOKernelPath path)
{
    static PTOKernels tables[ARRAY_SIZE(host_paths)];

    for (size_t i = 0; i < ARRAY_SIZE(host_paths); i++) {
        if ((path == PTO_PATH_AUTO || path == host_paths[i].path) &&
            cpu_can_run(host_paths[i].path)) {
            tables[i].path = host_paths[i].path;
            tables[i].first = i;
            return &tables[i];
        }
    }
    return NULL;
}

PTOKernelPath pto_kernels_path(const PTOKernels *kernels)
{
    return kernels->path;
}

/* At the first use, so that a program without tiles starts sooner. */
static inline const PTOKernels *filled(const PTOKernels *kernels)
{
    static pthread_mutex_t filling = PTHREAD_MUTEX_INITIALIZER;
    PTOKernels *table = (PTOKernels *)kernels;

    if (unlikely(!table->is_filled)) {
        pthread_mutex_lock(&filling);
        if (!table->is_filled) {
            fill(table);
            table->is_filled = true;
        }
        pthread_mutex_unlock(&filling);
    }
    return kernels;
}

const PTOKernel *pto_kernel(const PTOKernels *kernels, PTOKernelOp op,
                            PTODataType type)
{
    return &filled(kernels)->by_op[op][type];
}

const PTOKernel *pto_convert_kernel(const PTOKernels *kernels, PTODataType to,
                                    PTODataType from)
{
    return &filled(kernels)->conversions[to][from];
}

unsigned pto_kernel_run(const PTOKernel *kernel, const PTOKernelArgs *args)
{
    return kernel->driver(kernel, args);
}
