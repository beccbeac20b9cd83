# SPDX-License-Identifier: GPL-2.0-or-later
"""Handlers that fault for ever, and those that only fault often."""

import pytest

from support.snippets import EXIT, SET_HANDLER

FAULT = "C.BSTART.STD; li 1, ->t; ldi [t#1, 0], ->t"
DONE = "C.BSTOP\ndone: C.BSTART.STD; li 9, ->a0" + EXIT


def program(handler, sp=1):
    return (f"{SET_HANDLER} li {sp}, ->sp\nfirst: ebreak 0; C.BSTOP\n"
            f"handler: {handler}\n{DONE}")


@pytest.mark.parametrize("handler", [
    ".word 0x27",
    FAULT,
    "FENTRY [ra ~ s0], sp!, 16",
    "C.BSTART DIRECT, 1f; C.BSTOP; 1: .word 0x27",
    f"C.BSTART.STD; addi s0, 1, ->s0; {FAULT}",
    "C.BSTART.STD; addi s0, 8, ->s0; C.BSTART.STD; ldi.u [s0, 1], ->t",
    # Two faults in turn
    f"C.BSTART COND, 1f; xori s0, 1, ->s0; setc.eq s0, zero; {FAULT}; 1:"
    "C.BSTART.STD; ebreak 0",
    # It returns, but has mended nothing
    "C.BSTART.SYS; addi s0, 1, ->s0; acre 0",
])
def test_a_loop_is_found(pto, handler):
    result = pto.run(program(handler))
    assert result.returncode == 1
    assert "trap loop" in result.stderr.splitlines()[0]
    assert "faults was SW_BREAKPOINT in first at " in result.stderr


def test_a_handler_that_recurses_is_stopped_early(pto):
    result = pto.run(program(f"FENTRY [ra ~ s0], sp!, 16; {FAULT}", 0x40000))
    assert "The first of these 2049 faults" in result.stderr


@pytest.mark.parametrize("count", [
    "addi s0, 1, ->s0; mov s0, ->t",
    "ldi [zero, 0], ->t; addi t#1, 1, ->t; sdi t#1, [zero, 0]",
], ids=["register", "memory"])
@pytest.mark.parametrize("again", [FAULT, "C.BSTART.SYS; acre 0"],
                         ids=["faults", "retries"])
def test_a_handler_may_fault_often_if_it_gets_on(pto, count, again):
    assert pto.run(program(f"""
        C.BSTART COND, done
        {count}
        li      100000, ->u
        setc.eq t#1, u#1
        {again}""")).returncode == 9


def test_a_handler_may_leave_by_longjmp_without_end(pto):
    assert pto.run(pto.compile("""
        #include <setjmp.h>
        jmp_buf back;
        volatile int count;
        void handler(void) { longjmp(back, 1); }
        __attribute__((aligned(4))) void vector(void) { handler(); }
        int main(void)
        {
            __asm__ volatile("ssrset %0, EVBASE" :: "r"(vector));
            setjmp(back);
            return ++count < 300000 ? *(volatile int *)1 : 9;
        }""")).returncode == 9


def test_a_loop_does_not_flood_the_log(pto):
    logged = pto.run(program(FAULT), "-d", "guest_errors").stderr
    assert logged.count("Further repeats") == 1
    assert logged.count("PE0: TPC") == 258
