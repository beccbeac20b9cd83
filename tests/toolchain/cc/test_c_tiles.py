# SPDX-License-Identifier: GPL-2.0-or-later
"""<pto/tile.h>, and the tile names that pto-cc works out."""

import gc
import re
from pathlib import Path

import pytest

from support.levels import at_each_level
from support.tile_programs import random_program
from toolchain.cc import driver
from toolchain.cc.lower.tiles import lifetimes
from toolchain.isa import tables

PROGRAMS = Path(__file__).parent / "c"
BARE = ["-nostartfiles", "-e", "main", f"-I{PROGRAMS}"]
# What compiled code needs, if it uses no slots.
LEAST_CPU = {"0.58.3": "v0.58.3,compat=on,tile-accounting=live",
             "0.59.1": "v0.59.1,compat=on"}
HEAD = """\
#include <pto/tile.h>
typedef PTO_TILE(S32, 4, 8) Tile;
extern int data[4][8];
void elsewhere(void);
"""


def assembly(pto, text, *options):
    result = pto.tool("pto-cc", "-S", "-o-", "-xc", "-", *options, input=text)
    assert result.returncode == 0, result.stderr
    return result.stdout


@at_each_level(later="-O2")
def test_every_operation_agrees_with_scalar_code(pto, level, release):
    text = assembly(pto, (PROGRAMS / "tile_operations.c").read_text(), level,
                    "-g", "-Werror=tiles", f"-I{PROGRAMS}")
    used = set(re.findall(r"BSTART\.(?:VEC\t|SFU\t)?([\w.]+)", text))
    assert {row[1] for row
            in tables.rows("tile-ops.def", "TILE_OP", release)} <= used

    elf = pto.build(text, ".s", *BARE)
    for checker in "off", "on":
        result = pto.run(elf, "-smp", 4, "-M", f"check={checker}")
        assert (result.stdout, result.stderr) == ("checked\n", "")


@pytest.mark.parametrize("level, seeds, release", [
    ("-O0", range(5), None), ("-O2", range(5, 12), None),
    ("-O2", range(3, 5), "0.59.1")], indirect=["release"])
def test_random_programs_agree_with_numpy(pto, level, seeds, release):
    text, lines = random_program(seeds, runs=12)
    elf = pto.compile(text, level, "-Werror", *BARE)
    result = pto.run(elf, "-cpu", LEAST_CPU[release])
    assert (result.stdout.splitlines(), result.stderr) == (lines, "")


def test_freeing_every_dead_tile_changes_no_result(pto, monkeypatch):
    """These are too small to be freed. One dies while another is resized."""
    monkeypatch.setattr(lifetimes, "LEAST_FREED", 128)
    monkeypatch.setattr("sys.argv", [str(pto.build_dir / "pto-cc")])
    monkeypatch.setattr(gc, "disable", lambda: None)
    monkeypatch.chdir(pto.directory)
    text, lines = random_program([33], runs=12)
    Path("a.c").write_text(text)
    driver.main(["-mcpu=v0.59.1", "a.c", *BARE])
    result = pto.run(pto.directory / "a.out", "-cpu", LEAST_CPU["0.59.1"])
    assert (result.stdout.splitlines(), result.stderr) == (lines, "")


def bundles(text):
    return re.findall(r"BSTART\.(?:VEC\t|SFU\t)?(T[\w.]+)", text)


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
    assert sorted(bundles(text)) == [*["TLOAD"] * 5, "TMATMUL.ACC",
                                     "TMATMUL.BIAS", "TSTORE"]


@pytest.mark.parametrize("count", [4, 16, 30])
def test_accumulators_stay_in_their_hands(pto, count):
    def each(statement):
        return "".join(statement.replace("@", str(n)) for n in range(count))

    text = assembly(pto, HEAD + f"""
        void f(int n)
        {{
            Tile x, t[{count}];

            {each("TEXPANDS(t[@], @);")}
            do {{
                TLOAD(x, data + n, 32);
                {each("TADD(t[@], t[@], x);")}
            }} while (--n);
            {each("TSTORE(data + @, 32, t[@]);")}
        }}""", "-O2")
    assert len(bundles(text)) == 3 * count + 1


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


@pytest.mark.parametrize("count", [45, 200])
def test_many_live_tiles(pto, count):
    text = HEAD + "int data[4][8];\nint main(void)\n{\nTile t[%d];\n" % count
    text += "".join(f"TEXPANDS(t[{n}], {n});" for n in range(count))
    text += "".join(f"TADD(t[0], t[0], t[{n}]);" for n in range(1, count))
    text += "TSTORE(data, 32, t[0]); return data[1][1] % 256; }"
    assert pto.run(pto.compile(text, *BARE)).returncode \
        == sum(range(count)) % 256


@at_each_level(later="-O0")
def test_sizes_regions_and_calls(pto, level, release):
    elf = pto.compile((PROGRAMS / "tile_regions.c").read_text(), level,
                      "-Wall", "-Wextra", "-Werror", f"-I{PROGRAMS}")
    result = pto.run(elf, "-smp", 4)
    assert (result.stdout, result.stderr) == ("checked\n", "")


def test_a_wide_integer_is_not_warned_of_as_a_float(pto):
    text = """#include <pto/tile.h>
        unsigned long words[16];
        int main(void) {
            PTO_TILE(U64, 1, 16) t;
            TEXPANDS(t, 0x7fffffffffffff01); TANDS(t, t, 0x1ffffff);
            TSTORE(words, 0, t);
            return words[3] != 0x1ffff01;
        }"""
    assert pto.run(pto.compile(text, "-Werror")).returncode == 0


def test_without_handoff_a_free_is_left_out_and_a_slot_refused(pto):
    text = HEAD + "void f(void) { Tile a; TEXPANDS(a, 1); %s; }"
    assert "TFREE" in assembly(pto, text % "TFREE(a)")
    assert "TFREE" not in assembly(pto, text % "TFREE(a)", "-mno-handoff")
    result = pto.tool("pto-cc", "-S", "-o-", "-xc", "-", "-mno-handoff",
                      input=text % "TPUSH(1, a)")
    assert "error: TPUSH needs handoff" in result.stderr
