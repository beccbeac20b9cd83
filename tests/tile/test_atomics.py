# SPDX-License-Identifier: GPL-2.0-or-later
"""Release 0.59.1's gathers, scatters and atomic updates, against a model."""

import struct

import numpy as np

from support import tiles
from support.board import DEVICE_TREE, DOORBELL
from support.tiles import BITS, GM, NOWHERE, bundle
from support.trials import (Trial, binding, direct, holds, least_size,
                            physical)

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


class Lanes:
    """A random region of accesses to a table, with indices in t#1."""

    def __init__(self, trial, type, layout=None, columns=None):
        chance = trial.chance
        self.trial, self.type = trial, type
        self.layout = layout or chance.choice(
            [name for name in ("ND", "ND", "M16", "M32") if holds(name, type)])
        self.shape = chance.randint(1, 5), columns or chance.randint(1, 7)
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
        self.data_shape = (self.shape[0],
                           self.shape[1] * (2 if BITS[type] == 4 else 1))

    def load(self, hand, array, type=None):
        self.trial.load(hand, array, type or self.type, self.layout)
        return array

    def step(self, operation, sources, *attributes, commands=()):
        result = f"n<{least_size(self.layout, self.type, *self.data_shape)}>"
        columns = physical(self.layout, self.type, *self.data_shape)[1]
        self.trial.count(None)
        self.trial.step(bundle(
            f"{operation} {self.type}", direct(self.layout, *attributes),
            binding(sources, result if "GATHER" in operation else None),
            *(commands or ["B.IOR [a1]"]), shape=(*self.data_shape, columns)),
            self.base)

    def each(self, active=None):
        return [(at, int(address)) for at, address
                in np.ndenumerate(self.addresses)
                if active is None or active[at]]

    def as_data(self, units):
        """A byte of a four-bit tile is two elements."""
        if BITS[self.type] != 4:
            return units
        return np.dstack([units & 15, units >> 4]).reshape(self.data_shape)

    def expect(self, units):
        self.trial.expect("n#1", self.as_data(units), self.type, self.layout)


def update(lanes, operation, active=None, olds=None, **how):
    """Equal addresses are updated in row-major order, which is legal."""
    trial, name, type = lanes.trial, operation.partition(".")[2], lanes.type
    values = [lanes.load("u", operands(trial, type, *lanes.shape))
              for _ in range({"CAS": 2, "POPC": 0}.get(name, 1))]
    olds = np.zeros(lanes.shape, np.uint64) if olds is None else olds
    for at, address in lanes.each(active):
        olds[at] = old = trial.read(address, type)
        trial.write(address, type, updated(name, type, old, *(
            int(array[at]) for array in values)))
    lanes.step(operation, ["t#1", *["u#2", "u#1"][2 - len(values):],
                           *how.get("more", [])], *how.get("attributes", []))
    if "GATHER" in operation:
        lanes.expect(olds)


def test_indexed_updates(pto59):
    trial = Trial(1)
    for operation in OPERATIONS:
        legal = TYPES[operation.partition(".")[2]]
        for type in legal * 2:
            update(Lanes(trial, type), operation)
        for type in trial.chance.sample(sorted(set(BITS) - set(legal)), 3):
            trial.refuse("type", bundle(f"{operation} {type}", "B.IOR [a1]",
                                        binding(["t#1"])))
    trial.check(pto59)


def atomic_store(name, type, layout, shape, *commands, more=()):
    conversion = "NORM" if layout == "ND" else f"{layout}2ND"
    attributes = [f"B.DATR {conversion}, DTYPE_NONE, Zero", "canonicalize",
                  f"cmode{STORE_MODES.index(name)}", *more]
    return bundle(f"TSTORE {type}", ", ".join(attributes), "B.IOR [a1, a2]",
                  *commands, shape=shape)


def store_atomically(trial, name, type, layout, part, active=None):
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
                    *store_atomically(trial, name, type, layout,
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
            for operation in "MGATHER", "MSCATTER":
                lanes = Lanes(trial, type)
                active = trial.numbers.integers(not suffix, 2, lanes.shape)
                sources = ["t#1"]
                if suffix:
                    lanes.load("m", active, "U8")
                    sources.append("m#1")
                if operation == "MGATHER":
                    units = np.zeros(lanes.shape, np.uint64)
                    for at, address in lanes.each(active):
                        units[at] = trial.read(address, type)
                    lanes.step(operation + suffix, sources)
                    lanes.expect(units)
                else:
                    units = trial.bits(lanes.unit, *lanes.shape)
                    lanes.load("u", lanes.as_data(units))
                    for at, address in lanes.each(active):
                        trial.write(address, lanes.unit, units[at])
                    lanes.step(operation + suffix, ["u#1", *sources])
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
        ("dimensions", indexed("MSCATTER.POPC U32", good, shape=(2, 4))),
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
