# SPDX-License-Identifier: GPL-2.0-or-later
"""What another compiler's program gets with no options."""

import struct

import pytest

from support import dialects
from support.dialects import call, load

MIB = 1 << 20
BRK, MUNMAP, MMAP = 214, 215, 222
EINVAL, ENOMEM, ENODEV, ENOSYS = 22, 12, 19, 38
ANONYMOUS, FIXED = 0x22, 0x10
SPIN = "C.BSTART DIRECT, .\nC.BSTOP\n"
DATA = ".data\n.balign 8\nout: .fill 32, 8, 0\n.size out, 256\n"
# Each PE notes a value in its own word of `out`.
NOTE = "C.BSTART.STD\nssrget 0x802, ->t\nla out, ->t\nsd {}, [t#1, t#2<<3]\n"


def run(pto, code, dialect, *options, link=(), **marks):
    """The result, and the words of `out`."""
    elf = dialects.build(pto, code + DATA, dialect, *link, **marks)
    result = pto.run(elf, "-M", "virt,dump=out=out", *options)
    data = (pto.directory / "out").read_bytes()
    return result, struct.unpack(f"<{len(data) // 8}q", data)


def keep(*steps):
    """Code that leaves a0 after each step in `out`, and in s0 on."""
    return "".join(
        f"{step}C.BSTART.STD\nla out, ->t\nsdi a0, [t#1, {8 * index}]\n"
        + (f"c.movr a0, ->s{index}\n" if index < 9 else "")
        for index, step in enumerate(steps)) + call(93, 0)


@pytest.mark.parametrize("dialect, status", [
    (None, 7), ("linx64", 7), ("linxv5", 1)])
def test_the_register_of_a_call(pto, dialect, status):
    code = ("C.BSTART.SYS\nli 7, ->a0\nli 93, ->a7\nli 999, ->x1\nacrc 1\n"
            + call(93, 1))
    elf = dialects.build(pto, code, dialect)
    assert pto.run(elf).returncode == status
    assert pto.run(elf, "-M", "virt,syscall-register=a7").returncode == 7


@pytest.mark.parametrize("dialect, symbols, options, pes", [
    ("linxv5", "", [], 4),
    ("linxv5", "", ["-smp", 1], 1),
    ("linxv5", "", ["-smp", 8], 8),
    ("linxv5", "", ["-M", "virt,schedule=parallel"], 4),
    ("linxv5", "__stdout_FILE:", [], 1),
    ("linxv5", "__libc_start_main:", [], 1),
    ("linxv5", "__stdout_FILE: ssrget 0x802, ->a0", [], 4),
    ("linxv5", "__libc_start_main: __linx_group_worker_start:", [], 4),
    ("linx64", "", [], 1),
    (None, "", [], 1),
    (None, "", ["-cpu", "max,dialect=linxv5"], 4),
])
def test_the_number_of_pes(pto, dialect, symbols, options, pes):
    elf = dialects.build(pto, f"{symbols}\n{SPIN}", dialect)
    machine = pto.start(elf, "-S", *options)
    assert len(machine.qmp.execute("query-cpus-fast")) == pes


@pytest.mark.parametrize("dialect, options, size", [
    ("linxv5", [], 128 * MIB),
    ("linxv5", ["-m", 256], 16 * MIB),
    ("linxv5", ["-M", "virt,stack-size=1G"], 1024 * MIB),
    ("linx64", ["-smp", 4], 128 * MIB),
    (None, ["-smp", 4], 2 * MIB),
    (None, ["-smp", 4, "-M", "virt,stack-size=20M"], 20 * MIB),
])
def test_the_size_of_stacks(pto, dialect, options, size):
    deep = f"li {4096 - size}, ->t\nsd.u sp, [sp, t#1]\n"
    result, out = run(pto, NOTE.format("sp") + deep + call(93, 0), dialect,
                      *options)
    assert result.returncode == 0, result.stderr
    assert [out[0] - sp for sp in out[:4]] == [n * size for n in range(4)]


def test_ram_fits_the_image_and_is_taken_on_use(pto):
    elf = dialects.build(pto, f"""
        {call(MMAP, 0, 900 * MIB, 3, ANONYMOUS, -1, 0)}
        li 'k', ->t
        sbi t#1, [a0]
        c.movr a0, ->s0
        {call(64, 1, "s0", 1)}
        {SPIN}
        .bss
        .zero {600 * MIB}
    """, "linx64", "-Wl,-Ttext=40000000")
    machine = pto.start(elf)
    machine.expect("k")
    assert machine.memory_kib("RssAnon") < 400 * 1024


def test_a_heap_of_all_memory_is_not_loaded(pto):
    elf = dialects.build(pto, call(93, 5) + f".bss\n.zero {1 << 36}", "linxv5")
    assert pto.run(elf).returncode == 5


@pytest.mark.parametrize("dialect", ["linxv5", "linx64"])
def test_the_initial_stack(pto, dialect):
    elf = dialects.build(pto, SPIN, dialect)
    gdb = pto.debug(elf, "-append", "one 'two words'").gdb
    sp = gdb.register("r1")
    words = struct.unpack("<20Q", gdb.read(sp, 160))
    assert sp % 16 == 0 and words[0] == 3 and words[4:6] == (0, 0)
    assert [gdb.read(at, 1 + len(text)) for at, text in
            zip(words[1:], (elf.name, "one", "two words"))] == [
        elf.name.encode() + b"\0", b"one\0", b"two words\0"]

    vector = dict(zip(words[6:18:2], words[7::2]))
    data = elf.read_bytes()
    offset, count = struct.unpack_from("<Q16xH", data, 32)
    assert (vector[4], vector[5], vector[6]) == (56, count, 4096)
    assert 0 in vector
    assert gdb.read(vector[3], 56 * count) == data[offset:][:56 * count]


def test_arguments_that_fill_the_stack_are_refused(pto):
    result = pto.run(dialects.build(pto, SPIN, "linx64"),
                     "-append", "x" * 3000, "-M", "virt,stack-size=4K")
    assert result.returncode == 1 and "stack-size" in result.stderr


def test_brk(pto):
    def move(offset):
        return load(offset, "t") + "add s0, t#1, ->s8\n" + call(BRK, "s8")

    result, out = run(pto, keep(
        call(BRK, 0), move(5000), "li 1, ->t\nsbi t#1, [s1, -1]\n" + move(0),
        move(5000), "lbui [s1, -1], ->a0\n", move(1 << 40), move(-4096),
        "la _end, ->a0\n"), "linx64")
    first = out[0]
    assert out[1:7] == (first + 5000, first, first + 5000, 0, first + 5000,
                        first + 5000)
    assert first >= out[7]


def test_mmap(pto):
    def anonymous(size, address=0, flags=0):
        return call(MMAP, address, size, 3, ANONYMOUS | flags, -1, 0)

    result, out = run(pto, keep(
        anonymous(5000), anonymous(1),
        "li -1, ->t\nsdi t#1, [s0]\nsdi t#1, [s1]\n"
        + call(MUNMAP, "s0", 5000),
        anonymous(8192), "ldi [s3], ->a0\n",
        anonymous(1, "s1", FIXED), "ldi [s1], ->a0\n", "c.movr sp, ->a0\n",
        "la _start, ->t\nsrli t#1, 12, ->t\nslli t#1, 12, ->s8\n"
        + anonymous(1, "s8", FIXED),
        anonymous(0), anonymous(1 << 40), anonymous(-1),
        call(MMAP, 0, 1, 1, 2, 0, 0), call(MUNMAP, 1, 1)), "linx64")
    first, second, *_ = out
    assert first % 4096 == 0 and abs(first - second) >= 4096
    assert out[2:7] == (0, first, 0, second, 0)
    assert first + 8192 <= out[7] - 127 * MIB
    assert out[8:14] == (-ENOMEM, -EINVAL, -ENOMEM, -ENOMEM, -ENODEV, -EINVAL)


def test_our_own_programs_have_no_such_calls(pto):
    result, out = run(pto, keep(call(BRK, 0), call(MMAP, 0, 1, 3, ANONYMOUS)),
                      None)
    assert out[:2] == (-ENOSYS, -ENOSYS)


def test_a_saved_process_keeps_its_mappings(pto):
    anonymous = call(MMAP, 0, 1, 3, ANONYMOUS, -1, 0)
    elf = dialects.build(pto, f"""
        {anonymous}
        li 'a', ->t
        sbi t#1, [a0]
        c.movr a0, ->s0
        {call(64, 1, "s0", 1)}
        addi s0, 1, ->s1
        {call(63, 0, "s1", 1)}
        {anonymous}
        {call(64, 1, "s0", 2)}
        {SPIN}""", "linx64")
    machine = pto.start(elf, "-m", 32)
    machine.expect("a")
    state = machine.save()
    resumed = pto.start(elf, "-m", 32, "-incoming", state)
    resumed.await_status("running")
    resumed.type("b")
    assert resumed.expect("b") == "ab"

    other = pto.start(elf, "-m", 32, "-incoming", state,
                      "-cpu", "max,old-select=on")
    assert other.wait() == 1 and "old-select=off" in other.stderr


SLOW_BUT_PE0 = """C.BSTART.STD
        ssrget 0x802, ->t
        slli t#1, 12, ->s0
1:      C.BSTART COND, 1b
        subi s0, 1, ->s0
        setc.ge s0, zero
"""


@pytest.mark.parametrize("dialect, finished", [("linxv5", 4), ("linx64", 1)])
def test_exit_group_of_a_bare_program(pto, dialect, finished):
    code = SLOW_BUT_PE0 + NOTE.format("sp") + call(94, 6)
    result, out = run(pto, code, dialect, "-smp", 4,
                      "-M", "virt,schedule=lockstep")
    assert result.returncode == 6
    assert sum(map(bool, out)) == finished


@pytest.mark.parametrize("number", [93, 94])
def test_workers_start_apart_and_end_with_pe0(pto, number):
    result, out = run(pto, f"""
        C.BSTART.STD
        li 1, ->s1
        {NOTE.format("s1")}
        li 100, ->s0
1:      C.BSTART COND, 1b
        subi s0, 1, ->s0
        setc.ge s0, zero
        {call(number, 9)}
        .globl __linx_group_worker_start
__linx_group_worker_start:
        C.BSTART.STD
        li 2, ->s1
        {NOTE.format("s1")}
        {SPIN}""", "linxv5")
    assert (result.returncode, out[:4]) == (9, (1, 2, 2, 2))
