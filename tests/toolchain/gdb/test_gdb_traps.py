# SPDX-License-Identifier: GPL-2.0-or-later
"""Backtraces through traps, and from where there is no code."""

import re

import pytest

from support.session import debug, functions
from support.snippets import SET_HANDLER, TRAPPING


@pytest.mark.parametrize("stack", ["stack + 1024", "0x0ffff000 + 4096"],
                         ids=["below", "above"])
def test_into_the_interrupted_code(pto, stack):
    elf = pto.compile(TRAPPING.replace("stack + 1024", stack), "-g", "-O0")
    said = debug(pto, elf, "break serve", "continue", "bt", "frame 3",
                 "print twice", "print n", "x/i $pc")
    assert functions(said[2]) == ["serve", "vector", "<signal", "work", "main"]
    assert re.findall(r"\.c:(\d+)", said[2])[-2:] == ["17", "22"]
    assert said.values() == [42, 21]
    assert "lwi" in said[-1]


def test_at_every_instruction_of_nested_handlers(pto):
    said = debug(pto, SET_HANDLER + """
        call    victim
        C.BSTOP
victim: FENTRY  [ra ~ s0], sp!, 16
        call    leaf
        FRET.STK [ra ~ s0], sp!, 16
leaf:   C.BSTART.STD
        ebreak  0
        ret
handler:
        C.BSTART.SYS
        la      second, ->t
        ssrset  t#1, EVBASE
        li      0x8000, ->sp
        C.BSTART DIRECT, common
common: C.BSTART.STD
        ebreak  0
second: C.BSTART.STD
        nop
        nop
        nop""", "break *handler", "continue", *["bt", "stepi"] * 11)
    traces = [" ".join(functions(text)) for text in said[2::2]]
    rest = "<signal leaf victim _start"
    assert list(dict.fromkeys(traces)) == [
        f"handler {rest}", f"common {rest}", f"second <signal common {rest}"]


def test_from_a_null_pointer(pto):
    elf = pto.compile("""
        void (*volatile callback)(void);
        int notify(void) { callback(); return 1; }
        int main(void) { return notify() + 1; }""", "-g", "-O0")
    said = debug(pto, elf, "continue", "bt")
    assert functions(said[1]) == ["??", "notify", "main"]
