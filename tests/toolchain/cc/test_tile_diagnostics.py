# SPDX-License-Identifier: GPL-2.0-or-later
"""What pto-cc says about tile programs that cannot work."""

import re

import pytest

from support.levels import at_each_level
from toolchain.cc.lower.tiles.rules import types_of
from toolchain.isa import tables

HEAD = """\
#include <pto/tile.h>
typedef PTO_TILE(S32, 4, 8) Tile;
extern int data[4][8];
void elsewhere(Tile *);
#define MAKE(name, ...) PTO_TILE(__VA_ARGS__) name; TLOAD(name, data, 32)
PTO_INLINE void fill(void) { Tile a; TEXPANDS(a, 1); TSTORE(data, 32, a); }
PTO_INLINE Tile part(int n) { Tile a; for (;;) PTO_VALID(n, 8, TCI(a, 0, 0);
                                                         return a); }
"""
LEVELS = ["-O0", "-O2"]
PRODUCT = "MAKE(a, FP16, 4, 8, PTO_M16); MAKE(b, FP16, 8, 8, PTO_N8);"
WARNINGS = {
    "Tile a; TNEG(a, a); TSTORE(data, 32, a);": "read before anything",
    "Tile a, b; TEXPANDS(b, 1); while (n--) TADD(a, a, b);": "read before",
    "Tile a; while (n--) { TSTORE(data, 32, a); TLOAD(a, data, 32); }":
        "read before",
    "MAKE(a, S32, 4, 8); MAKE(b, S32, 8, 8); TADD(b, b, a);":
        "TADD cannot take both S32 8x8 and S32 4x8",
    "MAKE(a, S32, 4, 8); MAKE(b, FP32, 4, 8); PTO_VALID(n, n, TMUL(a, a, b));":
        "TMUL needs the FP32 4x8 tile to be S32",
    "MAKE(a, S32, 4, 8); TEXP(a, a);": "TEXP does not take S32",
    "MAKE(a, S32, 4, 8); TROWSUM(a, a);": "the columns of .* to be 1",
    "MAKE(a, S32, 4, 8); TTRANS(a, a);": "TTRANS cannot take both",
    "MAKE(a, S32, 4, 8); TCONCAT(a, a, a);": "makes 16 columns here, not 8",
    "MAKE(a, S32, 4, 8); MAKE(b, S32, 2, 16); TEXTRACT(b, a, 0, 0);":
        "TEXTRACT cannot take both",
    "MAKE(a, S32, 4, 8); TSEL(a, a, a, a);": "to be a predicate",
    "MAKE(a, S32, 4, 8, PTO_M16); TNEG(a, a);": "to be row-major",
    "MAKE(a, FP32, 4, 8); MGATHER(a, data, a);": "FP32 4x8 tile to be S64 or",
    "MAKE(a, FP32, 32, 8, PTO_M16);": "more rows than its layout",
    "MAKE(a, FP32, 32, 8, PTO_BYTES(128));": "does not fit",
    "MAKE(a, S32, 4, 8); PTO_BUNDLE(TADD, (a), (a), ());": "takes 3 tiles",
    "MAKE(a, S32, 4, 8, PTO_MASK(8)); TSTORE(data, 32, a, mask=0001);":
        "no PE",
    PRODUCT + "PTO_TILE(FP32, 4, 4, PTO_M16) d; TMATMUL(d, a, b);":
        "TMATMUL cannot take both",
    PRODUCT + "PTO_TILE(S32, 4, 8, PTO_M16) d; TMATMUL(d, a, b);": "be FP32",
    PRODUCT + "PTO_TILE(FP32, 4, 8) d; TMATMUL(d, a, b);": "to be M16 or M32",
    "PTO_VALID(n, 8, fill());": "PTO_VALID does not reach",
    "MAKE(a, S32, 4, 8); elsewhere(&a);": "elsewhere cannot reach this tile",
}
SOUND = [
    "Tile a; for (int i = 0; i < n; i++) { if (i) TSTORE(data, 32, a);"
    "TLOAD(a, data, 32); }",
    "Tile a; for (int i = 0; i < n; i++) if (i) TNEG(a, a);"
    "else TLOAD(a, data, 32);",
    "Tile a; if (n) TEXPANDS(a, 1); fill(); if (data[0][0]) TNEG(a, a);",
    "Tile a; PTO_VALID(n, 8, TEXPANDS(a, 1)); PTO_VALID(n+1, 8, TNEG(a, a));",
    "Tile a = part(n); fill(); PTO_VALID(n, 8, TSTORE(data, 32, a));",
    "MAKE(a, S32, 4, 8); PTO_TILE(S32, 4, 8) b; PTO_VALID(4, 1, TLOAD(b, data,"
    " 4)); TROWEXPAND(a, b);",
]


def in_release(pto, cases):
    """0.59.1 lacks some of these operations, and has more for M16."""
    return {body: said for body, said in cases.items()
            if pto.release == "0.58.3" or not re.search(
                r"TTRANS|TCONCAT|EXTRACT|M16\); TNEG", body)}


def compile_bodies(pto, bodies, *options):
    """A function of each, from line 9 on."""
    (pto.directory / "k.c").write_text(HEAD + "".join(
        f"void f{n}(int n) {{ {body} }}\n" for n, body in enumerate(bodies)))
    return pto.tool("pto-cc", "-c", "k.c", *options)


@at_each_level(later="-O0")
def test_each_mistake_gets_one_warning_at_its_line(pto, level, release):
    warnings = in_release(pto, WARNINGS)
    result = compile_bodies(pto, [*warnings, *SOUND], level)
    said = result.stderr.splitlines()
    assert (result.returncode, len(said)) == (0, len(warnings)), result.stderr
    for line, (text, expected) in enumerate(zip(said, warnings.values()), 9):
        assert re.match(rf"k\.c:{line}: warning: .*{expected}", text)


def test_the_types_of_each_operation_are_the_emulators(pto, release):
    machine = pto.start(None, "-S", "-cpu", f"max,release={release}")
    forms = machine.qmp.execute(
        "qom-get", path="/machine/core[0]/pe[0]", property="tile-operations")
    names = {mnemonic: name for name, mnemonic, *_
             in tables.rows("tile-ops.def", "TILE_OP", release)}
    taken = {name: set() for name in names.values()}
    for form in forms:
        taken[names[form["name"]]].update(set(form["types"]) - {"DTYPE_NONE"})
    assert {name: set(types_of(name, release)) for name in taken} == taken


@pytest.mark.parametrize("options, said", [
    (["-g"], "warning"), (["-Werror"], "error"), (["-Werror=tiles"], "error"),
    (["-Werror", "-Wno-error=tiles"], "warning"), (["-w", "-Werror"], ""),
    (["-Wno-tiles", "-Werror"], "")])
def test_warnings_obey_the_options(pto, options, said):
    result = compile_bodies(pto, ["Tile a; TNEG(a, a);"], *options)
    assert re.findall(r"k\.c:9: (\w+)", result.stderr) == said.split()
    assert (pto.directory / "k.o").exists() == (said != "error")
    assert result.returncode == (said == "error")


@pytest.mark.parametrize("level", LEVELS)
def test_refusals_name_the_line(pto, level):
    refusals = {
        "extern Tile kept; TSTORE(data, 32, kept);": "cannot tell which tile",
        "extern Tile kept; TEXPANDS(kept, 1);": "only be kept in a local",
        "Tile t[2]; TEXPANDS(t[0], 1); TEXPANDS(t[1], 2); TNEG(t[0], t[n]);":
            "constant indices",
        "Tile t[2]; TEXPANDS(t[0], 1); TEXPANDS(t[n], 2); TNEG(t[0], t[0]);":
            "constant indices",
        "PTO_TILE(FP32, 256, 128) a; TEXPANDS(a, 1);": "at most 65536 bytes",
        "Tile a; TEXPANDS(a, 1, mask=5);": "four binary digits",
        "Tile a; PTO_BUNDLE(TFOO, (a), (), ());": "no tile operation TFOO",
        "PTO_SHARED(0, S32, 4, 8) s; Tile a;"
        "TMOV_S2L_EXTRACT(a, s, mask=1000);"
        "elsewhere(0); TGATHER(a, a, a);": "partly defined",
    }
    refusals = in_release(pto, refusals)
    result = compile_bodies(pto, refusals, level, "-w")
    said = result.stderr.splitlines()
    assert (result.returncode, len(said)) == (1, len(refusals)), result.stderr
    for line, (text, expected) in enumerate(zip(said, refusals.values()), 9):
        assert re.match(rf"k\.c:{line}: error: .*{expected}", text)


@pytest.mark.parametrize("body, expected", [
    ("Tile a; TEXPANDS(a, 1, Sideways);", r"k\.c:9: error: .*Sideways"),
    ("PTO_TILE(FP32, 0, 8) a;", r"k\.c:9:\d+: error: .*1 to 65535 rows")])
def test_the_header_and_the_assembler_name_the_line(pto, body, expected):
    assert re.match(expected, compile_bodies(pto, [body]).stderr)
