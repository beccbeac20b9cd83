# SPDX-License-Identifier: GPL-2.0-or-later
"""C++ programs, and exceptions."""

import re
import subprocess
from pathlib import Path

import pytest

from support import PATIENCE
from support.session import debug, functions, status

PROGRAMS = Path(__file__).parent / "programs"
ABORTED = 134


def tool(pto, *command):
    result = pto.tool(*command, timeout=5 * PATIENCE)
    assert (result.returncode, result.stderr) == (0, "")


def build(pto, *arguments):
    tool(pto, "pto-c++", "-o", "a.elf", *arguments)
    return pto.directory / "a.elf"


def compile_text(pto, text, *options):
    (pto.directory / "a.cpp").write_text(text)
    return build(pto, "a.cpp", *options)


def on_the_host(pto, *sources, input=""):
    directory = pto.directory / "host"
    directory.mkdir()
    subprocess.check_call(["g++", "-std=c++20", "-w", *sources], cwd=directory)
    return subprocess.check_output("./a.out", cwd=directory, input=input,
                                   text=True)


def output(pto, elf, *options, input=""):
    result = pto.run(elf, *options, input=input)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    return result.stdout


def test_exceptions_pass_through_every_kind_of_frame(pto):
    source = PROGRAMS / "unwinding.cpp"
    expected = on_the_host(pto, source)
    assert expected.count("caught") > 30
    for level in ("-O0", "-O2", "-Os -g", "-O2 -fomit-frame-pointer",
                  "-O1 -mcpu=v0.59.1"):
        assert output(pto, build(pto, source, *level.split())) == expected, \
            level


@pytest.mark.parametrize("options", ["-O0 -g", "-O2 -Wl,--no-gc-sections"])
def test_types_and_lifetimes_across_sources(pto, options):
    other = pto.directory / "other.cpp"
    other.write_text(f'#define OTHER\n#include "{PROGRAMS}/objects.cpp"\n')
    sources = PROGRAMS / "objects.cpp", other
    assert output(pto, build(pto, *sources, *options.split())) \
        == on_the_host(pto, *sources)


def test_the_library(pto):
    source, words = PROGRAMS / "library.cpp", "to be or not to be .\n"
    elf = build(pto, source, "-O1")
    assert output(pto, elf, "-semihosting", input=words) \
        == on_the_host(pto, source, input=words)


def test_format(pto):
    assert output(pto, compile_text(pto, r"""
        #include <format>
        #include <iostream>
        int main()
        {
            std::cout << std::format("{1:*^7}|{0:#06x}|{2:.2e}|{2}\n",
                                     255, "é", 1234.5);
        }""")) == "***é***|0x00ff|1.23e+03|1234.5\n"


def test_four_pes(pto):
    elf = build(pto, PROGRAMS / "pes.cpp", "-O1")
    assert output(pto, elf, "-smp", 4) == (
        "2 statics, 4 locals, 1200 caught, 1800 1200 42, 1 owner, 4 PEs\n"
        "PE 0 ends\n")


@pytest.mark.parametrize("code, message", [
    ("int main() { throw Error<int>(); }",
     "uncaught exception of type Error<int>: the reason"),
    ("void stop() noexcept { throw 1; }"
     "int main() { try { stop(); } catch (...) {} }",
     "uncaught exception of type int"),
    ("int main() { try { pto_run_on_all_pes([](void *) { throw 'a'; }, 0); }"
     "             catch (...) {} }", "uncaught exception of type char"),
])
def test_what_nothing_catches_ends_the_program(pto, code, message):
    result = pto.run(compile_text(pto, """
        #include <exception>
        #include <pto/sys.h>
        template <class> struct Error : std::exception {
            const char *what() const noexcept { return "the reason"; }
        };""" + code, "-w"))
    assert result.returncode == ABORTED
    assert message in result.stdout + result.stderr


def test_c_runs_its_cleanups_with_fexceptions(pto):
    (pto.directory / "middle.c").write_text(r"""
        #include <stdio.h>
        static void show(int *value) { printf("cleanup %d\n", *value); }
        void middle(void (*call)(int), int new)
        {
            __attribute__((cleanup(show))) int outer = new * 3;
            for (int i = 0;; i++) {
                __attribute__((cleanup(show))) int inner = outer + i;
                call(i);
            }
        }""")
    tool(pto, "pto-cc", "-c", "-O2", "-fexceptions", "middle.c")
    expected = "cleanup 15\ncleanup 16\ncleanup 15\n"
    assert output(pto, compile_text(pto, """
        extern "C" void middle(void (*)(int), int);
        int main()
        {
            try {
                middle([](int i) { if (i) throw i; }, 5);
            } catch (int) {}
        }""", "middle.o")) == expected
    # C alone can unwind too, with no C++ library.
    assert output(pto, pto.compile("""
        #include <stdlib.h>
        #include <unwind.h>
        void middle(void (*)(int), int);
        static struct _Unwind_Exception exception;
        static _Unwind_Reason_Code stop(int version, _Unwind_Action actions,
            uint64_t kind, struct _Unwind_Exception *exception,
            struct _Unwind_Context *context, void *argument)
        {
            if (actions & _UA_END_OF_STACK) {
                exit(0);
            }
            return _URC_NO_REASON;
        }
        static void call(int i)
        {
            if (i) {
                _Unwind_ForcedUnwind(&exception, stop, NULL);
            }
        }
        int main(void) { middle(call, 5); }
        """, "-fexceptions", "middle.o")) == expected


def test_an_asm_statement_may_throw(pto):
    assert pto.run(compile_text(pto, """
        extern "C" void fail() { throw 2; }
        int left;
        struct Guard { ~Guard() { left = 5; } };
        [[gnu::noinline]] void call()
        {
            Guard guard;
            asm volatile("call fail" ::: "ra", "memory", "unwind");
        }
        int main() try { call(); } catch (int n) { return n + left; }
        """, "-O2")).returncode == 7


def test_pto_cc_compiles_cxx_but_links_its_library_only_if_asked(pto):
    (pto.directory / "a.cc").write_text(
        "inline int *make() { return new int(3); }\n"
        "int main() { return *make(); }")
    assert pto.tool("pto-cc", "-g", "a.cc").stderr.startswith(
        "a.cc:1: error: undefined reference to `operator new")
    for library in "-lstdc++", "-lc++":
        tool(pto, "pto-cc", "a.cc", library)
        assert pto.run(pto.directory / "a.out").returncode == 3


def test_pto_cxx_takes_c_for_cxx(pto):
    (pto.directory / "a.c").write_text("int main() { return sizeof 'a'; }")
    assert pto.run(build(pto, "a.c")).returncode == 1
    assert pto.run(build(pto, "-x", "c", "a.c")).returncode == 4


def test_starting_a_thread_is_refused(pto):
    result = pto.tool("pto-c++", "-fsyntax-only", "-x", "c++", "-", input="""
        #include <thread>
        int main() { std::thread([] {}).join(); }""")
    assert result.returncode and "use pto_run_on_all_pes()" in result.stderr


def test_gdb_catches_a_throw(pto):
    elf = compile_text(pto, """
        template <class T> struct Box { T open(T n) { throw n; } };
        int main()
        {
            try {
                return Box<int>().open(6);
            } catch (int n) {
                return n + 1;
            }
        }""", "-g")
    said = debug(pto, elf, "catch throw", "continue", "bt", "break 8",
                 "continue", "print n", "continue")
    assert functions(said[2]) == ["__cxa_throw", "Box<int>::open", "main"]
    assert (said.value(5), status(said[6])) == (6, 7)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_caller_is_found_from_every_instruction(pto, level):
    """Also in landing pads, which no branch leads to."""
    elf = build(pto, PROGRAMS / "unwinding.cpp", level)
    names = [name for name in pto.symbols(elf) if re.match(
        r"_Z\d+(live_in|large|variable|aligned|sum|late_frame|cases)", name)]
    said = debug(pto, elf, f"source {PROGRAMS.parent}/check_callers.gdb",
                 f"check-callers {' '.join(names)}", "continue",
                 "check-callers")
    checked, *wrong = said[-1].splitlines()
    assert int(checked) > 250 and wrong == []
