# SPDX-License-Identifier: GPL-2.0-or-later
"""The scalar instructions that release 0.59.1 adds or changes."""

import itertools
import math
import random
import struct

import numpy

from support import NV, NX, dialects
from support.cases import check

ILLEGAL = "ILLEGAL_INST"
DATA = 0x8_0000
AT_DATA = f"li {DATA}, ->s0;"
BITS = {"b": 8, "h": 16, "w": 32, "d": 64}


def signed(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def combined(operation, old, value, bits):
    order = (lambda x: signed(x, bits)) if operation[0] == "s" \
        else (lambda x: x % (1 << bits))
    results = {"add": old + value, "sub": old - value, "and": old & value,
               "or": old | value, "xor": old ^ value, "swap": value,
               "min": min(old, value, key=order),
               "max": max(old, value, key=order)}
    name = operation[1:] if operation[1] == "m" else operation
    return results[name] % (1 << bits)


def test_atomics_in_each_release(pto, release):
    rng = random.Random(1)
    operations = "add and or xor smin smax umin umax".split()
    forms = [(f"{kind}{size}.{operation}", operation, size)
             for kind in "ls" for size in "wd" for operation in operations]
    forms += [(f"swap{size}", "swap", size) for size in BITS]
    scopes = [""]
    if release == "0.59.1":
        forms += [(f"s{size}.sub", "sub", size) for size in BITS]
        forms += [(f"s{size}.add", "add", size) for size in "bh"]
        scopes += [".intra"]
    table = []
    for (mnemonic, operation, size), scope in itertools.product(forms, scopes):
        bits, old, value = BITS[size], rng.getrandbits(64), rng.getrandbits(64)
        gives = mnemonic[0] == "l" or operation == "swap"
        code = (f"{AT_DATA} li {old}, ->a1; sdi a1, [s0]; li {value}, ->a1;"
                f"{mnemonic}{'.aqrlf' if gives else '.rl'}{scope} [s0], a1"
                + ", ->a0" * gives)
        if gives:
            table.append((code, signed(old, 32) if size == "w"
                          else old % (1 << bits)))
        table.append((f"{code}; ldi [s0], ->a0", old >> bits << bits
                      | combined(operation, old, value, bits)))
    check(pto, table)


def e4m3(code):
    exponent, fraction = code >> 3 & 15, code & 7
    return (-1) ** (code >> 7) * math.ldexp(fraction + 8 * bool(exponent),
                                            max(exponent, 1) - 10)


E4M3 = {e4m3(code): code for code in range(255, -1, -1) if code & 127 != 127}


def float_bits(value, size):
    if size == "fb":
        return E4M3[min(E4M3, key=lambda x: (abs(x - value), E4M3[x] & 1))]
    kind = {"fd": "<f8", "fs": "<f4", "fh": "<f2"}[size]
    return int.from_bytes(numpy.array(value, kind).tobytes(), "little")


def with_junk(bits, width):
    """A source ignores the rest of its register."""
    return f"li {(0xa5a5a5a5a5a5a5a5 << width | bits) % 2**64}, ->a1;"


def test_conversions(pto59):
    floats = {"fd": 64, "fs": 32, "fh": 16, "fb": 8}
    roundings = {"z": math.trunc, "m": math.floor, "p": math.ceil, "n": round,
                 "a": lambda x: int(x + math.copysign(0.5, x))}
    table = []
    for source, width in floats.items():
        for value in (2.5, -3.5, 104.0):
            start = with_junk(float_bits(value, source), width)
            table += [(f"{start} fcvt.{source}2{to} a1, ->a0",
                       float_bits(value, to)) for to in floats]
            table += [(f"{start} fcvt{how}.{source}2{sign}{size} a1, ->a0",
                       whole(value))
                      for how, whole in roundings.items() for size in "db"
                      for sign in "su"[:1 + (value > 0)]]
    for size, width in BITS.items():
        for to in floats:
            table += [
                (f"{with_junk(-21 % (1 << width), width)} "
                 f"scvtf.s{size}2{to} a1, ->a0", float_bits(-21, to)),
                (f"{with_junk(201, width)} ucvtf.u{size}2{to} a1, ->a0",
                 float_bits(201, to))]
    check(pto59, table)


def test_a_conversions_width_and_flags(pto59):
    def flags(code):
        return (f"ssrset zero, CORE_STATE; {code}; ssrget CORE_STATE, ->t;"
                "srli t#1, 32, ->a0")

    def of(value):
        return f"li {struct.unpack('<Q', struct.pack('<d', value))[0]}, ->a1;"

    check(pto59, [
        (of(4e9) + "fcvtz.fd2uw a1, ->a0", 4_000_000_000),
        (of(-2e9) + "fcvtz.fd2sw a1, ->a0", -2_000_000_000),
        (of(65535) + "fcvtn.fd2uh a1, ->a0", 65535),
        (flags(of(127.5) + "fcvtz.fd2sb a1, ->a0"), NX),
        (flags(of(128) + "fcvtz.fd2sb a1, ->a0"), NV),
        (flags(of(32768) + "fcvtn.fd2sh a1, ->a0"), NV),
        (flags("li 0x7f, ->a1; fcvtz.fb2sw a1, ->a0"), NV),
        (flags("li 0x01, ->a1; fcvtz.fb2sw a1, ->a0"), NX),
        (flags("li 0x7e, ->a1; fcvtz.fb2sw a1, ->a0"), 0),
    ])


def test_what_one_release_refuses(pto, release):
    # Each works on s0, and gives a0 the value that it had.
    early = [0x0605b009,     # ld [s0, zero.neg]
             0x06058049,     # sb zero, [s0, zero.neg]
             0x0605f009,     # prf [s0, zero.neg]
             0x2000006b,     # fcvt to code 4
             0x4000506b,     # fcvtz to code 8
             0x4005a00b]     # lw.smax
    late = [0x0600006b,      # fcvt from code 3
            0x0400606b,      # scvtf from code 2
            0x8005a00b,      # lw.add.f
            0xc005b00b,      # sb.sub
            0x8300003b]      # ssrget MSGBCR, of a bank that is not enabled
    never = [0x7800006b,     # fcvt to code 15
             0x0400004b,     # fadd of FP16
             0x0600700b]     # DMA.FREE.L
    works = early if release == "0.58.3" else late[:-1]
    check(pto, [(f"{AT_DATA} li 7, ->a0; .4byte {word:#x}",
                 7 if word in works else ILLEGAL)
                for word in early + late + never])


def prefixed(inner, scope=1, length=1):
    return f"{AT_DATA} .8byte {inner << 16 | length << 10 | scope << 8 | 0x1f}"


def test_the_scope_prefix(pto59):
    load = 0x0005b119       # ldi [s0], ->a0
    check(pto59, [
        (f"{AT_DATA} li 5, ->a1; sdi.inter a1, [s0];" + prefixed(load), 5),
        (f"{AT_DATA} li 6, ->t; c.swi.private t#1, [s0];"
         "c.lwi.intra [s0], ->t; mov t#1, ->a0", 6),
        (f"{AT_DATA} hl.sdip.intra s0, s0, [s0];"
         "hl.ldi.pr.inter [s0, 8], ->a0, a1; add a0, a1, ->a0", 2 * DATA + 8),
        ("c.movi 0, ->a0; lw.pcr.intra [1f], ->a0; hl.ld.pcr.inter [1f], ->a1;"
         "add a0, a1, ->a0; .data; .balign 8; 1: .8byte 21; .text", 42),
        (prefixed(load, scope=3), ILLEGAL),
        (prefixed(load, length=0), ILLEGAL),
        (prefixed(load, length=2), ILLEGAL),
        (prefixed(load, length=3), ILLEGAL),
        (prefixed(load | 1 << 32), ILLEGAL),
        (prefixed(0x00000115), ILLEGAL),            # addi
        (prefixed(0x0005f029), ILLEGAL),            # prfi.u
        (prefixed(0x00b5f00b), ILLEGAL),            # dma
        (prefixed(0x0800, length=0), ILLEGAL),      # C.BSTART.STD
        (prefixed(0x0605b009), ILLEGAL),            # a negated index
        ("li 1, ->a1; ldi.intra [a1], ->a0", "DATA_ALIGN_FAULT"),
    ])


def test_a_scoped_fault_names_the_prefix(pto59):
    result = pto59.run("C.BSTART.STD; li 1, ->a1; bad: ldi.intra [a1], ->a0")
    assert "<bad>" in result.stderr and "ldi.intra [a1, 0]" in result.stderr


def test_an_sc_needs_its_lrs_scope(pto59):
    scopes = {"": 0, ".private": 0, ".intra": 1, ".inter": 2}
    check(pto59, [
        (f"{AT_DATA} lr.d{first} [s0], ->a1; sc.d{second} a1, [s0], ->a0",
         int(scopes[first] != scopes[second]))
        for first in scopes for second in scopes
    ] + [(f"{AT_DATA} lr.w.intra [s0], ->a1; addi s0, 1, ->a2;"
          "sc.w.inter [a2], a1, ->a0", 1)])


def test_a_call_start_sets_ra(pto59):
    check(pto59, [
        (f"BSTART.{kind} CALL, 2f; 1: C.BSTART DIRECT, 3f; addi a0, 1, ->a0;"
         "2: C.BSTART.STD RET; la 1b, ->t; sub ra, t#1, ->a0; 3:", 1)
        for kind in ("STD", "FP")])


def test_a_compilers_call_start_leaves_ra(pto59):
    elf = dialects.build(pto59, "C.BSTART.STD; addi zero, 9, ->ra\n"
                         "BSTART.STD CALL, 1f; 1:" + dialects.call(93, "ra"),
                         "linxv5")
    assert pto59.run(elf).returncode == 9


def test_mset_takes_any_length_that_does_not_wrap(pto59):
    check(pto59, [
        (f"{AT_DATA} li 3, ->a1; li 5000, ->a2; C.BSTOP; MSET [s0, a1, a2];"
         "C.BSTART.STD; hl.lhui [s0, 4998], ->a0; hl.lbi [s0, 5000], ->a1;"
         "add a0, a1, ->a0", 0x303),
        ("li -8, ->a0; li 8, ->a2; C.BSTOP; MSET [a0, a1, a2]", ILLEGAL),
        ("li -8, ->a0; li 7, ->a2; C.BSTOP; MSET [a0, a1, a2]",
         "DATA_PAGE_FAULT"),
    ])
