# SPDX-License-Identifier: GPL-2.0-or-later
"""Who sees a tile transfer: watchpoints, translated code and plugins."""

import re
import struct
import subprocess

import pytest

from support import tiles
from support.board import (CONSOLE, EXIT_GROUP, SCHEDULERS, SPIN,
                           each_scheduler, host_call)
from support.tiles import GM, bundle, load, only, put, store

OUT = GM + 0x2000
HIGH = 0x4000_0000  # RAM above the devices
TILE = {"shape": (8, 4), "mask": "1111"}  # a quarter is two rows of 16 bytes
ENTER = "C.BSTART.STD; mov a0, ->s0\n"
DAWDLE = """
        C.BSTART.STD; li 300000, ->s1
    1:  C.BSTART COND, 1b; subi s1, 1, ->s1; setc.ne s1, zero
"""
SCATTER = bundle("MSCATTER U32", "B.IOT t#1, u#1, mask=1000, last",
                 "B.IOR [a1]", shape=(1, 4))


def repeat(times, text):
    return f"""
        C.BSTART.STD; li {times}, ->s5
    5:  {text}
        BSTART COND, 5b; subi s5, 1, ->s5; setc.ne s5, zero
    """


# Watchpoints

@each_scheduler
@pytest.mark.parametrize("kind, pe, last", [
    ("write", 3, 0), ("write", 0, 3), ("write", 2, 2), ("read", 1, 2)])
def test_a_watchpoint_stops_the_pe_whose_quarter_it_is(pto, scheduler, kind,
                                                       pe, last):
    late = only([last], DAWDLE)
    gdb = pto.debug(ENTER + late + load("S0", GM, 16, **TILE) + late
                    + store("S0", OUT, 16, mask="1111") + SPIN,
                    "-smp", 4, *SCHEDULERS[scheduler]).gdb
    data = tiles.noise(128)
    gdb.write(GM, data)
    watched = (GM if kind == "read" else OUT) + 32 * pe + 20
    gdb.watchpoint(watched, 4, kind)
    assert re.search(f"thread:0{pe + 1};r?watch:{watched:x};", gdb.cont())
    assert gdb.read(OUT, 128) == bytes(128)

    # As GDB does: the access is made by a step of that PE alone.
    gdb.watchpoint(watched, 4, kind, enable=False)
    gdb.step(pe)
    if kind == "write":
        assert gdb.read(OUT, 128) == data


# Translated code

def check_store_around_code(pto, access, *options):
    """Store twenty times to four rows 4 KiB apart, with code among them.

    The third row begins with the function `patched`, and `between` is in none.
    """
    elf = pto.assemble(f"""
        {ENTER}
        C.BSTART.STD; la patch, ->a1; la offsets, ->a3
        {load("t", None, 0, "B.IOR [a1, zero]", shape=(4, 4))}
        {load("u", None, 0, "B.IOR [a3, zero]", shape=(1, 4))}
        {load("S0", None, 0, "B.IOR [a1, zero]", **{**TILE, "shape": (4, 4)})
         if options else ""}
        {repeat(20, only([0], "call between; call patched; C.BSTART.STD")
                + "la rows, ->a1; li 4096, ->a2" + chr(10) + access)}
        {only([0], "call patched" + chr(10) + host_call(EXIT_GROUP, "=a0"))}
        {SPIN}
        .balign 4096
    rows: .skip 4096 + 64
    between: C.BSTART.STD RET; C.BSTOP
        .balign 4096
    patched: C.BSTART.STD RET; c.movi 1, ->a0; C.BSTOP
        .balign 4096
        .skip 64
    patch: C.BSTART.STD RET; c.movi 7, ->a0; C.BSTOP
        .balign 64
    offsets: .long 0, 4096, 8192, 12288
    """)
    result = pto.run(elf, "-d", "in_asm", *options)
    between = pto.symbols(elf)["between"]
    assert result.returncode == 7
    # Once for each state of the queues that it is entered with.
    assert len(re.findall(f"0x0*{between:x}:", result.stderr)) in (1, 2)


@pytest.mark.parametrize("access, options", [
    (store("t#1", None, 0, "B.IOR [a1, a2]"), []),
    ("li 12288, ->t; add a1, t#1, ->a1; sub zero, a2, ->a2\n"
     + store("t#1", None, 0, "B.IOR [a1, a2]"), []),
    (store("S0", None, 0, "B.IOR [a1, a2]", mask="1111"), ["-smp", 4]),
], ids=["up", "down", "shared"])
def test_a_strided_store_drops_only_the_code_in_its_rows(pto, access, options):
    check_store_around_code(pto, access, *options)


def test_a_scatter_drops_only_the_code_in_its_lanes(pto):
    """The third lane gets the first word of the patch."""
    check_store_around_code(
        pto, "la patch - 8, ->a4\n"
        + load("t", None, 0, "B.IOR [a4, zero]", shape=(1, 4)) + SCATTER)


def test_bundles_are_dropped_with_their_code(pto):
    """The code does not fit the buffer, which is flushed again and again."""
    copies = "".join(
        load("t", None, 0, f"B.IOR [{base}, zero]", mask="1111")
        + store("t#1", None, 0, "B.IOR [a3, zero]", mask="1111")
        for base in ("a2", "a1"))
    step = (put("a1", GM) + put("a2", GM + 128)
            + put("a3", *(OUT + 128 * pe for pe in range(4)))
            + repeat(2, f".rept 1500\n{copies}\n.endr"))
    out = tiles.run(pto, [step], "-accel", "tcg,tb-size=1",
                    "-trace", "pto_bundles_drop", pes=4)
    out.expect(*[(OUT - GM + 128 * pe, 0, 128) for pe in range(4)])
    assert "pto_bundles_drop" in out.stderr


# Regions

@pytest.mark.parametrize("offsets", [
    "0, 4, 8, 0x1000", "0, 4, 0x1000, 0x2000", "8, -4, -0x3000, 0"],
    ids=["inside", "their bits together lead outside", "negative"])
def test_lanes_near_the_end_of_ram(pto, offsets):
    step = (f"""
        .pushsection .data; .balign 4
    8:  .long {offsets}
        .popsection
        C.BSTART.STD; la 8b, ->a4
        """ + load("u", None, 0, "B.IOR [a4, zero]", shape=(1, 4), type="S32")
            + load("t", GM, shape=(1, 4)) + put("a1", (64 << 20) - 0x3000)
            + SCATTER
            + bundle("MGATHER U32", "B.IOT u#1, mask=1000, last, ->t<128>",
                     "B.IOR [a1]", shape=(1, 4))
            + store("t#1", OUT))
    out = tiles.run(pto, [step], "-m", "64M")
    assert out.traps == []
    out.expect((OUT - GM, 0, 16))


def test_going_between_regions_looks_none_up(pto):
    bases = [GM, HIGH + 0x10_0000, 0x2000_0000, HIGH]
    result = pto.run(
        repeat(50, "".join(load("t", base) + store("t#1", base + 0x1000)
                           for base in bases)) + host_call(EXIT_GROUP, 0),
        "-m", "2G", "-trace", "pto_window")
    assert result.returncode == 0
    idle = pto.run(host_call(EXIT_GROUP, 0), "-m", "2G",
                   "-trace", "pto_window")
    assert "pto_window" in idle.stderr and result.stderr == idle.stderr


@each_scheduler
def test_any_quarter_may_go_to_a_device(pto, scheduler):
    """Each quarter is one byte, and PE1's is for the console."""
    byte = {"type": "U8", "mask": "1111"}
    result = pto.run(
        ENTER + load("S0", GM, 1, shape=(4, 1, 32), **byte)
        + only([2], DAWDLE)
        + store("S0", [OUT, CONSOLE, OUT, OUT], 0, shape=(4, 1, 32), **byte)
        + host_call(EXIT_GROUP, 0),
        "-smp", 4, *SCHEDULERS[scheduler], *tiles.with_memory(pto, b"abcd"))
    assert (result.returncode, result.stdout) == (0, "b")


# Plugins

PLUGIN = r"""
#include <stdint.h>
#include <stdio.h>

struct value { int type; uint64_t low, high; };
int qemu_plugin_version = 4;
size_t qemu_plugin_tb_n_insns(void *);
void *qemu_plugin_tb_get_insn(void *, size_t);
void *qemu_plugin_get_hwaddr(uint32_t, uint64_t);
uint64_t qemu_plugin_hwaddr_phys_addr(void *);
struct value qemu_plugin_mem_get_value(uint32_t);
unsigned qemu_plugin_mem_size_shift(uint32_t);
_Bool qemu_plugin_mem_is_store(uint32_t);
void qemu_plugin_register_vcpu_mem_cb(void *, void *, int, int, void *);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t, void *);

static void accessed(unsigned pe, uint32_t info, uint64_t address, void *data)
{
    void *place = qemu_plugin_get_hwaddr(info, address);

    fprintf(stderr, "access %u %d %lu %u %u\n", pe,
            qemu_plugin_mem_is_store(info),
            qemu_plugin_hwaddr_phys_addr(place),
            1 << qemu_plugin_mem_size_shift(info),
            (uint32_t)qemu_plugin_mem_get_value(info).low);
}

static void translated(uint64_t id, void *tb)
{
    for (size_t n = 0; n < qemu_plugin_tb_n_insns(tb); n++) {
        qemu_plugin_register_vcpu_mem_cb(qemu_plugin_tb_get_insn(tb, n),
                                         accessed, 0, 3, NULL);
    }
}

int qemu_plugin_install(uint64_t id)
{
    qemu_plugin_register_vcpu_tb_trans_cb(id, translated);
    return 0;
}
"""
LOAD, STORE = 0, 1


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "accesses.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, "-x", "c", "-"],
                   input=PLUGIN, text=True, check=True)
    return path


def accesses(out, pe):
    """A PE's accesses to GM, in order: kind, offset, size and value."""
    rows = [map(int, line.split())
            for line in re.findall(r"access ([\d ]+)", out.stderr)]
    return [(kind, address - GM, size, value)
            for by, kind, address, size, value in rows
            if by == pe and 0 <= address - GM < tiles.GM_SIZE]


def word(memory, offset):
    return struct.unpack_from("<I", memory, offset)[0]


def test_a_plugin_sees_each_element(pto, plugin):
    out = tiles.run(pto, [load("t", GM, 64, shape=(2, 2)),
                          store("t#1", OUT, 32)], "-plugin", plugin)
    values = [word(out.before, at) for at in (0, 4, 64, 68)]
    assert accesses(out, 0) == [
        (kind, at, 4, value)
        for kind, places in ((LOAD, [0, 4, 64, 68]),
                             (STORE, [0x2000, 0x2004, 0x2020, 0x2024]))
        for at, value in zip(places, values)]


@each_scheduler
def test_a_plugin_sees_a_quarter_as_its_pes(pto, plugin, scheduler):
    out = tiles.run(pto, [load("S0", GM, 16, **TILE), only([1], DAWDLE),
                          store("S0", OUT, 16, mask="1111")],
                    "-plugin", plugin, *SCHEDULERS[scheduler], pes=4)
    out.expect((OUT - GM, 0, 128))
    for pe in range(4):
        assert accesses(out, pe) == [
            (kind, base + at, 4, word(out.before, at))
            for kind, base in ((LOAD, 0), (STORE, OUT - GM))
            for at in range(32 * pe, 32 * pe + 32, 4)]


def test_a_plugin_sees_the_lanes_of_a_swap(pto, plugin):
    """Of two lanes, the first finds what it expects."""
    memory = struct.pack("<8I", 24, 28, 5, 0, 8, 9, 5, 6)
    pair = {"shape": (1, 2)}
    out = tiles.run(pto, [
        load("t", GM, **pair) + load("u", GM + 8, **pair)
        + load("m", GM + 16, **pair) + put("a1", GM)
        + bundle("MGATHER.CAS U32", "B.IOT t#1, u#1, mask=1000",
                 "B.IOT m#1, mask=1000, last, ->n<128B>", "B.IOR [a1]",
                 **pair)], "-plugin", plugin, memory=memory)
    out.expect((24, 16, 4))
    assert accesses(out, 0)[6:] == [(LOAD, 24, 4, 5), (STORE, 24, 4, 8),
                                    (LOAD, 28, 4, 6)]
