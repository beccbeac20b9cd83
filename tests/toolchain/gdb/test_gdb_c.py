# SPDX-License-Identifier: GPL-2.0-or-later
"""The real GDB, on programs in C."""

import itertools
import re

import pytest

from support.session import debug, functions, status

PROGRAM = """\
struct pair { int low; double high; };
int total;
__attribute__((noinline)) int square(int n)
{
    int result = n * n;
    total += result;
    return result;
}
__attribute__((noinline)) int sum(int count)
{
    struct pair pair = { 0, 2.5 };
    for (int i = 1; i <= count; i++) {
        if (i > 100)
            total = -1;
        pair.low += square(i);
    }
    return pair.low;
}
__attribute__((noinline)) double half(double x) { return x / 2; }
volatile int three = 3;
int main(void)
{
    int answer = sum(three);
    answer += half(answer);
    return answer;
}
"""


@pytest.fixture
def program(pto):
    return pto.compile(PROGRAM, "-g", "-O0")


def test_next_and_step(pto, program):
    said = debug(pto, program, "start", "step", *["next"] * 6, "step",
                 "next", "next", "next", "continue")
    assert said.lines() == [23, 11, 12, 13, 15, 12, 13, 15, 5, 6, 7, 12]
    assert status(said[-1]) == 21


def test_backtrace_locals_and_finish(pto, program):
    said = debug(pto, program, "break square if n == 3", "continue", "bt",
                 "up", "info locals", "down", "finish", "finish", "break half",
                 "continue", "finish")
    assert functions(said[2]) == ["square", "sum", "main"]
    assert "sum (count=3)" in said[2]
    assert said[4] == "i = 3\npair = {low = 5, high = 2.5}\n"
    assert (said.value(6), said.value(7), said.value(10)) == (9, 14, 7)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_backtrace_at_every_instruction(pto, level):
    said = debug(pto, pto.compile(PROGRAM, "-g", level), "tbreak sum",
                 "continue", *["stepi", "bt"] * 150)
    traces = {" ".join(functions(text)) for text in said[3::2]
              if "sum" in text or "square" in text}
    assert traces == {"sum main", "square sum main"}


def test_no_breakpoint_on_a_line_that_is_skipped(pto, program):
    said = debug(pto, program, "break 14", "break 13", "break 17",
                 *["continue"] * 5)
    assert re.findall(r"Breakpoint (\d),", "".join(said)) == list("2223")
    assert status(said[-1]) == 21


def test_changing_a_variable_and_calling_a_function(pto, program):
    said = debug(pto, program, "tbreak 15", "continue", "print square(5)",
                 "print half(3)", "set var pair.low = 10", "continue")
    assert (said.value(2), said[3]) == (25, "$2 = 1.5\n")
    assert status(said[-1]) == 36


def test_calling_a_function_at_any_instruction(pto, program):
    said = debug(pto, program, "tbreak 12", "continue",
                 *["stepi", "print half(4)"] * 60, "continue")
    assert said.values() == [2] * 60
    assert status(said[-1]) == 21


def test_watching_a_variable(pto, program):
    said = debug(pto, program, "start", "watch total", *["continue"] * 3)
    assert re.findall(r"New value = (\d+)", "".join(said)) == ["1", "5", "14"]


def test_tiles_at_a_source_line(pto):
    elf = pto.compile("""\
#include <pto/tile.h>
float data[4][8] = { { 1.5 } };
int main(void)
{
    PTO_TILE(FP32, 4, 8) a;
    TLOAD(a, data, sizeof data[0]);
    TADD(a, a, a);
    TSTORE(data, sizeof data[0], a);
    return data[0][0];
}""", "-g")
    said = debug(pto, elf, "tbreak 7", "continue", "pto tile t#1", "next",
                 "pto tile t#1", "next", "print data[0][0]", "continue")
    assert said.lines() == [7, 8, 9]
    assert re.findall(r" 0: +(\S+)", said[2] + said[4]) == ["1.5", "3"]
    assert (said.values(), status(said[-1])) == ([3], 3)


def test_the_start_up_code_has_its_source(pto, program):
    assert "_start:" in debug(pto, program, "list _start")[0]


def test_reverse_next(pto, program):
    said = debug(pto, program, "tbreak 17", "continue",
                 *["reverse-next"] * 8, options=["--reverse"])
    lines = [line for line, _ in itertools.groupby(said.lines())]
    assert lines[:6] == [17, 12, 15, 13, 12, 15]


def test_reverse_step_and_finish(pto, program):
    said = debug(pto, program, "tbreak 17", "continue", "break 6",
                 "reverse-continue", "reverse-continue", "print total",
                 "reverse-step", "reverse-finish", "print i", "delete",
                 "continue", options=["--reverse"])
    assert said.lines() == [17, 6, 6, 5, 15]
    assert said.values() == [1, 2]
    assert status(said[-1]) == 21
