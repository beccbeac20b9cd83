# SPDX-License-Identifier: GPL-2.0-or-later
"""The real GDB, on programs in assembly."""

import random
import re
import socket
import subprocess

import numpy
import pytest

from support.session import converse, debug, functions, status
from support.snippets import EXIT, MEETING, TILE_SUM

# Exits with 3 + 2 + 1.  `skipped` is reached only to commit the block before.
LOOP = """
        C.BSTART.STD
        li      3, ->a1
        li      0, ->a0
loop:   C.BSTART COND, loop
        add     a0, a1, ->a0
        subi    a1, 1, ->a1
test:   setc.ne a1, zero
after:  C.BSTART DIRECT, done
skipped:
        C.BSTART.STD
        li      99, ->a0
done:""" + EXIT

CALLS = """
        C.BSTART.STD
        li      5, ->s0
        call    outer
""" + EXIT + """
outer:  FENTRY  [ra ~ s1], sp!, 48
        C.BSTART.STD
        li      6, ->s0
        call    middle
        FRET.STK [ra ~ s1], sp!, 48
middle: FENTRY  [ra ~ s0], sp!, 16
        C.BSTART.STD
        li      7, ->s0
inner:  call    leaf
        FEXIT   [ra ~ s0], sp!, 16
tail:   C.BSTART DIRECT, leaf
leaf:   C.BSTART.STD
        addi    a0, 21, ->a0
        ret
"""
SMP = ["--qemu=-smp 4"]


# Stepping and breakpoints

def test_stepi_moves_one_instruction(pto):
    said = debug(pto, """
        C.BSTART COND, far
        li      1, ->t
        li      2, ->t
        add     t#1, t#2, ->u
        setc.ne u#1, zero
        C.BSTART.STD
far:    C.BSTART.SYS
        """, *["stepi", 'printf "%d %d %d %d %d\\n", $tpc - &_start, $tq1, '
               "$tq2, $uq1, $bpc != 0"] * 6, "pto block")
    assert [text.split() for text in said[1:-1:2]] == [
        row.split() for row in ["2 0 0 0 1", "4 1 0 0 1", "6 2 1 0 1",
                                "10 2 1 3 1", "14 2 1 3 1", "16 2 1 3 0"]]
    assert "between blocks\nT queue: t#1=0x2 t#2=0x1\nU queue: u#1=0x3" \
        in said[-1]


def test_stepi_through_a_header(pto):
    said = debug(pto, TILE_SUM, "break *plus", "continue", "stepi 2",
                 "print $lb0", "print $lb1", "pto block", "stepi 2",
                 "pto tile t#2", "stepi", "pto tile t#1", "continue")
    assert said.values() == [8, 0]
    assert "header of a tile element block" in said[5]
    assert "bundle: TADD S32, lb0 8\n" in said[5]
    assert "t#2 holds no tile" in said[7]
    assert "1: 109 110 111 112 113 114 115 116" in said[9]
    assert status(said[-1]) == 116


@pytest.mark.parametrize("program, result", [
    (LOOP, 6), (CALLS, 42), (TILE_SUM, 116)], ids=["loop", "calls", "tiles"])
@pytest.mark.parametrize("command", ["stepi", "step"])
def test_stepping_keeps_the_result(pto, program, result, command):
    assert status(debug(pto, program, f"{command} 1000")[0]) == result


@pytest.mark.parametrize("threads", ["multi", "single"])
def test_stepi_over_a_sleep(pto, threads):
    said = debug(pto, """
        C.BSTART.SYS
        ssrset  zero, ECONFIG
        ssrget  TIME, ->t
        li      200000000, ->t
        add     t#1, t#2, ->t
        ssrset  t#1, TIMER_TIMECMP
sleep:  bwi     zero
awake:  nop
        nop""", "tbreak sleep", "continue", "stepi", "print $pc == awake",
                 options=[f"--qemu=-accel tcg,thread={threads}"])
    assert said.values() == [1]


@pytest.mark.parametrize("name, options", [("quarters", ["-smp", 4]),
                                           ("pipeline", [])])
def test_random_stops_keep_the_result(pto, seeds, name, options):
    elf = pto.build_dir / f"guest/{name}.elf"
    listing = pto.tool("pto-objdump", "-d", elf).stdout
    addresses = [int(at, 16) for at in re.findall(r"(?m)^ +(\w+):", listing)]
    for seed in seeds(3):
        rng = random.Random(seed)
        stub = pto.debug(elf, "-serial", "null", *options).gdb
        reply = ""
        while not reply.startswith("W"):
            places = rng.sample(addresses, 8)
            for place in places:
                stub.breakpoint(place)
            reply = stub.request(rng.choice(["c", *["vCont;s:1;c"] * 3]))
            for place in places if reply[0] == "T" else []:
                stub.breakpoint(place, enable=False)
        assert reply.startswith("W00")


def test_breakpoints_fire_only_where_control_stays(pto):
    said = debug(pto, LOOP, "break skipped", "break after", "break test",
                 *["continue", "print $a1"] * 4, "continue")
    assert re.findall(r"Breakpoint (\d),", "".join(said)) == list("3332")
    assert said.values() == [2, 1, 0, 0]
    assert status(said[-1]) == 6


def test_next_shows_no_line_that_is_skipped(pto):
    said = debug(pto, LOOP, "break test if $a1 == 1", "continue", "delete",
                 *["next"] * 6)
    test = said.lines()[0]
    assert [line - test for line in said.lines()] == [0, -3, -2, -1, 0, 1, 6]


def test_breakpoint_on_a_symbol_without_lines(pto):
    elf = pto.assemble(CALLS, "-g0")
    said = debug(pto, elf, "break outer", "tbreak leaf if $s0 == 7",
                 "continue", "print $tpc", "continue", "print $tpc",
                 "continue")
    symbols = pto.symbols(elf)
    assert said.values() == [symbols["outer"], symbols["leaf"]]
    assert status(said[-1]) == 42


@pytest.mark.parametrize("command, result", [
    ("set $a0 = 40", 43), ("set $r2 = 40", 43), ("set $tpc = done", 3),
    ("set $pc = skipped", 99), ("set $tpc = $tpc + 4", 3),
])
def test_writing_a_register_takes_effect(pto, command, result):
    said = debug(pto, LOOP, "tbreak test", "continue", command, "continue")
    assert status(said[-1]) == result


def test_writing_a_queue_or_x_register(pto):
    said = debug(pto, "C.BSTART.STD; li 1, ->t\nhere: add t#1, x0, ->a0"
                 + EXIT, "tbreak here", "continue", "set $tq1 = 30",
                 "set $x0 = 4", "print $r20", "continue")
    assert (said.values(), status(said[-1])) == ([4], 34)


def test_run_starts_again(pto):
    said = debug(pto, LOOP, "continue", "break after", "run", "print $a0",
                 "run", "continue")
    assert (said.values(), status(said[-1])) == ([6], 6)


def test_backtrace_without_call_frame_information(pto):
    said = debug(pto, CALLS, "break leaf", "break tail", "continue", "bt",
                 "up 2", "print/d $s0", "up", "info registers s0", "continue",
                 "bt", "delete", "finish", "print/d $s0", "print $a0")
    assert functions(said[3]) == ["leaf", "inner", "outer", "_start"]
    assert "corrupt" not in said[3]
    assert re.fullmatch(r"s0 +0x5 +5\n", said[7])
    assert functions(said[9]) == ["tail", "outer", "_start"]
    assert said.values() == [6, 6, 42]


# Watchpoints

def test_watchpoints_on_scalar_accesses(pto):
    program = """
        C.BSTART DIRECT, 1f
        la      word, ->s0
        li      9, ->t
        swi     t#1, [s0, 0]
        C.BSTART.STD
1:      C.BSTART.STD
        lwi     [s0, 0], ->a0
""" + EXIT + ".data\nword: .word 0"
    said = debug(pto, program, "watch *(int *)&word", "continue",
                 "print $tpc - &_start", "delete", "rwatch *(int *)&word",
                 "continue", "continue")
    assert "Old value = 0\nNew value = 9" in said[1]
    assert said.values() == [16]
    assert "Value = 9" in said[5]
    assert status(said[-1]) == 9


def test_watchpoints_on_tile_accesses(pto):
    said = debug(pto, TILE_SUM, "rwatch ((int *)&right)[9]",
                 "watch ((int *)&sum)[15]", "continue", "pto tiles",
                 "continue", "continue")
    assert "Value = 100" in said[2]
    assert re.findall(r"(?m)^\w#\d", said[3]) == ["t#1", "u#1"]
    assert "Old value = 0\nNew value = 116" in said[4]
    assert status(said[-1]) == 116


def test_watchpoints_on_frames_and_copies(pto):
    program = """
        C.BSTART.STD
        la      top, ->sp
        li      7, ->s0
        FENTRY  [s0 ~ s1], sp!, 16
        C.BSTART.STD
        la      copy, ->a0
        li      16, ->a2
        MCOPY   [a0, sp, a2]
        C.BSTART.STD
        ldi     [a0, 8], ->a0
""" + EXIT + ".data\n.balign 16\ncopy: .skip 32\ntop:"
    said = debug(pto, program, "watch ((long *)&top)[-1]",
                 "watch ((long *)&copy)[1]", *["continue"] * 3)
    assert all("New value = 7" in text for text in said[2:4])
    assert status(said[-1]) == 7


# Several PEs

# Runs until the three others have fallen asleep at the collective.
UNTIL_THEY_WAIT = [
    "break *hold",
    "python while gdb.execute('info threads', to_string=True).count('halted')"
    " < 3: gdb.execute('continue', to_string=True)",
    "delete"]
GO = "set *(int *)&go = 1"


@pytest.mark.parametrize("accel", ["thread=multi", "thread=single"])
def test_pes_that_wait_at_a_collective(pto, accel):
    said = debug(pto, MEETING, *UNTIL_THEY_WAIT, "info threads", "thread 3",
                 "pto block", "print $s2", "print $pc == met", "thread 1",
                 "stepi 3", GO, "break after thread 2", "continue",
                 "pto tiles", "pto tile S3", "delete", "continue",
                 options=[*SMP, f"--qemu=-accel tcg,{accel}"])
    assert re.findall(r'"(PE\d)"', said[3]) == ["PE0", "PE1", "PE2", "PE3"]
    assert "PE2" in said[5]
    assert "waiting at the collective TLOAD of PEs 1111" in said[5]
    assert said.values() == [2, 1]
    assert '"PE1" hit Breakpoint' in said[12]
    assert "S3   S32 4x32, 512 bytes, mask 1111" in said[13]
    assert said[14].split().count("5") == 128
    assert status(said[-1]) == 7


def test_stepping_a_pe_that_waits(pto):
    said = debug(pto, MEETING, *UNTIL_THEY_WAIT, "thread 2",
                 "set scheduler-locking on", "stepi", "print $pc == met",
                 "set scheduler-locking off", GO, "stepi",
                 "print $pc == after", "continue", options=SMP)
    assert said.values() == [1, 1]
    assert status(said[-1]) == 7


def test_breakpoint_on_the_commit_of_a_collective(pto):
    said = debug(pto, MEETING, GO, "break met", "ignore 1 100", "continue",
                 options=SMP)
    assert status(said[-1]) == 7


def test_watchpoint_in_a_collective(pto):
    said = debug(pto, MEETING, GO, "rwatch ((int *)&data)[3]", "continue",
                 "delete", "continue", options=SMP)
    assert "Value = 5" in said[2]
    assert status(said[-1]) == 7


def test_a_deadlock_stops_the_program(pto):
    said = debug(pto, MEETING, *UNTIL_THEY_WAIT, "set $tpc = after",
                 "continue", "thread 2", "print $pc == met", options=SMP)
    assert "deadlock" in said[4] and said.values() == [1]


def test_moving_a_pe_out_of_a_collective(pto):
    said = debug(pto, MEETING, *UNTIL_THEY_WAIT,
                 "thread apply all set $tpc = after", "continue", options=SMP)
    assert status(said[-1]) == 7


def test_a_step_that_another_pe_cuts_short_is_forgotten(pto):
    said = debug(pto, MEETING, *UNTIL_THEY_WAIT, "thread 2", "break meet", GO,
                 "stepi", "delete", "continue", options=SMP)
    assert '"PE0" hit Breakpoint' in said[6]
    assert status(said[-1]) == 7


# Showing things

def test_disassembly(pto):
    said = debug(pto, TILE_SUM + ".text\njump: C.BSTART DIRECT, plus",
                 "x/2i plus", "disassemble /r jump,+2", "x/i -2")
    assert re.findall(r":\t(.*)", said[0]) == ["BSTART.VEC TADD, S32",
                                               "C.B.DIMI 8, ->lb0"]
    assert re.search(r"C.BSTART DIRECT, \.-\d+  # 0x\w+ <plus>", said[1])
    assert "Cannot access memory" in said[2]


def test_registers_have_pto_names(pto):
    said = debug(pto, "C.BSTART.STD; li 5, ->x3; li 6, ->u\nhere: nop",
                 "tbreak here", "continue", "info registers",
                 "info registers system", "i r u#1 $x3 r23",
                 "info registers nonsense")
    general, system, named = (
        dict(line.split()[:2] for line in text.splitlines())
        for text in said[2:5])
    assert {"sp", "a7", "s8", "x0", "tpc", "bpc", "t#4"} <= general.keys()
    assert not {"t0", "gp", "pc", "s9", *system} & general.keys()
    assert (general["x3"], general["u#1"]) == ("0x5", "0x6")
    assert system["tile_capacity"] == "0x40000" and "evbase_acr1" in system
    assert named == {"u#1": "0x6", "x3": "0x5", "r23": "0x5"}
    assert "Invalid register `nonsense'" in said[5]


def loading(dtype, data, columns):
    return f"""
        C.BSTART.STD
        la      data, ->s0
        BSTART.TLOAD {dtype}
        C.B.DIMI {columns}, ->lb0
        C.B.DIMI 2, ->lb1
        B.IOT   mask=1000, last, ->m<128B>
        B.IOR   [s0, zero]
here:   C.BSTART.STD
        .data
        .balign 8
data:   {data}"""


@pytest.mark.parametrize("dtype, data, printed, saved", [
    ("FP32", ".float 0.1, -1e30, inf, -0.0", "0.1 -1e+30 inf -0", "float32"),
    ("FP64", ".double 0.1, 1.0000000000000002", "0.1 1.0000000000000002",
     "float64"),
    ("FP16", ".half 0x3e00, 0x7e00", "1.5 nan", "float16"),
    ("BF16", ".half 0x3dcd, 0xc000", "0.100097656 -2", "float32"),
    ("E4M3", ".byte 0x7e, 0x01", "448 0.001953125", "float32"),
    ("S8", ".byte -128, 127", "-128 127", "int8"),
    ("U64", ".quad -1, 1", "18446744073709551615 1", "uint64"),
    ("S4X2", ".byte 0x7f, 0x08", "-1 7 -8 0", "int8"),
])
def test_tile_values_and_npy(pto, dtype, data, printed, saved):
    words = printed.split()
    said = debug(pto, loading(dtype, data, len(words)), "break here",
                 "continue", "pto tile M#1", "pto tile m#1 'a tile.npy'")
    assert said[2].split()[1] == dtype
    assert said[2].splitlines()[2].split() == ["1:", *words]
    array = numpy.load(pto.directory / "a tile.npy")
    assert array.dtype == saved
    numpy.testing.assert_array_equal(array, numpy.array([words] * 2, saved))


def test_undefined_elements_are_marked(pto):
    said = debug(pto, loading("FP32", ".float 1, 2", 2), "break here thread 2",
                 "break here thread 1", "continue", "delete $_hit_bpnum",
                 "set scheduler-locking on",
                 "thread apply 1 2 -q -s advance here", "thread 2",
                 "pto tile m#1", "pto tile m#1 u.npy", "thread 1",
                 "pto tile /x m#1", "pto tile q#1", "pto tile m#1 /no/such",
                 options=SMP)
    assert said[7].endswith("undefined\n   0: ? ?\n   1: ? ?\n")
    assert numpy.isnan(numpy.load(pto.directory / "u.npy")).all()
    assert "0: 3f800000 40000000" in said[10]
    assert "'q#1' names no tile" in said[11]
    assert "/no/such: No such file" in said[12]


# Faults

@pytest.mark.parametrize("command", ["continue", "step 9", "stepi 9"])
def test_a_fault_stops_the_program(pto, command):
    said = debug(pto, "C.BSTART.STD\nli 1, ->s0\nbad: lwi [s0, 0], ->a0"
                 + EXIT, command, "print $pc == bad", "set $s0 = 0",
                 "continue")
    assert said[0].count("<bad>: DATA_ALIGN_FAULT") == 1
    assert (said.values(), status(said[-1])) == ([1], 0)


# Going back

def test_reverse_stepi_retraces_every_state(pto):
    show = 'printf "%d %d %d\\n", $tpc - &_start, $a0, $a1'
    said = debug(pto, LOOP, *[show, "stepi"] * 18,
                 *["reverse-stepi", show] * 18, options=["--reverse"])
    assert said[34].split() == ["20", "6", "0"]
    assert said[37::2] == said[34::-2]


def test_reverse_continue(pto):
    said = debug(pto, LOOP, "break done", "continue", "break test",
                 "break after", "break skipped",
                 *["reverse-continue", "print $a0"] * 4, "delete", "continue",
                 options=["--reverse"])
    assert re.findall(r"Breakpoint (\d),", "".join(said)) == list("13222")
    assert said.values() == [6, 6, 5, 3]
    assert status(said[-1]) == 6


def test_reverse_to_the_store_of_a_tile(pto):
    said = debug(pto, TILE_SUM, "break done", "continue", "stepi 2", "delete",
                 "watch ((int *)&sum)[15]", "reverse-continue", "delete",
                 "print ((int *)&sum)[15]", "reverse-stepi", "pto block",
                 "print ((int *)&sum)[15]", "break plus", "reverse-continue",
                 "stepi", "pto tiles", options=["--reverse"])
    assert said.values() == [116, 0]
    assert "bundle: TSTORE" in said[9]
    assert re.findall(r"(?m)^\w#\d", said[-1]) == ["t#1", "u#1"]


def test_reverse_from_a_fault(pto):
    said = debug(pto, "C.BSTART.STD\nli 1, ->s0\nlwi [s0, 0], ->a0",
                 "continue", "watch $s0", "reverse-continue", "x/i $pc",
                 options=["--reverse"])
    assert "DATA_ALIGN_FAULT" in said[0]
    assert "c.movi 1, ->s0" in said[3]


def test_replay_of_firmware_with_an_interrupt(pto):
    said = debug(pto, pto.build_dir / "guest/demo.elf", "break finish",
                 "continue", "break on_timer", "reverse-continue", "print $s0",
                 "delete", "continue", options=["--reverse", "--bios"])
    assert "The sum is right" in said[1]
    assert "Breakpoint 2," in said[3] and said.values() == [0]
    assert status(said[-1]) == 0


# Ways to start

@pytest.fixture
def waiting(pto):
    """A program, and the address of an emulator that is about to run it."""
    elf = pto.assemble(LOOP, "-g")
    with socket.create_server(("127.0.0.1", 0)) as server, subprocess.Popen(
            [pto.qemu, "-display", "none", "-kernel", elf, "-S",
             "-gdb", "chardev:gdb", "-chardev", "socket,id=gdb,server=on,"
             f"wait=off,nodelay=on,fd={server.fileno()}"],
            pass_fds=[server.fileno()]) as process:
        yield elf, "%s:%d" % server.getsockname()
        process.kill()


@pytest.mark.parametrize("option, value", [("-ex", "target remote {}"),
                                           ("--attach", "{}")])
def test_attaching(pto, waiting, option, value):
    elf, address = waiting
    said = debug(pto, elf, "break after", "continue", "x/i $pc", "continue",
                 options=[option, value.format(address)])
    assert "C.BSTART DIRECT" in said[2]
    assert status(said[-1]) == 6


def test_plain_gdb(pto, waiting):
    elf, address = waiting
    said = converse(
        ["gdb-multiarch", "-iex", "set architecture riscv:rv64", elf],
        [f"target remote {address}", "break after", "break test",
         "break skipped", *["continue", "print $r3"] * 4,
         "print *(short *)_start", "set $a0 = 11", "continue"], pto.directory)
    assert re.findall(r"Breakpoint (\d),", "".join(said)) == list("2221")
    assert said.values() == [2, 1, 0, 0, 0x800]
    assert status(said[-1]) == 11


@pytest.mark.parametrize("arguments, message", [
    (["none.elf"], "none.elf: No such file"),
    (["program0.elf", "--qemu=-smp 3", "-batch"], "did not start"),
    (["program0.s", "-batch"], "not an ELF file"),
    (["program0.elf", "program0.s"], "would be a second program"),
    (["--reverse"], "need a program"),
])
def test_bad_command_lines(pto, arguments, message):
    pto.assemble("nop")
    result = pto.tool("pto-gdb", *arguments)
    assert result.returncode == 1
    assert message in result.stderr and "Traceback" not in result.stderr
