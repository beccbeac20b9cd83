# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-run --check finds each planted mistake at its line, and nothing else."""

import itertools
import json
import re
from pathlib import Path

import pytest

from support import RELEASES
from support.workbench import Workbench

SOURCE = Path(__file__).with_name("programs") / "mistakes.c"
LOCKSTEP = "--qemu=-M schedule=lockstep"


def read_cases():
    """By name: whether all PEs run it, and its marks as (kind, line)."""
    cases, marks = {}, set()
    for number, line in enumerate(SOURCE.read_text().splitlines(), 1):
        if start := re.match(r"(ALONE|ON_ALL)\((\w+)", line):
            cases[start[2]] = start[1] == "ON_ALL", marks
        elif mark := re.search(r"/\* ([a-z-]+) \*/$", line):
            marks.add((mark[1], number))
        elif line == "}":
            marks = set()
    return cases


CASES = read_cases()


@pytest.fixture(scope="module", params=[
    (RELEASES[0], "-O0"), (RELEASES[0], "-O2"), (RELEASES[1], "-O2")],
    ids="".join)
def mistakes(request, build_dir, tmp_path_factory):
    release, level = request.param
    bench = Workbench(build_dir, tmp_path_factory.mktemp("mistakes"), release)
    return bench.compile(SOURCE.read_text(), "-g", "-w", level)


def check(pto, *arguments):
    report = pto.directory / "report,1.json"
    result = pto.tool("pto-run", f"--check-report={report}", *arguments)
    return result, json.loads(report.read_text())


def lines_of(finding):
    return frozenset(
        next(frame["line"] for frame in access["frames"]
             if "program" in frame.get("file", ""))
        for access in finding["accesses"])


def run_case(pto, elf, name, *options):
    on_all, marks = CASES[name]
    result, report = check(pto, *options, elf, pto.symbols(elf)[name],
                           *["all"] * on_all)
    found = [(each["kind"], lines_of(each)) for each in report["findings"]]
    named = {(kind, line) for kind, lines in found for line in lines}
    assert named == marks, result.stderr
    assert len(set(found)) == len(found), result.stderr
    assert result.returncode == bool(marks)
    assert result.stderr == "".join(f"qemu-system-pto: check: {each['text']}\n"
                                    for each in report["findings"])
    return report["findings"]


@pytest.mark.parametrize("name", CASES)
def test_case(pto, mistakes, name):
    run_case(pto, mistakes, name, *["--pes=4"] * CASES[name][0])


@pytest.mark.parametrize("name, options", [
    ("tile_race", [LOCKSTEP, "--pes=4"]),
    ("flag_too_early", [LOCKSTEP, "--pes=4"]),
    ("stores_after_a_gather", [LOCKSTEP, "--pes=4"]),
    ("gathers_in_rounds", [LOCKSTEP, "--pes=4"]),
    ("gathers_from_blocks_that_are_reused", [LOCKSTEP, "--pes=4"]),
    ("ring_buffer", [LOCKSTEP, "--pes=4"]),
    ("polled_flags", [LOCKSTEP, "--pes=16"]),
    ("second_barrier_missing", [LOCKSTEP, "--pes=64"]),
    ("barriers", ["--pes=8"]),
    ("use_after_free", ["--pes=4"]),
])
def test_other_machines(pto, mistakes, name, options):
    run_case(pto, mistakes, name, *options)


def test_what_a_finding_says(pto, mistakes):
    overrun, = run_case(pto, mistakes, "store_past_end")
    small = pto.symbols(mistakes)["small"]
    assert overrun["message"] == (
        f"PE0: TSTORE writes past the end of small (96 bytes at {small:#x}): "
        "row 3 is 32 bytes at offset 96")
    assert (overrun["object"], overrun["address"]) == ("small", small + 96)
    assert [frame["function"] for frame in overrun["accesses"][0]["frames"]] \
        == ["store_past_end", "main"]
    freed = run_case(pto, mistakes, "use_after_free")[0]
    assert re.search("allocated in use_after.*\n.*freed in use_after",
                     freed["text"])


NULL = "int *volatile p; int main(void) { return *p + 7; }"


def test_a_stripped_file_and_the_status(pto):
    result, report = check(pto, pto.compile(NULL, "-s"))
    assert result.returncode == 1
    assert [each["kind"] for each in report["findings"]] == ["null"]
    assert "has no symbols" in report["unchecked"][0]
    assert report["unchecked"][0] in result.stderr
    right = pto.compile("int main(void) { return 7; }")
    assert pto.tool("pto-run", "--check", right).returncode == 7


def test_an_mmu_is_refused(pto):
    result = pto.run("C.BSTART.STD", "-M", "check=on", "-cpu", "max,mmu=on")
    assert result.returncode == 1
    assert "mmu=on cannot be checked" in result.stderr


def test_a_stack_of_the_programs_own(pto):
    result = pto.run("""
        C.BSTART.STD
        la      upper + 256, ->sp
        C.BSTART.STD
        subi    sp, 256, ->sp
        la      lower + 256, ->sp
        C.BSTART.STD
        subi    sp, 256, ->sp
        la      upper + 256, ->sp
        C.BSTART.STD
        subi    sp, 272, ->sp
        C.BSTART.STD RET
        C.BSTOP
        .bss
lower:  .skip   256
        .size   lower, 256
upper:  .skip   256
        .size   upper, 256""", "-M", "check=on")
    assert result.returncode == 1
    assert re.findall(r"overflow: sp goes (\d+) bytes below (\w+)",
                      result.stderr) == [("16", "upper")]


@pytest.mark.parametrize("name", ["matmul", "softmax"])
def test_examples_are_clean(pto, name):
    result = pto.tool("pto-run", "--check", "--pes=4", pto.example(name))
    assert (result.returncode, result.stderr) == (0, "")


FILLS_BACKWARDS = r"""
char all[16 << 20];
void __memset(void *, int, unsigned long);
__asm__(".type __memset, @function; __memset:\n"
        "C.BSTART COND, __memset; subi a2, 1, ->a2; sb a1, [a0, a2]\n"
        "c.setc.ne a2, zero; C.BSTART.STD RET; C.BSTOP\n"
        ".size __memset, . - __memset");
int main(void) { __memset(all, 7, sizeof all); return all[0]; }
"""


def test_a_memset_whose_loop_begins_at_its_entry(pto):
    """Were each turn taken for a new call, this would run for hours."""
    result, report = check(pto, "--pes=4", pto.compile(FILLS_BACKWARDS))
    assert (result.returncode, report["findings"]) == (7, [])


STREAMS = """#include <iostream>
#include <sstream>
#include <pto/sys.h>
namespace all { std::ostringstream text; }
int main() {
    pto_run_on_all_pes([](void *) {
        for (int n = 0; n < 100; n++) STREAM << "PE " << 1.5 << std::endl;
    }, nullptr);
}"""


@pytest.mark.parametrize("stream", ["std::cout", "std::cerr", "all::text"])
def test_only_the_standard_streams_are_for_all_pes(pto, stream):
    (pto.directory / "a.cpp").write_text(STREAMS)
    built = pto.tool("pto-c++", "-O1", f"-DSTREAM={stream}", "a.cpp")
    assert built.returncode == 0, built.stderr
    result = pto.tool("pto-run", "--check", "--pes=4", LOCKSTEP, "a.out")
    assert result.returncode == (stream == "all::text"), result.stderr
    assert (" of all::text (" in result.stderr) == (stream == "all::text")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_the_cxx_library_orders_without_debug_information(pto, level):
    built = pto.tool("pto-c++", "-std=c++20", level,
                     SOURCE.with_name("library_order.cpp"))
    assert built.returncode == 0, built.stderr
    names = pto.tool("pto-run", "a.out").stdout.split()
    wrong = "race_in_what_is_called_once"
    names.remove(wrong)
    for name, options in itertools.product(names, [[], [LOCKSTEP]]):
        result, _ = check(pto, "--pes=4", *options, "a.out", name)
        assert (result.returncode, result.stderr) == (0, ""), name

    # In parallel, the library's lock may happen to order the calls.
    _, report = check(pto, "--pes=4", LOCKSTEP, "a.out", wrong)
    assert [each["kind"] for each in report["findings"]] == ["race"]


@pytest.mark.parametrize("options", [[], ["-g"]])
def test_a_flag_that_only_the_source_tells_of(pto, options):
    elf = pto.compile("""#include <stdatomic.h>
        #include <pto/sys.h>
        atomic_int flag;
        void work(void *unused) {
            if (pto_pe_id()) atomic_load(&flag);
            else atomic_store_explicit(&flag, 1, memory_order_release);
        }
        int main(void) { pto_run_on_all_pes(work, 0); }""", "-O2", *options)
    result, _ = check(pto, "--pes=4", elf)
    assert result.returncode == ("compile with -g" in result.stderr)
    assert result.returncode == (not options)


def test_all_pes_may_read_the_standard_input(pto):
    (pto.directory / "a.cpp").write_text("""#include <iostream>
        #include <pto/sys.h>
        int main() {
            pto_run_on_all_pes([](void *) { std::cin.get(); }, nullptr);
        }""")
    assert pto.tool("pto-c++", "a.cpp").returncode == 0
    result = pto.tool("pto-run", "--check", "--pes=4", LOCKSTEP, "a.out",
                      input="abcdef")
    assert (result.returncode, result.stderr) == (0, "")


def test_the_harm_that_an_overflow_does_is_not_reported(pto):
    """Until the machine has stopped, PE0 runs on in its neighbour's stack."""
    elf = pto.compile("""#include <pto/sys.h>
        __attribute__((noinline)) void dive(void) {
            volatile long room[(2 << 20) / 8 - 256];
            __asm__("" : : "r"(room));
            room[0] = 0;
        }
        void work(void *unused) {
            volatile long own[512];
            for (int n = 0; n < 999999; n++) own[n % 512] = 0;
            if (!pto_pe_id()) dive();
        }
        int main(void) { pto_run_on_all_pes(work, 0); }""", "-O1")
    for schedule in "lockstep", "parallel":
        _, report = check(pto, "--pes=4", f"--qemu=-M schedule={schedule}",
                          elf)
        assert [each["kind"] for each in report["findings"]] == ["stack"]
