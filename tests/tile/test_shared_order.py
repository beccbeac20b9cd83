# SPDX-License-Identifier: GPL-2.0-or-later
"""Release 0.59.1: PEs that share tiles without meeting, and how they wait."""

import re
import time

import numpy
import pytest

from support import tiles
from support.board import (DOORBELL, EXIT, READ, SCHEDULERS, SPIN, WRITE,
                           host_call, store as store_word)
from support.shared import (ALL, SINGLE, Scene, barrier, header, random_codes,
                            transfer)
from support.tiles import GM, MASKS, NOWHERE, Trap, only, put

WAYS = {**SCHEDULERS, "lockstep": ["-M", "virt,schedule=lockstep"]}
each_way = pytest.mark.parametrize("way",
                                   ["mttcg", "single-thread", "lockstep"])

ENTER = "C.BSTART.SYS; mov a0, ->s0; ssrset zero, ECONFIG\n"
LEAVE = host_call(EXIT, 0)
COMMIT = "C.BSTART.STD\n"
SHAPE = (8, 16, 8)  # of U32 in 512 bytes


def dawdle(*laps):
    return put("a3", *laps) + """
    5:  C.BSTART COND, 5b; subi a3, 1, ->a3; setc.ge a3, zero
    """


def late(pe):
    return dawdle(*(200000 * (other == pe) for other in range(4)))


def write(name, base, mask="0001"):
    return transfer("TLOAD U32", SHAPE, (base, 32),
                    f"B.IOS mask={mask}, ->{name}<512>") + COMMIT


def read(name, base, mask=ALL):
    return transfer("TSTORE U32", SHAPE, (base, 32),
                    f"B.IOS {name}, mask={mask}") + COMMIT


def part(name, base, offset, phase, mask=ALL, size=128):
    """Loads whole rows to a cell, which may be another on each PE."""
    binding = (f"B.IOS mask={mask}, ->{name}<512>" if "init" in phase
               else f"B.IOS {name}.reuse, mask={mask}")
    return put("a4", *numpy.atleast_1d(offset).tolist()) + transfer(
        "TLOAD U32", (8, size // 32, 8), (base, 32), binding,
        f"B.ASSEMBLE {int('init' in phase)}, {int('last' in phase)}, a4, 0, "
        f"{size}B") + COMMIT


def random_step(scene, rng, live):
    """Reads, writes or consumes one of four tiles, of which three fit."""
    name = f"S{rng.integers(4)}"
    mask = MASKS[rng.integers(len(MASKS))]
    if name in live and rng.integers(3):
        codes = live[name] if rng.integers(4) else live.pop(name)
        return scene.store_shared(name + ".reuse" * (name in live), "U32",
                                  codes, mask=mask)
    if name not in live and len(live) == 3:
        return ""
    codes = live[name] = random_codes(rng, "U32", 16, 8)
    base, _ = scene.input("U32", codes)
    cells = rng.permutation(4)
    if mask in SINGLE:
        return write(name, base, mask)
    if mask == ALL:
        return part(name, base + 128 * cells, cells, "init last")
    return "".join(part(name, base + 128 * pair, pair, phase, "1100")
                   for pair, phase in ((cells, "init"), (cells[::-1], "last")))


@each_way
def test_fuzz_pes_get_the_results_of_running_in_step(pto59, seeds, way):
    for seed in seeds(1):
        scene, rng, live = Scene(), numpy.random.default_rng(seed), {}
        for _ in range(150):
            laps = rng.choice([0, 0, 50, 20000], 4).tolist()
            scene.steps.append(dawdle(*laps) + random_step(scene, rng, live)
                               + barrier() * (not rng.integers(40)))
        scene.check(pto59, *WAYS[way], "-M", "virt,tile-capacity=1536")


def two_inputs(scene):
    rng = numpy.random.default_rng(0)
    codes = [random_codes(rng, "U32", 16, 8) for _ in range(2)]
    return codes, [scene.input("U32", each)[0] for each in codes]


@each_way
def test_pes_that_run_other_code_wait_only_for_publication(pto59, way):
    scene = Scene()
    (first, second), bases = two_inputs(scene)
    scene.steps = [
        only([0], late(0) + write("S0", bases[0], "1000")),
        scene.store_shared("S0.reuse", "U32", first),
        # What PE0 did alone does not count for the write that all pass.
        late(0) + write("S0", bases[1], "1000"),
        scene.store_shared("S0.reuse", "U32", second),
        barrier(),
        only([3], late(3) + write("S0", bases[0])),
        barrier(),
        scene.store_shared("S0.reuse", "U32", first),
    ]
    scene.check(pto59, *WAYS[way])


@each_way
@pytest.mark.parametrize("end", [barrier(), ""], ids=["barrier", "exit"])
def test_a_pe_at_a_barrier_or_its_exit_owes_no_read(pto59, way, end):
    scene = Scene()
    (first, second), bases = two_inputs(scene)
    scene.steps = [
        write("S0", bases[0], "1000"),
        only([0], read("S0.reuse", scene.output("U32", first)[0])
             + write("S0", bases[1], "1000")
             + read("S0.reuse", scene.output("U32", second)[0])),
        late(2) + end,
    ]
    scene.check(pto59, *WAYS[way])


@each_way
def test_a_last_use_takes_effect_in_program_order(pto59, way):
    scene = Scene()
    (first, _), bases = two_inputs(scene)
    scene.steps = [
        write("S0", bases[0]),
        late(3) + scene.store_shared("S0.reuse", "U32", first, mask="0001"),
        late(1) + scene.store_shared("S0", "U32", first, mask="1100"),
        read("S0.reuse", GM),
    ]
    outcome = scene.run(pto59, *WAYS[way])
    assert outcome.traps == tiles.on_all(3, "BUNDLE_TRAP")
    assert outcome.rules == ["consumed"] * 4
    assert not scene.wrong_steps(outcome)


def test_a_last_use_that_fails_on_one_pe_consumes_nothing(pto59):
    scene = Scene()
    (first, _), bases = two_inputs(scene)
    scene.steps = [
        write("S0", bases[0]),
        put("a3", 16, 0, 16, 16) + header(
            "TMOV U32", (8, "a3"), f"B.IOS S0, mask={ALL}",
            f"B.IOT mask={ALL}, last, ->t<512>"),
        scene.store_shared("S0.reuse", "U32", first),
        write("S0", bases[1]),
    ]
    outcome = scene.run(pto59)
    assert outcome.traps == [Trap(1, 1, "BUNDLE_TRAP")]
    assert not scene.wrong_steps(outcome)


@each_way
def test_a_refused_write_leaves_the_tile_and_holds_no_reader(pto59, way):
    scene = Scene()
    (first, _), bases = two_inputs(scene)
    scene.steps = [
        write("S0", bases[0]),
        late(3) + write("S0", bases[1]).replace("<512>", "<128>"),
        scene.store_shared("S0.reuse", "U32", first),
    ]
    outcome = scene.run(pto59, *WAYS[way])
    assert outcome.traps == [Trap(3, 1, "BUNDLE_TRAP")]
    assert not scene.wrong_steps(outcome)


@each_way
def test_readers_wait_for_a_write_that_is_retried(pto59, way):
    """The handler mends the base, and goes back to the bundle's start."""
    scene = Scene()
    (_, second), bases = two_inputs(scene)
    scene.steps = [
        write("S0", bases[0]),
        put("a1", NOWHERE) + "la 3f, ->s8\n4:"
        + header("TLOAD U32", SHAPE, "B.IOS mask=0001, ->S0<512>",
                 "B.IOR [a1, a2]") + "C.BSTART DIRECT, 2f\n3:"
        + late(3) + put("a1", bases[1])
        + "C.BSTART DIRECT, 4b\n2: C.BSTART.STD",
        scene.store_shared("S0.reuse", "U32", second),
    ]
    outcome = scene.run(pto59, *WAYS[way])
    assert outcome.traps == [Trap(3, 1, "DATA_PAGE_FAULT", NOWHERE)]
    assert not scene.wrong_steps(outcome)


@each_way
def test_a_deadlock_says_which_tile_each_pe_waits_for(pto59, way):
    result = pto59.run(
        ENTER + write("S5", GM, "1000") + only([3], "C.BSTART.SYS; bwi zero")
        + only([1], read("S9", GM)) + read("S5.reuse", GM, "0001")
        + write("S5", GM, "1000") + read("S5", GM) + LEAVE, "-smp", 4,
        *WAYS[way])
    assert result.returncode == 1
    for line in ("PE0 .* waits in TLOAD for PE3 of core 0 to read S5",
                 "PE1 .* waits in TSTORE for a PE of core 0 to publish S9",
                 "PE2 .* waits in TSTORE for PE0 of core 0 to write"):
        assert re.search(line, result.stderr)


def test_an_interrupt_comes_after_the_bundle_that_waited(pto59):
    """PE0's doorbell rings as it waits. Its handler exits with what came."""
    result = pto59.run(f"""
        C.BSTART.SYS; mov a0, ->s0; la handler, ->t; ssrset t#1, EVBASE
        {only([3], late(3) + store_word(DOORBELL, 1) + store_word(GM, 42)
              + late(3))}
        {write("S0", GM)}
        {read("S0", GM + 512, "1000")}
        {SPIN}
    handler:
        C.BSTART.STD; li {GM + 512}, ->t; lwi [t#1, 0], ->s1
        {host_call(EXIT + 1, "=s1")}""", "-smp", 4, *WAYS["lockstep"])
    assert (result.returncode, result.stderr) == (42, "")


# PE2 waits for the console, and PE3 for its turn to write a part of S1. The
# others have made their last use of S0, and PE1 waits for S1. S2 is consumed.
CELLS = numpy.arange(4)
WAITING = f"""{ENTER}
    {write("S0", GM)} {write("S2", GM)} {read("S2", GM + 4096, "1000")}
    {only([2], host_call(WRITE, 1, GM, 1) + host_call(READ, 0, GM + 256, 1))}
    {part("S1", GM + 128 * CELLS, CELLS, "init last")}
    {read("S0", GM + 512 + 512 * CELLS, "1110")}
    {read("S1", GM + 512, "0100")}
    {barrier()}
    {only([0], host_call(WRITE, 1, GM + 512, 1536) + read("S0", GM))}
    {LEAVE}"""


def test_pes_that_wait_for_tiles_are_shown_saved_and_loaded(pto59):
    data = (b"?" + bytes(range(97, 123)) * 20)[:512]
    elf = pto59.assemble(WAITING)
    options = ["-smp", 4, "-m", 16]
    machine = pto59.start(elf, *options, *tiles.with_memory(pto59, data))
    machine.expect("?")
    while len(waits := re.findall("waiting in .*", "".join(
            machine.qmp.execute("human-monitor-command", cpu_index=pe,
                                command_line="info pto-block")
            for pe in range(4)))) < 4:
        time.sleep(0.02)
    assert "waiting in SYNC.CORE" in waits[0]
    assert "in TSTORE for PE2 of core 0 to write or consume S1" in waits[1]
    machine = pto59.debug(elf, *options, "-incoming", machine.save())
    machine.await_status("paused")
    machine.gdb.drop()
    machine.qmp.execute("cont")
    machine.type("!")
    assert machine.wait() == 1
    assert "S0, U32 16x8, has been consumed" in machine.stderr
    assert machine.rest().encode() == data[:256] + b"!" + data[257:] + data * 2


@each_way
def test_a_watchpoint_stops_the_writer_before_others_read(pto59, way):
    gdb = pto59.debug(ENTER + write("S0", GM) + read("S0", GM + 512, "1000")
                      + barrier() + "end:" + SPIN, "-smp", 4, *WAYS[way]).gdb
    data = tiles.noise(512)
    gdb.write(GM, data)
    gdb.watchpoint(GM + 300, 4, "read")
    assert re.search(f"thread:04;rwatch:{GM + 300:x};", gdb.cont())
    gdb.watchpoint(GM + 300, 4, "read", enable=False)
    gdb.step(3)
    gdb.watchpoint(GM + 1020, 4)
    assert re.search("thread:01;watch:", gdb.cont())
    assert gdb.read(GM + 512, 512) == bytes(512)
    gdb.watchpoint(GM + 1020, 4, enable=False)
    gdb.step(0)
    assert gdb.read(GM + 512, 512) == data
