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
BITS = {**tiles.BITS, "E6M2": 8, "RCPE6M2": 8}

CELL_ROWS = {"M16": 16, "M32": 32}
REGISTERS = ["a3", "a4", "a5", "s1", "s2", "s3"]
RESULT_REGISTER = "s5"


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
        bits = BITS[self.type]
        rows, row_bytes = len(self.values), self.values[0].nbytes
        self.shape = (rows, row_bytes * 8 // bits)
        self.columns = self.columns or power_of_two(self.shape[1])
        self.size = self.size or max(128, power_of_two(
            CELL_ROWS.get(self.layout, rows) * self.columns * bits // 8))
        self.dimensions = (self.shape if self.layout in CELL_ROWS
                           else (*self.shape, self.columns))
        self.stride = row_bytes
        # Only B.DATR can name the newer types in a transfer.
        self.start_type = self.type if self.type in tiles.BITS else "U8"

    def attributes(self, conversion):
        words = [self.layout and conversion.format(self.layout),
                 self.type != self.start_type and self.type]
        return any(words) and f"B.DATR {', '.join(filter(None, words))}"


class Predicate(Tile):
    """What a comparison makes of these values: true where one is not zero."""


def as_tile(operand):
    return operand if isinstance(operand, Tile) else Tile(operand)


def bits_of(element):
    return int.from_bytes(element.tobytes(), "little")


def _bind_registers(count, masked, writes):
    names = REGISTERS[:count] or ["zero"] * writes
    commands = [f"B.IOR [{', '.join(names[n:n + 3])}]"
                for n in range(0, len(names), 3)]
    if writes:
        commands[0] += f", ->{RESULT_REGISTER}"
    if masked:
        commands[-1] += ", ExecMaskPresent"
    return commands


def operation(name, type, sources, sizes, shape=(), attributes="", scalars=(),
              mask_words=(), hand="t"):
    """A bundle that reads the named tiles. With no sizes, it sets a GPR."""
    bindings = [sources[n:n + 2] for n in range(0, len(sources), 2)] or [[]]
    bindings += [[]] * (len(sizes) - 1)
    results = [""] * (len(bindings) - len(sizes)) + [
        f"->{hand}<{size}>" for size in sizes]
    scalars = [*scalars, *mask_words]
    commands = [", ".join(filter(None, [
        *binding, "mask=1000", "last" * (n == len(bindings) - 1), results[n]]))
        for n, binding in enumerate(bindings)]
    return "".join(map(tiles.put, REGISTERS, scalars)) + tiles.bundle(
        f"{name} {type}", attributes and f"B.DATR {attributes}",
        *_bind_registers(len(scalars), mask_words, not sizes),
        *(f"B.IOT {command}" for command in commands), shape=shape)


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

    def load(self, *sources, hand="u"):
        """The code that loads arrays, the last as u#1, and their names."""
        code = ""
        for tile in map(as_tile, sources):
            is_predicate = isinstance(tile, Predicate)
            data = tile.values.tobytes()
            if data not in self._addresses:
                self._addresses[data] = self._place(data)
            code += tiles.load(
                "n" if is_predicate else hand, self._addresses[data],
                tile.stride, tile.attributes("ND2{}"), type=tile.start_type,
                shape=tile.dimensions, size=tile.size)
            if is_predicate:
                code += operation("TCMPS", tile.type, ["n#1"], [tile.size],
                                  tile.dimensions, "NE", hand=hand)
        return code, [f"{hand}#{n}" for n in range(len(sources), 0, -1)]

    def step(self, label, code, *results, flags=None, register=None):
        """After the code, the newest tiles in T are the results, in order."""
        code = "C.BSTART.SYS; ssrset zero, CORE_STATE\n" + code
        for age, tile in enumerate(map(as_tile, reversed(results)), 1):
            address = self._place(b"\xee" * tile.values.nbytes)
            code += tiles.store(
                f"t#{age}", address, tile.stride, tile.attributes("{}2ND"),
                type=tile.start_type, shape=tile.shape)
            self._expected.append((label, address, tile.values))
        if flags is not None:
            address = self._place(b"\xee")
            code += f"""
                C.BSTART.SYS; li {address}, ->a0
                ssrget CORE_STATE, ->t; srli t#1, 32, ->t; sbi t#1, [a0, 0]
            """
            self._expected.append((f"{label}: flags", address,
                                   np.uint8([flags])))
        if register is not None:
            address = self._place(bytes(8))
            code += f"""
                C.BSTART.STD; li {address}, ->a0
                sdi {RESULT_REGISTER}, [a0, 0]
            """
            self._expected.append((label, address, np.uint64([register])))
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
