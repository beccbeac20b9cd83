# SPDX-License-Identifier: GPL-2.0-or-later
"""<pto/tile.h>, and the tile names that pto-cc works out."""

import random
import re
from pathlib import Path

import pytest

from toolchain.isa import tables

PROGRAMS = Path(__file__).parent / "c"
BARE = ["-nostartfiles", "-e", "main", f"-I{PROGRAMS}"]
HEAD = """\
#include <pto/tile.h>
typedef PTO_TILE(S32, 4, 8) Tile;
extern int data[4][8];
void elsewhere(void), _setjmp(void *);
"""


def assembly(pto, text, *options):
    result = pto.tool("pto-cc", "-S", "-o-", "-xc", "-", *options, input=text)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_every_operation_agrees_with_scalar_code(pto, level):
    text = assembly(pto, (PROGRAMS / "tile_operations.c").read_text(), level,
                    "-g", f"-I{PROGRAMS}")
    used = set(re.findall(r"BSTART\.(?:VEC\t|SFU\t)?([\w.]+)", text))
    assert {row[1] for row in tables.rows("tile-ops.def", "TILE_OP")} <= used

    result = pto.run(pto.build(text, ".s", *BARE), "-smp", 4)
    assert (result.stdout, result.stderr) == ("checked\n", "")


class RandomFunction:
    """Tiles of one repeated number, each with an int that follows it."""

    KINDS = {"plain": 7, "matrix": 3}

    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, kind=None):
        kind = kind or self.random.choice(["plain", "plain", "matrix"])
        return f"{kind}{self.random.randrange(self.KINDS[kind])}"

    def load(self, name):
        number = self.random.randrange(16)
        return f"TLOAD({name}, rows[{number}], 0); {name}_is = {number};"

    def statement(self, depth, in_loop):
        choice = self.random.randrange(11 if depth else 7)
        a = self.pick()
        b = self.pick(a[:-1])
        d, x, y = (self.pick("plain") for _ in range(3))
        if choice == 0:
            return self.load(a)
        if choice == 1:
            return f"{a} = {b}; {a}_is = {b}_is;"
        if choice == 2:
            return f"SWAP({a}, {b}); SWAP({a}_is, {b}_is);"
        if choice == 3 and not self.random.randrange(3):
            return self.random.choice(["shift_hands();", "indirectly();"])
        if choice == 3:
            return f"VERIFY({a});"
        if choice == 4 and in_loop:
            return f"if (toss()) {self.random.choice(['break', 'continue'])};"
        if choice < 7:
            count = self.random.choice([1, 1, 1, 9])
            return f"TSUB({d}, {x}, {y}); {d}_is = {x}_is - {y}_is;" * count
        if choice == 7:
            return (f"if (toss()) {self.block(depth - 1, in_loop)} "
                    f"else {self.block(depth - 1, in_loop)}")
        if choice == 8:
            return "switch (toss() + 2 * toss() + toss()) {%s}" % "".join(
                f"case {n}: {self.block(0, in_loop)}" for n in range(5))
        return ("for (int i = toss() + 2 * toss(); i--;) "
                + self.block(depth - 1, True))

    def block(self, depth, in_loop):
        return "{\n%s\n}" % "\n".join(
            self.statement(depth, in_loop)
            for _ in range(self.random.randint(1, 3 + depth)))

    def text(self, name):
        names = [f"{kind}{n}" for kind, count in self.KINDS.items()
                 for n in range(count)]
        return "static NOINLINE void %s(void)\n{\n%s\n%s\n%s\n}\n" % (
            name, "\n".join(f"{tile[:-1]} {tile}; unsigned {tile}_is; "
                            + self.load(tile) for tile in names),
            self.block(3, False),
            "".join(f"VERIFY({tile});" for tile in names[::2]))


RANDOM_HEAD = """
#include <pto/tile.h>
#include "check.h"
typedef PTO_TILE(U32, 1, 2) plain;
typedef PTO_TILE(U32, 1, 2, PTO_M16) matrix;
#define SWAP(a, b) do { __auto_type old = a; a = b; b = old; } while (0)
#define VERIFY(tile) (compare(({ TSTORE(seen, 0, tile); tile##_is; })))
static unsigned rows[16][2], seen[2], right, wrong, state = 1;

static NOINLINE void compare(unsigned expected)
{
    ++*(seen[1] == expected ? &right : &wrong);
}

static NOINLINE int toss(void)
{
    state = state * 1103515245 + 12345;
    return state >> 20 & 1;
}

static NOINLINE void shift_hands(void)
{
    asm volatile(".irp hand, t, u, m\\n BSTART.VEC TEXPANDS, U32\\n"
                 "C.B.DIMI 1, ->lb0\\n"
                 "B.IOT mask=1111, last, ->\\\\hand<128B>\\n .endr");
}

static void (*volatile indirectly)(void) = shift_hands;
"""


@pytest.mark.parametrize("level, seeds", [("-O0", range(5)),
                                          ("-O2", range(5, 12))])
def test_names_are_right_on_every_path(pto, level, seeds):
    text = RANDOM_HEAD + "".join(RandomFunction(seed).text(f"f{seed}")
                                 for seed in seeds)
    text += """
        int main(void)
        {
            for (int i = 0; i < 16; i++) rows[i][1] = i;
            for (int i = 0; i < 50; i++) { %s }
            return wrong ? 1 : right < 1000 ? 2 : 0;
        }""" % "".join(f"f{seed}();" for seed in seeds)
    result = pto.run(pto.compile(text, level, *BARE))
    assert (result.returncode, result.stderr) == (0, "")


def test_a_blocked_product_copies_no_tile(pto):
    text = assembly(pto, """
        #include <pto/tile.h>
        void product(float *c, float *a, float *b, int n)
        {
            PTO_TILE(FP32, 32, 32, PTO_M32) left, sums;
            PTO_TILE(FP32, 32, 32, PTO_N8) right;
            PTO_TILE(FP32, 1, 32) bias;

            TLOAD(bias, c, 0);
            for (int i = 0; i < n; i += 32) {
                TLOAD(left, a + i, 4 * n);
                TLOAD(right, b, 4 * n);
                TMATMUL_BIAS(sums, left, right, bias);
                for (int k = 32; k < n; k += 32) {
                    TLOAD(left, a + i + k, 4 * n);
                    TLOAD(right, b + k * n, 4 * n);
                    TMATMUL_ACC(sums, sums, left, right);
                }
                TSTORE(c + i, 4 * n, sums);
            }
        }""", "-O2")
    assert set(re.findall(r"BSTART\.(T[\w.]+|SFU|VEC)", text)) == {
        "TLOAD", "TSTORE", "TMATMUL.BIAS", "TMATMUL.ACC"}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_helpers_arrays_and_variables_that_start_unset(pto, level):
    result = pto.run(pto.compile(HEAD + """
        int data[4][8];
        volatile int rounds = 5;
        typedef struct { Tile tiles[12]; } Many;

        PTO_INLINE Tile twice(Tile a) { TADD(a, a, a); return a; }
        PTO_INLINE void bump(Tile *a, int by) { TADDS(*a, *a, by); }

        int main(void)
        {
            _Alignas(64) volatile char large[5000];
            Many one, two;
            Tile sum;

            large[rounds] = 1;
            TEXPANDS(one.tiles[3], 1);
            TEXPANDS(one.tiles[11], 2);
            two = one;
            for (int i = 0; i < rounds; i++) {
                if (i == 0) {
                    sum = twice(two.tiles[11]);
                }
                bump(&sum, large[rounds]);
                TADD(sum, sum, i & 1 ? two.tiles[3] : two.tiles[11]);
            }
            TSTORE(data, sizeof(data[0]), sum);
            return data[3][7];
        }""", level))
    assert (result.returncode, result.stderr) == (4 + 5 + 8, "")


def test_a_tile_may_be_larger_than_its_valid_region(pto):
    elf = pto.compile(HEAD + """
        int data[4][8];
        __attribute__((noinline)) void done(void) { for (;;) { } }
        int main(void)
        {
            PTO_TILE(S32, 4, 8, PTO_COLUMNS(64) | PTO_BYTES(4096)) wide;

            TLOAD(wide, data, sizeof(data[0]));
            done();
        }""", *BARE)
    machine = pto.debug(elf)
    machine.gdb.run_to(pto.symbols(elf)["done"])
    tiles = machine.qmp.human("info pto-tiles")
    assert "S32 4x8 in 16x64, 4096 bytes" in tiles


@pytest.mark.parametrize("count, fits", [(40, True), (50, False)])
def test_many_live_tiles(pto, count, fits):
    text = HEAD + "int data[4][8];\nint main(void)\n{\nTile t[%d];\n" % count
    text += "".join(f"TEXPANDS(t[{n}], {n});" for n in range(count))
    text += "".join(f"TADD(t[0], t[0], t[{n}]);" for n in range(1, count))
    text += "TSTORE(data, 32, t[0]); return data[1][1] % 256; }"
    if fits:
        assert pto.run(pto.compile(text, *BARE)).returncode == 780 % 256
    else:
        result = pto.tool("pto-cc", "-c", "-xc", "-", "-o/dev/null",
                          input=text)
        assert "too many tiles are live" in result.stderr


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("body, expected", [
    ("Tile a;\nTEXPANDS(a, 1);\n_setjmp(data);\nTSTORE(data, 32, a);",
     r"k\.c:9: error: this S32 4x8 tile is live across the call to "
     r"_setjmp.*\nk\.c:8: note"),
    ("Tile a; PTO_PREDICATE(4, 8) p;\nTEXPANDS(a, 1); TCMP(p, a, a);\n"
     "elsewhere();\nTSEL(a, p, a, a);",
     r"k\.c:8: error: the predicate 4x8 tile .* cannot be spilled"),
    ("Tile a;\nPTO_VALID(n, n, TEXPANDS(a, 1));\nelsewhere();\nTNEG(a, a);",
     r"k\.c:8: error: the S32 4x8 tile .* cannot be spilled"),
    ("extern Tile kept;\nTSTORE(data, 32, kept);",
     r"k\.c:7: error: cannot tell which tile"),
    ("extern Tile kept;\nTEXPANDS(kept, 1);",
     r"k\.c:7: error: a tile can only be kept in a local variable"),
    ("Tile t[2];\nTEXPANDS(t[0], 1); TEXPANDS(t[1], 2);\n"
     "TSTORE(data, 32, t[n]);", r"k\.c:8: error: .* constant indices"),
    ("PTO_TILE(FP32, 256, 128) a;\nTEXPANDS(a, 1);",
     r"k\.c:7: error: a Local tile has at most 65536 bytes"),
    ("Tile a;\nTEXPANDS(a, 1, Sideways);", r"k\.c:7: error: .*Sideways"),
    ("PTO_TILE(FP32, 0, 8) a;", r"k\.c:6:\d+: error: .*1 to 65535 rows"),
])
def test_refusals_name_the_line(pto, level, body, expected):
    (pto.directory / "k.c").write_text(
        HEAD + "void f(int n) {\n%s\n}\n" % body)
    result = pto.tool("pto-cc", level, "-w", "-c", "k.c")
    assert result.returncode == 1
    assert re.match(expected, result.stderr), result.stderr
