# SPDX-License-Identifier: GPL-2.0-or-later
"""No instruction stream may crash the emulator or keep it from answering."""

import random
import time

import pytest

from support.board import SCHEDULERS
from support.gdb import GdbError
from support.vectors import FAMILIES, read_vectors
from toolchain.isa import tables

STREAM_BYTES = 0x1000

# The handler steps over a halfword, within the stream, and resumes. Now and
# then it drops the open block too, which may be one that never ends.
FIRMWARE = f"""
    C.BSTART.SYS
    la handler, ->t
    ssrset t#1, EVBASE
    hl.ssrset t#1, EVBASE_ACR1
    li 0, ->t
    jr t#1, 0
handler:
    C.BSTART.SYS
    ssrget EBARG_TPC, ->t
    addi t#1, 2, ->t
    li {STREAM_BYTES - 2}, ->u
    and t#1, u#1, ->t
    ssrset t#1, EBARG_TPC
    C.BSTART COND, 1f
    setc.andi t#1, 0x1c
    C.BSTART.SYS
    li 0x10, ->t
    ssrset t#1, EBARG0
    ssrset zero, ECSTATE
1:  C.BSTART.SYS
    acre 0
    C.BSTOP
"""


@pytest.fixture(scope="module")
def programs():
    """The conformance vectors' images, which reach nearly every form."""
    return [bytes.fromhex(vector["image"]) for family in FAMILIES
            for vector in read_vectors(family)]


def mutated(generator, image):
    """Flip bits, mostly in the code, which comes first."""
    image = bytearray(image)
    for _ in range(generator.randint(1, 8)):
        at = int(len(image) * generator.random() ** 3)
        image[at] ^= 1 << generator.randrange(8)
    return image


def forms(generator, release):
    """No vector has a later release's own forms, or its scope prefix."""
    patterns = tables.patterns(release)
    old = {(each.mask, each.match) for each in tables.patterns()}
    own = [each for each in patterns if (each.mask, each.match) not in old]
    pieces = bytearray()
    while len(pieces) < STREAM_BYTES:
        form = generator.choice(generator.choice([patterns, own]))
        size, mask, match = form.size, form.mask, form.match
        bits = generator.getrandbits(8 * size) & generator.getrandbits(64)
        word = (bits & ~mask | match).to_bytes(size, "little")
        if generator.random() < 0.3:
            scope = generator.randrange(3) | size // 2 - 1 << 2
            word = (bytes([0x1f, scope]) + word).ljust(8, b"\0")
        pieces += generator.choice([b"", b"", b"\x40\x08"]) + word
    return pieces[:STREAM_BYTES]


def stream(generator, programs, release):
    if release != tables.DEFAULT_RELEASE and generator.random() < 0.6:
        return forms(generator, release)
    if generator.random() < 0.3:
        return generator.randbytes(STREAM_BYTES)
    pieces = bytearray()
    while len(pieces) < STREAM_BYTES:
        image = generator.choice(programs)
        start = int(len(image) // 2 * generator.random() ** 3) * 2
        pieces += mutated(generator, image[start:start + 120])
    return pieces[:STREAM_BYTES]


def extreme(generator):
    return (generator.choice([1, -1]) << generator.randrange(64)) + \
        generator.randint(-8, 8)


def run_briefly(gdb):
    """False if the guest has ended the machine."""
    try:
        gdb.send("c")
        time.sleep(0.01)
        if gdb.interrupt().startswith("W"):
            return False
        gdb.monitor("info registers")
        return True
    except (GdbError, ConnectionError):
        return False


FOUR_PES = ["-cpu", "max", "-smp", 4, *SCHEDULERS["mttcg"]]


@pytest.mark.parametrize("release, options", [
    ("0.58.3", ["-cpu", "max"]),
    ("0.58.3", ["-cpu", "v0.58.3", *SCHEDULERS["icount"]]),
    ("0.58.3", FOUR_PES),
    ("0.59.1", ["-cpu", "v0.59.1", *SCHEDULERS["icount"]]),
    ("0.59.1", FOUR_PES),
], ids=["max", "v0.58.3", "four-pes", "v0.59.1", "four-later-pes"])
def test_fuzz_instructions(pto, programs, seeds, release, options):
    pto.release = release
    firmware = pto.assemble(FIRMWARE)
    machine = None

    for seed in seeds(60):
        generator = random.Random(seed)
        machine = machine or pto.debug(firmware, "-m", 16, *options)
        gdb = machine.gdb
        gdb.monitor("system_reset")
        if seed % 2:
            gdb.write(0, mutated(generator, generator.choice(programs)))
            for pe in range(4 if "-smp" in options else 1):
                gdb.set_register("tpc", 0, pe)
        else:
            gdb.write(0, stream(generator, programs, release))
            for number in generator.sample(range(1, 24), 12):
                gdb.set_register(f"r{number}", extreme(generator))

        if not run_briefly(gdb):
            assert machine.wait() >= 0, f"seed {seed}: {machine.stderr}"
            assert "Sanitizer" not in machine.stderr, f"seed {seed}"
            machine = None
