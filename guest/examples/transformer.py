#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-or-later
"""Make a model for transformer.c, and do the same work with NumPy."""

import argparse
import math
import sys
from pathlib import Path
from typing import Any

import numpy
from numpy.typing import NDArray

Array = NDArray[Any]

TOKENS, WIDTH, HEAD, HIDDEN = 256, 256, 64, 1024

# The outputs are of the order of 1, and FP16 keeps 11 bits of each factor.
TOLERANCE = 0.01


def linear_fields(name: str, inputs: int, outputs: int) -> list[Any]:
    return [(name, "<f2", (inputs, outputs)), (name + "_bias", "<f4", outputs)]


# The structure of that name in transformer.c.
MODEL = numpy.dtype([
    ("input", "<f2", (TOKENS, WIDTH)),
    *((f"{name}_{part}", "<f4", WIDTH)
      for name in ("attention_norm", "mlp_norm") for part in ("gain", "bias")),
    *(field for name in ("query", "key", "value", "projection")
      for field in linear_fields(name, WIDTH, WIDTH)),
    *linear_fields("up", WIDTH, HIDDEN),
    *linear_fields("down", HIDDEN, WIDTH),
])
NAMES = MODEL.names or ()


def random_model() -> Array:
    rng = numpy.random.default_rng(0)
    model = numpy.zeros((), MODEL)
    for name in NAMES:
        values = rng.standard_normal(model[name].shape)
        if values.ndim == 1:
            values = values / 4 + name.endswith("gain")
        elif name != "input":
            values /= math.sqrt(len(values))
        model[name] = values
    return model


def block(model: dict[str, Array]) -> Array:
    def linear(x: Array, name: str) -> Array:
        result: Array = x @ model[name] + model[name + "_bias"]
        return result

    def layer_norm(x: Array, name: str) -> Array:
        x = x - x.mean(1, keepdims=True)
        x /= numpy.sqrt((x * x).mean(1, keepdims=True) + 1e-5)
        result: Array = x * model[name + "_gain"] + model[name + "_bias"]
        return result

    normed = layer_norm(model["input"], "attention_norm")
    queries, keys, values = (
        linear(normed, name).reshape(TOKENS, -1, HEAD).swapaxes(0, 1)
        for name in ("query", "key", "value"))
    scores = queries @ keys.swapaxes(1, 2) / math.sqrt(HEAD)
    weights = numpy.exp(scores - scores.max(2, keepdims=True))
    weights /= weights.sum(2, keepdims=True)
    context = (weights @ values).swapaxes(0, 1).reshape(TOKENS, WIDTH)
    h = model["input"] + linear(context, "projection")

    x = linear(layer_norm(h, "mlp_norm"), "up")
    c = math.sqrt(2 / math.pi)
    gelu = x / (1 + numpy.exp(x * (x * x * (-2 * c * 0.044715) - 2 * c)))
    output: Array = h + linear(gelu, "down")
    return output


def read(path: Path, dtype: "numpy.dtype[Any]") -> Array:
    data = path.read_bytes()
    if len(data) != dtype.itemsize:
        sys.exit(f"{path}: it has {len(data)} bytes, not {dtype.itemsize}")
    record: Array = numpy.frombuffer(data, dtype)[0]
    return record


def read_model(path: Path, precision: str) -> dict[str, Array]:
    model = read(path, MODEL)
    return {name: model[name].astype(precision) for name in NAMES}


def check(model: Path, output: Path) -> int:
    found = read(output, numpy.dtype(("<f2", (TOKENS, WIDTH))))
    error = abs(found - block(read_model(model, "float64"))).max()
    print(f"the greatest error is {error:.4f}; the tolerance is {TOLERANCE}")
    return 0 if error <= TOLERANCE else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    version = (Path(__file__).resolve().parents[2] / "VERSION").read_text()
    parser.add_argument("--version", action="version", version=(
        f"transformer.py (qemu-system-pto) {version.strip()}"))
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in [("make", "write random weights and an input"),
                          ("run", "compute the output in FP32"),
                          ("check", "compare an output with FP64's")]:
        command = commands.add_parser(name, help=summary)
        command.add_argument("model", type=Path)
        if name != "make":
            command.add_argument("output", type=Path)
        if name == "run":
            command.add_argument("times", type=int, nargs="?", default=1)
    options = parser.parse_args()

    try:
        if options.command == "check":
            return check(options.model, options.output)
        if options.command == "make":
            options.model.write_bytes(random_model().tobytes())
        else:
            model = read_model(options.model, "float32")
            for _ in range(options.times - 1):
                block(model)
            options.output.write_bytes(block(model).astype("<f2").tobytes())
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
