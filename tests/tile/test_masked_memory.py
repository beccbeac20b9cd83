# SPDX-License-Identifier: GPL-2.0-or-later
"""The TLSU's operations under an execution mask, against a model."""

import numpy as np

from support.lanes import (OPERATIONS, STORE_MODES, TYPES, Lanes, atomic_store,
                           operands, store_atomically)
from support.tiles import BITS, NOWHERE, bundle, put
from support.trials import Trial, binding, direct, holds, least_size

CELLS = ["M16", "M32"]
SOME_TYPES = ["U64", "FP32", "BF16", "S8", "U4X2"]


class Mask:
    """A random one: a predicate cell in m#1, or bits in s1 and s2.

    `result` makes a result's elements of its lanes. The result goes to hand N.
    """

    def __init__(self, trial, type, layout, shape, result=None, active=None):
        chance = trial.chance
        self.active = (trial.numbers.random(shape) < 0.6 if active is None
                       else active)
        inverted = chance.random() < 0.5
        truths = (self.active ^ inverted).astype(np.uint64)
        self.attributes = ["predinv"] * inverted
        self.inactive = np.zeros(shape, np.uint64)
        if result and chance.random() < 0.5:
            self.attributes.append("zeroing")
        elif result:
            paired = result(self.inactive).shape != shape
            self.inactive = trial.bits("U8" if paired else type, *shape)
            trial.load("n", result(self.inactive), type, layout)

        self.sources, self.words = [], []
        if shape[1] <= 2 and type in SOME_TYPES[:4] + ["U32"]:
            bits = sum(int(truth) << row + column * int(layout[1:])
                       for (row, column), truth in np.ndenumerate(truths))
            self.words = ["s1", "s2"][:1 + (BITS[type] == 8)]
            trial.step(put("s1", bits) + put("s2", -1))
        else:
            self.sources = ["m#1"]
            trial.load("m", truths, "U8", layout)
            trial.step(bundle(
                "TCMPS U8", direct("ND", "Zero", "NE"), "B.IOR [zero]",
                binding(["m#1"], f"m<{least_size(layout, 'U8', *shape)}>"),
                shape=shape))

    def registers(self, *names):
        names = [*names, *self.words]
        commands = [f"B.IOR [{', '.join(names[n:n + 3])}]"
                    for n in range(0, len(names), 3)]
        commands[-1] += ", ExecMaskPresent" * bool(self.words)
        return commands


def converting(start, conversion, shape, mask, sources, result=None):
    return bundle(start, ", ".join([f"B.DATR {conversion}, DTYPE_NONE, Zero",
                                    *mask.attributes]),
                  *mask.registers("a1", "a2"),
                  binding([*sources, *mask.sources], result), shape=shape)


def cases(trial, types):
    for type in types:
        for layout in filter(lambda layout: holds(layout, type), CELLS):
            yield type, layout, (trial.chance.randint(1, 16),
                                 trial.chance.choice([1, 2, 5, 18]))


def test_loads_stores_and_moves(pto59):
    trial = Trial(1)
    for type, layout, shape in cases(trial, SOME_TYPES * 2):
        array = trial.bits(type, *shape)
        result = f"n<{least_size(layout, type, *shape)}>"

        mask = Mask(trial, type, layout, shape, lambda lanes: lanes)
        trial.step(converting(f"TLOAD {type}", f"ND2{layout}", shape, mask, [],
                              result), *trial.place(array, type))
        trial.expect("n#1", np.where(mask.active, array, mask.inactive), type,
                     layout)

        trial.load("t", array, type, layout)
        mask = Mask(trial, type, layout, shape, lambda lanes: lanes)
        trial.step(bundle(f"TMOV {type}",
                          direct(layout, "Zero", *mask.attributes),
                          *mask.registers() if mask.words else [],
                          binding(["t#1.reuse", *mask.sources], result),
                          shape=shape))
        trial.expect("n#1", np.where(mask.active, array, mask.inactive), type,
                     layout)

        mask = Mask(trial, type, layout, shape)
        base, stride = trial.room(type, *shape)
        trial.write_rows(base, stride, array, type, mask.active)
        trial.step(converting(f"TSTORE {type}", f"{layout}2ND", shape, mask,
                              ["t#1"]), base, stride)
        trial.counts["computed"] += 3
    trial.check(pto59)


def test_gathers_scatters_and_updates(pto59):
    trial = Trial(2)
    for type in SOME_TYPES:
        for suffix in "", ".MASK":
            Lanes(trial, type, CELLS, Mask).gather(suffix)
            Lanes(trial, type, CELLS, Mask).scatter(suffix)
    for operation in OPERATIONS:
        type = trial.chance.choice(TYPES[operation.partition(".")[2]])
        Lanes(trial, type, CELLS, Mask).update(operation)
    for name in STORE_MODES:
        for type, layout, shape in cases(trial, TYPES[name][:1]):
            array = operands(trial, type, *shape)
            trial.load("t", array, type, layout)
            mask = Mask(trial, type, layout, shape)
            trial.step(
                atomic_store(name, type, layout, shape,
                             binding(["t#1", *mask.sources]),
                             more=mask.attributes,
                             registers=mask.registers("a1", "a2")),
                *store_atomically(trial, name, type, array, mask.active))
    trial.check(pto59)


def test_only_active_elements_fault(pto59):
    trial = Trial(3)
    array = trial.bits("U32", 2, 3)
    trial.load("t", array, "U32", "M32")
    for second_row, at in ([0, 0, 0], None), ([0, 1, 1], NOWHERE + 4):
        active = np.array([[1, 0, 1], second_row], bool)
        mask = Mask(trial, "U32", "M32", (2, 3), lambda lanes: lanes, active)
        how = {"refused": trial.count(at and "mapped"), "at": at,
               "trap": "DATA_PAGE_FAULT"}
        base = trial.reserve(12)
        trial.step(converting("TLOAD U32", "ND2M32", (2, 3), mask, [],
                              "n<512>"), base, NOWHERE - base, **how)
        mask = Mask(trial, "U32", "M32", (2, 3), None, active)
        trial.write_rows(base, 0, array[:1], "U32", active)
        trial.step(converting("TSTORE U32", "M322ND", (2, 3), mask,
                              ["t#1.reuse"]), base, NOWHERE - base, **how)

    # The mask is never consumed, and rows and N8 take none.
    trial.expect("m#1.reuse", active ^ ("predinv" in mask.attributes), "U8",
                 "M32")
    trial.refuse("operands", bundle("TLOAD U32", binding(["m#1"], "n<128>"),
                                    shape=(2, 4)))
    trial.refuse("execution-mask", converting("TLOAD U32", "ND2N8", (2, 3),
                                              mask, [], "n<512>"))
    trial.check(pto59)
