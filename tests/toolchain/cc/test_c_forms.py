# SPDX-License-Identifier: GPL-2.0-or-later
"""Rare types, registers, attributes, asm operands and addresses.

Each gives the right result, or is refused by name.
"""

import re
from pathlib import Path

import pytest

from support.levels import at_each_level

PROGRAMS = Path(__file__).parent / "c"
BARE = ["-nostartfiles", "-e", "main"]


def check(pto, name, *options, machine=()):
    """These programs return 0, or the line of the check that failed."""
    elf = pto.compile((PROGRAMS / name).read_text(), f"-I{PROGRAMS}", *options)
    result = pto.run(elf, *machine)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_asm_operands(pto, level):
    check(pto, "asm_operands.c", level, *BARE)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_registers(pto, level):
    check(pto, "registers.c", level, "-ffixed-x9", "-fno-omit-frame-pointer",
          "-fno-asynchronous-unwind-tables", *BARE)


@at_each_level(later="-O2")
def test_rare_types(pto, level, release):
    check(pto, "rare_types.c", level, "-fno-strict-float-cast-overflow")


@pytest.mark.parametrize("address, options", [
    (0x10000, ["-O0"]),
    (0x10000, ["-O2", "-fPIC"]),
    (0x80000000, ["-O0"]),
    (0x80000000, ["-O2"]),
    (0x123450000, ["-O0", "-fPIE"]),
    (0x123450000, ["-O2", "-mcmodel=medany"]),
])
def test_addresses(pto, address, options):
    check(pto, "addresses.c", f"-Ttext={address:#x}", *options,
          machine=["-m", "5G"])


@pytest.mark.parametrize("text, message", [
    ("\n__attribute__((interrupt)) void f(void) { void g(void); g(); }",
     ":2: error: PTO has no code for the interrupt attribute"),
    ("\n__attribute__((patchable_function_entry(2))) void f(void) {}",
     "error: PTO has no code for a patchable function entry"),
    ("__attribute__((patchable_function_entry(2, 2))) void f(void) {}",
     "error: PTO has no code for a patchable function entry"),
    ('void *pick(void) { return 0; }\n'
     'void f(void) __attribute__((ifunc("pick")));',
     "error: f needs a resolver"),
    ('__attribute__((target("arch=rv64gc")))\n'
     'double f(double x) { return x * x; }',
     r":2: error: PTO has no code for 'fmv"),
    ("__attribute__((riscv_vector_cc)) void f(void) {}",
     "error: PTO has no calling convention riscv_vector_cc"),
    ('register long r asm("s10"); long f(void) { return r; }',
     "error: a global variable cannot be in s10"),
    ('register long r asm("s3"); long f(void) { return r; }',
     "error: a global variable in s3 needs -ffixed-x19"),
    ('register long r asm("s0"); void f(void) { r = 1; }',
     "error: a global variable in s0 can only be read"),
    ('void f(void) {\nregister long r asm("t5") = 1;\n'
     'asm("mov %0, ->t" :: "r"(r)); }',
     r":\d: error: PTO has no register for t5"),
    ('void f(void) {\nregister long r asm("x1") = 93;\n'
     'asm("acrc 1" :: "r"(r)); }',
     ":2: error: a register variable must call PTO's x1 \"t1\""),
    ('extern int v asm("a b");\nint f(void) { return v; }',
     ":2: error: the symbol in .*a b"),
])
def test_refusals(pto, text, message):
    """With -S, so that the assembler cannot be what objects."""
    (pto.directory / "x.c").write_text(text + "\n")
    result = pto.tool("pto-cc", "-O2", "-S", "x.c")
    assert result.returncode == 1
    assert re.search(message, result.stderr), result.stderr
    assert not (pto.directory / "x.s").exists()
