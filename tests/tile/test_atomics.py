# SPDX-License-Identifier: GPL-2.0-or-later
"""Release 0.59.1's gathers, scatters and atomic updates, against a model."""

import struct

import numpy as np

from support import tiles
from support.board import DEVICE_TREE, DOORBELL
from support.lanes import (FLOATS, OPERATIONS, STORE_MODES, TYPES, Lanes,
                           atomic_store, operands, store_atomically)
from support.tiles import BITS, GM, NOWHERE, bundle
from support.trials import Trial, binding, direct, holds, physical


def test_indexed_updates(pto59):
    trial = Trial(1)
    for operation in OPERATIONS:
        legal = TYPES[operation.partition(".")[2]]
        for type in legal * 2:
            Lanes(trial, type).update(operation)
        for type in trial.chance.sample(sorted(set(BITS) - set(legal)), 3):
            trial.refuse("type", bundle(f"{operation} {type}", "B.IOR [a1]",
                                        binding(["t#1"])))
    trial.check(pto59)


def test_atomic_stores(pto59):
    trial = Trial(2)
    between = trial.chance.randint
    for name in STORE_MODES:
        for type in TYPES[name]:
            for layout in filter(lambda layout: holds(layout, type),
                                 ["ND", "M16", "M32"]):
                # Sums are made in batches, so some must be long.
                array = operands(trial, type, between(1, 16),
                                 between(1, 40 if type in FLOATS else 4))
                trial.load("t", array, type, layout)
                shape = array.shape
                if layout == "ND":
                    shape = (between(1, shape[0]), between(1, shape[1]),
                             physical(layout, type, *shape)[1])
                trial.step(
                    atomic_store(name, type, layout, shape, binding(["t#1"])),
                    *store_atomically(trial, name, type,
                                      array[:shape[0], :shape[1]]))
        illegal = sorted(set(BITS) - set(TYPES[name]))
        for type in trial.chance.sample(illegal, 4):
            trial.refuse("type", atomic_store(name, type, "ND", (),
                                              binding(["t#1"])))
    trial.check(pto59)


def test_gathers_and_scatters(pto59):
    trial = Trial(3)
    for type in BITS:
        for suffix in "", ".MASK":
            Lanes(trial, type).gather(suffix)
            Lanes(trial, type).scatter(suffix)
    trial.check(pto59)


def test_what_is_refused(pto59):
    """Nothing is written, also where only the last address is bad."""
    trial = Trial(4)
    base = trial.reserve(64)
    offsets = np.arange(8, dtype=np.uint64).reshape(2, 4) * 4
    for array, type, layout in [
        (offsets, "U32", "M32"), (offsets, "U16", "ND"),
        (offsets, "FP32", "ND"), (offsets % 3, "U8", "ND"),
        (offsets + (offsets == 28), "U32", "ND"),
        (np.where(offsets == 28, NOWHERE - base, offsets), "U32", "ND"),
        (offsets[:1], "U32", "ND"), (offsets, "U32", "ND"),
    ]:
        trial.load("t", array.astype(np.uint64), type, layout)
    good, short, far, odd, two, floats, narrow, cells = (
        f"t#{age}.reuse" for age in range(1, 9))

    def indexed(start, *sources, commands=("B.IOR [a1]",), shape=(2, 4, 4)):
        result = "u<1024>" if "GATHER" in start else None
        return bundle(start, *commands, binding(sources, result), shape=shape)

    def stored(source, *commands, layout="ND", shape=(2, 4), **how):
        return atomic_store("ADD", "U32", layout, shape, *commands,
                            binding([source]), **how)

    for rule, text in [
        ("source-type", indexed("MGATHER U32", narrow)),
        ("source-type", indexed("MGATHER U32", floats)),
        ("source-type", indexed("MGATHER.MASK U32", good, good)),
        ("source-type", indexed("MGATHER.ADD U32", good, floats)),
        ("source-type", indexed("MGATHER.CAS U32", good, good, floats)),
        ("source-type", indexed("MSCATTER FP32", good, good)),
        ("encoding", indexed("MGATHER.MASK U32", good, two)),
        ("encoding", indexed("MSCATTER.MASK U32", good, good, two)),
        ("shape", indexed("MGATHER U32", short)),
        ("shape", indexed("MGATHER U4X2", good)),
        ("shape", indexed("MSCATTER.ADD U32", good, short)),
        ("shape", indexed("MSCATTER U32", good, good, shape=(2, 4, 8))),
        ("dimensions", indexed("MGATHER U4X2", good, shape=(2, 7, 8))),
        ("dimensions", indexed("MGATHER FP32", good, shape=(2, 4, 6))),
        ("dimensions", indexed("MSCATTER.POPC U32", good, shape=(2, 4, 1))),
        ("dimensions", indexed("MSCATTER.POPC U32", good, shape=(0, 4, 4))),
        ("dimensions", indexed("MGATHER U16", cells, shape=(2, 4, 5),
                               commands=[direct("M32"), "B.IOR [a1]"])),
        ("layout", indexed("MGATHER U32", cells)),
        ("layout", indexed("MGATHER U32", good,
                           commands=[direct("M32"), "B.IOR [a1]"])),
        ("operands", indexed("MSCATTER.ADD U32", good)),
        ("registers", indexed("MSCATTER.ADD U32", good, good, commands=[])),
        ("registers", indexed("MGATHER U32", good,
                              commands=["B.IOR [a1, a1]"])),
        ("attribute", indexed("MSCATTER U32", good, good,
                              commands=[direct("ND", "Max"), "B.IOR [a1]"])),
        ("attribute", stored(good, "B.CATR atomic")),
        ("attribute", stored(good, more=["sat"])),
        ("attribute", stored(good, more=["RNE"])),
        ("attribute", stored(good, layout="N8")),
        ("dimensions", stored(cells, layout="M32", shape=(2, 4, 1))),
        ("dimensions", stored(good, shape=(2, 0))),
        ("source-type", stored(floats)),
        ("layout", stored(cells)),
        ("layout", stored(good, layout="M32")),
        ("shape", stored(cells, layout="M32", shape=(1, 4))),
        ("shape", stored(good, shape=(3, 4))),
        ("shape", stored(good, shape=(2, 2))),
    ]:
        trial.refuse(rule, text, base, 16)
    for start in "MSCATTER.ADD U32", "MGATHER.EXCH U32":
        trial.refuse("mapped", indexed(start, far, good), base,
                     trap="DATA_PAGE_FAULT", at=NOWHERE)
        trial.refuse("aligned", indexed(start, odd, good), base,
                     trap="DATA_ALIGN_FAULT", at=base + 29)
    trial.refuse("mapped", stored(good), base, NOWHERE - base,
                 trap="DATA_PAGE_FAULT", at=NOWHERE)
    trial.refuse("mapped", stored(good), base, DEVICE_TREE - base,
                 trap="DATA_PAGE_FAULT", at=DEVICE_TREE)
    trial.check(pto59)


def test_a_device_among_the_addresses_updates_ram_once(pto59):
    """The first access to a device starts the bundle again."""
    trial = Trial(5)
    base = trial.reserve(8)
    trial.load("t", np.array([[0, DOORBELL - base, 4]], np.uint64), "U32")
    trial.load("u", np.array([[5, 0, 7]], np.uint64), "U32")
    for offset, value in (0, 5), (4, 7):
        trial.write(base + offset, "U32",
                    (trial.read(base + offset, "U32") + value) % 2**32)
    trial.step(bundle("MSCATTER.ADD U32", binding(["t#1", "u#1"]),
                      "B.IOR [a1]", "C.BSTART.STD; mov a1, ->a1",
                      shape=(1, 3, 4)), base)
    trial.check(pto59, "-icount", "shift=0")


def test_pes_in_parallel_lose_no_update(pto59):
    turns, lanes = 4000, 32
    memory = bytearray(1024)
    memory[512:512 + 4 * lanes] = struct.pack(
        f"<{lanes}I", *(n % 4 * 4 for n in range(lanes)))
    memory[768:768 + 4 * lanes] = struct.pack(f"<{lanes}f", *[1] * lanes)
    shape = (1, lanes, lanes)
    loop = f"""
        C.BSTART.STD; li {turns}, ->s1; li {GM}, ->s2; addi s2, 16, ->s3
        addi s2, 128, ->a1; li 0, ->a2; li 1, ->s4
    1:  {bundle("MSCATTER.POPC U32", binding(["t#1.reuse"]), "B.IOR [s2]",
                shape=shape)}
        {bundle("MGATHER.ADD FP32", "B.IOR [s3]",
                binding(["t#1.reuse", "u#1.reuse"], "n<128>"), shape=shape)}
        {atomic_store("ADD", "FP32", "ND", shape, binding(["u#1.reuse"]))}
        BSTART COND, 1b
        lw.add [s2], s4, ->t; subi s1, 1, ->s1; setc.ne s1, zero"""
    outcome = tiles.run(
        pto59, [tiles.load("t", GM + 512, mask="1111"),
                tiles.load("u", GM + 768, type="FP32", mask="1111"), loop],
        pes=4, memory=bytes(memory))
    assert not outcome.traps
    each = 4 * turns * lanes // 4
    assert struct.unpack_from("<4I4f", outcome.after) == (
        each + 4 * turns, *[each] * 7)
    assert struct.unpack_from(f"<{lanes}f", outcome.after, 128) == (
        4 * turns,) * lanes
