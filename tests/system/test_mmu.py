# SPDX-License-Identifier: GPL-2.0-or-later
"""docs/mmu.md. Most cases are judged in the guest, by paging/*.c."""

import random
import re
import struct
import time
from pathlib import Path

import pytest

from support import RELEASES
from support.gdb import GdbError
from support.workbench import Workbench

SOURCES = sorted((Path(__file__).parent / "paging").glob("*.[cS]"))
MMU = ("-cpu", "max,mmu=on")
COUNTED = ("-icount", "shift=0")
AREA, PAGE = 0x1234_4000_0000, 0x1000

R, W, X, U, A = 4, 8, 16, 32, 64
LEAF, BLOCK, TABLE = 1, 2, 3
WRITE, ABSENT, FORBIDDEN, UNACCESSED = 1, 2, 4, 6
DATA_PAGE_FAULT, ENDED = 35, 50


@pytest.fixture(scope="module")
def programs(build_dir, tmp_path_factory):
    """programs(release) is the ELF file, which is built once."""
    bench = Workbench(build_dir, tmp_path_factory.mktemp("paging"))

    def program(release=RELEASES[0]):
        elf = bench.directory / f"paging-{release}.elf"
        if not elf.exists():
            result = bench.tool("pto-cc", "-O1", f"-mcpu=v{release}", "-o",
                                elf, *SOURCES)
            assert result.returncode == 0, result.stderr
        return elf
    return program


def check(pto, elf, name, *options):
    result = pto.run(elf, *MMU, "-append", name, *options)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert re.search(r"passed [1-9]\d* checks\n$", result.stdout)
    return result.stdout


@pytest.mark.parametrize("name, options", [
    ("rights", ()), ("tlb", ()), ("resuming", ()), ("fetching", ()),
    ("limits", ()), ("tiles", ()), ("preemption", COUNTED),
    ("forgery", COUNTED)])
def test_one_pe(pto, programs, release, name, options):
    check(pto, programs(release), name, *options)


@pytest.mark.parametrize("schedule", ["parallel", "lockstep"])
@pytest.mark.parametrize("version, name", [
    ("0.58.3", "collective"), ("0.58.3", "waiting"), ("0.59.1", "barrier")])
def test_four_pes(pto, programs, version, name, schedule):
    check(pto, programs(version), name, "-smp", 4,
          "-M", f"virt,schedule={schedule}")


class RandomTables:
    """Tables for the upper half, any entry of which may be nonsense."""

    TABLES, COUNT = 0x400_0000, 6
    DATA, DATA_PAGES = 0x440_0000, 8
    NOWHERE = 0x8000_0000
    # Few indices are in use, and they lead into DATA also within a block.
    INDICES = [(256, 300, 511), (0, 1, 511), (DATA >> 21,), (0, 1, 7)]

    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.root = self.TABLES | seed << 48
        self.memory = {}
        for table in range(self.COUNT):
            for level, indices in enumerate(self.INDICES):
                for index in indices:
                    place = self.table(level, table) + 8 * index
                    self.memory[place] = self.entry(level)

    def table(self, level, number):
        return self.TABLES + (level * self.COUNT + number) * PAGE

    def entry(self, level):
        dice = self.dice
        likely = [TABLE, TABLE, TABLE, LEAF][level]
        kind = dice.choice([likely] * 12 + [BLOCK] * 2 + [0, LEAF, TABLE])
        if kind == TABLE and level < 3:
            address = self.table(level + 1, dice.randrange(self.COUNT))
        elif level == 3:
            address = self.DATA + dice.randrange(self.DATA_PAGES) * PAGE
        else:
            address = self.DATA if level == 2 else 0
        address = dice.choice([address] * 20 + [self.NOWHERE])
        if kind == BLOCK and dice.random() < 0.1:
            address += PAGE
        flags = sum(flag for flag in (R, W, X, U, A) if dice.random() < 0.8)
        ignored = dice.getrandbits(16) << 48 | dice.getrandbits(5) << 7
        return address | flags | ignored | kind

    def address(self):
        address = 0xffff if self.dice.random() < 0.98 else 0x7fff
        for indices in self.INDICES:
            address = address << 9 | self.dice.choice(indices)
        return address << 12 | self.dice.choice((0, 8, 4088))

    def walk(self, address):
        """The physical address and the entry, or None."""
        entry = self.root
        if address >> 47 != 0x1ffff:
            return None
        for level, shift in enumerate((39, 30, 21, 12)):
            table = entry % 2**48 & -PAGE
            entry = self.memory.get(table + (address >> shift) % 512 * 8, 0)
            base = entry % 2**48 & -PAGE
            if entry % 4 == [None, BLOCK, BLOCK, LEAF][level]:
                if base % 2**shift:
                    return None
                return base + address % 2**shift, entry
            if entry % 4 != TABLE:
                return None
        return None

    def access(self, ring, stores, address, value):
        """What the guest prints of it."""
        physical, entry = self.walk(address) or (None, 0)
        if physical is None:
            cause = ABSENT
        elif ~entry & ((W if stores else R) | (U if ring == 2 else 0)):
            cause = FORBIDDEN
        elif not entry & A:
            cause = UNACCESSED
        elif physical >= self.NOWHERE:
            cause = 0
        elif stores:
            self.memory[physical] = value
            return ENDED, 0, 0
        else:
            return ENDED, 0, self.memory.get(physical, physical)
        return DATA_PAGE_FAULT, cause | stores * WRITE, address

    def image(self):
        size = self.table(4, 0) - self.TABLES
        words = [self.memory.get(self.TABLES + at, 0)
                 for at in range(0, size, 8)]
        return struct.pack(f"<{5 + len(words)}Q", self.root, self.TABLES, size,
                           self.DATA, self.DATA_PAGES * PAGE, *words)


def test_random_tables_agree_with_a_model(pto, programs):
    script, wanted = b"", []
    for seed in range(20):
        tables = RandomTables(seed)
        script += tables.image()
        for number in range(150):
            probe = (tables.dice.choice((1, 2)), tables.dice.choice((0, 0, 1)),
                     tables.address(), number)
            script += struct.pack("<4Q", *probe)
            wanted.append(tables.access(*probe))
        script += bytes(32)
    (pto.directory / "tables").write_bytes(script)
    lines = check(pto, programs(), "tables", "-semihosting").splitlines()[:-1]
    assert [tuple(map(int, line.split())) for line in lines] == wanted
    assert len({outcome[:2] for outcome in wanted}) == 9


def waits(machine, pe):
    machine.gdb.monitor(f"cpu {pe}")
    return "waiting at the collective" in machine.gdb.monitor("info pto-block")


def showing(pto, elf):
    """Stopped when three PEs wait at a collective, and PE0 in ring 1."""
    machine = pto.debug(elf, *MMU, "-smp", 4, "-append", "showing")
    machine.gdb.run_to(pto.symbols(elf)["shared_in"])
    while not all(waits(machine, pe) for pe in (1, 2, 3)):
        machine.gdb.send("c")
        time.sleep(0.02)
        machine.gdb.interrupt()
    return machine


def test_the_debugger_and_the_monitor_follow_each_pe(pto, programs):
    machine = showing(pto, programs())
    symbols = pto.symbols(programs())
    for pe in range(4):
        source = symbols["sources"] + pe * PAGE
        machine.gdb.register("tpc", pe)
        assert machine.gdb.read(AREA + 8, 8) == struct.pack("<Q", pe << 16 | 2)
        with pytest.raises(GdbError):
            machine.gdb.read(AREA + 2 * PAGE, 8)
        machine.gdb.monitor(f"cpu {pe}")
        assert machine.gdb.monitor(f"gva2gpa {AREA + 5}").split() == [
            "gpa:", hex(source + 5)]
        assert "Unmapped" in machine.gdb.monitor(f"gva2gpa {AREA + 2 * PAGE}")
        assert machine.gdb.monitor("info mem").splitlines()[1:] == [
            f"{0:016x} {0:016x} {2**30:016x} rwxua",
            f"{AREA:016x} {source:016x} {2 * PAGE:016x} rwxua",
            f"{AREA + 3 * PAGE:016x} {symbols['nothing']:016x} {PAGE:016x} "
            "r----"]


def test_a_saved_machine_goes_on(pto, programs):
    elf = programs()
    machine = showing(pto, elf)
    machine.gdb.write(pto.symbols(elf)["go"], b"\1")
    state = machine.save()
    options = ("-smp", 4, "-append", "showing", "-incoming", state)
    resumed = pto.start(elf, *MMU, *options)
    resumed.await_status("paused")
    resumed.qmp.execute("cont")
    assert "passed" in resumed.rest() and resumed.wait() == 0
    assert "saved with compat=on,handoff=on,tile-accounting=live,mmu=on" in (
        pto.run(elf, *options).stderr)


# The first GiB is mapped to itself, and the second is read-only.
BARE = """
        C.BSTART.SYS
        la      root, ->t
        hl.ssrset t#1, TTBR0_ACR1
        li      0x821, ->t
        hl.ssrset t#1, TCR_ACR1
        li      1, ->t
        ssrset  t#1, CORE_STATE
        C.BSTART.SYS
        li      {}, ->a0
        {}
        C.BSTOP
        .data
        .balign 4096
root:   .quad   upper + 3
        .balign 4096
upper:  .quad   0x7e, 0x46
"""


@pytest.mark.parametrize("address, text, reason, end", [
    (2**30, "sdi zero, [a0, 0]", "store to 0x40000000, whose page forbids",
     "0x0000000000000046 block r---a"),
    (2**31, "ldi [a0, 0], ->t", "load from 0x80000000, which is not mapped",
     "invalid\n    It fails, as the entry is invalid."),
    (2**30, "mov a0, ->ra; ret", "fetch from 0x40000000, whose page forbids",
     "block r---a"),
    (2**31, "BSTART.TLOAD U32; C.B.DIMI 32, ->lb0; B.IOR [a0, zero]\n"
     "B.IOT mask=1000, last, ->t<128B>", "reads 4 bytes at 0x80000000",
     "the entry is invalid."),
], ids=["store", "load", "fetch", "tile"])
def test_a_report_shows_the_walk(pto, address, text, reason, end):
    elf = pto.assemble(BARE.format(address, text))
    symbols = pto.symbols(elf)
    report = pto.run(elf, *MMU).stderr
    assert reason in report and end in report
    assert (f"Ring 1's walk for {address:#x}, from TTBR0_ACR1 = "
            f"{symbols['root']:#x}:\n    level 0, entry   0 at "
            f"{symbols['root']:#x}: {symbols['upper'] + 3:#018x} table\n"
            f"    level 1, entry   {address >> 30} at ") in report


def test_it_is_off_by_default_and_any_model_can_have_it(pto):
    elf = pto.assemble(BARE.format(2**30, "sdi zero, [a0, 0]"))
    assert "where there is no memory" in pto.run(elf).stderr
    assert "whose page forbids" in pto.run(elf, "-cpu",
                                           "v0.58.3,mmu=on").stderr


def test_the_device_tree_tells(pto):
    for cpu, count in (("max", 0), ("max,mmu=on", 4)):
        pto.run(None, "-S", "-cpu", cpu, "-smp", 4, "-M", "dumpdtb=tree")
        tree = (pto.directory / "tree").read_bytes()
        assert tree.count(b"pto,va48") == count


def test_a_handler_that_faults_for_ever_is_still_reported(pto):
    result = pto.run(BARE.format(2**31, "hl.ssrset a0, EVBASE_ACR1; ebreak 0"),
                     *MMU)
    assert result.returncode == 1 and "trap loop" in result.stderr
