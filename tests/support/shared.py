# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs of release 0.59.1 that work on matrices, and what they must leave.

A matrix is an array of element codes. A Scene puts inputs in memory, notes
what each step is to store, and compares the whole of memory at the end.
"""

import numpy

from . import tiles
from .tiles import BITS, GM, MASKS, put

ALL, SINGLE = "1111", MASKS[:4]


def pes_of(mask):
    return [pe for pe, bit in enumerate(mask) if bit == "1"]


def power_of_two(least):
    return 1 << (int(least) - 1).bit_length()


def size_for(type, rows, columns):
    return power_of_two(max(128, rows * -(-columns * BITS[type] // 8)))


def cells_size(type, rows, columns, layout):
    """The least tile that holds so many elements in a matrix layout."""
    elements = 1024 // BITS[type]
    height = {"M16": 16, "M32": 32, "N8": elements // 8}[layout]
    return 128 * power_of_two(-(-rows // height)
                              * -(-columns * height // elements))


def random_codes(rng, type, *shape):
    return rng.integers(0, 2**BITS[type], shape, dtype=numpy.uint64)


def packed(type, codes):
    """The bytes of each row. An odd nibble's neighbour is zero."""
    codes = numpy.array(codes, ndmin=2, dtype=numpy.uint64)
    if BITS[type] == 4:
        codes = numpy.pad(codes, ((0, 0), (0, codes.shape[1] % 2)))
        return (codes[:, ::2] | codes[:, 1::2] << 4).astype("u1")
    return numpy.ascontiguousarray(codes, f"<u{BITS[type] // 8}").view("u1")


def header(start, dimensions, *commands):
    """The dimensions are LB0 onwards: numbers, registers, or None to omit."""
    return "\n".join([
        f"BSTART.{start}",
        *(f"B.DIM {value}, 0, ->lb{n}" if isinstance(value, str)
          else f"B.DIM zero, {value}, ->lb{n}"
          for n, value in enumerate(dimensions) if value is not None),
        *filter(None, commands), ""])


def transfer(start, dimensions, place, *commands):
    """A TLOAD or TSTORE at a base, or one for each PE, and a stride."""
    base, stride = place
    return (put("a1", *numpy.atleast_1d(base).tolist()) + put("a2", stride)
            + header(start, dimensions, *commands, "B.IOR [a1, a2]"))


def barrier():
    return "BSTART.SYS; sync.core; BSTOP; C.BSTART.STD\n"


class Scene:
    def __init__(self, pes=4):
        self.pes = pes
        self.steps = []
        self.before, self.wanted = bytearray(), bytearray()
        self.owners = []  # where the memory of each step begins

    def _add(self, before, wanted):
        address = GM + len(self.before)
        self.owners.append((len(self.before), len(self.steps)))
        filler = bytes(-len(before) % 8)
        self.before += before + filler
        self.wanted += wanted + filler
        return address

    def input(self, type, codes):
        """Gives the base and the stride."""
        rows = packed(type, codes)
        return self._add(rows.tobytes(), rows.tobytes()), rows.shape[1]

    def output(self, type, codes):
        rows = packed(type, codes)
        return self._add(bytes(rows.size), rows.tobytes()), rows.shape[1]

    def outputs(self, type, mask, codes_of):
        """A place for each PE of the mask, for what codes_of(pe) gives."""
        acting = pes_of(mask) if self.pes > 1 else [0]
        places = {pe: self.output(type, codes_of(pe)) for pe in acting}
        return ([places.get(pe, (0, 0))[0] for pe in range(4)],
                places[acting[0]][1])

    def load_shared(self, name, type, codes, columns=None, mask="0001",
                    size=None):
        rows, valid = numpy.shape(codes)
        columns = columns or power_of_two(valid)
        size = size or size_for(type, rows, columns)
        return transfer(f"TLOAD {type}", (valid, rows, columns),
                        self.input(type, codes),
                        f"B.IOS mask={mask}, ->{name}<{size}>")

    def store_shared(self, name, type, codes, columns=None, mask=ALL):
        rows, valid = numpy.shape(codes)
        return transfer(f"TSTORE {type}",
                        (valid, rows, columns or power_of_two(valid)),
                        self.outputs(type, mask, lambda pe: codes),
                        f"B.IOS {name}, mask={mask}")

    def run(self, pto, *options):
        return tiles.run(pto, self.steps, *options, pes=self.pes,
                         memory=bytes(self.before or bytes(8)))

    def wrong_steps(self, outcome):
        if not self.before:
            return []
        wrong = numpy.flatnonzero(numpy.frombuffer(outcome.after, "u1")
                                  != numpy.frombuffer(self.wanted, "u1"))
        starts, steps = zip(*self.owners)
        return sorted({steps[n] for n in
                       numpy.searchsorted(starts, wrong, "right") - 1})

    def check(self, pto, *options):
        """Runs the steps, none of which may trap."""
        outcome = self.run(pto, *options)
        assert not outcome.traps, outcome.stderr
        wrong = self.wrong_steps(outcome)
        assert not wrong, f"{len(wrong)} steps, first:\n{self.steps[wrong[0]]}"
        return outcome


def check_refusals(pto, scene, cases, *options):
    """Each case is the rule that its text must break. Needs one PE."""
    scene.steps = [text for _, text in cases]
    outcome = scene.run(pto, *options)
    found = dict(zip((trap.step for trap in outcome.traps), outcome.rules))
    wrong = [(n, rule, found.get(n)) for n, (rule, _) in enumerate(cases)
             if found.get(n) != rule]
    assert not wrong, f"{wrong}\n{outcome.stderr}"
    assert {trap.name for trap in outcome.traps} == {"BUNDLE_TRAP"}
    assert not scene.wrong_steps(outcome)
