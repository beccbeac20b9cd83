# SPDX-License-Identifier: GPL-2.0-or-later
"""No bundle, however extreme, harms the host.

The conformance vectors supply sequences of bundles that make sense together.
These are blown up to large tiles, damaged here and there, and given extreme
bases and strides.
"""

import random
import re

import pytest

from support import tiles
from support.board import (CONSOLE, DEVICE_TREE, DOORBELL, MIB, SPIN, WRITE,
                           host_call)
from support.tiles import BITS, GM, MASKS, NOWHERE
from support.vectors import read_vectors
from support.workbench import Workbench
from toolchain.isa.disassembler import LIBRARY, Disassembler

FAMILIES = ["handoff", "numeric_tile", "tile_cube", "tile_elementwise",
            "tile_errata", "tile_indexed", "tile_layout", "tile_local",
            "tile_reduce", "tile_shared"]
SEQUENCES, LONGEST = 40, 14
ENDED = "the end of the bundles"

# No store from these bases with these strides reaches the code.
RAM, CODE = 80 * MIB, 64 * MIB
BASES = [GM] * 24 + [0, GM + 1, GM + 4094, RAM - 4096, RAM - 8, NOWHERE, -8,
                     CONSOLE, DOORBELL, DEVICE_TREE]
STRIDES = [0, 8, 64, 512] * 5 + [1, -8, 2**31, -2**31, 2**32, 2**63, 2**63 - 8]
SCALARS = [0, 1] * 4 + [2, 3, 0x3f800000, 65535, 65536, -1, -65535, 2**63]
DIMENSIONS = [0, 1, 2, 255, 256, 4096, 16384, 32767, 32768, 32769, 65535]
LAYOUTS = ["NORM", "ND2DN", "ND2ZN", "ND2NZ", "ND2M16", "ND2M32", "ND2N8"]


def bundles_of(vector, disassemble):
    """Each tile bundle, as the text of its commands."""
    image, found, header = bytes.fromhex(vector["image"]), [], []
    for line in vector["listing"]:
        at = int(line.partition(":")[0], 16)
        text = disassemble(at, image[at:at + 8]).text
        if re.match(r"BSTART\.(VEC|SFU|T|M|GMOV)", text):
            found.append(header := [text])
        elif re.match(r"(C\.)?B\.(?!HINT|CATR)", text):
            header.append(text)
        else:
            header = []
    return found[:LONGEST]


class Mutator:
    """Changes one sequence, mostly in ways that keep it legal."""

    def __init__(self, chance):
        self.chance = chance
        growth = chance.choice([0, 3, 6, 8, 9])
        self.taller = chance.choice([0, growth, chance.randint(0, growth)])
        self.wider = growth - self.taller

    def rarely(self, choices, usual):
        rare = self.chance.random() < 0.02
        return self.chance.choice(choices) if rare else usual

    def dimension(self, match):
        value = int(match[1]) << (self.taller if match[2] == "1"
                                  else self.wider)
        value = self.rarely(DIMENSIONS, min(value, 65535))
        return f"B.DIM zero, {value}, ->lb{match[2]}"

    def size(self, match):
        size = int(match[2]) << (10 if match[3] else 0)
        size = min(size << self.taller + self.wider,
                   (256 if match[1][0] == "S" else 64) << 10)
        return f"->{match[1]}<{self.rarely([128, 65536], size)}>"

    def command(self, text):
        for pattern, change in [
            (r"(?:C\.B\.DIMI|B\.DIM \w+,) (\d+), ->lb(\d)", self.dimension),
            (r"->(\w+)<(\d+)(K?)B>", self.size),
            (rf"\b({'|'.join(BITS)})\b",
             lambda match: self.rarely(list(BITS), match[0])),
            (r"(?<=#)\d+", lambda match: self.rarely(["1", "2", "16"],
                                                     match[0])),
            (r"(?<=mask=)\d+", lambda match: self.rarely(MASKS, match[0])),
            (r"NORM", lambda match: self.rarely(LAYOUTS, match[0])),
        ]:
            text = re.sub(pattern, change, text)
        return text

    def bundle(self, commands):
        addresses = re.search(r"TLOAD|TSTORE|TPREFETCH|MGATHER|MSCATTER",
                              commands[0])
        registers = {"a1": BASES if addresses else SCALARS,
                     "a2": STRIDES if addresses else SCALARS, "a3": SCALARS}
        names = iter(registers)
        lines = [re.sub(r"\b[asx]\d\b|\bra\b|\bsp\b",
                        lambda _: next(names, "a1"), text)
                 if text.startswith("B.IOR") else self.command(text)
                 for text in commands]
        return "".join(tiles.put(name, self.chance.choice(values))
                       for name, values in registers.items()
                       if name in "".join(lines)) + "\n".join(lines)


def program(seed, disassemble):
    chance = random.Random(seed)
    steps = []
    for _ in range(SEQUENCES):
        vector = chance.choice(read_vectors(chance.choice(FAMILIES)))
        steps += map(Mutator(chance).bundle, bundles_of(vector, disassemble))
    body = "".join(f"C.BSTART.STD; la 8f, ->s8\n{step}\nC.BSTOP\n8:"
                   for step in steps)
    return len(steps), f"""
        C.BSTART.SYS
        ssrset zero, ECONFIG
        la handler, ->t; ssrset t#1, EVBASE
        {body}
        {host_call(WRITE, 1, "ended", len(ENDED))}
        {SPIN}
    handler:
        C.BSTART.STD IND; setc.tgt s8; C.BSTOP
    ended: .ascii "{ENDED}"
    """


@pytest.mark.parametrize("pes", [1, 4])
def test_fuzz_bundles(pto, seeds, pes):
    disassemble = Disassembler(str(pto.build_dir / LIBRARY))
    tried = passed = 0
    for seed in seeds(4):
        print("seed", seed)
        count, text = program(seed * 8 + pes, disassemble)
        data = bytes(byte & (0xff, 0x08, 0)[seed % 3]
                     for byte in tiles.noise(1 << 16))
        options = ["-m", f"{RAM}B", "-smp", pes, "-accel", "tcg,thread=single",
                   "-M", f"virt,tile-capacity={('256K', '1G')[seed % 2]}",
                   *tiles.with_memory(pto, data)]
        with Workbench(pto.build_dir, pto.directory) as inner:
            elf = inner.assemble(text, f"-Ttext={CODE:#x}")
            machine = inner.start(elf, *options, "-trace", "pto_bundle",
                                  "-D", "bundles.log")
            for _ in range(pes):
                machine.expect(ENDED)

            # Whatever a guest can make is a state that can be loaded.
            loaded = inner.start(elf, *options, "-incoming", machine.save())
            loaded.await_status("running")
        tried += count
        passed += (pto.directory / "bundles.log").read_text().count("PE 0:")
    assert passed > tried // 8, "the bundles no longer get past the checks"


def test_a_guest_that_fills_every_entry_takes_bounded_memory(pto):
    """Each size in turn, so that the buffers of the others lie idle."""
    def peak_after(turns):
        machine = pto.start(f"""
            C.BSTART.STD; li {turns}, ->s1
        1:  .irp size, 128, 512, 2048, 4096, 8192, 16384, 32768, 65536
            .rept 16
            .irp hand, t, u, m, n
            BSTART.TEXPANDS U8; C.B.DIMI 128, ->lb0
            B.IOT mask=1000, last, ->\\hand<\\size>
            .endr; .endr; .endr
            BSTART COND, 1b; subi s1, 1, ->s1; setc.ne s1, zero
            C.BSTART.STD; li {CONSOLE}, ->t; li '!', ->t; sbi t#1, [t#2, 0]
            {SPIN}""")
        machine.expect("!")
        return machine.memory_kib("VmHWM")

    assert peak_after(1000) <= peak_after(1) + 2048
