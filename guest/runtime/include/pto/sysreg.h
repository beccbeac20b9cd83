/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * System registers and the instructions around them. None needs the library.
 */
#ifndef PTO_SYSREG_H
#define PTO_SYSREG_H

#include <stdint.h>

/* PTO_SR_TIME and so on. Of a register that each ring has, this is ring 0's. */
enum {
#define SYSREG(name, address, ...) PTO_SR_##name = address,
#define RING_SYSREG(name, address, ...) PTO_SR_##name = address,
#include "../../../../target-pto/isa/sysregs.def"
#undef SYSREG
#undef RING_SYSREG
};

#define PTO_SR_OF_RING(address, ring) ((address) + 0x1000 * (ring))

/* The address must be a constant. */
#define pto_sysreg_read(address) __extension__({                            \
    uint64_t pto_value_;                                                    \
    __asm__ volatile("hl.ssrget %1, ->%0" : "=r"(pto_value_) : "i"(address)); \
    pto_value_;                                                             \
})

#define pto_sysreg_write(address, value)                                    \
    __asm__ volatile("hl.ssrset %0, %1"                                     \
                     : : "r"((uint64_t)(value)), "i"(address) : "memory")

/* Sleep. Any pending interrupt ends it, whether enabled or not. */
static __inline__ void pto_wait_for_interrupt(void)
{
    __asm__ volatile("C.BSTART.SYS\n bwi zero" : : : "memory");
}

#endif
