# SPDX-License-Identifier: GPL-2.0-or-later
"""A model of release 0.59.1's gathers, scatters and atomic updates."""

import numpy as np

from .tiles import BITS, bundle
from .trials import binding, direct, holds, least_size, physical

FLOATS = ["FP16", "BF16", "FP32", "FP64"]
WORDS = ["U32", "U64"]
TYPES = {"ADD": [*FLOATS, "S32", *WORDS], "MIN": ["S32", "S64", *WORDS],
         "MAX": ["S32", "S64", *WORDS], "AND": WORDS, "OR": WORDS,
         "XOR": WORDS, "INC": ["U32"], "DEC": ["U32"], "EXCH": WORDS,
         "CAS": ["U16", *WORDS], "POPC": ["U32"]}
STORE_MODES = list(TYPES)[:8]
OPERATIONS = ([f"MGATHER.{name}" for name in TYPES if name != "POPC"]
              + [f"MSCATTER.{name}" for name in [*STORE_MODES, "POPC"]])
CANONICAL_NAN = {"FP16": 0x7e00, "BF16": 0x7fc0, "FP32": 0x7fc0_0000,
                 "FP64": 0x7ff8 << 48}


def float_sum(type, a, b):
    """BF16 goes through FP32, which has bits enough to round twice."""
    shift = 16 * (type == "BF16")
    size = (BITS[type] + shift) // 8
    pair = np.array([a << shift, b << shift], f"u{size}").view(f"f{size}")
    with np.errstate(all="ignore"):
        total = pair[0] + pair[1]
    bits = int(total.view(f"u{size}"))
    if np.isnan(total):
        return CANONICAL_NAN[type]
    return bits + 0x7fff + (bits >> 16 & 1) >> 16 if shift else bits


def updated(name, type, old, value=1, replacement=None):
    def number(bits):
        return bits - (bits >> BITS[type] - 1 << BITS[type]) * (type[0] == "S")

    if type in FLOATS:
        return float_sum(type, old, value)
    return {
        "ADD": (old + value) % 2**BITS[type], "POPC": (old + 1) % 2**32,
        "MIN": min(old, value, key=number), "MAX": max(old, value, key=number),
        "AND": old & value, "OR": old | value, "XOR": old ^ value,
        "INC": 0 if old >= value else old + 1,
        "DEC": value if old == 0 or old > value else old - 1,
        "EXCH": value, "CAS": replacement if old == value else old}[name]


def operands(trial, type, *shape):
    """Random bits, among which are values that are equal, small or special."""
    top = 1 << BITS[type] - 1
    special = [0, 1, 2, 3, top, top + 1, 2 * top - 1]
    if type in FLOATS:
        infinity = CANONICAL_NAN[type] & CANONICAL_NAN[type] - 1
        special += [infinity, infinity - 1, infinity + top, top // 2,
                    top // 2 + 1]
    return np.where(trial.numbers.random(shape) < 0.6,
                    trial.numbers.choice(np.array(special, np.uint64), shape),
                    trial.bits(type, *shape))


class NoMask:
    """What a bundle gains by an execution mask; here, nothing."""

    sources = attributes = ()
    active = True

    def __init__(self, trial, type, layout, shape, result=None):
        self.inactive = np.zeros(shape, np.uint64)

    def registers(self, *names):
        return [f"B.IOR [{', '.join(names)}]"]


class Lanes:
    """A random region of accesses to a table, with indices in t#1."""

    def __init__(self, trial, type, layouts=("ND", "ND", "M16", "M32"),
                 masking=NoMask):
        chance = trial.chance
        self.trial, self.type, self.masking = trial, type, masking
        self.layout = chance.choice([name for name in layouts
                                     if holds(name, type)])
        self.shape = chance.randint(1, 5), chance.choice([1, 2, 2, 3, 7])
        self.unit = "U8" if BITS[type] == 4 else type
        size, count = BITS[self.unit] // 8, chance.choice([3, 40])
        table = operands(trial, self.unit, 1, count)
        start = trial.reserve(count * size)
        trial.write_rows(start, 0, table, self.unit, initially=True)
        index_type = chance.choice([name for name in ["S32", "S64", *WORDS]
                                    if holds(self.layout, name)])
        self.base = start + (-1 if index_type == "U32" else 4 * size + 1)
        self.addresses = start + trial.numbers.integers(0, count,
                                                        self.shape) * size
        self.load("t", (self.addresses - self.base).astype(np.uint64)
                  & np.uint64(2**BITS[index_type] - 1), index_type)

    def as_data(self, units):
        """A byte of a four-bit tile is two elements."""
        if BITS[self.type] != 4:
            return units
        return np.dstack([units & 15, units >> 4]).reshape(len(units), -1)

    def load(self, hand, array, type=None):
        self.trial.load(hand, array if type else self.as_data(array),
                        type or self.type, self.layout)
        return array

    def run(self, operation, sources, access, enabled=True):
        """access(at, address) makes one lane's, and gives what it returns.
        Equal addresses are taken in row-major order, which is legal."""
        gathers = "GATHER" in operation
        mask = self.masking(self.trial, self.type, self.layout, self.shape,
                            gathers and self.as_data)
        results = np.where(mask.active, np.uint64(0), mask.inactive)
        lanes = np.broadcast_to(mask.active & enabled, self.shape)
        for at, address in np.ndenumerate(self.addresses):
            if lanes[at]:
                results[at] = access(at, int(address)) or 0
        data = self.as_data(results)
        size = least_size(self.layout, self.type, *data.shape)
        columns = physical(self.layout, self.type, *data.shape)[1]
        implied = self.layout != "ND" or columns == data.shape[1]
        omitted = implied and self.trial.chance.random() < 0.5
        self.trial.count(None)
        self.trial.step(bundle(
            f"{operation} {self.type}",
            direct(self.layout, "Zero", *mask.attributes),
            binding([*sources, *mask.sources], gathers and f"n<{size}>"),
            *mask.registers("a1"),
            shape=(*data.shape, None if omitted else columns)), self.base)
        if gathers:
            self.trial.expect("n#1", data, self.type, self.layout)

    def enable(self, suffix):
        """The source and the lanes of a .MASK form."""
        if not suffix:
            return [], True
        enabled = self.trial.numbers.integers(0, 2, self.shape, np.uint64)
        return ["u#1"], self.load("u", enabled, "U8") == 1

    def gather(self, suffix):
        sources, enabled = self.enable(suffix)
        self.run("MGATHER" + suffix, ["t#1", *sources],
                 lambda at, address: self.trial.read(address, self.type),
                 enabled)

    def scatter(self, suffix):
        units = self.load("t", self.trial.bits(self.unit, *self.shape))
        sources, enabled = self.enable(suffix)
        self.run("MSCATTER" + suffix, ["t#1", "t#2", *sources],
                 lambda at, address: self.trial.write(address, self.unit,
                                                      units[at]), enabled)

    def update(self, operation):
        trial, name, type = self.trial, operation.partition(".")[2], self.type
        values = [self.load("u", operands(trial, type, *self.shape))
                  for _ in range({"CAS": 2, "POPC": 0}.get(name, 1))]

        def access(at, address):
            old = trial.read(address, type)
            trial.write(address, type, updated(
                name, type, old, *(int(array[at]) for array in values)))
            return old

        self.run(operation, ["t#1", *["u#2", "u#1"][2 - len(values):]], access)


def atomic_store(name, type, layout, shape, *commands, more=(),
                 registers=("B.IOR [a1, a2]",)):
    conversion = "NORM" if layout == "ND" else f"{layout}2ND"
    attributes = [f"B.DATR {conversion}, DTYPE_NONE, Zero", "canonicalize",
                  f"cmode{STORE_MODES.index(name)}", *more]
    return bundle(f"TSTORE {type}", ", ".join(attributes), *registers,
                  *commands, shape=shape)


def store_atomically(trial, name, type, part, active=None):
    """Gives the base and stride. Rows may overlap, and then all count."""
    base, stride = trial.place(operands(trial, type, *part.shape), type)
    stride = trial.chance.choice([stride, stride, 0])
    for (row, column), value in np.ndenumerate(part):
        address = base + row * stride + column * BITS[type] // 8
        if active is None or active[row, column]:
            trial.write(address, type, updated(
                name, type, trial.read(address, type), int(value)))
    trial.count(None)
    return base, stride
