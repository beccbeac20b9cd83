# SPDX-License-Identifier: GPL-2.0-or-later
"""Damaged source gets an object or a diagnostic, and never a traceback.

For a longer run: pytest -k assembler_fuzz --fuzz-seconds 450
"""

import random
import re

import pytest

from support import PROJECT, RELEASES
from toolchain.isa import tables
from toolchain.asm.assembler import assemble
from toolchain.isa.disassembler import LIBRARY, Disassembler
from toolchain.asm.encoder import encode
from toolchain.host import SourceError, ToolError

TOKEN = re.compile(r"\w+|\s+|.")
SPICE = [
    *"()[]{}<>,;:#\\\"'.-+*/%=~!@$&|^\0\t\n\f", "->", "<<", ">>", "/*", "*/",
    "0", "-1", "0x", "1f", "1b", "64", "0x7fffffffffffffff", "1<<63", "9" * 30,
    "9" * 5000, "(" * 2000, "t#1", "t#(", "%lo(", "%tpcrel_hi(", "x", "é", "²",
    "٣", "\udcff", "\u2028", ",spare=", "mask=", "\\@", "\\()", "\\a",
    ".intra", ".reuse",
]
DIRECTIVES = """
.macro m a, b=1, c:vararg
.endm
m 1, 2
.purgem m
.exitm
.rept 2
.irp a, 1, 2
.irpc a, 12
.endr
.if x
.ifc a, b
.ifdef x
.elseif 1
.else
.endif
.equ x, 4
x = x + 1
1: j 1f
x: lla x, ->a0
li x, ->t
call x
.include "none"
.section .a, "ax"
.section .b, "aw", @nobits
.pushsection .c
.popsection
.balign 8
.loc 1 2
.file 1 "a"
.cfi_startproc
.cfi_endproc
.weak x
.end
# 7 "b.c"
""".strip().splitlines()


def mutate(rng, text, words):
    tokens = TOKEN.findall(text) or [""]
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens))
        other = rng.choice(rng.choice([SPICE, words]))
        tokens[at] = rng.choice(["", other, tokens[at] + other])
    return "".join(tokens)


@pytest.fixture(scope="module", params=RELEASES)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def instructions(build_dir, release):
    disassemble = Disassembler(str(build_dir / LIBRARY))
    disassemble.follow(settings=f"release={release}")
    rng = random.Random(0)
    texts = (disassemble(0, (rng.getrandbits(64) & ~pattern.mask
                             | pattern.match).to_bytes(8, "little")).text
             for pattern in tables.patterns(release) for _ in range(3))
    return [text for text in texts if not text.startswith(".")]


def test_instructions(seeds, release, instructions):
    words = TOKEN.findall(" ".join(instructions))
    accepted = 0
    for seed in seeds(2500):
        rng = random.Random(seed)
        text = mutate(rng, rng.choice(instructions), words)
        try:
            for size, word, _ in text.strip() and encode(text, {}, release):
                assert 0 <= word < 1 << 8 * size
                accepted += 1
        except ToolError:
            pass
        except Exception:
            pytest.fail(f"seed {seed}: {text!r}")
    assert accepted > 25


def test_programs(seeds, release, instructions):
    demo = (PROJECT / "guest/examples/demo.s").read_text().splitlines()
    words = TOKEN.findall(" ".join(DIRECTIVES))
    accepted = 0
    for seed in seeds(200):
        rng = random.Random(seed)
        lines = [rng.choice(rng.choice([DIRECTIVES, instructions]))
                 for _ in range(rng.randint(1, 6))]
        lines = lines if seed % 8 else demo[:]
        at = rng.randrange(len(lines))
        lines[at] = mutate(rng, lines[at], words) if seed % 3 else lines[at]
        text = "\n".join(lines)
        try:
            assert assemble(text, "a.s", debug=seed % 2,
                            release=release)[:4] == b"\x7fELF"
            accepted += 1
        except SourceError as error:
            assert re.search(r"(?m)^(a.s|.*:\d+): error: ", str(error)), \
                f"seed {seed}: {text!r}: {error}"
        except Exception:
            pytest.fail(f"seed {seed}: {text!r}")
    assert accepted > 15
