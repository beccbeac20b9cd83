# SPDX-License-Identifier: GPL-2.0-or-later
"""B.FPATR's post-processing of one sum, in exact fractions."""

import math
from bisect import bisect_left
from collections import namedtuple
from fractions import Fraction
from functools import cache

import numpy

from . import NV, NX, OF, UF

RMODES = ["RNE", "RNE", "RTZ", "RTM", "RTP", "RNA", "RTO", "RHB"]
INTEGER_BITS = {"S32": 32, "S16": 16, "S8": 8, "S4X2": 4}

Format = namedtuple("Format", "bits fraction least_exponent infinity nan")
FORMATS = {
    "FP32": Format(32, 23, -126, 0x7f800000, 0x7fc00000),
    "FP16": Format(16, 10, -14, 0x7c00, 0x7e00),
    "BF16": Format(16, 7, -126, 0x7f80, 0x7fc0),
    "E4M3": Format(8, 3, -6, 0x7f, 0x7f),
    "HiF8": Format(8, None, -15, 0x6f, 0x80),
}

# The parameter is a vector, a scalar or absent.
Mode = namedtuple("Mode", "source result parameter offset_bits rounding")
MODES = {
    code: Mode(source, result, parameter, offset_bits, rounding)
    for codes, source, result, offset_bits, rounding in [
        ((None, None, 1), "FP32", "FP16", 0, "RNE"),
        ((None, None, 16), "FP32", "BF16", 0, "RNE"),
        ((2, 3), "S32", "S8", 9, None),
        ((4, 5), "S32", "FP16", 0, None),
        ((12, 13), "S32", "S16", 0, "shift"),
        ((18, 17), "S32", "S4X2", 5, None),
        ((20, 19), "S32", "S16", 17, None),
        ((23, 24), "FP32", "S8", 9, None),
        ((28, 25), "FP32", "HiF8", 0, "RHB"),
        ((37, 26), "FP32", "E4M3", 0, "RNE"),
        ((38, 27), "FP32", "FP32", 0, None),
        ((33, 32), "FP32", "FP16", 0, "RNE"),
        ((36, 34), "FP32", "BF16", 0, "RNE"),
        ((39, 35), "S32", "BF16", 0, None),
    ]
    for code, parameter in zip(codes, ("vector", "scalar", None)) if code
}


def signed(word, bits):
    word %= 1 << bits
    return word - (word >> bits - 1 << bits)


def fp32(word):
    return float(numpy.uint32(word).view(numpy.float32))


def to_integer(x, rounding):
    below = math.floor(x)
    rest = x - below
    nearer_above = rest > Fraction(1, 2)
    tie = rest == Fraction(1, 2)
    return below + bool(rest and {
        "RNE": nearer_above or tie and below % 2,
        "RNA": nearer_above or tie and x > 0,
        "RHB": nearer_above or tie,
        "RTZ": x < 0, "RTM": False, "RTP": True, "RTO": below % 2 == 0,
    }[rounding])


def fit(value, bits, saturate):
    clamped = max(-1 << bits - 1, min(value, (1 << bits - 1) - 1))
    return (clamped if saturate else value), (OF | NX) * (clamped != value)


def hif8_magnitude(code):
    if code < 8:
        return Fraction(2) ** (code - 23) if code else 0
    width, fraction = next(
        (width, fraction) for first, width, fraction in
        [(96, 4, 1), (64, 3, 2), (32, 2, 3), (16, 1, 3), (8, 0, 3)]
        if code >= first)
    field = (code >> fraction) % (1 << width)
    top = 1 << width >> 1
    exponent = -field if field & top else field + top
    return ((1 + Fraction(code % (1 << fraction), 1 << fraction))
            * Fraction(2) ** exponent)


@cache
def byte_values(name):
    """The finite magnitudes of an 8-bit type, in order, with their codes."""
    if name == "HiF8":
        return sorted((hif8_magnitude(code), code) for code in range(128)
                      if code != FORMATS[name].infinity)
    return [(Fraction(code % 8 + 8 << code // 8 if code > 7 else 2 * code,
                      1024), code) for code in range(127)]


def round_magnitude(x, name, rounding):
    """The code of the rounded magnitude, and whether it is exact."""
    form = FORMATS[name]
    if form.bits == 8:
        values = byte_values(name)
        place = bisect_left(values, (abs(x),))
        if place == len(values):
            return None, False
        (low, low_code), (high, high_code) = values[place - 1:place + 1]
        tie_goes_up = x > 0 if rounding == "RHB" else low_code % 2
        up = 2 * abs(x) - low - high
        return (high_code if up > 0 or up == 0 and tie_goes_up else low_code,
                high == abs(x))
    exponent = max(math.frexp(x)[1] - 1, form.least_exponent)
    steps = x / Fraction(2) ** (exponent - form.fraction)
    code = (abs(to_integer(steps, rounding))
            + (exponent - form.least_exponent << form.fraction))
    return code if code < form.infinity else None, steps.denominator == 1


def encode_infinity(name, negative, saturate):
    form = FORMATS[name]
    if name == "E4M3" and not saturate:
        return form.nan
    return form.infinity - saturate | negative << form.bits - 1


def encode_float(x, name, rounding, saturate):
    form = FORMATS[name]
    code, exact = round_magnitude(x, name, rounding)
    if code is None:
        return encode_infinity(name, x < 0, saturate), OF | NX
    if x < 0 and (code or form.bits > 8):
        code |= 1 << form.bits - 1
    tiny = abs(x) < Fraction(2) ** form.least_exponent
    return code, 0 if exact else NX | UF * tiny


def encode_special(x, name, saturate):
    """An infinity or a quiet NaN."""
    if name in INTEGER_BITS:
        if saturate and math.isinf(x):
            return fit(int(math.copysign(1 << 40, x)), INTEGER_BITS[name], 1)
        return 0 if saturate else 1 << INTEGER_BITS[name] - 1, NV
    if math.isnan(x):
        return 0 if saturate else FORMATS[name].nan, 0
    return (encode_infinity(name, x < 0, saturate),
            (OF | NX) * (saturate or name == "E4M3"))


def post_process(word, mode, quant, slope, rmode, saturate):
    """The result and the flags. The slope is None without an activation."""
    if mode.rounding == "shift":
        return fit(signed(word, 32) >> (quant >> 32) + 1, 16, True)
    rounding = mode.rounding or RMODES[rmode]
    x = fp32(word) if mode.source == "FP32" else signed(word, 32)
    multiplier = fp32(quant % 2**32) if mode.parameter else 1
    if word >> 31 and slope is not None:
        multiplier = fp32(slope << 13)
    if math.isnan(x) or math.isinf(x) and multiplier:
        return encode_special(x, mode.result, saturate)
    x = Fraction(x) * Fraction(multiplier) if multiplier else 0

    if mode.result in FORMATS:
        if x:
            return encode_float(x, mode.result, rounding, saturate)
        keeps_sign = multiplier and mode.result != "HiF8"
        return word >> 31 << FORMATS[mode.result].bits - 1 if keeps_sign \
            else 0, 0
    value = to_integer(x, rounding)
    flags, overflow = NX * (value != x), 0
    if mode.offset_bits:
        value, overflow = fit(value, mode.offset_bits, True)
        value += signed(quant >> 37, mode.offset_bits)
    value, final = fit(value, INTEGER_BITS[mode.result], saturate)
    return value, flags | overflow | final
