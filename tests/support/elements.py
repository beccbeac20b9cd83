# SPDX-License-Identifier: GPL-2.0-or-later
"""The sixteen arithmetic types in NumPy: numbers to bits, and back.

Floating numbers are doubles. None that a test uses overflows its type.
"""

import numpy as np

from .operations import BITS, DTYPES

INTEGER = [name for name in DTYPES if name[0] in "SU"]
# Bits of fraction, and the least normal exponent.
FLOAT = {"FP64": (52, -1022), "FP32": (23, -126), "TF32": (10, -126),
         "HF32": (11, -126), "FP16": (10, -14), "BF16": (7, -126),
         "E4M3": (3, -6), "E5M2": (2, -14)}
ARITHMETIC = [*INTEGER, *FLOAT]


def raw(type):
    return np.dtype(f"<u{BITS[type] // 8}")


def rounded(values, type, how=np.rint):
    if type in INTEGER:
        return values.astype(DTYPES[type])
    fraction, least = FLOAT[type]
    unit = np.maximum(np.frexp(values)[1] - 1, least) - fraction
    return np.ldexp(how(np.ldexp(values, -unit)), unit)


def encode(values, type):
    """The bits of the numbers, after rounding them to nearest even."""
    values = np.ascontiguousarray(rounded(values, type))
    if type in DTYPES:
        return values.astype(DTYPES[type]).view(raw(type))
    if type == "E5M2":
        return (values.astype("<f2").view("<u2") >> 8).astype("u1")
    if type == "E4M3":
        magnitude = (abs(values) / 256).astype("<f2").view("<u2") >> 7
        return (magnitude + 128 * np.signbit(values)).astype("u1")
    return (values.astype("<f4").view("<u4") >> 32 - BITS[type]).astype(
        raw(type))


def sample(rng, type, shape):
    """Any integers, or floating numbers of moderate size; none is zero."""
    if type in FLOAT:
        return rounded(rng.uniform(0.5, 2, shape) * rng.choice([-1, 1], shape),
                       type)
    values = noise(rng, type, shape).view(DTYPES[type])
    return np.where(values == 0, values.dtype.type(1), values)


def noise(rng, type, shape):
    return rng.integers(0, 2 ** BITS[type], shape, raw(type))


def divide(a, b):
    if a.dtype.kind == "f":
        return a / b
    return a // b + ((a % b != 0) & ((a < 0) != (b < 0)))


def shift_amount(b):
    return b & b.dtype.type(b.itemsize * 8 - 1)


OPERATORS = {"ADD": np.add, "SUB": np.subtract, "MUL": np.multiply,
             "DIV": divide, "MAX": np.maximum, "MIN": np.minimum}
BITWISE = {"AND": np.bitwise_and, "OR": np.bitwise_or, "XOR": np.bitwise_xor,
           "SHL": lambda a, b: a << shift_amount(b),
           "SHR": lambda a, b: a >> shift_amount(b)}
RELATIONS = {"EQ": np.equal, "NE": np.not_equal, "LT": np.less,
             "GT": np.greater, "LE": np.less_equal, "GE": np.greater_equal}
