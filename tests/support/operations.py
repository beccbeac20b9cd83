# SPDX-License-Identifier: GPL-2.0-or-later
"""Tile operations on NumPy arrays, many to one run of the emulator."""

import re
from dataclasses import dataclass

import numpy as np

from . import PROJECT, tiles

DTYPES = {
    "FP64": "<f8", "FP32": "<f4", "FP16": "<f2",
    "S64": "<i8", "S32": "<i4", "S16": "<i2", "S8": "i1",
    "U64": "<u8", "U32": "<u4", "U16": "<u2", "U8": "u1",
}
NAMES = {np.dtype(dtype): name for name, dtype in DTYPES.items()}


def rules_since(release):
    """The names of the operations' rules that came with a release."""
    text = (PROJECT / "target-pto/tile/ops/rules.def").read_text()
    parts = dict(zip(("0.58.3", "0.59.1"), text.split("/* Since 0.59.1 */")))
    return set(re.findall(r'RULE\(\w+, "(.*?)"', parts[release]))


def power_of_two(least):
    return 1 << (least - 1).bit_length()


@dataclass
class Tile:
    """What is left out is the least that holds the values.

    The values of a four-bit type are the bytes that hold them.
    """

    values: np.ndarray
    type: str = ""
    columns: int = 0
    size: int = 0
    layout: str = ""

    def __post_init__(self):
        self.type = self.type or NAMES[self.values.dtype]
        bits = tiles.BITS[self.type]
        rows, row_bytes = len(self.values), self.values[0].nbytes
        self.shape = (rows, row_bytes * 8 // bits)
        self.columns = self.columns or power_of_two(self.shape[1])
        self.size = self.size or max(
            128, power_of_two(rows * self.columns * bits // 8))
        self.dimensions = (*self.shape, self.columns)
        self.stride = row_bytes


def as_tile(operand):
    return operand if isinstance(operand, Tile) else Tile(operand)


def bits_of(element):
    return int.from_bytes(element.tobytes(), "little")


def operation(name, type, sources, sizes, shape=(), attributes="", scalars=()):
    """A bundle that reads the named tiles, and puts its results in T."""
    bindings = [sources[n:n + 2] for n in range(0, len(sources), 2)] or [[]]
    bindings += [[]] * (len(sizes) - 1)
    results = [""] * (len(bindings) - len(sizes)) + [
        f"->t<{size}>" for size in sizes]
    registers = [f"a{3 + n}" for n in range(len(scalars))]
    commands = [", ".join(filter(None, [
        *binding, "mask=1000", "last" * (n == len(bindings) - 1), results[n]]))
        for n, binding in enumerate(bindings)]
    return "".join(map(tiles.put, registers, scalars)) + tiles.bundle(
        f"{name} {type}", attributes and f"B.DATR {attributes}",
        *(f"B.IOT {command}" for command in commands),
        registers and f"B.IOR [{', '.join(registers)}]", shape=shape)


class Trials:
    """Each trial loads its sources, runs bundles and stores their results."""

    def __init__(self, pto):
        self._pto = pto
        self._memory = bytearray()
        self._addresses = {}
        self._steps = []
        self._expected = []

    def _place(self, data):
        self._memory += bytes(-len(self._memory) % 8) + data
        return tiles.GM + len(self._memory) - len(data)

    def load(self, *sources):
        """The code that loads arrays, the last as u#1, and their names."""
        code = ""
        for tile in map(as_tile, sources):
            data = tile.values.tobytes()
            if data not in self._addresses:
                self._addresses[data] = self._place(data)
            code += tiles.load(
                "u", self._addresses[data], tile.stride,
                tile.layout and f"B.DATR ND2{tile.layout}", type=tile.type,
                shape=tile.dimensions, size=tile.size)
        return code, [f"u#{n}" for n in range(len(sources), 0, -1)]

    def step(self, label, code, *results, flags=None):
        """After the code, the newest tiles in T are the results, in order."""
        code = "C.BSTART.SYS; ssrset zero, CORE_STATE\n" + code
        for age, tile in enumerate(map(as_tile, reversed(results)), 1):
            address = self._place(b"\xee" * tile.values.nbytes)
            code += tiles.store(
                f"t#{age}", address, tile.stride,
                tile.layout and f"B.DATR {tile.layout}2ND", type=tile.type)
            self._expected.append((label, address, tile.values))
        if flags is not None:
            address = self._place(b"\xee")
            code += f"""
                C.BSTART.SYS; li {address}, ->a0
                ssrget CORE_STATE, ->t; srli t#1, 32, ->t; sbi t#1, [a0, 0]
            """
            self._expected.append((f"{label}: flags", address,
                                   np.uint8([flags])))
        self._steps.append(code)

    def add(self, name, sources, *results, type="", shape=None, flags=None,
            **header):
        """One bundle. Its type is the first source's, its shape the result's.
        """
        results = [as_tile(result) for result in results]
        type = type or as_tile([*sources, *results][0]).type
        shape = results[0].dimensions if shape is None else shape
        code, names = self.load(*sources)
        code += operation(name, type, names,
                          [result.size for result in results], shape, **header)
        self.step(f"{name} {type} {shape} {header}", code, *results,
                  flags=flags)

    def run(self, *options):
        return tiles.run(self._pto, self._steps, *options,
                         memory=bytes(self._memory + bytes(8)))

    def check(self, *options):
        """Nothing traps, and each result has the very bits expected."""
        outcome = self.run(*options)
        assert self._expected and not outcome.traps, outcome.stderr
        for label, address, values in self._expected:
            raw = f"<u{values.itemsize}"
            np.testing.assert_array_equal(
                np.frombuffer(outcome.after, raw, values.size,
                              address - tiles.GM).reshape(values.shape),
                values.view(raw), err_msg=label)
