# SPDX-License-Identifier: GPL-2.0-or-later
"""B.SUBVIEW and B.ASSEMBLE on Local tiles, against a model."""

import re

import numpy as np
import pytest

from support import tiles
from support.board import EXIT, WRITE, host_call
from support.tiles import BITS, GM, NOWHERE, bundle, put
from support.trials import (ALL, CELL, STRICT, Trial, binding, cell_of, direct,
                            holds, physical)

TYPES = ["U64", "FP32", "U16", "E4M3", "E2M1X2"]
# A header that is cut into translation blocks grows at run time.
BOTH_WAYS = pytest.mark.parametrize(
    "options", [[], ["-accel", "tcg,one-insn-per-tb=on"]],
    ids=["whole", "stepwise"])


def offset_in_a3(trial, offset):
    """A range's register and immediate, and the register's value."""
    immediate = trial.chance.randint(0, 9)
    return f"a3, {immediate}", offset - immediate


def subview(array, type, layout, offset, cells):
    """The elements of a range of cells, or None if it is illegal."""
    cell_rows, cell_columns = cell_of(layout, type)
    rows, _ = physical(layout, type, *array.shape)
    if layout == "N8":
        across, down = divmod(offset, rows // cell_rows)
        view = array[down * cell_rows:(down + cells) * cell_rows,
                     across * 8:across * 8 + 8]
    elif BITS[type] == 64:
        view = array[:, offset // 2:(offset + cells) // 2]
        view = view[:0] if offset % 2 or cells % 2 else view
    else:
        view = array[:, offset * cell_columns:(offset + cells) * cell_columns]
    return view if view.size else None


@BOTH_WAYS
def test_subviews(pto59, options):
    trial = Trial(len(options))
    chance = trial.chance
    for layout in "M16", "M32", "N8":
        for type in TYPES[layout != "M32":]:
            cell_rows, cell_columns = cell_of(layout, type)
            most_rows = cell_rows * (3 if layout == "N8" else 1)
            array = trial.bits(
                type, chance.randint(1, most_rows),
                chance.randint(2 * cell_columns, 5 * cell_columns))
            trial.load("t", array, type, layout)
            all_cells = (np.prod(physical(layout, type, *array.shape))
                         * BITS[type] // 8 // CELL)
            for _ in range(5):
                offset = chance.choice([*range(all_cells + 1)] * 3 + [2**16])
                cells = chance.choice([1, 2, 2, 4, 512])
                view = subview(array, type, layout, offset, cells)
                start, value = offset_in_a3(trial, offset)
                shape = (1, 1) if view is None else view.shape
                base, stride = trial.room(type, *shape)
                if view is not None:
                    trial.write_rows(base, stride, view, type)
                trial.step(
                    trial.storing(type, layout, shape, binding(["t#1.reuse"]),
                                  f"B.SUBVIEW 0, {start}, {cells * CELL}B"),
                    base, stride, value,
                    refused=trial.count("subview" if view is None else None))
    trial.check(pto59, *options)


def assemble(trial, type, layout, flaw):
    """Builds a tile from loads in any order, with at most one flaw."""
    chance = trial.chance
    least = 2 if BITS[type] == 64 else 1
    sizes = [least << chance.randint(0, 2)
             for _ in range(chance.randint(2, 4))]
    if layout == "ND":
        sizes = [sizes[0]] * 2 + [sizes[0] * 2] * chance.randint(0, 1)
        across, line = chance.randint(5, 8), 8 * BITS[type]
    else:
        rows = cell_of(layout, type)[0]
        across, line = chance.randint(1, rows), rows * BITS[type]
    whole = CELL << (sum(sizes) - 1).bit_length()
    lines = [cells * CELL * 8 // line for cells in sizes]
    lines[-1] = chance.randint(1, lines[-1])
    if flaw == "short" and lines[0] > 1:
        lines[0] -= 1
    elif flaw == "short":
        flaw = None
    parts = [trial.bits(type, count, across) for count in lines]
    array = np.concatenate(parts)
    if layout != "ND":
        parts, array = [part.T for part in parts], array.T
    order = chance.sample(range(len(parts)), len(parts))

    def write(n, offset, init, last, refused=None, type=type):
        start, value = offset_in_a3(trial, offset)
        trial.step(trial.loading(
            type, layout, parts[n].shape,
            binding([], f"t<{whole}>") if init else binding(["t#1"]),
            f"B.ASSEMBLE {init:d}, {last:d}, {start}, {sizes[n] * CELL}B"),
            *trial.place(parts[n], type), value, refused=refused)

    for turn, n in enumerate(order):
        offset, last = sum(sizes[:n]), turn == len(order) - 1
        if turn == 1 and flaw == "overlap":
            write(n, sum(sizes[:order[0]]), False, False, "assembly")
        if turn == 1 and flaw == "outside":
            past = whole // CELL - sizes[n] + least
            write(n, past, False, False, "assembly")
        if turn == 1 and flaw == "unlike":
            signed = f"S{BITS[type]}" + "X2" * (BITS[type] == 4)
            write(n, offset, False, False, "assembly", signed)
        if turn == 1 and flaw == "early":
            trial.step(trial.storing(type, layout, array.shape,
                                     binding(["t#1"])), refused="assembly")
        write(n, offset, turn == 0, last,
              "assembly" if last and flaw == "short" else None)
    trial.count(flaw)
    if flaw == "closed":
        write(0, 0, False, False, "assembly")
    if flaw != "short":
        trial.expect("t#1", array, type, layout)


@BOTH_WAYS
def test_assembly(pto59, options):
    trial = Trial(len(options))
    for layout in "M16", "M32", "ND":
        for type in filter(lambda type: holds(layout, type), TYPES):
            for flaw in None, None, *trial.chance.sample(
                    ["overlap", "outside", "unlike", "early", "short",
                     "closed"], 2):
                assemble(trial, type, layout, flaw)
    trial.check(pto59, *options)


def test_a_part_may_be_made_of_subviews(pto59):
    """The halves of a tile change places, and the tile is consumed at last."""
    trial = Trial(5)
    array = trial.bits("U32", 20, 8)
    trial.load("t", array, "U32", "M32")
    trial.step(bundle("TMOV U32", direct("M32"),
                      binding(["t#1.reuse"], "u<1024>"),
                      "B.SUBVIEW 0, zero, 0, 512B",
                      "B.ASSEMBLE 1, 0, zero, 4, 512B", shape=(20, 4)))
    trial.load("u", array, "U32")
    trial.step(bundle("TMOV U32", direct("M32"), binding(["t#1", "u#2"]),
                      "B.SUBVIEW 0, zero, 4, 512B",
                      "B.ASSEMBLE 0, 1, zero, 0, 512B", shape=(20, 4)))
    trial.expect("u#2.reuse", np.roll(array, 4, 1), "U32", "M32")
    trial.expect("u#2", array[:, 6:], "U32", "M32", "B.SUBVIEW 0, zero, 2, 2")
    trial.refuse("consumed", trial.storing(
        "U32", "M32", (20, 1), binding(["t#1"]), "B.SUBVIEW 0, zero, 0, 1"))
    stderr = trial.check(pto59, "-trace", "pto_bundle").stderr
    assert re.findall(r"TMOV (.*), mask", stderr) == [
        "t#1.reuse[cells 0-3], ->u<1024B>[cells 4-7]",
        "t#1[cells 4-7], ->u#2[cells 0-3 last]"]


def test_the_whole_tile_is_charged_at_once(pto59):
    trial = Trial(6)
    begin = trial.loading("U32", "M32", (1, 1), binding([], "t<1024>"),
                          "B.ASSEMBLE 1, 0, zero, 0, 1")
    trial.step(begin, GM, 0)
    trial.refuse("capacity", begin, GM, 0)
    trial.step(trial.loading("U32", "M32", (1, 1), binding(["t#1"]),
                             "B.ASSEMBLE 0, 1, zero, 1, 1"), GM, 0)
    trial.step(trial.storing("U32", "M32", (1, 2), binding(["t#1"])), GM, 0)
    trial.step(begin, GM, 0)
    trial.check(pto59, *STRICT, "-M", "virt,tile-capacity=1K")


@BOTH_WAYS
def test_where_a_range_may_stand(pto59, options):
    trial = Trial(7)
    trial.load("t", trial.bits("U32", 4, 4), "U32", "M32")
    trial.load("u", trial.bits("U32", 4, 4), "U32")
    one, two = binding(["t#1.reuse"]), binding(["t#1.reuse"] * 2, "m<512>")
    new, none = binding([], "m<512>"), binding([], "m<512>", "mask=0000")
    first, second = (f"B.SUBVIEW {n}, zero, 0, 1" for n in range(2))
    init, more = (f"B.ASSEMBLE {n}, 1, zero, 0, 1" for n in (1, 0))
    for commands in [
        [first], [init], [one, "B.IOR [a1]", first], [one, second],
        [new, first], [one, first, first], [two, second, first],
        [two, init, first], [two, init, init], [one, init], [two, more],
        [one, first, more], [one, more, first], [one, more, more],
        [one, "B.SUBVIEW 0, zero, 0, 11"],
        [new, "B.ASSEMBLE 1, 1, zero, 0, 0"],
        [one, "mov a1, ->a1", first], [none, "C.B.DIMI 1, ->lb2", first],
        ["B.IOR [a1]"] * 3, ["B.IOR [a1], ExecMaskPresent", "B.IOR [a1]"],
        ["B.IOR [a1]", "B.IOR [a1], ->a1"],
    ]:
        trial.refuse("", bundle("TMOV U32", *commands))
    trial.step(bundle("TMOV U32", none, second, second, more, init))
    for rule, start, commands in [
        ("subview", "TSTORE U32", [binding(["u#1"]), first]),
        ("assembly", "TLOAD U32", [binding(["u#1"]), more]),
        ("assembly", "TLOAD U32", [binding(["n#1"]), more]),
        ("assembly", "TLOAD U32", [new, init]),
        ("assembly", "TLOAD U32", ["B.DATR ND2N8, DTYPE_NONE, Zero", new,
                                   init]),
        ("size", "TLOAD U32", ["B.DATR ND2M32, DTYPE_NONE, Zero",
                               "C.B.DIMI 2, ->lb0", new, init]),
        ("assembly", "TLOAD U32", ["B.DATR ND2M32, DTYPE_NONE, Zero", new,
                                   "B.ASSEMBLE 1, 1, zero, 1, 1"]),
        ("grouping", "TMOV U32", [f"B.IOT t#1, {ALL}", more, one]),
        ("operands", "TMOV U32", [f"B.IOT {ALL}, ->m<128>", one, more]),
        ("operands", "MGATHER.ADD U32", ["B.IOR [a1]", two, init]),
    ]:
        trial.refuse(rule, bundle(start, *commands))
    trial.check(pto59, *options)


def test_pes_assemble_their_own_tiles(pto59):
    """Only PE0 writes the second cell, which closes the tile on all."""
    def part(address, mask, target, modifier):
        return put("a1", *address) + Trial.loading(
            "U32", "M32", (1, 1), binding(*target, f"mask={mask}"), modifier)

    begun = ["t#1"], None
    steps = [
        part([GM + 4 * pe for pe in range(4)], "1110", ([], "t<256>"),
             "B.ASSEMBLE 1, 0, zero, 0, 1"),
        part([GM + 16], "1111", begun, "B.ASSEMBLE 0, 0, zero, 1, 1"),
        part([GM + 16], "1000", begun, "B.ASSEMBLE 0, 1, zero, 1, 1"),
        *(put("a1", GM + 64 + 8 * pe) + Trial.storing(
            "U32", "M32", (1, columns), binding(["t#1"], None, f"mask={mask}"))
          for pe, (mask, columns) in enumerate([("1000", 2), ("0100", 1)]))]
    outcome = tiles.run(pto59, steps, pes=4)
    assert outcome.traps == tiles.on_all(1, "BUNDLE_TRAP")
    assert sorted(outcome.rules) == ["assembly", "masks", "masks", "masks"]
    outcome.expect((64, 0, 4), (68, 16, 4), (72, 4, 4))


CELLS = "B.DATR ND2M32, DTYPE_NONE, Zero; C.B.DIMI 2, ->lb1"
STORE = """
        BSTART.TSTORE U32; B.DATR M322ND, DTYPE_NONE, Zero; C.B.DIMI 2, ->lb1
        B.IOR [s2, s3]"""
# The machine is saved at each STOP. The handler sets s1 and spoils s4.
TOUR = f"""
        C.BSTART.SYS
        la handler, ->t; ssrset t#1, EVBASE
        la input, ->s1; la output, ->s2; li 16, ->s3; li 1, ->s4
        BSTART.TLOAD U32; {CELLS}; C.B.DIMI 2, ->lb0; B.IOR [s1, s3]
        B.IOT {ALL}, last, ->t<512B>; STOP
        B.ASSEMBLE 1, 0, s4, 1, 256B; STOP
        BSTART.TLOAD FP32; C.B.DIMI 3, ->lb0; B.IOR [s1, s3]
        B.IOT {ALL}, last, ->u<128B>
        BSTART.TMOV FP32; C.B.DIMI 3, ->lb0
        B.IOT u#1, {ALL}, last, ->u<128B>; STOP
        C.BSTART.STD; li {NOWHERE}, ->s1; li -1, ->s4
        BSTART.TLOAD U32; {CELLS}; C.B.DIMI 2, ->lb0; B.IOR [s1, s3]
        B.IOT t#1, {ALL}, last; B.ASSEMBLE 0, 1, s4, 1, 256B
        {STORE}; C.B.DIMI 4, ->lb0; B.IOT t#1.reuse, {ALL}, last
        C.BSTART.STD; addi s2, 32, ->s2; li 3, ->s4
        {STORE}; B.IOT mask=0000, ->m<128B>; STOP; B.SUBVIEW 1, zero, 0, 1
        B.IOT t#1, {ALL}, last; B.SUBVIEW 0, s4, 0, 1
        li 0, ->s4; STOP
        BSTART.TSTORE FP32; B.IOT u#2, {ALL}, last; C.BSTOP
    end:
        C.BSTART.STD; la output, ->s2
        {host_call(WRITE, 1, "=s2", 64)}
        {host_call(EXIT, 0)}
    handler:
        C.BSTART COND, end
        li {NOWHERE}, ->t; setc.ne s1, t#1
        C.BSTART.SYS; la input + 8, ->s1; li 77, ->s4; STOP
        acre 0
        .data
        .balign 4
    input: .word 1, 2, 3, 4, 5, 6, 7, 8
    output: .skip 64
"""
OUTPUT = np.array([3, 4, 1, 2, 7, 8, 5, 6, 2, 0, 0, 0, 6, 0, 0, 0],
                  "<u4").tobytes()


@pytest.mark.parametrize("mmu", ["off", "on"])
def test_an_offset_outlasts_a_trap(pto59, mmu):
    """With an MMU, the header passes through the context registers."""
    result = pto59.run(TOUR.replace("; STOP", ""), "-cpu", f"max,mmu={mmu}")
    assert result.stdout.encode(errors="surrogateescape") == OUTPUT


def test_ranges_and_last_uses_are_saved(pto59):
    numbers = iter(range(99))
    elf = pto59.assemble(re.sub(r"\bSTOP\b", lambda _: f"stop{next(numbers)}:",
                                TOUR))
    symbols = pto59.symbols(elf)
    options = ["-m", 8, "-cpu", "max,release=0.59.1", "-d", "guest_errors"]
    machine = pto59.debug(elf, *options)
    for stop in 0, 1, 2, 5, 3, 4:
        machine.gdb.run_to(symbols[f"stop{stop}"])
        state = machine.save("state")
        machine.await_status("postmigrate")
        loaded = pto59.start(None, *options, "-S", "-incoming", state)
        loaded.await_status("paused")
        loaded.qmp.execute("cont")
        output = loaded.rest().encode(errors="surrogateescape")
        assert output == OUTPUT, stop
        assert "u#2, FP32 1x3 in 10x3, has been consumed" in loaded.stderr
