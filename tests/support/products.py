# SPDX-License-Identifier: GPL-2.0-or-later
"""A NumPy model of the matrix operations of release 0.59.1."""

import numpy

from . import fpatr
from .tiles import BITS

FLOATS = ["FP32", "TF32", "HF32", "FP16", "BF16", "HIF8", "E4M3", "E5M2",
          "E3M2", "E2M3", "E2M1X2", "E1M2X2"]
CLASSES = {"FP32": FLOATS, "S32": ["S16", "S8", "S4X2"],
           "U32": ["U16", "U8", "U4X2"]}
SCALED = ["E4M3", "E5M2", "E2M1X2", "E1M2X2", "HIF4X2"]
MX = ["FP16", "BF16", *SCALED]

# The bits of the exponent and of the fraction, the bias, and low zero bits.
FORMATS = {
    "FP32": (8, 23, 127, 0), "TF32": (8, 10, 127, 13),
    "HF32": (8, 11, 127, 12),
    "FP16": (5, 10, 15, 0), "BF16": (8, 7, 127, 0), "E4M3": (4, 3, 7, 0),
    "E5M2": (5, 2, 15, 0), "E3M2": (3, 2, 3, 0), "E2M3": (2, 3, 1, 0),
    "E2M1X2": (2, 1, 1, 0), "E1M2X2": (1, 2, 1, 0), "HIF4X2": (1, 2, 1, 0),
}


def values(type, codes):
    """Of finite elements: float64, or int64 for an integer type."""
    codes = numpy.asarray(codes).astype(numpy.int64)
    if type[0] == "U":
        return codes
    if type[0] == "S":
        return codes - (codes >> BITS[type] - 1 << BITS[type])
    if type == "HIF8":
        table = numpy.array(list(map(fpatr.hif8_magnitude, range(128))), float)
        return numpy.where(codes >> 7, -1, 1) * table[codes % 128]
    exponent_bits, fraction_bits, bias, zeros = FORMATS[type]
    codes = codes >> zeros
    exponent = (codes >> fraction_bits) % 2**exponent_bits
    significand = codes % 2**fraction_bits + ((exponent > 0) << fraction_bits)
    return (numpy.where(codes >> exponent_bits + fraction_bits, -1.0, 1.0)
            * numpy.ldexp(significand.astype(float),
                          numpy.maximum(exponent, 1) - bias - fraction_bits))


def random_elements(rng, type, *shape):
    """Finite ones, and of a size at which few sums overflow."""
    if type == "HIF8":
        return rng.integers(1, 96, shape) | rng.integers(0, 2, shape) << 7
    if type not in FORMATS:
        return rng.integers(0, 2**BITS[type], shape)
    exponent_bits, fraction_bits, bias, zeros = FORMATS[type]
    exponent = rng.integers(max(bias - 4, 0), min(bias + 4, 2**exponent_bits),
                            shape)
    sign, fraction = (rng.integers(0, 2**n, shape) for n in (1, fraction_bits))
    return ((sign << exponent_bits | exponent) << fraction_bits
            | fraction) << zeros


def scale_type(type):
    return "U32" if type == "HIF4X2" else "E8M0"


def random_scales(rng, type, lines, k):
    if type != "HIF4X2":
        return rng.integers(123, 131, (lines, -(-k // 32)))
    shape = lines, -(-k // 64)
    return rng.integers(0, 2**24, shape) << 8 | rng.integers(176, 204, shape)


def scale_values(type, scales, k):
    """For each term of each row of A, or of each column of B."""
    term = numpy.arange(k)
    if type != "HIF4X2":
        return numpy.ldexp(1.0, scales[:, term // 32] - 127)
    word, term = scales[:, term // 64], term % 64
    return numpy.ldexp(1 + word % 4 / 4,
                       word % 256 // 4 - 48 + (word >> 8 + term // 8) % 2
                       + (word >> 16 + term // 4) % 2)


def fused_add(sums, terms):
    """Rounded to odd in float64 first, which makes it one rounding to FP32."""
    sums = sums.astype(float)
    total = sums + terms
    part = total - sums
    error = (sums - (total - part)) + (terms - part)
    moves = (error != 0) & (total.view(numpy.int64) % 2 == 0)
    towards = numpy.where(error > 0, numpy.inf, -numpy.inf)
    return numpy.where(moves, numpy.nextafter(total, towards),
                       total).astype(numpy.float32)


def product(a, b, start, halvings, bias):
    """The codes of the sums, from values; all but a and b may be None."""
    if a.dtype != float:
        return sum(x for x in (a @ b, start, bias) if x is not None) % 2**32
    sums = numpy.zeros((len(a), b.shape[1])) if start is None else start
    if halvings is not None:
        sums = numpy.ldexp(sums, -halvings)
    sums = sums.astype(numpy.float32)
    for k in range(len(b)):
        sums = fused_add(sums, numpy.outer(a[:, k], b[k]))
    if bias is not None:
        sums = sums + bias.astype(numpy.float32)
    return sums.view(numpy.uint32).astype(numpy.int64)


def maxima(type, codes, group, absolute):
    """Of each group of columns. Codes of one sign order as their values do."""
    sign = 1 << BITS[type] - 1
    codes = codes % sign if absolute else codes
    keys = numpy.where(codes >= sign, sign - 1 - codes, codes)
    keys = numpy.maximum.reduceat(keys, range(0, keys.shape[1], group), axis=1)
    return numpy.where(keys < 0, sign - 1 - keys, keys)


def row_shares(rows, each=None):
    """The rows of each PE, as slices."""
    each = each or (16 if rows <= 64 else 32)
    return [slice(min(pe * each, rows), min((pe + 1) * each, rows))
            for pe in range(4)]
