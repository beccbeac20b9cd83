# SPDX-License-Identifier: GPL-2.0-or-later
"""What pto-cc does differently for each release, and what stays the same."""

import re
from pathlib import Path

import pytest

from support import RELEASES

PROGRAMS = Path(__file__).parent / "c"
BARE = ["-nostartfiles", "-e", "main", f"-I{PROGRAMS}"]
STRICT = ["-cpu", "v0.59.1,compat=on"]
HEAD = """\
#include <pto/tile.h>
extern int data[];
#define MAKE(name, ...) PTO_TILE(__VA_ARGS__) name; TLOAD(name, data, 0)
#define A(rows) MAKE(a, FP32, rows, 16, PTO_M16); __typeof__(a) d
"""


def assembly(pto, text, *options):
    result = pto.tool("pto-cc", "-O2", "-S", "-o-", "-xc", "-", *options,
                      input=text)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_the_macro_and_the_libraries(pto, release):
    number = {"0.58.3": 5803, "0.59.1": 5901}[release]
    assert f"#define __PTO_RELEASE__ {number}\n" \
        in pto.tool("pto-cc", "-dM", "-E", "-").stdout
    elf = pto.compile('#include <stdio.h>\nint main() { printf("%g", 1.5); }')
    assert pto.run(elf, "-cpu", f"v{release},compat=on").stdout == "1.5"


def test_fences(pto, release):
    text = assembly(pto, """
        int f(int *p) { return __atomic_load_n(p, __ATOMIC_ACQUIRE); }
        void g(int *p) { __atomic_store_n(p, 1, __ATOMIC_RELEASE); }
        void h(void) { __atomic_thread_fence(__ATOMIC_ACQ_REL); }
        void i(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }""")
    assert re.findall(r"fence\.d\t(.*)", text) == {
        "0.58.3": ["3, 3"],
        "0.59.1": ["1, 3", "3, 2", "1, 3", "3, 3"]}[release]


def test_atomics_that_need_a_loop(pto, release):
    elf = pto.compile("""
        #include <pto/sys.h>
        #include <stdio.h>
        #define ORDER __ATOMIC_SEQ_CST
        #define STEP(x, by) for (__typeof__(x) old = x; \\
            !__atomic_compare_exchange_n(&x, &old, old + by, 0, ORDER, ORDER);)
        int word, flips = 5;
        long wide;
        struct { unsigned char byte; signed char least; short half; } small;

        static void work(void *unused)
        {
            for (int i = 0; i < 5000; i++) {
                STEP(word, -1);
                STEP(wide, (1L << 32));
                STEP(small.half, 1);
                __atomic_fetch_add(&small.byte, 1, __ATOMIC_RELEASE);
                __atomic_fetch_min(&small.least, -(i % 99), __ATOMIC_ACQUIRE);
                __atomic_fetch_nand(&flips, -1, __ATOMIC_RELAXED);
            }
        }

        int main(void)
        {
            pto_run_on_all_pes(work, 0);
            printf("%d %ld %d %d %d %d", word, wide >> 32, small.half,
                   small.byte, small.least, flips);
        }""", "-O2", "-w")
    assert pto.run(elf, "-smp", 4).stdout == "-20000 20000 20000 32 -98 5"


@pytest.mark.parametrize("options, scope", [
    ([], ".intra"), (["-mscope=inter"], ".inter"), (["-mscope=private"], "")])
def test_all_accesses_but_spills_have_the_scope(pto59, options, scope):
    text = assembly(pto59, """
        void f(long *p, _Atomic int *count)
        {
            long kept = *p;

            asm volatile("" ::: "a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7",
                         "t0", "t1", "t2", "t3", "ra", "s0", "s1", "s2", "s3",
                         "s4", "s5", "s6", "s7", "s8", "memory");
            p[++*count] = kept;
        }""", *options)
    accesses = re.findall(r"\t(?:c\.)?[ls][dw]\S*?(\.int\w+)?\t.*\[(\w+)",
                          text)
    assert {found for found, base in accesses if base == "sp"} == {""}
    assert [found for found, base in accesses if base != "sp"] == [scope] * 3


def test_clangs_saved_work_serves_each_release(pto):
    source = PROGRAMS / "memory.c"
    assert not pto.tool("pto-cc", "-O2", "-w", "-c", "-save-riscv",
                        source).returncode
    for pto.release in RELEASES:
        direct, again = (pto.tool("pto-cc", "-O2", "-w", "-S", "-o-", name)
                         for name in (source, "memory.riscv"))
        assert direct.stdout and direct.stdout == again.stdout
    asking = pto.tool("pto-cc", "-c", "-save-riscv", "-xc", "-",
                      input="#if __PTO_RELEASE__ < 5901\n#endif\n")
    assert asking.returncode == 1 and "-save-riscv" in asking.stderr


def test_numbers_become_the_same_elements(pto):
    """One release has instructions for what the other does in software."""
    outputs = []
    for pto.release in RELEASES:
        result = pto.run(pto.compile(
            (PROGRAMS / "tile_numbers.c").read_text(), "-O2", *BARE))
        assert (result.returncode, result.stderr) == (0, "")
        outputs.append(result.stdout.splitlines())
    assert len(outputs[0]) == 12 and outputs[0] == outputs[1]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_no_way_of_dying_keeps_a_tile_allocated(pto59, level):
    elf = pto59.compile((PROGRAMS / "tile_lifetimes.c").read_text(), level,
                        *BARE)
    result = pto59.run(elf, *STRICT)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("name, refusals", {
    "0.58.3": {
        "MAKE(a, FP32, 4, 8); TEXPDIF(a, a, a);": "0.58.3 has no TEXPDIF",
        "MAKE(a, FP32, 4, 8); TFMOD(a, a, a);": "has no TFMOD",
        "MAKE(a, S32, 4, 8); TSTORE_ADD(data, 0, a);": "no atomic TSTORE",
        "A(4); MAKE(p, U8, 4, 16, PTO_M16); PTO_WHERE(p, TNEG(d, a));":
            "no execution masks",
        "A(4); TSUBVIEW(d, a, 0);": "has no TSUBVIEW",
        "PTO_SHARED(0, S8, 4, 8) s; TLOAD_WHOLE(s, data, 0);": "whole Shared",
    },
    "0.59.1": {
        "MAKE(a, S32, 4, 4); TTRANS(a, a);": "0.59.1 has no TTRANS",
        "MAKE(a, S32, 4, 4); TEXTRACT(a, a, 0, 0);": "has no TEXTRACT",
        "MAKE(a, FP32, 4, 8); TREM(a, a, a);": "floor modulo",
        "PTO_SHARED(64, S8, 4, 8) s; TLOAD(s, data, 0);": "no Shared tile 64",
        "PTO_SHARED(0, S32, 16, 16) s; TLOAD(s, data, 0, mask=1000);":
            "try TLOAD_WHOLE",
        "A(8); PTO_SHARED(0, FP32, 16, 16) b; TMATMUL(d, a, b);": "16 or 32",
        "A(16); PTO_SHARED(0, FP32, 16, 16) b; TMATMUL(d, b, b);": "split",
        "A(8); MAKE(b, FP32, 16, 16, PTO_N8); PTO_TILE(FP32, 8, 1) most;"
        "PTO_BUNDLE(TMATMUL, (d, most), (a, b), (), row_max, relu=ReLU);":
            "max_after",
        "A(8); MAKE(b, E4M3, 16, 16, PTO_N8); MAKE(s, E8M0, 1, 16);"
        "PTO_BUNDLE(TMATMUL_MX, (d), (a, b, s), ());": "trans_sb",
        "MAKE(a, S32, 4, 8); MAKE(p, U8, 4, 8); PTO_WHERE(p, TNEG(a, a));":
            "is for M16 and M32",
        "A(4); TASSEMBLE(d, a, a);": "do not make up",
    }}.items(), ids=RELEASES)
def test_what_a_release_lacks_is_refused_at_its_line(pto, name, refusals):
    pto.release = name
    (pto.directory / "k.c").write_text(HEAD + "".join(
        f"void f{n}(void) {{ {body} }}\n" for n, body in enumerate(refusals)))
    result = pto.tool("pto-cc", "-c", "k.c")
    said = result.stderr.splitlines()
    assert (result.returncode, len(said)) == (1, len(refusals)), result.stderr
    for line, (text, expected) in enumerate(zip(said, refusals.values()), 5):
        assert re.match(rf"k\.c:{line}: error: .*{expected}", text)
