# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-run --profile, --callgrind and --timeline."""

import json
import random
import re
import shlex
from collections import Counter
from graphlib import TopologicalSorter

import numpy
import pytest

from support import PROJECT, RELEASES, dialects
from support.board import CONSOLE, EXIT, host_call, store
from support.workbench import Workbench

ATTENTION = PROJECT / "guest/examples/attention.c"
SUMS = ["instructions", "bundles", "multiply_adds", "bytes_loaded",
        "bytes_stored", "collectives"]
FILES = ["--profile=p,1.json", "--callgrind=calls", "--timeline=time.json"]


class Profile:
    def __init__(self, pto, elf, *options, status=0):
        result = pto.tool("pto-run", *FILES, *options, elf)
        assert result.returncode == status, result.stderr
        self.stderr = result.stderr
        self.texts = [(pto.directory / option.partition("=")[2]).read_text()
                      for option in FILES]
        self.json = json.loads(self.texts[0])
        self.total = self.json["total"]
        self.functions = {row["function"]: row
                          for row in self.json["functions"]}
        self.slices = [event for event
                       in json.loads(self.texts[2])["traceEvents"]
                       if event["ph"] == "X"]

    def line(self, source, words):
        [number] = [n for n, text in enumerate(source.split("\n"), 1)
                    if words in text]
        return next((row for row in self.json["lines"]
                     if row["line"] == number and "crt0" not in row["file"]),
                    None)

    def callgrind(self):
        """Costs by function; and by caller and callee, calls and costs."""
        own, calls, names, count = {}, {}, {}, None
        for line in self.texts[1].splitlines():
            key, _, value = line.partition("=")
            if key == "calls":
                count = int(value.split()[0])
            elif line[:1].isdigit():
                cost = Counter(dict(zip(SUMS, map(int, line.split()[1:]))))
                if count:
                    calls.setdefault((names["fn"], names["cfn"]), Counter()) \
                        .update(cost, calls=count)
                else:
                    own.setdefault(names["fn"], Counter()).update(cost)
                count = None
            else:
                names[key] = value
        return own, calls


@pytest.fixture(scope="module", params=RELEASES)
def attention(request, build_dir, tmp_path_factory):
    pto = Workbench(build_dir, tmp_path_factory.mktemp("profile"),
                    request.param)
    elf = pto.compile(ATTENTION.read_text(), "-O2", "-g")
    return pto, elf, Profile(pto, elf, "--pes=4")


def test_the_counts_of_a_kernel(attention):
    pto, _, profile = attention
    source, steps = ATTENTION.read_text(), 8 * 4
    product = profile.line(source, "TMATMUL(")
    assert profile.json["release"] == pto.release
    assert product["function"] == "multiply"
    assert product["operations"] == {"TMATMUL": 2 * steps}
    assert [pe["multiply_adds"] for pe in product["pes"]] \
        == [2 * steps * 16 * 64 * 64 // 4] * 4
    assert profile.line(source, "TFMA(")["multiply_adds"] == steps * 16
    assert profile.line(source, "TLOAD(right")["bytes_loaded"] \
        == 2 * steps * 64 * 64 * 4
    assert profile.line(source, "TSTORE(output")["bytes_stored"] == 126 * 256
    # Two SYNC.COREs on each PE, where the release has them.
    assert profile.total["collectives"] == 8 * (pto.release == "0.59.1")
    moved = profile.total["bytes_loaded"] + profile.total["bytes_stored"]
    assert re.search(r"(?m)^total .* {} +{:.2f} ".format(
        moved, profile.total["multiply_adds"] / moved), profile.stderr)


def test_the_parts_add_up(attention):
    profile = attention[2]
    for rows in profile.json["pes"], profile.json["functions"]:
        for name in SUMS:
            assert sum(row[name] for row in rows) == profile.total[name]
        assert max(row["peak_live_bytes"] for row in rows) \
            == profile.total["peak_live_bytes"]
        assert sum((Counter(row["operations"]) for row in rows), Counter()) \
            == profile.total["operations"]


def test_every_run_is_the_same_though_pes_spin(attention):
    pto, elf, profile = attention
    assert profile.functions["__pto_wait_while"]["instructions"] > 1000
    assert len({tuple(Profile(pto, elf, "--pes=4").texts)
                for _ in range(3)}) == 1


@pytest.mark.parametrize("schedule", ["lockstep", "parallel"])
def test_it_agrees_with_the_totals_and_the_plugin(attention, schedule):
    """Also in parallel, where PEs sleep in a barrier and try it again."""
    pto, elf, in_turns = attention
    profile = Profile(
        pto, elf, "--pes=4", "--stats",
        f"--qemu=-M schedule={schedule} -d plugin -plugin " + shlex.quote(
            str(pto.build_dir / "plugins/libtile-profile.so")))
    for pe in profile.json["pes"]:
        for row in (r"{instructions} +{bundles} +\d+\.\d+",
                    "{bundles} +{bytes_loaded} +{bytes_stored} "
                    "+{peak_live_bytes}"):
            assert re.search(("(?m)^PE{pe} +" + row + "$").format(**pe),
                             profile.stderr)
    for name in "attend", "multiply", "transpose_keys":
        assert profile.functions[name] == in_turns.functions[name]


def test_the_timeline_nests_and_keeps_the_order_of_causes(attention):
    profile = attention[2]
    for pe in range(4):
        ends, slices = [], [one for one in profile.slices
                            if one["tid"] == pe + 1]
        for one in slices:
            while ends and ends[-1] <= one["ts"]:
                ends.pop()
            ends.append(one["ts"] + one["dur"])
            assert ends == sorted(ends, reverse=True)
        names = Counter(one["name"] for one in slices
                        if one["cat"] == "bundle")
        del names["SYNC.CORE"]
        assert names == profile.json["pes"][pe]["operations"]
    [main] = [one for one in profile.slices if one["name"] == "main"]
    jobs = [one for one in profile.slices if one["name"] == "attention"]
    assert len(jobs) == 4 and all(
        main["ts"] < one["ts"] < main["ts"] + main["dur"] for one in jobs)
    assert {one["tid"] for one in profile.slices
            if one["name"] == "asleep"} >= {2, 3, 4}


CALLS = """#include <setjmp.h>
#define APART __attribute__((noinline))
jmp_buf back;
volatile int sink, never;
APART void leaf(void) { sink++; }
APART void tail(void) { sink++; leaf(); }
APART void deep(int n) { if (n) deep(n - 1); sink++; }
APART void thrower(void) { longjmp(back, 1); }
APART void middle(void) { thrower(); sink++; }
void (*volatile pointer)(void) = leaf;
int main(void)
{
    for (int n = 0; n < 10; n++) {
        tail();
        pointer();
    }
    deep(5);
    if (!setjmp(back))
        middle();
    if (never)
        sink = 77;
    leaf();
}"""


def test_calls(pto):
    profile = Profile(pto, pto.compile(CALLS, "-O2", "-g"))
    own, calls = profile.callgrind()
    assert {pair: calls[pair]["calls"] for pair in calls
            if pair[0] in ("main", "tail", "deep", "middle")} == {
        ("main", "tail"): 10, ("tail", "leaf"): 10, ("main", "leaf"): 11,
        ("main", "deep"): 1, ("deep", "deep"): 5, ("main", "setjmp"): 1,
        ("main", "middle"): 1, ("middle", "thrower"): 1}
    for name in "main", "tail", "leaf", "middle", "thrower":
        into, out = (sum(cost["instructions"] for pair, cost in calls.items()
                         if pair[side] == name) for side in (1, 0))
        assert into == own[name]["instructions"] + out, name
    assert sum(cost["instructions"] for cost in own.values()) \
        == profile.total["instructions"]
    assert profile.line(CALLS, "sink = 77") is None


def test_the_runtime_makes_no_cycle_of_calls(pto):
    profile = Profile(pto, pto.compile("int main(void) { }", "-O2"))
    calls = profile.callgrind()[1]
    callers = {callee: {caller for caller, other in calls if other == callee}
               for _, callee in calls}
    order = list(TopologicalSorter(callers).static_order())
    assert order.index("_start") < order.index("main")


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_a_tile_function_of_cxx_counts_for_the_line_that_calls_it(pto, level):
    source = """#include <common/pto_tileop.hpp>
        using namespace pto;
        int main() {
            Tile<Location::Vec, float, 4, 8> a, b;
            TEXPANDS(a, 1.0f);
            TADD(b, a, a);
        }"""
    (pto.directory / "a.cpp").write_text(source)
    built = pto.tool("pto-c++", level, "-g", "-o", "a.elf", "a.cpp")
    assert built.returncode == 0, built.stderr
    row = Profile(pto, "a.elf").line(source, "TADD")
    # Without optimisation, the tiles go through memory too.
    counted = {name: count for name, count in row["operations"].items()
               if level != "-O0" or name not in ("TLOAD", "TSTORE")}
    assert (row["function"], counted) == ("main", {"TADD": 1})


def test_what_the_cxx_library_inlines_counts_for_its_user(pto):
    source = """#include <common/pto_tileop.hpp>
        #include <array>
        std::array<Tile<Location::Vec, float, 4, 8>, 2> pair;
        int main() {
            std::swap(pair[0], pair[1]);
        }"""
    profile = Profile(pto, pto.build(source, ".cpp", "-O2", "-g"))
    assert profile.line(source, "swap")["instructions"] >= \
        profile.functions["main"]["instructions"] / 2
    assert not any("swap" in name for name in profile.functions)


@pytest.mark.parametrize("options", [["-g"], [], ["-g", "-DAPART="]], ids=str)
def test_functions_of_cxx_with_one_name_are_told_apart(pto, options):
    elf = pto.build("""volatile int sink;
        #ifndef APART
        #define APART [[gnu::noinline]]
        #endif
        struct Encoder { APART static void run() { sink = 1; } };
        template <int N> struct K { APART static void run() { sink = N; } };
        APART void scale(int n) { sink = n; }
        APART void scale(long n) { sink = 2 * n; }
        int main() { Encoder::run(); K<2>::run(); K<3>::run();
                     scale(sink); scale(5L); }""", ".cpp", "-O1", *options)
    profile = Profile(pto, elf)
    names = {"Encoder::run", "K<2>::run", "K<3>::run", "scale(int)",
             "scale(long)"}
    assert names <= profile.functions.keys()
    assert "-DAPART=" in options or names <= profile.callgrind()[0].keys()


def test_overloads_keep_their_bundles_without_optimisation(pto):
    elf = pto.build("""#include <common/pto_tileop.hpp>
        using Block = Tile<Location::Vec, float, 4, 8>;
        void step(int) { Block a(1); TADD(a, a, a); }
        void step(long) { Block a(1); TMUL(a, a, a); }
        int main() { step(1); step(1L); }""", ".cpp", "-O0", "-g")
    functions = Profile(pto, elf).functions
    assert "step" not in functions
    assert functions["step(int)"]["operations"]["TADD"] == 1
    assert functions["step(long)"]["operations"]["TMUL"] == 1


def test_a_symbol_for_an_endless_name_stays_as_it_is(pto):
    """Each of its template's arguments holds the one before, twice."""
    def earlier(n):
        return f"S{numpy.base_repr(n, 36)}_"

    symbol = "_Z1fI1PIiiE" + "".join(
        f"S0_I{earlier(n)}{earlier(n)}E" for n in range(1, 45)) + "Evv"
    elf = pto.compile(f'int f(void) asm("{symbol}");'
                      "int f(void) { return 0; }"
                      "int main(void) { return f(); }", "-O0")
    assert symbol in Profile(pto, elf).functions


@pytest.mark.parametrize("seed", range(3))
def test_each_lines_peak_is_that_of_an_ideal_allocator(pto, seed):
    rng = random.Random(seed)
    lines = ["_start: .globl _start; C.BSTART.STD; li 0x80000, ->a0"]
    shape = "FP32; C.B.DIMI 8, ->lb0; C.B.DIMI 4, ->lb1; B.IOR [a0]; B.IOT"

    def make(hand):
        size = 128 << rng.randrange(3)
        lines.append(f"BSTART.TLOAD {shape} mask=1111, last, "
                     f"->{hand}<{size}B>")
        return len(lines), hand, 4 * size, None

    def read(hand):
        age = rng.randrange(16)
        lines.append(f"BSTART.TSTORE {shape} {hand}#{age + 1}, "
                     "mask=1111, last")
        return len(lines), hand, None, age

    steps = [make(hand) for hand in "tumn" * 16]
    for _ in range(6):
        turns, hands = rng.randrange(1, 200), rng.sample("tumn", 2)
        lines.append(f"C.BSTART.STD; li {turns}, ->s0; 1:")
        steps += turns * [rng.choice([make, read])(rng.choice(hands))
                          for _ in range(12)]
        lines.append("C.BSTART COND, 1b; subi s0, 1, ->s0; setc.ne s0, zero")
        steps += [read(rng.choice("tumn")) for _ in range(8)]

    hands, last_read = {hand: [] for hand in "tumn"}, {}
    for now, (_, hand, size, age) in enumerate(steps):
        if size:
            hands[hand].insert(0, now)
        last_read[hands[hand][age or 0]] = now
    changes, live, peaks = Counter(), 0, {}
    for born, last in last_read.items():
        changes.update({born: steps[born][2], last + 1: -steps[born][2]})
    for now, (line, _, size, _) in enumerate(steps):
        live += changes[now]
        peaks[line] = max(peaks.get(line, 0), live if size else 0)

    profile = Profile(pto, pto.assemble("\n".join(lines) + "\n"
                                        + host_call(EXIT, 0), "-g"))
    assert {row["line"]: row["peak_live_bytes"]
            for row in profile.json["lines"] if row["bundles"]} == peaks


def test_a_collective_counts_once_for_each_pe(pto, release):
    source = """#include <pto/sys.h>
        #include <pto/tile.h>
        float table[16][8];
        static void job(void *unused) {
            PTO_SHARED(0, FP32, 16, 8) shared;
            for (int n = 0; n < 5; n++) {
                for (volatile int late = 100 * pto_pe_id(); late; late--) { }
                TLOAD(shared, table, 32);
                TSTORE(table, 32, shared);
            }
        }
        int main(void) { pto_run_on_all_pes(job, 0); }"""
    profile = Profile(pto, pto.compile(source, "-O2", "-g"), "--pes=4")
    for words, bytes in ("TLOAD", "bytes_loaded"), ("TSTORE", "bytes_stored"):
        assert [(pe["collectives"], pe[bytes])
                for pe in profile.line(source, words)["pes"]] \
            == [(5, 5 * 128)] * 4
    assert profile.total["peak_shared_bytes"] >= 512


def test_windows_count_the_bytes_that_are_in_memory(pto59):
    """Five of eight channels, for 16 filters, after a load of 128 bytes."""
    profile = Profile(pto59, pto59.assemble(f"""
        C.BSTART.STD; li 0x80000, ->a1; li {5 | 16 << 16 | 0x101 << 32}, ->a3
        li 0, ->a4
        BSTART.TLOAD FP32; C.B.DIMI 8, ->lb0; C.B.DIMI 4, ->lb1; B.IOR [a1]
        B.IOT mask=1111, last, ->t<128B>
        BSTART.TLOAD FP32; C.B.DIMI 8, ->lb0; C.B.DIMI 16, ->lb1
        C.B.DIMI 8, ->lb2; B.DATR OHWI2NK, DTYPE_NONE, Zero
        B.IOR [a1, a3, a4]; B.IOS mask=1000, ->S0<512B>
    """ + host_call(EXIT, 0)))
    assert profile.total["bytes_loaded"] == 128 + 16 * 5 * 4


def test_an_instruction_that_starts_again_counts_once(pto):
    counts = [Profile(pto, pto.assemble(store(address, 65)
                                        + host_call(EXIT, 0))).total
              for address in (CONSOLE, CONSOLE - 0x10000)]
    assert counts[0] == counts[1]


@pytest.mark.parametrize("dialect", dialects.COMMENTS)
def test_another_compilers_file(pto, dialect):
    elf = dialects.build(pto, f"""
        C.BSTART.STD; li 7, ->s0
        1: C.BSTART.STD; call work
        C.BSTART COND, 1b; subi s0, 1, ->s0; setc.ne s0, zero
        {dialects.call(94, 0)}
        work: FENTRY [ra ~ ra], sp!, 16
        FRET.STK [ra ~ ra], sp!, 16
    """, dialect)
    profile = Profile(pto, elf)
    pes = len(profile.json["pes"])
    assert profile.functions["work"]["instructions"] == 7 * 2 * pes
    assert profile.callgrind()[1]["_start", "work"]["calls"] == 7 * pes


def test_the_table_shortens_a_symbol_of_cxx(pto):
    profile = Profile(pto, pto.assemble(
        "C.BSTART DIRECT, 1f; C.BSTOP\n_ZN2fa4stepILi4EEEvPf: 1:\n"
        + host_call(EXIT, 0)))
    assert "\nfa::step<4>  " in profile.stderr
    assert profile.functions["fa::step<4>"]["symbol"] == \
        "_ZN2fa4stepILi4EEEvPf"


def test_a_run_that_is_cut_short_has_a_profile_too(pto):
    elf = pto.assemble("1: C.BSTART DIRECT, 1b; addi a0, 1, ->a0; C.BSTOP")
    assert Profile(pto, elf, "--max-instructions=1000",
                   status=1).total["instructions"] == 1000


def test_files_that_cannot_be_written(pto):
    elf = pto.assemble(host_call(EXIT, 0))
    before = elf.read_bytes()
    for option, words in [("--profile=no/where", "no/where"),
                          ("--timeline=/dev/full", "No space left"),
                          (f"--callgrind={elf}", "would be lost")]:
        result = pto.tool("pto-run", option, elf)
        assert result.returncode == 1 and words in result.stderr
    assert elf.read_bytes() == before
