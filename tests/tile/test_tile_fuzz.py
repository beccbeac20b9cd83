# SPDX-License-Identifier: GPL-2.0-or-later
"""No bundle, however extreme, harms the host.

The conformance vectors supply sequences of bundles that make sense together.
These are blown up to large tiles, damaged here and there, and given extreme
bases and strides. Release 0.59.1 has no vectors, so its sequences are made up.
"""

import random
import re

import pytest

from support import tiles
from support.board import (CONSOLE, DEVICE_TREE, DOORBELL, MIB, SPIN, WRITE,
                           host_call)
from support.tiles import BITS, GM, MASKS, NOWHERE
from support.trials import (Trial, binding, direct, holds, least_size,
                            physical)
from support.vectors import read_vectors
from support.workbench import Workbench
from toolchain.isa import tables
from toolchain.isa.disassembler import LIBRARY, Disassembler

FAMILIES = ["handoff", "numeric_tile", "tile_cube", "tile_elementwise",
            "tile_errata", "tile_indexed", "tile_layout", "tile_local",
            "tile_reduce", "tile_shared"]
BUNDLES, LONGEST = 300, 14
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


class Inventor:
    """Tiles of one shape, and operations with each likely set of operands."""

    NAMES = [name for _, name, *_
             in tables.rows("tile-ops.def", "TILE_OP", "0.59.1")
             if name != "TIMG2COL"]
    SOURCES = [
        (0, "TLOAD|TPREFETCH|TEXPANDS|TCI|TTRI|TGPR2T"),
        (3, r"TFMA|TSEL|TPERMUTE|MGATHER\.CAS|MSCATTER\.MASK"),
        (2, r"T(ADD|SUB|MUL|DIV|REM|AND|X?OR|SH.*[^S]|MAX|MIN|CMP|SELS|PACK)"
            r"|.*EXPAND..+|TEXPDIF|T?.?(SCATTER|GATHER\.)(?!.POPC).*|TGATHER"),
        (1, ".*")]
    TYPES = ["FP32", "FP32", "U32", "U32", "U8", "FP16", "U64", "E2M1X2"]

    def __init__(self, chance):
        self.chance = chance
        self.layout = chance.choice(["ND", "M16", "M32"])
        self.type = chance.choice([type for type in self.TYPES
                                   if holds(self.layout, type)])
        self.shape = chance.choice([1, 3, 16]), chance.choice([1, 2, 5, 8])
        self.size = f"{least_size(self.layout, self.type, *self.shape)}B"

    def maybe(self, share, *choices):
        return (self.chance.choice(choices) if self.chance.random() < share
                else "")

    def range(self):
        """Mostly all of a tile, or its neighbour."""
        cells = int(self.size[:-1]) // 128
        return self.chance.choice([
            *[f"zero, 0, {self.size}"] * 3, f"zero, {cells}, {self.size}",
            "a3, 0, 128B", "zero, 1, 256B"])

    def operands(self, sources, result):
        marked = [name + (self.maybe(0.99, ".reuse")) for name in sources]
        whole = f"n<{int(self.size[:-1]) * self.chance.choice([1, 2])}B>"
        last = self.chance.randint(0, 1)
        part = result and self.maybe(0.15, 1, 1, "0")
        text = binding([*marked, *["n#1"] * (part == "0")],
                       whole if part == 1 else
                       result and not part and f"m<{self.size}>")
        return [*text.splitlines(),
                len(sources) % 2 * self.maybe(0.1, "B.SUBVIEW 0, "
                                              + self.range()),
                part and f"B.ASSEMBLE {part}, {last}, {self.range()}"]

    def load(self, hand, type):
        size = least_size(self.layout, type, *self.shape)
        return Trial.loading(type, self.layout, self.shape,
                             binding([], f"{hand}<{size}B>")).splitlines()

    def operation(self, name, count):
        layout, type = self.layout, self.type
        sources = ["t#1", "t#2", "t#1"][:count]
        if name.startswith("M"):
            sources[name in ("MSCATTER", "MSCATTER.MASK")] = "u#2"
        if name.endswith(".MASK") or name == "TSEL":
            sources[-1 if name != "TSEL" else 0] = "u#1"
        follows = re.match("TCVT|TCMP|TSEL|TPERMUTE|TSHUF|T.*PACK", name)
        attributes = direct("ND" if follows else layout)
        shape = (*self.shape, physical(layout, type, *self.shape)[1])
        if name in ("TLOAD", "TSTORE") and layout != "ND":
            shape = self.shape
            conversion = f"ND2{layout}" if name == "TLOAD" else f"{layout}2ND"
            attributes = f"B.DATR {conversion}, DTYPE_NONE, Zero"
        attributes += self.maybe(0.5 * (name == "TSTORE"), ", canonicalize")
        if layout != "ND" and self.maybe(0.3, True):
            sources.append("u#1")
            attributes += self.maybe(0.7, ", predinv", *[", zeroing"] * 2)
        registers = (
            "B.IOR [a1, a2]" if re.match("TLOAD|TSTORE|TPREFETCH", name) else
            "B.IOR [a1]" * bool(re.match("M|.*S$|TLEA|TSHUF|T.*PACK", name)))
        registers = self.maybe(0.05, "B.IOR [a1, a2], ExecMaskPresent",
                               "B.IOR [a1], ->a4") or registers
        return tiles.bundle(
            f"{name} {type}", attributes, registers,
            *self.operands(sources, not re.match("TSTORE|MSCATTER", name)),
            shape=shape).splitlines()

    def loads(self):
        """Two operands in hand T; in hand U, indices and then a mask."""
        mask = least_size(self.layout, "U8", *self.shape)
        return [self.load("t", self.type), self.load("t", self.type),
                self.load("u", "U32"), self.load("m", "U8"),
                tiles.bundle("TCMPS U8", binding(["m#1"], f"u<{mask}B>"),
                             shape=self.shape).splitlines()]

    def operations(self):
        names = [*self.chance.sample(self.NAMES, 20),
                 *["TLOAD", "TSTORE", "TMOV"] * 2]
        self.chance.shuffle(names)
        return [self.operation(name, next(
            count for count, pattern in self.SOURCES
            if re.fullmatch(pattern, name))) for name in names]


class Mutator:
    """Changes one sequence, mostly in ways that keep it legal."""

    def __init__(self, chance, in_cells=False):
        self.chance = chance
        growth = chance.choice([0, 0, 3, 5] if in_cells else [0, 3, 6, 8, 9])
        self.taller = 0 if in_cells else chance.choice(
            [0, growth, chance.randint(0, growth)])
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

    def range(self, match):
        growth = self.taller + self.wider
        return (f"{match[1]}, {min(int(match[2]) << growth, 2047)}, "
                f"{min(int(match[3]) << growth, 65536)}B")

    def command(self, text):
        for pattern, change in [
            (r"(?:C\.B\.DIMI|B\.DIM \w+,) (\d+), ->lb(\d)", self.dimension),
            (r"->(\w+)<(\d+)(K?)B>", self.size),
            (r"(zero|a3), (\d+), (\d+)B$", self.range),
            (rf"\b({'|'.join(BITS)})\b",
             lambda match: self.rarely(list(BITS), match[0])),
            (r"(?<=#)\d+", lambda match: self.rarely(["1", "2", "16"],
                                                     match[0])),
            (r"(?<=mask=)\d+", lambda match: self.rarely(MASKS, match[0])),
            (r"NORM", lambda match: self.rarely(LAYOUTS, match[0])),
        ]:
            text = re.sub(pattern, change, text)
        return text

    def bundle(self, commands, tame=False):
        addresses = re.search(r"TLOAD|TSTORE|TPREFETCH|MGATHER|MSCATTER",
                              commands[0])
        registers = {"a1": BASES if addresses else SCALARS,
                     "a2": STRIDES if addresses else SCALARS, "a3": SCALARS}
        if tame:
            registers.update(a1=[GM], a2=[64])
        names = iter(registers)
        lines = [re.sub(r"\b[asx]\d\b|\bra\b|\bsp\b",
                        lambda _: next(names, "a1"), text)
                 if text.startswith("B.IOR") else self.command(text)
                 for text in commands]
        return "".join(tiles.put(name, self.chance.choice(values))
                       for name, values in registers.items()
                       if name in "".join(lines)) + "\n".join(lines)


def program(seed, release, disassemble):
    chance = random.Random(seed)
    steps = []
    while len(steps) < BUNDLES:
        if release == "0.58.3":
            vector = chance.choice(read_vectors(chance.choice(FAMILIES)))
            steps += map(Mutator(chance).bundle,
                         bundles_of(vector, disassemble))
        else:
            inventor = Inventor(chance)
            mutator = Mutator(chance, inventor.layout != "ND")
            steps += [mutator.bundle(load, True) for load in inventor.loads()]
            steps += map(mutator.bundle, inventor.operations())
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
def test_fuzz_bundles(pto, release, seeds, pes):
    disassemble = Disassembler(str(pto.build_dir / LIBRARY))
    tried = passed = 0
    for seed in seeds(4):
        print("seed", seed)
        count, text = program(seed * 8 + pes, release, disassemble)
        data = bytes(byte & (0xff, 0x08, 0)[seed % 3]
                     for byte in tiles.noise(1 << 16))
        options = ["-m", f"{RAM}B", "-smp", pes, "-accel", "tcg,thread=single",
                   "-M", f"virt,tile-capacity={('256K', '1G')[seed % 2]}",
                   *tiles.with_memory(pto, data)]
        with Workbench(pto.build_dir, pto.directory) as inner:
            inner.release = release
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
