# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs made of tile bundles, and what they leave behind.

A program is a list of steps. One that traps is noted, and the next one runs.
Steps may use a0 to a5 and s1 to s5, and find their vCPU's number in s0.
"""

import random
import re
import struct
from dataclasses import dataclass
from typing import NamedTuple

from . import PROJECT
from .board import WRITE, host_call

# The memory that steps work on, and an address with nothing at it.
GM, GM_SIZE = 0x20_0000, 0x4000
NOWHERE = 0x2000_0000

ARRIVED, LOGS, LOG_SIZE = 0x18_0000, 0x19_0000, 0x1000

MASKS = ["1000", "0100", "0010", "0001", "1100", "1110", "1111"]


def _table(name, pattern):
    return re.findall(pattern, (PROJECT / "target-pto/isa" / name).read_text())


BITS = {name: int(bits) for name, bits in
        _table("data-types.def", r"\nDATA_TYPE\((\w+), \d+, (\d+).*ALL")}
TRAPS = {int(number): name for name, number in
         _table("traps.def", r"\nTRAP\((\w+), (\d+)")}


def put(register, *values):
    """Set a register: to one value, or on each PE to a value of its own."""
    values = [value % 2**64 for value in values]
    if len(values) == 1:
        return f"C.BSTART.STD; li {values[0]}, ->{register}\n"
    return f"""
        .pushsection .data; .balign 8
    7:  .quad {", ".join(map(str, values))}
        .popsection
        C.BSTART.STD; la 7b, ->t; ld [t#1, s0<<3], ->{register}
    """


def bundle(start, *commands, shape=()):
    """The shape is rows, columns and perhaps physical columns; None omits."""
    dimensions = [f"B.DIM zero, {value}, ->lb{number}"
                  for value, number in zip(shape, (1, 0, 2))
                  if value is not None]
    return "\n".join([f"BSTART.{start}", *dimensions,
                      *filter(None, commands), ""])


def _addressed(base, stride):
    """The code that sets a1 and a2, and the B.IOR that binds them."""
    if base is None:
        return "", ""
    return ("".join(put(register, *([value] if isinstance(value, int)
                                    else value))
                    for register, value in (("a1", base), ("a2", stride))),
            "B.IOR [a1, a2]")


def _is_shared(tile):
    return tile.startswith("S")


def load(tile, base, stride=0, *commands, shape=(1, 32), type="U32",
         mask="1000", size=128):
    """TLOAD to a hand or a Shared tile. A base of None omits B.IOR."""
    setting, registers = _addressed(base, stride)
    binding = (f"B.IOS mask={mask}, ->{tile}<{size}>" if _is_shared(tile)
               else f"B.IOT mask={mask}, last, ->{tile}<{size}>")
    return setting + bundle(f"TLOAD {type}", binding, registers, *commands,
                            shape=shape)


def store(tile, base, stride=0, *commands, shape=(), type="U32", mask="1000",
          operation="TSTORE"):
    setting, registers = _addressed(base, stride)
    binding = (f"B.IOS {tile}, mask={mask}" if _is_shared(tile)
               else f"B.IOT {tile}, mask={mask}, last")
    return setting + bundle(f"{operation} {type}", binding, registers,
                            *commands, shape=shape)


def handoff(operation, *tiles, mask="1000"):
    return bundle(f"{operation} U32",
                  f"B.IOT {', '.join(tiles)}, mask={mask}, last")


def only(pes, text):
    """Code for some of the vCPUs."""
    bits = sum(1 << pe for pe in pes)
    return f"""
        C.BSTART.STD; li {bits}, ->a0
        BSTART COND, 6f
        srl a0, s0, ->t; andi t#1, 1, ->t; setc.eq t#1, zero
        {text}
    6:  C.BSTART.STD
    """


class Trap(NamedTuple):
    pe: int
    step: int
    name: str
    # None where it is the TPC of the commit.
    argument: int | None = None


@dataclass
class Outcome:
    before: bytes
    after: bytes
    traps: list
    stderr: str

    @property
    def rules(self):
        """The name of each rule that was broken."""
        return re.findall(r" \[([a-z-]+): ", self.stderr)

    def expect(self, *copies):
        """GM differs only by these copies: (to, from, length), as offsets."""
        wanted = bytearray(self.before)
        for to, source, length in copies:
            wanted[to:to + length] = self.before[source:source + length]
        assert self.after == wanted


def _write(address, size):
    return f"""
        C.BSTART.STD; li {address}, ->s1; li {size}, ->s2
    1:  {host_call(WRITE, 1, "=s1", "=s2")}
        C.BSTART COND, 1b
        add s1, a0, ->s1; sub s2, a0, ->s2; setc.ne s2, zero
    """


def program(steps, pes, size):
    body = "".join(f"""
        C.BSTART.STD; la 8f, ->s8; li {number}, ->s6
        {step}
        C.BSTOP
    8:""" for number, step in enumerate(steps))
    return f"""
        C.BSTART.SYS
        mov a0, ->s0
        mov ra, ->x3
        la handler, ->t; ssrset t#1, EVBASE
        li {LOGS}, ->t; add t#1, s0<<{LOG_SIZE.bit_length() - 1}, ->s7
        {body}
        BSTART COND, 9f
        li {ARRIVED}, ->t; li 1, ->t; lw.add.aqrl [t#2], t#1, ->t
        setc.nei t#1, {pes - 1}
        {_write(GM, size)}
        {_write(LOGS, pes * LOG_SIZE)}
    9:  C.BSTART.STD; mov x3, ->ra
        C.BSTART.STD RET; li 0, ->a0; C.BSTOP
    handler:
        C.BSTART.SYS
        ssrget TRAPNO, ->t; sdi t#1, [s7, 0]
        ssrget TRAPARG0, ->t; sdi t#1, [s7, 8]
        ssrget EBARG_TPC, ->t; sdi t#1, [s7, 16]
        sdi s6, [s7, 24]
        addi s7, 32, ->s7
        C.BSTART.STD IND; setc.tgt s8; C.BSTOP
    """


def noise(size):
    return random.Random(size).randbytes(size)


def with_memory(pto, data):
    """The options that put data at GM."""
    path = pto.directory / "gm.bin"
    path.write_bytes(data)
    return ["-device", f"loader,file={path.name},addr={GM},force-raw=on"]


def run(pto, steps, *options, pes=1, memory=noise(GM_SIZE)):
    size = len(memory)
    result = pto.run(program(steps, pes, size), "-smp", pes,
                     "-d", "guest_errors", *with_memory(pto, memory), *options)
    assert result.returncode == 0, result.stderr
    output = result.stdout.encode(errors="surrogateescape")
    traps = [Trap(at * 32 // LOG_SIZE, step, TRAPS[number % 64],
                  None if argument == tpc else argument)
             for at, (number, argument, tpc, step) in enumerate(
                 struct.iter_unpack("<4Q", output[size:]))
             if number]
    return Outcome(memory, output[:size], traps, result.stderr)


def on_all(step, name, argument=None, pes=range(4)):
    """The traps of a collective's fault."""
    return [Trap(pe, step, name, argument) for pe in pes]
