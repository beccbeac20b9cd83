# SPDX-License-Identifier: GPL-2.0-or-later
"""Many cases of release 0.59.1 in one program, each with what it must do.

A tile's elements are an array of their bits, whatever their type.
"""

import random
from collections import Counter

import numpy as np

from . import tiles
from .tiles import BITS, GM, bundle

CELL = 128
ALL = "mask=1111"
# The steps' frame needs the conventions, which change nothing about tiles.
STRICT = ["-cpu", "v0.59.1,compat=on"]
ANY_WIDTH = {"FP32", "FP16", "BF16", "E2M1X2", "E1M2X2"}


def size_for(count):
    """The least size of a tile that holds so many bytes."""
    return max(CELL, 1 << (count - 1).bit_length())


def round_up(value, unit):
    return -(-value // unit) * unit


def cell_of(layout, type):
    """Rows and columns; a column of 64-bit elements in M32 takes two cells."""
    elements = CELL * 8 // BITS[type]
    rows = {"M16": 16, "M32": 32, "N8": elements // 8}[layout]
    return rows, max(elements // rows, 1)


def holds(layout, type):
    return (BITS[type] < 64 or layout in ("ND", "M32")
            or (layout, type) == ("N8", "U64"))


def physical(layout, type, rows, columns):
    """The fewest rows and columns that hold a valid region."""
    if layout == "ND":
        return rows, 1 << (columns - 1).bit_length()
    cell_rows, cell_columns = cell_of(layout, type)
    return round_up(rows, cell_rows), round_up(columns, cell_columns)


def least_size(layout, type, rows, columns):
    rows, columns = physical(layout, type, rows, columns)
    return size_for(rows * round_up(columns * BITS[type], 8) // 8)


def direct(layout, *more):
    """The B.DATR of an operation that works in a layout."""
    name = "NORM" if layout == "ND" else f"CUBE_{layout}"
    return ", ".join([f"B.DATR {name}, DTYPE_NONE", *(more or ["Zero"])])


def binding(sources, result=None, mask=ALL):
    """The B.IOTs: sources in pairs, then the result, as in "t<128>"."""
    pairs = [sources[n:n + 2] for n in range(0, len(sources), 2)] or [[]]
    lines = [f"B.IOT {', '.join([*pair, mask])}" for pair in pairs]
    return "\n".join(lines) + ", last" + (f", ->{result}" if result else "")


class Trial:
    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.numbers = np.random.default_rng(self.chance.getrandbits(32))
        self.before, self.after = bytearray(), bytearray()
        self.steps, self.refusals, self.regions = [], [], []
        self.counts = Counter()

    def bits(self, type, *shape):
        return self.numbers.integers(0, 2**BITS[type], shape, np.uint64)

    def reserve(self, count):
        """The address of so many bytes of noise."""
        address = GM + len(self.before)
        noise = self.numbers.bytes(round_up(count, 8))
        self.regions.append((len(self.before), len(self.steps)))
        self.before += noise
        self.after += noise
        return address

    def read(self, address, type):
        at = address - GM
        return int.from_bytes(self.after[at:at + max(BITS[type] // 8, 1)],
                              "little")

    def write(self, address, type, value, initially=False):
        """Says what a step stores, or else what is there from the start."""
        count, at = max(BITS[type] // 8, 1), address - GM
        for memory in [self.after, self.before][:1 + initially]:
            memory[at:at + count] = int(value).to_bytes(count, "little")

    def write_rows(self, base, stride, array, type, active=None,
                   initially=False):
        for (row, column), value in np.ndenumerate(array):
            if active is None or active[row, column]:
                address = base + row * stride + column * BITS[type] // 8
                if BITS[type] == 4:
                    shift = column % 2 * 4
                    value = (self.read(address, type) & 0xf0 >> shift
                             | int(value) << shift)
                self.write(address, type, value, initially)

    def room(self, type, rows, columns):
        """A base and a stride, which may be negative or leave gaps."""
        stride = (round_up(columns * BITS[type], 8) // 8
                  + self.chance.choice([0, 0, 8]))
        base = self.reserve(rows * stride)
        if self.chance.random() < 0.2:
            return base + (rows - 1) * stride, -stride
        return base, stride

    def place(self, array, type):
        base, stride = self.room(type, *array.shape)
        self.write_rows(base, stride, array, type, initially=True)
        return base, stride

    def step(self, text, *values, refused=None, trap="BUNDLE_TRAP", at=None):
        """The values go to a1, a2 and so on. `refused` is a rule's name, or
        for a command that is refused, "" """
        if refused is not None:
            self.refusals.append((len(self.steps), trap, at, refused))
        self.steps.append("; ".join(["C.BSTART.STD", *(
            f"li {value % 2**64}, ->a{n}"
            for n, value in enumerate(values, 1))]) + "\n" + text)

    def count(self, refused):
        """Counts a case, and gives back the rule that it breaks, or None."""
        self.counts["computed" if refused is None else "refused"] += 1
        return refused

    @staticmethod
    def loading(type, layout, shape, *commands):
        if layout == "ND":
            shape = (*shape, physical(layout, type, *shape[:2])[1])[:3]
        conversion = f"B.DATR ND2{layout}, DTYPE_NONE, Zero" * (layout != "ND")
        return bundle(f"TLOAD {type}", conversion, "B.IOR [a1, a2]", *commands,
                      shape=shape)

    def load(self, hand, array, type, layout="ND", size=None):
        size = size or least_size(layout, type, *array.shape)
        self.step(self.loading(type, layout, array.shape,
                               binding([], f"{hand}<{size}>")),
                  *self.place(array, type))

    @staticmethod
    def storing(type, layout, shape, *commands):
        conversion = f"B.DATR {layout}2ND, DTYPE_NONE, Zero" * (layout != "ND")
        return bundle(f"TSTORE {type}", conversion, "B.IOR [a1, a2]",
                      *commands, shape=shape)

    def expect(self, tile, array, type, layout="ND", *commands):
        """Stores a tile, which must have just these elements."""
        base, stride = self.room(type, *array.shape)
        self.write_rows(base, stride, array, type)
        self.step(self.storing(type, layout,
                               array.shape * (layout != "ND"),
                               binding([tile]), *commands), base, stride)

    def refuse(self, rule, text, *values, **how):
        self.step(text, *values, refused=self.count(rule), **how)

    def check(self, pto, *options):
        outcome = tiles.run(pto, self.steps, *options,
                            memory=bytes(self.before) or bytes(8))
        wanted = [(step, trap, at) for step, trap, at, _ in self.refusals]
        got = [trap[1:] for trap in outcome.traps]
        for step, *_ in sorted(set(wanted) ^ set(got), key=lambda t: t[0])[:1]:
            raise AssertionError(
                f"{self.steps[step]}\nwanted: "
                f"{[r for r in self.refusals if r[0] == step]}\ngot: "
                f"{[t for t in got if t[0] == step]}\n{outcome.stderr}")
        ruled = [(step, rule) for step, *_, rule in self.refusals if rule]
        assert len(outcome.rules) == len(ruled), outcome.stderr
        for (step, rule), reported in zip(ruled, outcome.rules):
            assert reported == rule, self.steps[step]
        if self.after and outcome.after != self.after:
            at = next(n for n, byte in enumerate(self.after)
                      if byte != outcome.after[n])
            step = max(step for start, step in self.regions if start <= at)
            raise AssertionError("\n".join([
                f"{GM + at:#x} is wrong, after:",
                *self.steps[max(step - 3, 0):step + 2]]))
        print(dict(self.counts))
        return outcome
