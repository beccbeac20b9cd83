# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs with the LLVM fork's marks, and its numbers for the registers."""

import re
import subprocess

import pytest

from support import dialects
from support.session import debug, functions
from toolchain import elf
from toolchain.gdb import dwarf
from toolchain.isa import tables

PROGRAM = """\
volatile int three = 3;
__attribute__((noinline)) long square(long n, int step)
{
    long result = n * n;
    three = step;
    return result;
}
__attribute__((noinline)) long sum(int count)
{
    long total = 0;
    for (int i = 1; i <= count; i++)
        total += square(i, count);
    return total;
}
int main(void) { return sum(three) + *(volatile int *)1; }
"""
ISA_NUMBERS = {register.riscv_number: number
               for number, register in enumerate(tables.registers())}
NUMBERS = [ISA_NUMBERS.get(number, number) for number in range(32)]

# The frame of `big` is more than its FENTRY shows.
FRAMES = """
        .cfi_sections {section}
        C.BSTART DIRECT, 1f
1:      BSTART.CALL big, 2f, ->ra
2:      C.BSTOP
big:    .cfi_startproc simple
        .cfi_return_column 10
        .cfi_def_cfa 1, 0
        FENTRY  [ra ~ s0], sp!, 16
        .cfi_def_cfa_offset 16
        .cfi_offset 10, -8
        .cfi_offset 11, -16
        C.BSTART.STD
        mov     sp, ->s0
        .cfi_def_cfa 11, 16
        andi    sp, -1024, ->sp
        BSTART.CALL small, 1f, ->ra
1:      C.BSTOP
        .cfi_endproc
small:  FENTRY  [ra ~ s1], sp!, 32
        C.BSTART.STD
        mov     zero, ->s0
        BSTART.CALL by_hand, 1f, ->ra
1:      FRET.STK [ra ~ s1], sp!, 32
by_hand:
        C.BSTART.STD
        subi    sp, 256, ->sp
        sdi     ra, [sp, 184]
        BSTART.CALL leaf, 1f, ->ra
1:      C.BSTOP
leaf:   .cfi_startproc simple
        .cfi_return_column 10
        .cfi_def_cfa 1, 0
        C.BSTART.STD
        add     a0, a1.sw, ->a0
        ldi.u   [zero, 1], ->a0
        .cfi_endproc
""" + dialects.OLD_ALU_WORDS


def registers_named(path):
    """Each mention of one in the DWARF, as binutils reads it."""
    dump = subprocess.check_output(
        ["readelf", "--debug-dump=info,loc,frames", path], text=True)
    return [int(number) for number in re.findall(
        r"(?:DW_OP_b?reg|DW_CFA.*: r|Return address column: )(\d+)", dump)]


def renumbered(path):
    image = elf.Elf(path.read_bytes())
    dwarf.renumber(image, NUMBERS)
    copy = path.with_suffix(".fork")
    copy.write_bytes(image.data)
    before = registers_named(path)
    assert len(set(before)) > 3
    assert registers_named(copy) == [NUMBERS[number] for number in before]
    return copy


@pytest.mark.parametrize("version", [2, 4, 5])
def test_every_number_is_found(pto, version):
    """Debian's ld cannot link DWARF 5, whose lists need no linking."""
    (pto.directory / "a.c").write_text(PROGRAM)
    subprocess.check_call(
        f"clang-19 --target=riscv64 -O2 -gdwarf-{version} -c a.c &&"
        + ("mv a.o a.out" if version == 5
           else "riscv64-unknown-elf-ld -e main a.o"),
        shell=True, cwd=pto.directory)
    renumbered(pto.directory / "a.out")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_all_is_as_with_our_own_numbers(pto, level):
    ours = pto.compile(PROGRAM, "-g", level)
    commands = ["break square if n == 3", "continue", "bt", "info args", "up",
                "info locals", "down", "next", "info locals", "finish", "next",
                "next", "bt", "continue"]
    said = debug(pto, renumbered(ours), *commands)
    assert said == debug(pto, ours, *commands)
    assert functions(said[2]) == ["square", "sum", "main"]
    assert said[3] == "n = 3\nstep = 3\n" and "total = 5" in said[5]
    assert said.value(9) == 9
    assert re.search(r"#0 .* in main at .*:15\n", said[-1])


@pytest.mark.parametrize("dialect, machine, section, word", [
    ("linxv5", 0x105, ".eh_frame", "add a0, a1, ->a0"),
    ("linx64", 0xe9, ".debug_frame", "add a0, a1.sw, ->a0")])
def test_frames_and_disassembly(pto, dialect, machine, section, word):
    program = dialects.build(pto, FRAMES.format(section=section), dialect,
                             "-g0", machine=machine)
    said = debug(pto, program, "continue", "bt", "x/2i leaf",
                 options=["--qemu=-smp 1"])
    expected = ["leaf", "by_hand", "small", "big", "_start"]
    assert re.findall(r"#\d +\w+ in (\w+)", said[0]) == expected
    assert functions(said[1]) == expected
    assert word in said[2]


def test_disassembly_follows_the_options_too(pto):
    said = debug(pto, "add a0, a1.sw, ->a0", "x/i $pc",
                 options=["--qemu=-cpu max,dialect=linxv5,old-alu=on"])
    assert "add a0, a1, ->a0" in said[0]
