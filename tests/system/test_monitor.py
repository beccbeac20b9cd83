# SPDX-License-Identifier: GPL-2.0-or-later
"""The monitor, logs, trace events and plugins."""

import re
import time
import struct

import pytest

from support.board import MIB
from support.snippets import EXIT, MEETING, TILE_SUM

GO = MEETING.replace(".word   0", ".word   1")
HANDOFF = TILE_SUM.replace("plus: ", """
        BSTART.TPUSH S32
        B.IOT   t#1, n#1, mask=1000, last
plus:""")


def stopped_at(pto, text, label, *options):
    elf = pto.assemble(text)
    machine = pto.debug(elf, *options)
    machine.gdb.run_to(pto.symbols(elf)[label])
    return machine


def plugin(pto, name, program, *options):
    result = pto.run(program, "-d", "plugin", "-plugin",
                     f"{pto.build_dir}/plugins/lib{name}.so", *options)
    return [line.split() for line in result.stderr.splitlines()]


def test_registers_and_code(pto):
    machine = stopped_at(pto, TILE_SUM, "plus")
    assert re.search(r"\bs3 +0{14}20\b", machine.qmp.human("info registers"))
    assert machine.qmp.human("print $s3 + 1").strip() == "0x21"
    first, second = machine.qmp.human("x/2i $tpc").splitlines()
    assert first.endswith(" BSTART.VEC TADD, S32")
    assert second.endswith(" C.B.DIMI 8, ->lb0")
    assert "out of bounds" in machine.qmp.human("x/i 0x70000000")


def test_tiles(pto):
    machine = stopped_at(pto, HANDOFF, "store")
    title, *tiles = machine.qmp.human("info pto-tiles").splitlines()
    assert "capacity 262144 bytes; Local tiles hold 512, Shared 0" in title
    assert [tile.split()[0] for tile in tiles] == ["t#1", "t#2", "u#1", "n#1"]
    assert tiles[3].endswith("128 bytes, mask 1000, handoff slot")
    assert machine.qmp.human("info pto-tiles t#2").splitlines()[1:] == [
        "   0:  1  2  3  4  5  6  7  8", "   1:  9 10 11 12 13 14 15 16"]
    assert "00000064" in machine.qmp.human("info pto-tiles -x u#1")
    assert "S9 holds no tile" in machine.qmp.human("info pto-tiles s9")
    assert "names no tile" in machine.qmp.human("info pto-tiles t#17")


def test_block(pto):
    machine = stopped_at(pto, """
top:    C.BSTART COND, top
        li      5, ->u
        setc.ne u#1, zero
here:   nop""", "here")
    assert machine.qmp.human("info pto-block").splitlines() == [
        "PE0, ring 0: in the body of a Standard block at 0x10000 <_start>",
        "transfer: COND to 0x10000 <_start>, taken",
        "T queue: empty",
        "U queue: u#1=0x5",
        "  => 0x10008:  c.movr zero, ->zero"]


def test_looking_at_pes_that_run(pto):
    machine = pto.start(TILE_SUM.replace("done: ", "C.BSTART DIRECT, load\n"),
                        "-smp", 4)
    seen = set()
    for _ in range(100):
        assert machine.qmp.human("info pto-block").startswith("PE0, ring 0: ")
        seen.add(machine.qmp.human("info pto-tiles u#1").split()[-1])
    assert seen - {"PE0"} == {"100"}


def test_data_in_and_out(pto):
    (pto.directory / "in").write_bytes(struct.pack("<16i", *range(16)))
    machine = stopped_at(
        pto, TILE_SUM.replace("left, ->s0", "0x200000, ->s0"), "done",
        "-device", "loader,file=in,addr=0x200000,force-raw=on")
    assert machine.qmp.human('pmemsave $s2 64 "out"') == ""
    assert struct.unpack("<16i", (pto.directory / "out").read_bytes()) \
        == tuple(range(100, 116))


def test_in_asm_is_what_objdump_prints(pto):
    elf = pto.assemble(TILE_SUM)
    log = pto.run(elf, "-d", "in_asm").stderr
    logged = {int(address, 16): text for address, text
              in re.findall(r"(?m)^0x(\w+): +\w+ +(.*)", log)}
    dumped = {int(address, 16): text for address, text in re.findall(
        r"(?m)^ +(\w+):\t.*\t(.*)", pto.tool("pto-objdump", "-d", elf).stdout)}
    assert "IN: _start" in log
    assert len(logged) > 20 and logged.items() <= dumped.items()


def test_trace_of_bundles_and_handoff(pto):
    elf = pto.assemble(HANDOFF)
    left = pto.symbols(elf)["left"]
    trace = pto.run(elf, "-d", "trace:pto_bundle,trace:pto_handoff").stderr
    bundles = re.findall(r"pto_bundle (.*)", trace)
    assert [line.split()[2] for line in bundles] \
        == ["TLOAD", "TLOAD", "TPUSH", "TADD", "TSTORE"]
    assert re.match(rf"PE 0: .*->t<128B>.*S32 2x8.*base {left:#x}, stride 32",
                    bundles[0])
    assert "t#1, u#1" in bundles[3]
    assert re.search(r"pto_handoff PE 0: .*TPUSH.*n#1", trace)


def test_trace_of_traps_and_collectives(pto):
    trap = pto.run("C.BSTART.SYS; la 1f, ->t; ssrset t#1, EVBASE; ebreak 0\n1:"
                   + EXIT, "-trace", "pto_trap").stderr
    assert re.search(r"pto_trap PE 0: .*SW_BREAKPOINT.*0x1000c", trap)
    met = pto.run(GO, "-smp", 4, "-trace", "pto_collective*").stderr
    for event in ("arrive", "leave"):
        assert sorted(re.findall(rf"_{event} PE (\d)", met)) == list("0123")


LOOP = """
        C.BSTART.STD
        li      50, ->a0
1:      C.BSTART COND, 1b
        subi    a0, 1, ->a0
        sdi     a0, [sp, -8]
        setc.ne a0, zero
        C.BSTOP""" + EXIT


def test_execlog(pto):
    lines = [" ".join(words) for words in plugin(pto, "execlog", LOOP)]
    assert len(lines) == 2 + 50 * 5 + 3
    assert sum('"sdi a0, [sp, -8]", store' in line for line in lines) == 50


def test_hotblocks(pto):
    hottest = plugin(pto, "hotblocks", LOOP)[2]
    assert (int(hottest[0].rstrip(","), 16), hottest[-1]) == (0x10006, "49")


@pytest.mark.parametrize("cpu", ["max", "v0.58.3"])
def test_tile_profile(pto, cpu):
    rows = plugin(pto, "tile-profile", TILE_SUM, "-cpu", cpu)
    assert rows[1:4] == [["TLOAD", "2", "128", "0"], ["TADD", "1", "0", "0"],
                         ["TSTORE", "1", "0", "64"]]
    assert rows[-1] == ["PE0", "4", "128", "64", "384"]


def test_tile_profile_counts_only_live_tiles(pto):
    rows = plugin(pto, "tile-profile", "C.BSTART.STD; li 40, ->s4" +
                  TILE_SUM.replace("done: ", "C.BSTART COND, load;"
                                   "subi s4, 1, ->s4; setc.ne s4, zero\n"))
    assert rows[-1] == ["PE0", "160", "5120", "2560", "384"]


def test_tile_profile_of_a_collective(pto):
    rows = plugin(pto, "tile-profile", GO, "-smp", 4)
    assert rows[1] == ["TLOAD", "4", "512", "0"]
    assert [row[:3] for row in rows[-4:]] \
        == [[f"PE{n}", "1", "128"] for n in range(4)]


@pytest.mark.parametrize("command", ["MSET [a0, a1, a2]",
                                     "MCOPY [a0, a3, a2]"])
def test_the_monitor_can_stop_a_long_instruction(pto, command):
    """Each turn gives both ends a new value, so they differ only within it."""
    target, source, size = 8 * MIB, 80 * MIB, 64 * MIB
    machine = pto.start(f"""
        li {target}, ->a0; li {size}, ->a2; li {source}, ->a3
        li {source + size - 1}, ->a4
    1:  C.BSTART.STD
        addi a1, 1, ->a1; sbi a1, [a3, 0]; sbi a1, [a4, 0]
        {command}
        C.BSTART DIRECT, 1b; C.BSTOP
    """)

    def stops_within():
        time.sleep(0.01)
        machine.qmp.execute("stop")
        first, last = (machine.qmp.human(f"xp/1bx {address}").split()[1]
                       for address in (target, target + size - 1))
        machine.qmp.execute("cont")
        return first != last

    assert any(stops_within() for _ in range(100))
