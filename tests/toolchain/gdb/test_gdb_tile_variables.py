# SPDX-License-Identifier: GPL-2.0-or-later
"""Tile variables of C and C++, by their names."""

import itertools
import json
import re

import numpy as np
import pytest

from support.session import debug

COUNT = np.arange(32).reshape(4, 8)
COMMON = """\
int in[4][8], out[4][8];
volatile int three = 3;
#define COUNT() for (int i = 0; i < 32; i++) in[i / 8][i % 8] = i
"""
C = "#include <pto/tile.h>\n" + COMMON + """\
typedef PTO_TILE(S32, 4, 8) Block;
__attribute__((noinline)) void other(void)
{
    Block own;
    TEXPANDS(own, 7);
    TSTORE(out, 32, own);                       // other
}
PTO_INLINE void add(Block *sum, Block term)
{
    TADD(*sum, *sum, term);                     // inlined
}
int main(void)
{
    Block a, first, pair[2], edge;
    struct { int k; Block t; } both;
    COUNT();
    TLOAD(a, in, 32);                           // unset
    first = a;
    TMULS(pair[0], a, 2);
    TMULS(pair[1], a, -3);
    both.k = 4, both.t = pair[1];
    PTO_RAGGED(three, three + 2, TLOAD(edge, in, 32));
    for (int i = 0; i < three; i++) {
        add(&a, pair[0]);
        other();
    }
    TADD(a, a, first);
    TADD(a, a, both.t);
    TSTORE(out, 32, edge);
    TSTORE(out, 32, a);                         // last
    return out[0][1] - 5;                       // dead
}
"""
CXX = "#include <common/pto_tileop.hpp>\n" + COMMON + """\
using Block = Tile<Location::Vec, int, 4, 8>;
using Edge = Tile<Location::Vec, int, 4, 8, BLayout::RowMajor, DYNAMIC, 8>;
using Matrix = global_tensor<int, RowMajor<4, 8>>;
__attribute__((noinline)) void other(Block &given)
{
    Matrix to(out[0]);
    TSTORE(to, given);
}
int main()
{
    Block a, first, passed;
    Edge edge(three);
    Matrix from(in[0]), to(out[0]);
    COUNT();
    asm volatile("C.BSTART.STD");               // unset
    TLOAD(a, from);
    TLOAD(edge, from);
    first = a;
    TMULS(passed, a, 2);
    for (int i = 0; i < three; i++) {
        TADD(a, a, first);
        other(passed);
    }
    TSTORE(to, edge);
    TSTORE(to, a);
}
"""
LEVELS = pytest.mark.parametrize("level", ["-O0", "-O2"])


def at(source, comment):
    before = source[:source.index(f"// {comment}")]
    return "break %d" % (before.count("\n") + 1)


def array(text):
    elements = text.rpartition(" = ")[2].replace("{", "[").replace("}", "]")
    return json.loads(elements)


def variable(listing, name):
    return re.search(rf"(?m)^ *{name} = (.*)", listing)[1]


@LEVELS
def test_c(pto, level, release):
    said = debug(pto, pto.compile(C, "-g", level),
                 *(at(C, name) for name in ("unset", "inlined", "other")),
                 "continue", "info locals", "continue", "info args",
                 "continue", "bt full", "up", "print pair[1]", "print both.t",
                 "delete", at(C, "last"), at(C, "dead"), "continue", "print a",
                 "continue", "print a")
    assert variable(said[4], "a") == "S32 4x8 <not yet set>"
    assert "pto__" not in said[4] + said[8]
    assert re.search(r"add \(.*term=S32 4x8 in [^={]*[,)]", said[5])
    assert array(variable(said[6], "term")) == (2 * COUNT).tolist()
    assert array(variable(said[8], "own")) == [[7] * 8] * 4
    assert array(variable(said[8], "a")) == (3 * COUNT).tolist()
    assert array(variable(said[8], "first")) == COUNT.tolist()
    assert variable(said[8], "edge").startswith("S32 3x5 in the frame = ")
    assert array(variable(said[8], "edge")) == COUNT[:3, :5].tolist()
    assert array(said[10]) == array(said[11]) == (-3 * COUNT).tolist()
    assert re.match(r"\$3 = S32 4x8 in [tum]#1 = ", said[16])
    assert array(said[16]) == (5 * COUNT).tolist()
    if release == "0.59.1":
        assert said[18] == "$4 = S32 4x8 <consumed by its last use>\n"
    else:
        assert array(said[18]) == array(said[16])


@LEVELS
def test_cxx(pto, level, release):
    (pto.directory / "kernel.cpp").write_text(CXX)
    built = pto.tool("pto-c++", "-g", level, "-o", "kernel", "kernel.cpp")
    assert built.returncode == 0, built.stderr
    said = debug(pto, pto.directory / "kernel", at(CXX, "unset"),
                 "break other", "continue", "info locals", "continue",
                 "continue", "print given", "print given[1][2]", "up",
                 "info locals", "print a[3][5]@2")
    for name in "a", "first", "passed":
        assert variable(said[3], name).startswith("S32 4x8 <not yet set")
    assert "S32 4x8 in memory" in said[6]
    assert array(said[6]) == (2 * COUNT).tolist()
    assert said.value(7) == 20
    for name, expected in dict(a=3 * COUNT, first=COUNT, passed=2 * COUNT,
                               edge=COUNT[:3]).items():
        assert array(variable(said[9], name)) == expected.tolist()
    assert array(said[10]) == [87, 90]


SUMS = "#include <common/pto_tileop.hpp>\n" + COMMON + """\
int main()
{
    Tile<Location::Vec, int, 4, 8> sum, x;
    TEXPANDS(sum, 1);                           // first
    TEXPANDS(x, 2);
    for (int i = 0; i < three; i++) {
        TADD(sum, sum, x);                      // adds
    }
    TSTORE(out[0], sum);                        // stores
    TileLeft<float, 16, 16> left(1);
    TileRight<float, 16, 16> right(2);
    Tile<Location::Vec, float, 16, 16> product(0);
    for (int i = 0; i < three; i++) {
        TMATMUL_ACC(product, product, left, right);     // multiplies
    }
    static float all[256];
    TSTORE(all, product);
}
"""


@pytest.mark.parametrize("level", ["-O1", "-O2"])
def test_a_line_of_cxx_stops_before_its_operation(pto, level, release):
    """A loop's sums are there at each turn."""
    names = ("first", "adds", "stores", "multiplies")
    said = debug(pto, pto.build(SUMS, ".cpp", "-g", level),
                 *(at(SUMS, name) for name in names), "continue", "backtrace",
                 *["continue", "print sum[3][7]"] * 4,
                 *["continue", "print product[15][15]"] * 3)
    assert "// first" in said[4] and said[5].count("#") == 1
    assert [said.value(n) for n in range(7, 20, 2)] == [1, 3, 5, 7, 0, 32, 64]


IN_MEMORY = "#include <common/pto_tileop.hpp>\n" + COMMON + """\
#include <array>
#include <utility>
#define APART __attribute__((noinline))
using Block = Tile<Location::Vec, int, 4, 8>;
APART void bump(Block &tile) { TADDS(tile, tile, 3); }
APART std::pair<Block, Block> two(int k) { return { Block(k), Block(2) }; }
APART Block made(int k)
{
    Block result(k);
    TADDS(result, result, 10);
    TMULS(result, result, 2);                   // returned
    return result;
}
int main()
{
    for (int i = 0; i < three - 1; i++) {
        TSTORE(out[0], made(i));
    }
    auto [x, y] = two(three);
    TADD(x, x, y);
    TSTORE(out[0], x);                          // bound
    Block a(1);
    std::array<Block, 2> sums = { Block(0), Block(1) };
    bump(a);
    for (int i = 0; i < three; i++) {
        TADD(sums[1], sums[1], a);              // passed
        TADDS(a, a, 100);
    }
    TSTORE(out[0], sums[1]);
}
"""


@LEVELS
def test_memory_that_lags_behind_its_tile_is_not_shown(pto, level):
    names = ("returned", "bound", "passed")
    said = debug(pto, pto.build(IN_MEMORY, ".cpp", "-g", level),
                 *(at(IN_MEMORY, name) for name in names),
                 "continue", "continue", "print result", "continue", "print x",
                 "continue", "continue", "print a[0][0]",
                 "print sums[1][0][0]")
    for text, number in (said[5], 11), (said[7], 5):
        assert "<optimized out>" in text if level == "-O2" else \
            array(text) == [[number] * 8] * 4
    assert (said.value(10), said.value(11)) == (104, 5)


@LEVELS
def test_a_subscript_elsewhere_is_refused(pto, level):
    said = debug(pto, pto.compile(C, "-g", level), at(C, "other"), "continue",
                 "print/x own", 'printf "%d", own[1][2]', "output own[1][2]",
                 'printf "%d", $tile(own)[1][2]')
    assert "S32 4x8 in t#1 = {{0x7, 0x7," in said[2]
    for text in said[3:5]:
        assert re.search(r"no component named operator|not located in", text)
    assert said[5] == "7"


def test_elements_and_slices(pto):
    said = debug(pto, pto.compile(C, "-g", "-O2"), at(C, "other"), "continue",
                 "up", "print first[1]", "p/x first[3][7] + pair[0][0][1]",
                 "print both.t[1][2]@3", "print first[2]@2", "print first[4]",
                 "print first[0][6]@3", "print in[1][1]", "print $nothing",
                 "pto tile edge", "pto tile both.t t.npy", "display a[0][1]",
                 "delete", at(C, "inlined") + " if $tile(term)[0][1] == 2",
                 "continue", "up", "output $tile(a)[0][1]")
    assert array(said[3]) == COUNT[1].tolist()
    assert said[4] == "$2 = 0x21\n"
    assert array(said[5]) == [-30, -33, -36]
    assert array(said[6]) == COUNT[2:].tolist()
    assert "no such vector element" in said[7]
    assert "no 3 elements from 6 on" in said[8]
    assert said[9:11] == ["$5 = 9\n", "$6 = void\n"]
    assert said[11].splitlines()[::3] == ["edge  S32 3x5 in the frame",
                                          "   2: 16 17 18 19 20"]
    assert (np.load(pto.directory / "t.npy") == -3 * COUNT).all()
    assert said[13].endswith("2: $tile(a)[0][1] = 3\n")
    assert said[18] == "3"


@LEVELS
def test_no_instruction_shows_a_wrong_tile(pto, level):
    script = pto.directory / "steps.py"
    script.write_text("""
frame = gdb.selected_frame()
while "return" not in gdb.execute("frame", to_string=True):
    gdb.execute("stepi", to_string=True)
    frame.select()
    print("shown", *(gdb.parse_and_eval(name) for name in ("a", "first")),
          sep=";")
""")
    said = debug(pto, pto.compile(C, "-g", level), at(C, "unset"), "continue",
                 f"source {script}")
    steps = re.findall(r"(?m)^shown;(.*);(.*)", said[2])
    assert len(steps) > 200
    for texts, factors in zip(zip(*steps), ([1, 3, 5, 7, 8, 5], [1])):
        seen = (array(text) for text in texts if " = " in text)
        assert [tile for tile, _ in itertools.groupby(seen)] \
            == [(factor * COUNT).tolist() for factor in factors]


def test_each_pe_has_its_own(pto):
    source = "#include <pto/tile.h>\n" + COMMON + """\
    void other(void) { asm volatile("# B.IOT"); }
    int main(void)
    {
        PTO_TILE(S32, 1, 2) own, left;
        PTO_SHARED(5, S32, 4, 8) all;
        long pe;
        asm("ssrget THREAD_ID, ->%0" : "=r"(pe));
        COUNT();
        TEXPANDS(own, pe + 10);
        TEXPANDS(left, 1, mask=1100);
        other();
        TADD(own, own, own);
        TLOAD(all, in, 32);
        TSTORE(out, 32, all);                   // met
        TSTORE(out, 32, all);
        TSTORE(out, 8, left, mask=1100);
        for (;;) {}
    }
    """
    elf = pto.compile(source, "-g", "-O1", "-nostartfiles", "-e", "main")
    said = debug(pto, elf, at(source, "met"), "continue",
                 *(command for thread in (2, 3) for command in (
                     f"thread {thread}", "info locals")),
                 options=["--qemu=-smp 4"])
    assert array(variable(said[3], "own")) == [[22, 22]]
    assert array(variable(said[5], "own")) == [[24, 24]]
    assert array(variable(said[3], "left")) == [[1, 1]]
    assert variable(said[5], "left") == "S32 1x2 <undefined on this PE>"
    assert variable(said[5], "all").startswith("S32 4x8 in S5 = {{0, 1, 2,")


def test_at_a_fault_and_behind_a_trap(pto):
    source = "#include <pto/tile.h>\n" + COMMON + """\
    asm(".text; .balign 8; handler: C.BSTART.STD; stuck: C.BSTART.STD");
    int main(void)
    {
        PTO_TILE(S32, 4, 8) saved, held;
        COUNT();
        TLOAD(saved, in, 32);
        asm volatile("# B.IOT");
        TEXPANDS(held, 6);
        TSTORE(out, three, held);
        TSTORE(out, 32, saved);
    }
    """
    elf = pto.compile(source, "-g", "-O2")
    said = debug(pto, elf, "continue", "print held[3]",
                 "set $evbase_acr0 = &handler", "break *stuck", "continue",
                 "frame function main", "info locals")
    assert array(said[1]) == [6] * 8
    assert variable(said[6], "held") == "S32 4x8 <not held here>"
    assert array(variable(said[6], "saved")) == COUNT.tolist()


def test_a_tile_in_a_handoff_slot(pto):
    source = "#include <pto/tile.h>\n" + COMMON + """\
    int main(void)
    {
        PTO_TILE(S32, 4, 8) sent, back;
        COUNT();
        TLOAD(sent, in, 32);
        TPUSH(2, sent);
        TFREE(sent);
        TPOP(back, 2);                          // full
        TSTORE(out, 32, back);                  // popped
    }
    """
    said = debug(pto, pto.compile(source, "-g"), at(source, "full"),
                 at(source, "popped"), "continue", "print sent", "continue",
                 "info locals")
    assert "in n#3" in said[3] and array(said[3]) == COUNT.tolist()
    assert variable(said[5], "sent") == "S32 4x8 <not held here>"
    assert array(variable(said[5], "back")) == COUNT.tolist()


def test_every_type_and_layout_reads_as_in_the_monitor(pto, release):
    """Each tile is in a hand, and then in the frame."""
    kinds = [f"{name}, 8, 32" for name in (
        "FP64 FP32 TF32 HF32 FP16 BF16 HIF8 E4M3 E5M2 E3M2 E2M3 E2M1X2 E1M2X2 "
        "E8M0 HIF4X2 S64 S16 S8 S4X2 U64 U8 U4X2").split()]
    kinds += ["S4X2, 3, 7", "S16, 5, 3, PTO_DN", "FP16, 9, 20, PTO_M16",
              "S8, 20, 9, PTO_N8"]
    source = "#include <pto/tile.h>\n" + """
    #define STOP asm volatile("stop%=: C.BSTART.STD" :)
    #define TRY(...) { PTO_TILE(__VA_ARGS__) x; TLOAD(x, bytes, 288); STOP; \\
                       asm volatile("# B.IOT"); STOP; TSTORE(out, 288, x); }
    unsigned char bytes[8192], out[8192];
    int main(void)
    {
        for (int i = 0; i < 8192; i++) bytes[i] = i;
    """ + "".join(f"TRY({kind})\n" for kind in kinds) + "}"
    elf = pto.compile(source, "-g", "-O1")
    said = debug(pto, elf, *(f"break *{name}" for name in pto.symbols(elf)
                             if re.match(r"stop\d", name)),
                 *["continue", "pto tile t#1", "pto tile x", "continue",
                   "pto tile x"] * len(kinds))[2 * len(kinds):]
    for n, kind in enumerate(kinds):
        monitor, hand, frame = (
            said[5 * n + k].replace("-nan", "nan").partition("\n")
            for k in (1, 2, 4))
        assert "in t#1" in hand[0] and "in the frame" in frame[0]
        assert monitor[2].split() == hand[2].split() == frame[2].split(), kind


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_tables_change_no_code(pto, level):
    """Debug information of scalars may keep them out of the queues."""
    def code(*options):
        (pto.directory / "kernel.c").write_text(C)
        text = pto.tool("pto-cc", "-S", "-o", "-", level, *options,
                        "kernel.c").stdout
        return [re.sub(r"\b([tu]#\d|[asx]\d|->[tu]$)", "", line)
                if not line.startswith("\tB.IOT") else line
                for line in re.findall(r"(?m)^\t[A-Z].*", text)]

    assert code("-g") == code() != []
