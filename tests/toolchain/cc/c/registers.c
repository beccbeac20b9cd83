/* SPDX-License-Identifier: GPL-2.0-or-later */
#include <pto/sysreg.h>
#include "expect.h"

register long *current asm("tp");
register long global asm("gp");
register long counter asm("s1");
register char *stack asm("sp");

NOINLINE long count(void)
{
    asm volatile("addi %0, 1, ->%0" : "+r"(counter));
    return ++counter;
}

NOINLINE void *grandparent(void)
{
    return __builtin_frame_address(1);
}

NOINLINE void *parent(void)
{
    void *volatile frame = __builtin_frame_address(0);

    return frame == grandparent() ? frame : 0;
}

NOINLINE long chained(void)
{
    register long chain asm("t2");

    asm volatile("" : "=r"(chain));
    return chain;
}

int main(void)
{
    long slots[2] = { 7, 8 }, seen;
    long (*volatile nested)(void) = chained;

    __builtin_unwind_init();
    current = slots;
    EXPECT(pto_sysreg_read(PTO_SR_THREAD_PTR) == (long)slots);
    EXPECT(current[1] == 8);
    asm volatile("ldi %1, ->%0" : "=r"(seen) : "m"(*current));
    EXPECT(seen == 7);
    asm volatile("addi %0, 8, ->%0" : "+r"(current));
    EXPECT(pto_sysreg_read(PTO_SR_THREAD_PTR) == (long)&slots[1]);
    asm volatile("ldi [%1], ->%0"
                 : "=r"(seen) : "r"(__builtin_thread_pointer()) : "memory");
    EXPECT(seen == 8);

    global = 5;
    global += seen;
    EXPECT(pto_sysreg_read(PTO_SR_GLOBAL_PTR) == 13);

    counter = 40;
    EXPECT(count() == 42 && counter == 42);
    counter = 1;
    seen = count();
    counter = 0;
    EXPECT(seen == 3);

    EXPECT(stack <= (char *)slots && (char *)slots < stack + 200);
    EXPECT(parent());
    EXPECT(__builtin_call_with_static_chain(nested(), slots) == (long)slots);
    return 0;
}
