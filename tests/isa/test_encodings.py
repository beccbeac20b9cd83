# SPDX-License-Identifier: GPL-2.0-or-later
"""Text to bytes and back, for every form, and who owns each encoding."""

import random
import re
import subprocess

import pytest

from support import PROJECT, RELEASES
from support.binutils import code
from toolchain.isa import tables
from toolchain.isa.disassembler import LIBRARY, Disassembler
from toolchain.isa.syntax import forms, syntax_of
from toolchain.asm.encoder import encode
from toolchain.host import ToolError

# What the LLVM fork's assembler gives.
LLVM = [
    ("81910120", "BSTART.VEC TADD, FP16"),
    ("8191c121", "BSTART.VEC TFMA, FP16"),
    ("930b1010", "B.IOR [zero, sp, a0], ->x3"),
    ("131ef60f", "B.IOS mask=1111, ->S255<256KB>"),
    ("93da0800", "B.IOT t#1, mask=1100, last, ->u<128B>"),
    ("93eb0b00", "B.IOT mask=1100, last, ->n<8KB>"),
    ("23800f04", "B.CATR trap, atomic, aqrl, far, dr"),
    ("a3a11d05", "B.FPATR 1, 2, 3, 1, 0, 1, 1, 1, 1"),
    ("935e0d00", "B.IOT t#1, mask=1111, last, ->u<64KB>"),
    ("2310f001", "B.DATR NORM, DTYPE_NONE, Zero"),
    ("a31af009", "B.DATR ND2M32, DTYPE_NONE, Max"),
    ("231ff019", "B.DATR NZ2ZN, DTYPE_NONE, Null"),
    ("05023106", "add a0, a1, ->a2"),
    ("05023102", "add a0, a1.uw, ->a2"),
    ("05023104", "add a0, a1.neg, ->a2"),
    ("45023102", "cmp.eq a0, a1.sw, ->a2"),
    ("45023104", "cmp.eq a0, a1.uw, ->a2"),
    ("f7824110", "csel a0, a1, a2, ->a3"),
    ("f7824116", "csel a0, a1, a2.neg, ->a3"),
    ("09223102", "lw [a0, a1.sw], ->a2"),
    ("09223104", "lw [a0, a1.uw], ->a2"),
    ("2b803f00", "bwt u#4"),
    ("09703100", "prf [a0, a1]"),
    ("0970310c", "prf [a0, a1.uw<<1]"),
    ("29700180", "prfi.u [a0, -2048]"),
    ("05123106", "sub a0, a1, ->a2"),
    ("05123100", "sub a0, a1.sw, ->a2"),
    ("05123104", "sub a0, a1.neg, ->a2"),
    ("05223106", "and a0, a1, ->a2"),
    ("05723100", "sll a0, a1, ->a2"),
    ("05523100", "srl a0, a1, ->a2"),
    ("25723100", "sllw a0, a1, ->a2"),
]

# Worked out from the ISA's field tables; each is also the printed spelling.
BY_FIELD = [
    (0x00113199, "ldi [a0, 8], ->a1"),
    (0x008131a9, "ldi.u [a0, 8], ->a1"),
    (0xfe112fd9, "swi a0, [sp, -4]"),
    (0xf85a, "c.ldi [sp, -8], ->t"),
    (0x20313049, "sd a2, [a0, a1<<3]"),
    (0xf07111e7, "bxu a0, 60, 8, ->a1"),
    (0x00310275, "setc.eqi a0, 3<<4"),
    (0x4a0151eb, "fcvtz.fs2sw a0, ->a1"),
    (0x080101eb, "fcvt.fd2fs a0, ->a1"),
    (0x0631220b, "lw.add.aqrl [a0], a1, ->a2"),
    (0x3221920b, "sc.d.rl a1, [a0], ->a2"),
    (0xf011103b, "ssrset a0, EVBASE_ACR0"),
    (0xf011103b001e, "hl.ssrset a0, EVBASE_ACR1"),
    (0x08d50041, "FENTRY [ra ~ s2], sp!, 32"),
    (0xffff3001, "BSTART.STD COND, .-4"),
    (0x50566001, "BSTART.ICALL .+4, ->ra"),
    (0x20911181, "BSTART.TMOV.L2S.INSERT FP16"),
    (0x0fa19181, "BSTART.SFU TPUSH, FP32"),
    (0x0fb19181, "BSTART.SFU TPOP, FP32"),
    (0x0fd19181, "BSTART.SFU TFREE, FP32"),
    (0x04078033, "B.HINT BR.likely, TEMP.hot, 64"),
    (0x45f11023, "B.DATR NORM, DTYPE_NONE, Zero, LT, RTZ, sat"),
]

# The same for release 0.59.1, from the masks and matches of its catalogs.
LATER_BY_FIELD = [
    (0x1031220b, "lw.or [a0], a1, ->a2"),
    (0xbe31420b, "ld.umin.aqrlf [a0], a1, ->a2"),
    (0x1801020b, "lr.d [a0], ->a2"),
    (0x1221920b, "sc.w.rl a1, [a0], ->a2"),
    (0x0831620b, "swaph [a0], a1, ->a2"),
    (0x2a31500b, "sd.smin.rl [a0], a1"),
    (0x4031300b, "sw.sub [a0], a1"),
    (0x8031500b, "sh.add [a0], a1"),
    (0xc031300b, "sb.sub [a0], a1"),
    (0x2e0151eb, "fcvtz.fb2sw a0, ->a1"),
    (0x140161eb, "scvtf.sh2fh a0, ->a1"),
    (0x0330a02b, "sync.core"),
    (0x8480013b, "ssrget MSGBENDPOINT, ->a0"),
    (0x00113199051f, "ldi.intra [a0, 8], ->a1"),
    (0xf85a021f, "c.ldi.inter [sp, -8], ->t"),
    (0xffff4101, "BSTART.FP CALL, .-4"),
    (0x08c11181, "BSTART.MGATHER.ADD FP32"),
    (0xc9b11181, "BSTART.MSCATTER.POPC U32"),
    (0x21c11181, "BSTART.TIMG2COL FP16"),
    (0x78211181, "BSTART.TMOV E6M2"),
    (0x8ae19181, "BSTART.VEC TLEA, S32"),
    (0xdfe19181, "BSTART.SFU TGPR2T, U8"),
    (0x04084e13, "B.IOT t#1.reuse, t#2.reuse, mask=1111, last"),
    (0x04083e13, "B.IOT t#1.reuse, t#2, mask=1111, last"),
    (0x0400fe93, "B.IOT t#1, t#2.reuse, mask=1111, ->u<128B>"),
    (0x04002e13, "B.IOT t#1, t#2, mask=1111"),
    (0x04105e13, "B.IOT t#2, mask=1111"),
    (0x03f01e13, "B.IOS S63.reuse, mask=1111"),
    (0x07f01e13, "B.IOS S63, mask=1111"),
    (0x04310013, "B.IOR [a0, a1], ExecMaskPresent"),
    (0xe1f05ea3, "B.DATR CUBE_M32, DTYPE_NONE, Zero, cmode7, predinv"),
    (0x01f03523, "B.DATR OHWI2NK, DTYPE_NONE, Zero, zeroing"),
    (0x00002223, "B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0, 1"),
    (0x80410253, "B.SUBVIEW 1, a0, 4, 1KB"),
    (0x7ff01853, "B.ASSEMBLE 0, 1, zero, 2047, 0"),
]

LATER_REFUSALS = [
    ("ld [a0, a1.neg], ->a2", "release 0.59.1 lacks this"),
    ("sw.add.f [a0], a1", "-mcpu=v0.58.3 has it"),
    ("B.IOS S64, mask=1111", "'S64' is not a valid shared tile"),
    ("BSTART.TLOAD E6M2", "'E6M2' is not a valid transfer type"),
    ("BSTART.TIMG2COL FP64", "'FP64' is not a valid window type"),
    ("B.SUBVIEW 0, a0, 0, 0", "'0' is not a valid shared size"),
    ("prfi.u.intra [a0]", "prfi.u takes no scope"),
    ("dma.inter [a0], a1", "dma takes no scope"),
    ("ldi.intra.inter [a0], ->a1", "unknown instruction"),
    ("DMA.FREE.L a0", "reserved for an extension"),
]

SPELLINGS = [
    ("sc.w [a0], a1, ->a2", "sc.w a1, [a0], ->a2"),
    ("B.IOT t#1.reuse, mask=1111", "B.IOT t#1, mask=1111"),
    ("ADD R2,R3 .UW << 2,-> T", "add a0, a1.uw<<2, ->t"),
    ("ldi [a0], ->a1", "ldi [a0, 0], ->a1"),
    ("sd a2, [a0, a1]", "sd a2, [a0, a1<<3]"),
    ("setc.eqi a0, 0x100000", "setc.eqi a0, 1024<<10"),
    ("lui -1, ->a0", "lui 0xfffff, ->a0"),
    ("ssrget 0x10, ->a0", "ssrget TIME, ->a0"),
    ("ssrget evbase, ->a0", "ssrget EVBASE_ACR0, ->a0"),
    ("c.break 1", "c.ebreak 1"),
    ("C.BSTART", "C.BSTART.STD FALL"),
    ("j 3", "j .+6"),
    ("BSTART.TEPL 0, 28, 4", "BSTART.VEC TFMA, FP16"),
    ("BSTART.TEPL TPUSH, FP32", "BSTART.SFU TPUSH, FP32"),
    ("BSTART.TEXP fp32", "BSTART.SFU TEXP, FP32"),
    ("B.DATR {NORM, FP32, Zero, None, RNE, 0, 0}",
     "B.DATR NORM, FP32, Zero, RNE"),
    ("B.DATR NORM, FP16, Max, cmode5, rmode6, sat",
     "B.DATR NORM, FP16, Max, GE, RTO, sat"),
    ("B.DATR rtz, lt", "B.DATR NORM, DTYPE_NONE, Zero, LT, RTZ"),
    ("B.CATR dr, trap", "B.CATR trap, dr"),
    ("B.HINT {BR.likely, TEMP.hot, 64}", "B.HINT BR.likely, TEMP.hot, 64"),
    ("B.IOR a0, a1, zero, ->zero", "B.IOR [a0, a1]"),
    ("B.IOR [a0]", "B.IOR [a0, zero]"),
    ("B.IOT T#(1+1), mask=0b1100, ->U<1>, last",
     "B.IOT t#2, mask=1100, last, ->u<128B>"),
    ("B.IOS mask=1111, ->S7<64*64>", "B.IOS mask=1111, ->S7<4KB>"),
    ("mov a0, ->u", "c.movr a0, ->u"),
    ("li -17, ->a0", "subi zero, 17, ->a0"),
    ("li 1, ->ra", "addi zero, 1, ->ra"),
    ("li 0x80000000, ->t", "hl.liu 0x80000000, ->t"),
]

REFUSALS = [
    ("addd a0, a1, ->a2", "unknown instruction 'addd'; did you mean 'add'"),
    ("fadd a0, a1, ->a2", "did you mean 'fadd.fd'"),
    ("add a0, a9, ->a2", "'a9' is not a valid source"),
    ("add a0, a1", "bad operands for add; expected 'SOURCE, SOURCE"),
    ("add a0, a1.not, ->a2", "'a1.not' is not a valid source"),
    ("addi a0, -1, ->a0", "-1 is out of range (0 to 4095)"),
    ("addi a0, 1 2, ->a0", "'1 2' is not an expression"),
    ("addi a0, 08, ->a0", "'08' is not a number"),
    ("addi a0, 1/0, ->a0", "division by zero"),
    ("addi a0, a1, ->a0", "'a1' is a register"),
    ("ldi [a0, 4], ->a0", "4 is not a multiple of 8"),
    ("bxu a0, 0, 0, ->a0", "0 is out of range (1 to 64)"),
    ("setc.eqi a0, 4097", "4097 is not a 12-bit number"),
    ("c.movi 1, ->ra", "'ra' is not a valid destination other than ra"),
    ("ssrget EVBASE_ACR1, ->a0", "needs the HL. form"),
    ("B.IOR [t#1, a0]", "'t#1' is not a valid gpr"),
    ("B.IOT t#17, mask=1111", "'t#17' is not a valid tile"),
    ("B.IOT S1, mask=1111", "'S1' is not a valid tile"),
    ("B.IOT t#1, mask=0011", "'0011' is not a valid pe mask"),
    ("B.IOT mask=1111, ->t<128KB>", "'128KB' is not a valid tile size"),
    ("B.DATR LT, GT", "unexpected 'GT'"),
    ("BSTART.VEC TEXP, FP32", "'TEXP' is not a valid vec operation"),
    ("BSTART.TLOAD DTYPE_NONE", "'DTYPE_NONE' is not a valid data type"),
    ("FRET.STK [s0 ~ s1], sp!, 16", "'s0' is not a valid return register"),
    ("lr.w [a0], ->a0, spare=1", "not among the spare bits"),
    ("li 0x123456789, ->t", "must be a register, not a queue"),
    ("B.IOD a0", "B.IOD was deleted"),
    ("bstart.par TADD, FP16", "BSTART.PAR was deleted"),
    ("C.B.IOS S1", "C.B.IOS was deleted"),
    ("BSTART.VPAR 0", "reserved for an extension"),
    ("v.add a0", "reserved for an extension"),
]


@pytest.fixture(scope="module")
def disassemble(build_dir):
    return Disassembler(str(build_dir / LIBRARY))


def disassembler_of(build_dir, release):
    result = Disassembler(str(build_dir / LIBRARY))
    result.follow(settings=f"release={release}")
    return result


def sample(rng, size, mask, match):
    """A word of the pattern; sparse ones reach the small field values."""
    bits = rng.getrandbits(64)
    for _ in range(rng.randrange(3)):
        bits &= rng.getrandbits(64)
    return ((bits & ~mask | match) % (1 << 8 * size)).to_bytes(size, "little")


def test_llvm_encodings(disassemble):
    for data, text in LLVM:
        assert code(text).hex() == data, text
        assert disassemble(0, bytes.fromhex(data)).text == text


def test_operands_mean_what_the_isa_says(disassemble):
    for word, text in BY_FIELD:
        data = code(text)
        assert hex(int.from_bytes(data, "little")) == hex(word), text
        assert disassemble(0, data).text == text


def test_the_later_releases_encodings(build_dir):
    disassemble = disassembler_of(build_dir, "0.59.1")
    for word, text in LATER_BY_FIELD:
        data = code(text, "0.59.1")
        assert hex(int.from_bytes(data, "little")) == hex(word), text
        assert disassemble(0, data).text == text
    # The catalog calls both a PadValue and the last field "zero".
    assert code("B.DATR Null, zero", "0.59.1") == code("B.DATR zeroing, Null",
                                                       "0.59.1")
    for text, cause in LATER_REFUSALS:
        with pytest.raises(ToolError, match=re.escape(cause)):
            encode(text, release="0.59.1")


def test_the_forms_that_take_a_scope():
    """The catalog has 473 scalar forms, and 705 with a scope."""
    assert len({form.pattern.name for form in forms("0.59.1")
                if form.role == "access"}) == 705 // 3


@pytest.mark.parametrize("text, printed", SPELLINGS)
def test_other_spellings(disassemble, text, printed):
    assert disassemble(0, code(text)).text == printed


def test_fused_call_is_its_two_halves():
    assert code("BSTART.CALL 3, 1, ->ra").hex() == "32005650"
    assert code("BSTART.CALL .+6, .+4, ->ra").hex() == "32005650"


@pytest.mark.parametrize("text, cause", REFUSALS)
def test_refusals(text, cause):
    with pytest.raises(ToolError, match=re.escape(cause)):
        encode(text)


@pytest.mark.parametrize("release", RELEASES)
def test_every_form_survives_a_round_trip(build_dir, release):
    disassemble = disassembler_of(build_dir, release)
    rng = random.Random(1)
    words, lines = [], []
    for pattern in tables.patterns(release):
        found = 0
        for _ in range(5000):
            data = sample(rng, pattern.size, pattern.mask, pattern.match)
            length, text, _ = disassemble(0, data)
            assert length == pattern.size
            words.append(data)
            lines.append(text)
            if not found:
                prefix = 0x1f | rng.randrange(4) << 8 | length // 2 - 1 << 10
                scoped = prefix.to_bytes(2, "little") + data + bytes(4)
                words.append(scoped[:8])
                lines.append(disassemble(0, words[-1]).text)
            found += not text.startswith(".")
            if found == 40:
                break
        assert found, f"{pattern.name} is never printed"
    result = code("\n".join(lines), release)
    offset = 0
    for data, text in zip(words, lines):
        assert result[offset:offset + len(data)] == data, text
        offset += len(data)


@pytest.mark.parametrize("release", RELEASES)
def test_any_bytes_survive_a_round_trip(build_dir, release):
    disassemble = disassembler_of(build_dir, release)
    rng = random.Random(2)
    words, lines = [], []
    for _ in range(10000):
        data = rng.randbytes(8)
        length, text, _ = disassemble(0, data)
        words.append(data[:length])
        lines.append(text)
    assert code("\n".join(lines), release) == b"".join(words)


# Encoding ownership

def reserved(release):
    return [(name, int(bits) // 8, int(mask, 0), int(match, 0), macro)
            for macro in ("RESERVED", "RESERVED_OFFSET")
            for name, bits, mask, match, *_
            in tables.rows("reserved.def", macro, release)]


def overlapping(mask, match, release=RELEASES[0]):
    """The accepted patterns that a word of this space might begin with."""
    return [pattern for pattern in tables.patterns(release)
            if not (pattern.match ^ match) & pattern.mask & mask]


@pytest.mark.parametrize("release", RELEASES)
def test_a_releases_own_patterns_overlap_no_common_one(release):
    """decodetree sees each file alone."""
    common = {pattern.name for pattern in tables.patterns(RELEASES[0])
              if pattern in tables.patterns(RELEASES[1])}
    for pattern in tables.patterns(release):
        if pattern.name not in common:
            assert not common & {other.name for other in overlapping(
                pattern.mask, pattern.match, release)}, pattern.name


# The later catalog also reserves six selectors that tile-ops.def ends.
@pytest.mark.parametrize("release, count", zip(RELEASES, [40, 50 - 6]))
def test_accepted_forms_and_reserved_spaces_are_disjoint(release, count):
    assert len(reserved(release)) == count
    for name, _, mask, match, macro in reserved(release):
        clashes = overlapping(mask, match, release)
        if name == "HL.BSTART.CALL":    # E1: fetched as its two halves
            assert [pattern.name for pattern in clashes] == ["bstart_direct"]
        elif macro == "RESERVED_OFFSET":
            assert [(p.mask, p.match) for p in clashes] == [(2**32 - 1, match)]
        else:
            assert not clashes, name


@pytest.mark.parametrize("cpu", ["v0.58.3", "max"])
def test_vector_starts_and_the_vector_root_trap(pto, cpu):
    rng = random.Random(3)
    spaces = [space for name, *space, _ in reserved(RELEASES[0])
              if re.search(r"VPAR|VSEQ|^V\.", name)]
    assert len(spaces) == 5
    words = [sample(rng, *space) for space in spaces
             for _ in range(500 if space[0] == 8 else 8)]
    cases = "".join(f"C.BSTART.STD; la 1f, ->s1; .byte {str(list(word))[1:-1]}"
                    "; 1:\n" for word in words)
    result = pto.run(f"""
        C.BSTART.SYS
        la      handler, ->t
        ssrset  t#1, EVBASE
        {cases}
        C.BSTART.SYS
        ssrset  zero, EVBASE
        li      93, ->a7
        acrc    1
handler:
        C.BSTART.SYS
        ssrset  s1, EBARG_TPC
        acre    0
        """, "-cpu", cpu, "-d", "guest_errors")
    assert result.returncode == 0
    assert result.stderr.count(": ILLEGAL_INST: ") == len(words)


def test_local_binding_names_no_shared_tile(disassemble):
    rng = random.Random(4)
    texts = [disassemble(0, sample(rng, 4, pattern.mask, pattern.match)).text
             for pattern in tables.patterns()
             if pattern.name.startswith("b_iot")
             for _ in range(200)]
    operands = {name[0] for text in texts if text.startswith("B.IOT")
                for name in re.findall(r"(\w)(?:#\d|<)", text)}
    assert operands == set("tumn")


def test_shared_binding_owns_its_slot():
    assert [p.name for p in overlapping(0x707f, 0x1013)] == ["b_ios"]


def test_fused_multiply_add_keeps_its_selector():
    assert encode("BSTART.VEC TFMA, FP64")[0].word >> 20 == 0x01c


def test_the_reference_is_up_to_date():
    page = subprocess.check_output([PROJECT / "scripts/gen-instructions-doc"])
    assert page == (PROJECT / "docs/instructions.md").read_bytes()


@pytest.mark.parametrize("release", RELEASES)
def test_every_spelling_finds_its_form(release):
    for form in forms(release):
        for mnemonic in form.spellings():
            assert form in syntax_of(release).forms_starting(mnemonic)
