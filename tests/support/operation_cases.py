# SPDX-License-Identifier: GPL-2.0-or-later
"""One random bundle of an element operation, and what it must leave behind.

A Case picks the type, the shape and the execution mask. The operation's model,
in operation_models.py, picks its operands and gives the result.
"""

import numpy as np

from . import tiles
from .elements import INTEGER, encode, noise, sample
from .operations import (BITS, CELL_ROWS, RESULT_REGISTER, Predicate, Tile,
                         operation, power_of_two)

MASKS = [None, "tile", "registers"]


def as_words(truths, layout, count, filler=0):
    """The registers that hold a truth value for each element."""
    value = filler
    for (row, column), truth in np.ndenumerate(truths):
        bit = row + column * CELL_ROWS[layout]
        value = value & ~(1 << bit) | int(truth) << bit
    return [value >> 64 * n & 2**64 - 1 for n in range(count)]


class Case:
    def __init__(self, trials, rng, release, layout, mask, name, types,
                 narrow=False):
        """A narrow case has no more columns than registers have room for."""
        self.trials, self.rng, self.name = trials, rng, name
        self.later = release != "0.58.3"
        self.layout, self.mask = layout, mask
        self.type = self.pick_type(types)
        self.bits = BITS[self.type]
        self.registers = 2 if self.bits == 8 else 1
        self.register_columns = 2 if layout == "M32" or self.bits == 32 else 4
        most = (self.registers * self.register_columns
                if narrow or mask == "registers" else 40)
        self.shape = (self.between(1, CELL_ROWS.get(layout, 12)),
                      self.between(1, most))

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def pick_type(self, types):
        return self.pick([type for type in types
                          if BITS[type] < 64 or self.layout != "M16"])

    def between(self, least, most):
        return int(self.rng.integers(least, most + 1))

    def sample(self, shape=None):
        return sample(self.rng, self.type, shape or self.shape)

    def truths(self, shape=None):
        return self.rng.random(shape or self.shape) < 0.5

    def of_bits(self, bits, type, kind=Tile):
        """Row-major tiles get the same physical rows, whatever their types."""
        rows, columns = bits.shape
        size = 0 if self.layout else (
            power_of_two(max(rows * power_of_two(columns), 128))
            * BITS[type] // 8)
        return kind(np.ascontiguousarray(bits), type, size=size,
                    layout=self.layout)

    def tile(self, values, type=None):
        return self.of_bits(encode(values, type or self.type),
                            type or self.type)

    def source(self, values, types=("FP64", "FP32", "BF16", "E5M2", *INTEGER)):
        """Since 0.59.1 a tile of any type of the same width will do."""
        stored = self.pick([self.type, *(
            type for type in types if self.later and BITS[type] == self.bits)])
        return self.of_bits(encode(values, self.type), stored)

    def predicate(self, truths):
        type = "U8" if self.layout else f"U{self.bits}"
        return self.of_bits(encode(truths, type), type, Predicate)

    def scalar(self, value):
        """What lies above an element in its register does not count."""
        return int(encode(value, self.type).flat[0]) | -1 << self.bits

    def words(self, truths):
        return as_words(truths, self.layout, self.registers)

    def _draw_mask(self, domain, words):
        """The active elements; the mask's sources, words and attributes."""
        truths = self.truths(domain)
        self.zeroing, inverted = self.truths(2)
        attributes = ["predinv"] * int(inverted) + ["zeroing"] * int(
            self.zeroing)
        if self.mask == "tile":
            return truths ^ inverted, [self.predicate(truths)], [], attributes
        return (truths ^ inverted, [],
                as_words(truths, self.layout, words or self.registers),
                attributes)

    def _bundle(self, sources, sizes, shape, attributes, scalars, words):
        if attributes and not any(word in BITS for word in attributes):
            attributes = [*attributes, "DTYPE_NONE"]
        code, names = self.trials.load(*sources)
        self.label = (f"{self.name} {self.type} {self.layout} {shape} "
                      f"{attributes} {scalars} mask={self.mask}")
        return code + operation(self.name, self.type, names, sizes, shape,
                                ", ".join(attributes), scalars, words)

    def expect(self, sources, result, *attributes, scalars=(), shape=None,
               names_layout=True, lanes=None, words=0):
        """A mask has a bit for each element, or for each of the type lanes."""
        attributes = [*attributes,
                      *[f"CUBE_{self.layout}"] * bool(self.layout
                                                      and names_layout)]
        before, mask_words = "", []
        if self.mask:
            values = result.values.view(lanes or result.values.dtype)
            active, more, mask_words, how = self._draw_mask(values.shape,
                                                            words)
            sources, attributes = [*sources, *more], attributes + how
            old = np.zeros_like(result.values)
            if not self.zeroing:
                old = noise(self.rng, f"U{8 * old.itemsize}", old.shape)
                if isinstance(result, Predicate):
                    old &= 1
                before, _ = self.trials.load(
                    type(result)(old, result.type, layout=self.layout),
                    hand="t")
            values[~active] = old.view(values.dtype)[~active]
        code = self._bundle(sources, [result.size],
                            result.dimensions if shape is None else shape,
                            attributes, scalars, mask_words)
        self.trials.step(self.label, before + code, result)

    def expect_packed(self, sources, truths, *attributes, scalars=()):
        """A packed predicate shows only in what it selects."""
        ones = self.of_bits(np.ones(self.shape, f"<u{self.bits // 8}"),
                            f"U{self.bits}")
        code = self._bundle(sources, [ones.size], ones.dimensions,
                            list(attributes), scalars, [])
        load, names = self.trials.load(ones)
        self.trials.step(self.label, code + load + operation(
            "TSELS", ones.type, ["t#1", *names], [ones.size], ones.dimensions),
            self.tile(truths, ones.type))

    def expect_register(self, sources, truths, *attributes, scalars=()):
        second = self.between(0, self.registers - 1)
        pad = self.pick(["Zero", "Max", "Min", "Null"])
        attributes = [*attributes, pad, *["sat"] * second]
        old = int(noise(self.rng, "U64", ()))
        words = []
        if self.mask:
            active, more, words, how = self._draw_mask(self.shape, 0)
            sources, attributes = [*sources, *more], attributes + how
        half = slice(second * self.register_columns,
                     (second + 1) * self.register_columns)
        value, = as_words(truths[:, half], self.layout, 1, -(pad == "Max"))
        if self.mask:
            kept, = as_words(~active[:, half], self.layout, 1)
            value = value & ~kept | (0 if self.zeroing else old & kept)
        code = self._bundle(sources, [], self.shape, attributes, scalars,
                            words)
        self.trials.step(self.label, tiles.put(RESULT_REGISTER, old) + code,
                         register=value)
