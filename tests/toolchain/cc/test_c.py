# SPDX-License-Identifier: GPL-2.0-or-later
"""The code that pto-cc makes of C."""

import re
import subprocess
from pathlib import Path

import pytest

from support.levels import at_each_level

PROGRAMS = Path(__file__).parent / "c"
COMMON = ["-w", "-fno-strict-aliasing", "-fno-math-errno"]
BARE = ["-nostartfiles", "-e", "main"]


def status(pto, text, *options):
    result = pto.run(pto.compile(text, *options))
    assert result.stderr == ""
    return result.returncode


@pytest.mark.parametrize("name", ["integers", "floats", "control", "memory"])
def test_same_output_as_on_the_host(pto, name):
    source = PROGRAMS / f"{name}.c"
    native = pto.directory / "native"
    subprocess.run(["gcc", *COMMON, "-o", native, source, "-lm"], check=True)
    expected = subprocess.check_output(native, text=True)
    assert expected.count("\n") > 20

    for level in (["-O0"], ["-O2"], ["-Oz", "-g"], ["-O1", "-mcpu=v0.59.1"]):
        elf = pto.compile(source.read_text(), f"-I{PROGRAMS}", *COMMON, *level)
        result = pto.run(elf)
        assert (result.stdout, result.stderr) == (expected, ""), level


def test_it_uses_what_pto_has(pto):
    elf = pto.compile("""
        extern long weigh(long) __attribute__((weak));
        long total;

        long main(long *values, unsigned *order, int count)
        {
            for (int i = 0; i < count; i++) {
                long value = values[order[i]];

                if (value > 1000) {
                    total += weigh(value >> 3 & 0xfff);
                }
            }
            return total;
        }""", "-O2", "-w", "-ffreestanding", *BARE)
    listing = pto.tool("pto-objdump", "-d", elf).stdout
    for form in (r"FENTRY\s+\[ra ~ s\d\]", r"FEXIT|FRET", r"C\.BSTART\s+COND",
                 r"setc\.lti\s+\S+, 1001", r"ld\S*\s+\[\w+, \w+<<3\]",
                 r"bxu\s+\w+, 3, 12", r"ld\.pcr", r"c\.setret"):
        assert re.search(form, listing), form


@pytest.mark.parametrize("level, queued", [("-O2", False), ("-Os", True)])
def test_queues_are_for_small_code(pto, level, queued):
    elf = pto.compile("long main(long *a, long *b) { return a[1] * b[2]; }",
                      level, "-w", "-ffreestanding", *BARE)
    listing = pto.tool("pto-objdump", "-d", elf).stdout
    assert ("t#1" in listing) == queued


def test_a_return_may_follow_code_that_keeps_data_in_ra(pto):
    """The start of a RET block checks ra even when it only commits (E3)."""
    assert status(pto, """
        __attribute__((noinline)) int odd(int n)
        {
            if (__builtin_expect(n, 1)) {
                register long held asm("ra") = 41;

                for (;;) {
                    asm volatile("" : "+r"(held));
                    if (!--n) {
                        return held;
                    }
                }
            }
            return 7;
        }

        __attribute__((noinline)) int by_asm(int n)
        {
            if (__builtin_expect(n, 1)) {
                asm volatile("again: C.BSTART COND, again\\n li 41, ->ra\\n"
                             "subi %0, 1, ->%0\\n setc.ne %0, zero"
                             : "+r"(n) : : "ra");
            }
            return n;
        }

        int main(void) { return odd(3) + odd(0) + by_asm(2) + by_asm(0); }
        """, "-O2", *BARE) == 48


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_asm_statements(pto, level):
    assert status(pto, r"""
        asm(".pushsection .text\n"
            "seven: C.BSTART.STD RET\n li 7, ->a0\n C.BSTOP\n.popsection");
        int seven(void);

        __attribute__((naked)) int twice(int n)
        {
            asm("C.BSTART.STD RET; add a0, a0, ->a0");
        }

        int main(void)
        {
            int values[] = { 1, 2, 30 }, sum;
            register long scratch asm("t1") = 100;

            asm("lwi %1, ->t\n addi t#1, %2, ->u\n add u#1, %3, ->%0"
                : "=r"(sum) : "m"(values[2]), "i"(4), "r"(scratch));
            asm volatile("C.BSTART.SYS\n fence.d 3, 3" ::: "memory");
            asm goto("BSTART COND, %l1\n setc.eqi %0, 134"
                     :: "r"(sum) :: right);
            return 1;
        right:
            return twice(seven());
        }""", level, *BARE) == 14


@at_each_level(later="-O2")
def test_each_pe_has_its_own_thread_locals(pto, level, release):
    elf = pto.compile("""
        #include <pto/sys.h>
        _Thread_local int start = 5;
        _Thread_local char counts[5000];
        _Atomic int total;

        static void work(void *unused)
        {
            counts[4999] += start += pto_pe_id();
            pto_barrier();
            for (int i = 0; i < 1000; i++) {
                total += counts[4999];
            }
        }

        int main(void)
        {
            pto_run_on_all_pes(work, 0);
            return total % 1000 ? 0 : total / 1000;
        }""", level)
    assert pto.run(elf, "-smp", 4).returncode == 5 + 6 + 7 + 8


def test_the_rounding_mode_and_the_flags(pto, release):
    assert status(pto, """
        #include <fenv.h>
        #include <float.h>
        #pragma STDC FENV_ACCESS ON
        volatile double half = 2.5, unordered = __builtin_nan("");

        __attribute__((noinline)) int mode(void) { return FLT_ROUNDS; }

        int main(void)
        {
            static const int modes[] = {
                FE_TOWARDZERO, FE_TONEAREST, FE_UPWARD, FE_DOWNWARD
            };
            static const long above[] = { 2, 2, 3, 2 };
            static const long below[] = { 2, 2, 2, 3 };

            for (int i = 0; i < 4; i++) {
                fesetround(modes[i]);
                if (mode() != i || __builtin_lrint(half) != above[i] ||
                    __builtin_lrint(-half) != -below[i]) {
                    return 1 + i;
                }
            }
            feclearexcept(FE_ALL_EXCEPT);
            feraiseexcept(FE_OVERFLOW);
            if (__builtin_isless(unordered, half)) {
                return 8;
            }
            return fetestexcept(FE_INVALID | FE_OVERFLOW) ^ FE_OVERFLOW;
        }""", "-O2", "-fno-math-errno") == 0


def test_what_low_level_code_does(pto):
    assert status(pto, """
        asm(".pushsection .text\\n"
            "entry: C.BSTART.STD RET; add a0, a1, ->a0; C.BSTOP; .popsection");
        void entry(void);
        char table[] = { 1, 2, 3 };
        volatile long far = 5000001;

        int main(void)
        {
            unsigned long start = __builtin_readcyclecounter();

            return ((int (*)(int, int))entry)(30, 10) + table[far - 5000000] +
                   (__builtin_readcyclecounter() < start);
        }""", "-O2", "-flto=thin", *BARE) == 42


def test_a_trap_is_reported(pto):
    result = pto.run(pto.compile("int main() { __builtin_trap(); }", *BARE))
    assert result.returncode == 1 and "<main+" in result.stderr


@pytest.mark.parametrize("count", [8, 9, 10, 11, 15])
def test_static_functions_with_many_arguments(pto, count):
    """The optimizer passes more of them in registers than the ABI does."""
    names = [f"x{n}" for n in range(count)]
    text = f"""
        volatile long one = 1;
        static __attribute__((noinline))
        long f({", ".join(f"long {name}" for name in names)})
        {{ return {" + ".join(f"{name} * {name}" for name in names)}; }}
        int main(void)
        {{
            return f({", ".join(f"one + {n}" for n in range(count))}) % 251;
        }}"""
    assert status(pto, text, "-O2", *BARE) \
        == sum(n * n for n in range(count + 1)) % 251
