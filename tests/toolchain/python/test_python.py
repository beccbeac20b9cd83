# SPDX-License-Identifier: GPL-2.0-or-later
"""The Python module, which is `module` here, as `pto` is the workbench."""

import gc
import importlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

from support import PROJECT, dialects

SOURCE = r"""
#include <pto/sys.h>
#include <stdio.h>
#include <stdlib.h>

typedef float Row[3];
Row a[2], b[2];
_Float16 halves[4];
__bf16 brains[2];
unsigned char codes[4];
const int fixed[2] = { 5, 6 };
enum { RETURN, FAULT, SPIN, EXIT, HANG, ECHO } what;
int count = 3, pes;
struct { short x; double y[2]; } pair;
union { int i; float f; } either;

static void hang(void *unused) { if (pto_pe_id()) pto_barrier(); }

int main(int argc, char **argv)
{
    static long calls;
    *(volatile long *)&calls += fixed[argc & 1] + halves[0] + codes[0];
    for (int n = 0; n < 6; n++)
        b[n / 3][n % 3] = count * a[n / 3][n % 3];
    pair.y[1] += pair.x + either.i + *(short *)brains;
    pes = pto_pe_count();
    switch (what) {
    case FAULT: fputs("half a line", stderr); __builtin_trap();
    case SPIN: for (;;) { }
    case EXIT: fputs("it is my own failure\n", stderr); return 1;
    case HANG: pto_run_on_all_pes(hang, 0); break;
    case ECHO: printf("%s %s %c\xff", argv[1], getenv("A"), getchar());
    case RETURN: break;
    }
}
"""
FAULT, SPIN, EXIT, HANG, ECHO = range(1, 6)
A = numpy.arange(6, dtype="f4").reshape(2, 3)


@pytest.fixture(scope="module")
def module(build_dir):
    sys.path.insert(0, str(build_dir / "python"))
    return importlib.import_module("pto")


@pytest.fixture(scope="module")
def program(module):
    return module.compile(source=SOURCE)


def test_arrays_go_in_and_come_back_with_their_types(program):
    result = program.run({"a": A, "count": 2, "halves": [1, 2, 3, 4.5],
                          "codes": b"\2\0\0\7", "pair": (3, [0.5, 1])})
    assert result["b"].dtype == A.dtype
    assert result["b"].tolist() == (2 * A).tolist()
    assert result["halves"].dtype == numpy.float16
    assert result["pair"]["y"].tolist() == [0.5, 4]
    assert (result["calls"], result["pes"]) == (9, 1)
    assert result["fixed"].tolist() == [5, 6]
    assert result.array("codes", "<u4", ()) == 0x07000002
    assert (result.status, result.profile, result.findings) == (0, None, None)


@pytest.mark.parametrize("given", [
    numpy.asfortranarray(A), A.astype(">f4"), A.ravel(), A.tolist(),
    numpy.repeat(A, 2, 1)[:, ::2]], ids=str.split("F big flat list strided"))
def test_only_an_arrays_values_matter(program, given):
    assert (program.run({"a": given}, outputs=["b"])["b"] == 3 * A).all()


@pytest.mark.parametrize("name, value, words", [
    ("a", A.astype("f8"), "is float32[2][3], but the array is float64[2][3]"),
    ("a", A.astype("i4"), "the array is int32"),
    ("a", A.T, "the array is float32[3][2]"),
    ("a", A.ravel()[:5], "the array is float32[5]"),
    ("a", bytes(25), "has 25 bytes"),
    ("a", "text", "float32[2][3], but"),
    ("codes", "abcd", "give text as bytes"),
    ("count", numpy.float64(1.5), "cannot hold"),
    ("a", [[1, 2], [3]], "float32[2][3], but"),
    ("count", 1.5, "cannot hold 1.5"),
    ("count", 1 << 40, "'count' is int32, but"),
    ("codes", [0, 0, 0, -1], "cannot hold"),
    ("brains", numpy.ones(2, "f2"), "is bfloat16[2], but"),
    ("brains", [1, 2], "cannot hold"),
    ("either", numpy.ones(2, "i4"), "is 4 bytes, but the array has 8"),
    ("either", 1, "type is not known"),
    ("fixed", [1, 2], "is constant"),
    ("cuont", 1, "did you mean 'count'?"),
    ("main", 1, "no variable 'main'"),
])
def test_a_wrong_input(module, program, name, value, words):
    with pytest.raises(module.SymbolError) as error:
        program.run({name: value})
    assert words in str(error.value)


def test_a_wrong_output(module, program):
    result = program.run(outputs=["a", "either"])
    for ask, words in [(["b"], "not among the outputs"),
                       (["either"], "ask for it with array"),
                       (["a", "f4", (2, 4)], "has 32 bytes"),
                       (["a", "f4", (-1, 4)], "reshape")]:
        with pytest.raises(module.SymbolError, match=words):
            result.array(*ask)


def test_arguments_environment_and_streams(program):
    result = program.run({"what": ECHO}, args=["a, 'b'=$c"], env={"A": "1 2"},
                         stdin="x")
    assert result.output == b"a, 'b'=$c 1 2 x\xff"
    assert result.stdout.startswith("a, 'b'")


def test_a_fault_carries_its_report_and_what_was_left(module, program):
    with pytest.raises(module.Fault) as error:
        program.run({"what": FAULT, "a": A}, profile=True)
    assert error.value.report.startswith("PE0: TPC")
    assert "in main at <stdin>:28" in error.value.report
    assert (error.value.result["b"] == 3 * A).all()
    assert error.value.result.profile["total"]["instructions"]


def test_findings_raise_nothing_and_hide_no_fault(module):
    program = module.compile(source="""int *pointer, then;
        int main(void) {
            *pointer = 1;
            if (then) __builtin_trap();
        }""")
    result = program.run(check=True)
    [finding] = result.findings
    assert (result.status, finding["kind"]) == (1, "null")
    assert finding["accesses"][0]["frames"][0]["line"] == 3
    with pytest.raises(module.Fault, match="^PE0: TPC") as error:
        program.run({"then": 1}, check=True)
    assert len(error.value.result.findings) == 1


def test_other_ends(module, program):
    with pytest.raises(module.ExitError, match="with 1, not 0\n.*my own"):
        program.run({"what": EXIT})
    assert program.run({"what": EXIT}, status=None).status == 1
    with pytest.raises(module.Fault, match="max-instructions"):
        program.run({"what": SPIN}, max_instructions=10**6)
    with pytest.raises(module.Fault, match="PE3 at TPC"):
        program.run({"what": HANG}, pes=4)
    with pytest.raises(module.Timeout):
        program.run({"what": SPIN}, timeout=0.1)


@pytest.mark.parametrize("options, words", [
    ({"pes": 3}, "a core has four PEs"), ({"cpu": "none"}, "none"),
    ({"cpu": "v0.59.1"}, "0.58.3"), ({"args": "one"}, "lists of words")])
def test_a_machine_that_cannot_be_made(module, program, options, words):
    with pytest.raises(module.Error, match=words) as error:
        program.run(**options)
    assert not isinstance(error.value, module.RunError)


def test_threads_run_at_once_and_nothing_stays_open(program):
    before = len(os.listdir("/proc/self/fd"))
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda pes: program.run(pes=pes)["pes"],
                             [1, 4, 8])) == [1, 4, 8]
    assert len(os.listdir("/proc/self/fd")) == before


@pytest.mark.parametrize("release, cpu, pes", [
    ("0.58.3", "max", 4), ("0.59.1", "v0.59.1,compat=on", 8)])
def test_the_example_against_numpy(module, release, cpu, pes):
    q, k, v = (numpy.random.default_rng(rows).standard_normal((rows, 64), "f4")
               for rows in (126, 256, 257))
    result = module.compile(
        PROJECT / "guest/examples/attention.c", f"-mcpu=v{release}").run(
        {"queries": q, "keys": k, "values": v[1:], "inputs_are_given": 1},
        cpu=cpu, pes=pes, profile=True)
    weights = numpy.exp(q @ k.T / 8)
    numpy.testing.assert_allclose(
        result["output"], weights / weights.sum(1, keepdims=True) @ v[1:],
        atol=1e-5)
    assert result.profile["total"]["operations"]["TMATMUL"] == 64
    assert result.stderr == ""


def test_cxx(module):
    program = module.compile(language="c++", source="""
        template <class T, int N> struct Array { T elements[N]; };
        namespace v2 { Array<short, 2> table; int twin; }
        namespace other { int twin; }
        int first = v2::twin + other::twin + 9;
        int main() { v2::table.elements[1] += first; }""")
    table = program.run({"table": [1, 2], "first": 30})["table"]
    assert (table.dtype, table.tolist()) == (numpy.int16, [1, 32])
    with pytest.raises(module.SymbolError, match="could be .* or "):
        program.run({"twin": 1})
    result = program.run({"v2::twin": 4, "other::twin": 5})
    assert (result["v2::twin"], result["other::twin"]) == (4, 5)
    assert "v2::table" in result and "other::table" not in result


def test_a_derived_structure(module):
    program = module.compile(language="c++", source="""#include <atomic>
        struct Empty { }; struct One { short a; }; struct Two { char b; };
        struct All : Empty, One, Two { float c; } all;
        std::atomic<int> count;
        int main() { count += all.a + all.b + all.c; }""")
    result = program.run({"all": (1, 20, 300), "::count": 4000})
    assert result["all"].dtype.names == ("a", "b", "c")
    assert result["count"] == 4321


def test_numbers_that_arithmetic_gives(module):
    program = module.compile(source="float scale; int main(void) { }")
    result = program.run({"scale": 1 / numpy.sqrt(2)}, max_instructions=1e6)
    assert result["scale"] == numpy.float32(0.5 ** 0.5)
    with pytest.raises(module.Error, match="inputs go by name"):
        program.run(numpy.zeros(2))


def test_a_thread_local_variable_is_refused_as_such(module):
    program = module.compile(
        source="_Thread_local int own; int main(void) { return own++; }")
    with pytest.raises(module.SymbolError, match="'own' is thread-local"):
        program.run({"own": 1})


DOUBLE = """
    .globl _start
_start:
    C.BSTART.STD
    lla numbers, ->a1; ldi [a1, 0], ->a0; slli a0, 1, ->a0; sdi a0, [a1, 8]
""" + dialects.call(94, 0) + """
    .bss; .balign 8
numbers: .zero 32
after: .zero 8
"""


def test_assembly_has_labels_without_types_or_sizes(module):
    program = module.compile("-nostdlib", source=DOUBLE, language="assembly")
    result = program.run({"numbers": numpy.int64(21)}, cpu="v0.58.3")
    assert result.array("numbers", "i8", 2).tolist() == [21, 42]
    with pytest.raises(module.SymbolError, match="at most 32 bytes"):
        program.run({"numbers": bytes(33)})


def test_another_compilers_file(module, pto):
    elf = dialects.build(pto, DOUBLE, "linxv5")
    program = module.load(elf)
    assert program.run({"numbers": numpy.int64(4)}) \
        .array("numbers", "i8")[1] == 8
    elf.write_bytes(elf.read_bytes()[:200])
    with pytest.raises(module.Error, match="has changed"):
        program.run()
    for path, words in [(elf, "damaged"), ("/bin/sh", "no ELF file for PTO"),
                        (pto.directory / "absent", "No such file")]:
        with pytest.raises(module.Error, match=words):
            module.load(path)


def test_what_the_compiler_says(module):
    with pytest.raises(module.CompileError, match="<stdin>:1:.*undeclared"):
        module.compile(source="int main(void) { return x; }")
    with pytest.raises(module.Error, match="source="):
        module.compile("int main(void)\n{ }")
    with pytest.warns(UserWarning, match="unused variable"):
        path = module.compile("-Wall", source="int main() { int x; }").path
    gc.collect()
    assert not os.path.exists(path)
