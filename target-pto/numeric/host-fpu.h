/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The state of the host's FPU.  A plug-in or a library may have changed it,
 * so vector code that computes in floating point runs between these calls.
 */
#ifndef PTO_NUMERIC_HOST_FPU_H
#define PTO_NUMERIC_HOST_FPU_H

#include "element.h"

/*
 * A control word of zero is IEEE 754's default: round to nearest even, keep
 * subnormals and trap nothing.  The exceptions are those of the status word.
 */
#if defined(__x86_64__)

#define HOST_FPU_TINY_BEFORE_ROUNDING false

enum {
    MXCSR_STATUS = 0x3f,
    MXCSR_DEFAULT = 0x1f80,
};

static inline uint32_t mxcsr_read(void)
{
    uint32_t mxcsr;

    asm volatile("stmxcsr %0" : "=m"(mxcsr) : : "memory");
    return mxcsr;
}

static inline uint64_t host_fpu_control(void)
{
    return (mxcsr_read() & ~MXCSR_STATUS) ^ MXCSR_DEFAULT;
}

/* One read tells both, and a read is slow. */
#define HOST_FPU_HAS_IS_READY

static inline bool host_fpu_is_ready(unsigned clear)
{
    uint32_t flags = (clear & PTO_FLAG_NV) | (clear & ~PTO_FLAG_NV) << 1;

    return (mxcsr_read() & (~MXCSR_STATUS | flags)) == MXCSR_DEFAULT;
}

static inline unsigned host_fpu_flags(void)
{
    uint32_t mxcsr = mxcsr_read();

    /* As in PTO, but for the denormal-operand flag in bit 1. */
    return (mxcsr & PTO_FLAG_NV) | (mxcsr >> 1 & PTO_FLAG_ALL & ~PTO_FLAG_NV);
}

/* Also clears the flags. */
static inline void host_fpu_set_control(uint64_t control)
{
    uint32_t mxcsr = control ^ MXCSR_DEFAULT;

    asm volatile("ldmxcsr %0" : : "m"(mxcsr) : "memory");
}

#elif defined(__aarch64__)

#define HOST_FPU_TINY_BEFORE_ROUNDING true

static inline uint64_t host_fpu_control(void)
{
    uint64_t fpcr;

    asm volatile("mrs %0, fpcr" : "=r"(fpcr) : : "memory");
    return fpcr;
}

static inline unsigned host_fpu_flags(void)
{
    uint64_t fpsr;

    asm volatile("mrs %0, fpsr" : "=r"(fpsr) : : "memory");
    return fpsr & PTO_FLAG_ALL;
}

/* Also clears the flags. */
static inline void host_fpu_set_control(uint64_t control)
{
    if (control != host_fpu_control()) {
        asm volatile("msr fpcr, %0" : : "r"(control) : "memory");
    }
    asm volatile("msr fpsr, xzr" : : : "memory");
}

#else

/* Other hosts have no vector path. */
#define HOST_FPU_TINY_BEFORE_ROUNDING false

static inline uint64_t host_fpu_control(void)
{
    return 0;
}

static inline unsigned host_fpu_flags(void)
{
    return 0;
}

static inline void host_fpu_set_control(uint64_t control)
{
}

#endif

#ifndef HOST_FPU_HAS_IS_READY
static inline bool host_fpu_is_ready(unsigned clear)
{
    return !host_fpu_control() && !(clear && (host_fpu_flags() & clear));
}
#endif

/*
 * Sets the default mode, and clears at least the flags in @clear, which is
 * slow only if one is set.  Returns what to give to host_fpu_leave().
 */
static inline uint64_t host_fpu_enter(unsigned clear)
{
    uint64_t control = 0;

    if (unlikely(!host_fpu_is_ready(clear))) {
        control = host_fpu_control();
        host_fpu_set_control(0);
    }
    return control;
}

static inline void host_fpu_leave(uint64_t control)
{
    if (unlikely(control)) {
        host_fpu_set_control(control);
    }
}

#endif
