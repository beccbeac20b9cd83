/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Sleeping until a doorbell rings or a time comes
 */
#include "layout.h"
#include "runtime.h"

/* About as long as a sleep and a wake-up would take. */
#define SPINS 2000

static volatile uint32_t *const doorbells = (volatile uint32_t *)DOORBELLS;

/* Exchange a register of the ring that this PE runs in, which is 0 or 1. */
#define EXCHANGE(address, value) ({                                     \
    uint64_t old;                                                       \
    if (pto_sysreg_read(PTO_SR_CORE_STATE) & RING_MASK) {               \
        old = pto_sysreg_read(PTO_SR_OF_RING(address, 1));              \
        pto_sysreg_write(PTO_SR_OF_RING(address, 1), value);            \
    } else {                                                            \
        old = pto_sysreg_read(address);                                 \
        pto_sysreg_write(address, value);                               \
    }                                                                   \
    old;                                                                \
})

/* What ends a sleep is masked meanwhile, so that it reaches no handler. */
static uint64_t set_enabled_interrupts(uint64_t enabled)
{
    return EXCHANGE(PTO_SR_ECONFIG, enabled);
}

static uint64_t set_alarm(uint64_t time)
{
    return EXCHANGE(PTO_SR_TIMER_TIMECMP, time);
}

/*
 * Whoever takes a PE's bit out of sleepers owes it exactly one ring.
 * The checker knows this and __pto_wake() by name, and lets them order nothing.
 */
static __attribute__((noinline)) void __pto_doze(Event *event, unsigned value)
{
    unsigned pe = pto_pe_id();
    uint64_t bit = UINT64_C(1) << pe;

    atomic_fetch_or(&event->sleepers, bit);
    if (event->value == value ||
        !(atomic_fetch_and(&event->sleepers, ~bit) & bit)) {
        while (!doorbells[pe]) {
            pto_wait_for_interrupt();
        }
        doorbells[pe] = 0;
    }
}

void __pto_wait_while(Event *event, unsigned value)
{
    for (unsigned spins = 0;
         atomic_load_explicit(&event->value, memory_order_acquire) == value;
         spins++) {
        if (spins >= SPINS) {
            uint64_t enabled = set_enabled_interrupts(0);

            __pto_doze(event, value);
            set_enabled_interrupts(enabled);
        }
    }
}

/* Call this after changing the value. */
void __pto_wake(Event *event)
{
    uint64_t sleepers =
        event->sleepers ? atomic_exchange(&event->sleepers, 0) : 0;

    for (; sleepers; sleepers &= sleepers - 1) {
        doorbells[__builtin_ctzl(sleepers)] = 1;
    }
}

void __pto_sleep_until(uint64_t time)
{
    uint64_t enabled = set_enabled_interrupts(0);
    uint64_t alarm = set_alarm(time);

    while (pto_time_ns() < time) {
        pto_wait_for_interrupt();
    }
    set_alarm(alarm);
    set_enabled_interrupts(enabled);
}
