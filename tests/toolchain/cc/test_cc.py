# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-cc as a cc: its options, its files and its errors."""

import re
import subprocess

import pytest

FILES = {
    "include/size.h": "#define SIZE (BASE + 2)\n",
    "main.c": '#include <stdio.h>\n#include "size.h"\n'
              "int scale(int), seven(void);\n"
              'int main(void) { puts("hi"); return scale(SIZE) + seven(); }\n',
    "scale.c": "int scale(int n) { return 3 * n; }\n",
    "seven.S": "#define SEVEN 7\n.globl seven\n"
               "seven: C.BSTART.STD RET\nli SEVEN, ->a0\nC.BSTOP\n",
    "Makefile": "CPPFLAGS = -Iinclude -D BASE=4 -MMD -MP\n"
                "CFLAGS = -O2 -g -Wall -std=c11 -fPIC -pipe\n"
                "LDLIBS = -L. -lparts -lm\n"
                "main: main.o | libparts.a\n"
                "libparts.a: scale.o seven.o\n\t$(AR) rcs $@ $^\n"
                "-include *.d\n",
}
HEADERS = ["-Iinclude", "-DBASE=4"]


@pytest.fixture
def cc(pto):
    (pto.directory / "include").mkdir()
    for name, text in FILES.items():
        (pto.directory / name).write_text(text)

    def run(*arguments, input="", fails=False):
        result = pto.tool("pto-cc", *arguments, input=input)
        assert result.returncode == fails, result.stderr
        return result.stderr if fails else result.stdout
    return run


def outcome(pto, name):
    result = pto.run(pto.directory / name)
    return result.stdout.strip(), result.returncode


def test_make(pto, cc):
    def make():
        return subprocess.check_output(
            ["make", f'CC="{pto.build_dir}/pto-cc"'], cwd=pto.directory,
            text=True)

    make()
    assert outcome(pto, "main") == ("hi", 25)
    (pto.directory / "include/size.h").write_text("#define SIZE 1\n")
    commands = make()
    assert "main.c" in commands and "scale.c" not in commands
    assert outcome(pto, "main") == ("hi", 10)


def test_each_stage_feeds_the_next(pto, cc):
    cc("-E", *HEADERS, "main.c", "-o", "main.i")
    cc("-S", "-O1", "-g", "main.i", "scale.c")
    cc("-c", "main.s", "scale.s", "seven.S")
    (pto.directory / "objects").write_text("main.o 'scale.o'\nseven.o\n")
    cc("@objects")
    assert outcome(pto, "a.out") == ("hi", 25)


def test_a_source_as_people_save_it(pto, cc):
    (pto.directory / "my größe.c").write_bytes(
        "\ufeffint größe = 5; /* \xe9 */\r\nint main(void)\r\n{\r\n"
        '\treturn größe + sizeof("#;/*\\n\\"t0 é");\r\n}'.encode())
    cc("-g", "my größe.c", "-o", "my program")
    assert outcome(pto, "my program") == ("", 5 + 12)


def test_dependencies(pto, cc):
    assert cc("-MM", *HEADERS, "main.c").split() == [
        "main.o:", "main.c", "include/size.h"]
    assert "stdio.h" in cc("-M", *HEADERS, "main.c")
    cc("-c", *HEADERS, "main.c", "-MD", "-MF", "deps", "-MT", "goal")
    assert (pto.directory / "deps").read_text().startswith("goal: main.c")


def test_macros_say_pto_and_not_riscv(cc):
    macros = cc("-dM", "-E", "-")
    assert "#define __pto__ 1" in macros and "riscv" not in macros.lower()


def test_warnings_are_shown_once(pto):
    result = pto.tool("pto-cc", "-Wall", "-c", "-xc", "-", "-o/dev/null",
                      input="void f(void) { int unused; }")
    assert result.returncode == 0
    assert result.stderr.count("warning: unused variable") == 1


@pytest.mark.parametrize("text, expected", [
    ("\nint main(void) { return missing; }", r"x\.c:2:\d+: error: .*missing"),
    ('int main(void)\n{\nasm("frob a0");\n}',
     r"x\.c:3: error: unknown instruction 'frob'"),
    ('\nasm("nop\\nfrob a0");', r"x\.c: error: unknown instruction 'frob'"),
    ("\n__attribute__((interrupt)) void f(void) {}",
     r"x\.c:2: error: PTO has no code for the interrupt attribute"),
    ('\n__attribute__((target("arch=+zbc"))) long f(long a)\n'
     "{ return __builtin_riscv_clmul_64(a, a); }",
     r"x\.c:3: error: PTO has no code for 'clmul"),
    ("int absent(void);\nint main(void) { return absent(); }",
     r"x\.c: error: undefined reference to `absent'"),
])
def test_errors_name_the_place(pto, cc, text, expected):
    (pto.directory / "x.c").write_text(text)
    assert re.match(expected, cc("x.c", fails=True))
    assert not (pto.directory / "a.out").exists()


@pytest.mark.parametrize("arguments, expected", [
    ([], "no input files"),
    (["absent.c"], "absent.c"),
    (["-c", "main.c", "scale.c", "-o", "x.o"], "takes one source file"),
    (["scale.c", "-o", "scale.c"], "both an input and the output"),
    (["-shared", "scale.c"], "unsupported option '-shared'"),
    (["-x", "ada", "scale.c"], "cannot compile 'ada'"),
    (["scale.c", "-o"], "-o needs a value"),
])
def test_bad_command_lines(pto, cc, arguments, expected):
    assert expected in cc(*arguments, fails=True)
    assert (pto.directory / "scale.c").read_text() == FILES["scale.c"]
