# SPDX-License-Identifier: GPL-2.0-or-later
"""The tiled product and the transformer block, against NumPy."""

import numpy
import pytest

from support import PROJECT, RELEASES

REFERENCE = PROJECT / "guest/examples/transformer.py"


def example_matrix(rows, columns, period):
    index = numpy.arange(rows * columns).reshape(rows, columns)
    return (index * index % period - period // 2) / 8


@pytest.mark.parametrize("size", [
    "", "1 1 1", "32 32 32", "31 65 1", "1 17 130", "70 40 97"])
def test_product(pto, size):
    m, n, k = map(int, (size or "33 33 33").split())
    result = pto.run(pto.example("matmul"), "-append", size)
    assert (result.returncode, result.stderr) == (0, "")
    found = numpy.loadtxt(result.stdout.splitlines(), "f4", ndmin=2)
    assert numpy.array_equal(
        found, example_matrix(m, k, 37) @ example_matrix(k, n, 43))


@pytest.mark.parametrize("size", ["0 1 1", "4 4", "4 4 x"])
def test_product_refuses_a_bad_size(pto, size):
    result = pto.run(pto.example("matmul"), "-append", size)
    assert result.returncode == 1 and "usage: matmul" in result.stdout


def run_transformer(pto, *options):
    return pto.run(pto.example("transformer"), "-semihosting",
                   "-append", "model output", *options)


def test_transformer_matches_numpy(pto):
    assert pto.tool(REFERENCE, "make", "model").returncode == 0
    output = pto.directory / "output"
    outputs = set()
    for options in (["-smp", 4], ["-smp", 1], ["-smp", 12],
                    ["-smp", 8, "-M", "check=on"],
                    ["-smp", 4, "-accel", "tcg,thread=single"]):
        output.unlink(missing_ok=True)
        result = run_transformer(pto, *options)
        assert (result.returncode, result.stdout + result.stderr) == (0, "")
        outputs.add(output.read_bytes())
    assert len(outputs) == 1
    verdict = pto.tool(REFERENCE, "check", "model", "output")
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr

    # The check does notice one wrong element.
    values = numpy.fromfile(output, "<f2")
    values[1000] += 0.05
    values.tofile(output)
    assert pto.tool(REFERENCE, "check", "model", "output").returncode == 1


def test_transformer_refuses_a_short_model(pto):
    (pto.directory / "model").write_bytes(bytes(100))
    result = run_transformer(pto, "-smp", 4)
    assert result.returncode == 1 and "model: a model has" in result.stdout


def test_each_release_gives_the_same_bits(pto):
    assert pto.tool(REFERENCE, "make", "model").returncode == 0
    outputs = []
    for pto.release, options in zip(RELEASES, (
            [], ["-cpu", "v0.59.1,compat=on"])):
        results = [
            pto.run(pto.example("matmul"), "-append", "70 40 97", *options),
            pto.run(pto.example("softmax"), "-append", "17 257", *options),
            run_transformer(pto, "-smp", 4, *options)]
        assert {(run.returncode, run.stderr) for run in results} == {(0, "")}
        outputs.append([*(run.stdout for run in results),
                        (pto.directory / "output").read_bytes()])
        (pto.directory / "output").unlink()
    assert outputs[0] == outputs[1]
