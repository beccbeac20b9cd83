# SPDX-License-Identifier: GPL-2.0-or-later
"""The maths library and number parsing, against glibc's results.

That is glibc for AArch64, whose long double is PTO's.
"""

import random
from collections import defaultdict
from fractions import Fraction

from support import PROJECT

SOURCES = PROJECT / "tests/guest/runtime"
# By the size in bytes: the bits of precision and of exponent.
FORMATS = {4: (24, 8), 8: (53, 11), 16: (113, 15)}

EXACT = """rint nearbyint round ceil floor trunc lrint llrint lround llround
    sqrt fma fmod remainder remquo frexp modf logb ilogb ldexp scalbn scalbln
    fabs copysign fdim fmax fmin nextafter nexttoward cproj""".split()
# How far the others may be from glibc, which has errors of its own.
ULPS = defaultdict(lambda: 3, dict.fromkeys(EXACT, 0), lgamma=8, tgamma=16)
# The functions of a long double that keep fewer bits than it has.
FEWER_BITS = {"log1pl": 50, "erfl": 80, "erfcl": 40, "tgammal": 40}
# Of the larger part of a complex result.
COMPLEX_ULPS = 256


def both_outputs(pto, name):
    """The lines that a program prints here, each with glibc's."""
    source = SOURCES / f"{name}.c"
    options = ["-O0", "-w", "-fno-builtin", source, "-lm", "-o"]
    for result in (
            pto.tool("pto-cc", *options, "ours"),
            pto.tool("/usr/bin/aarch64-linux-gnu-gcc", "-static", *options,
                     "theirs"),
            theirs := pto.tool("/usr/bin/qemu-aarch64", "theirs"),
            ours := pto.run(pto.directory / "ours", "-semihosting")):
        assert result.returncode == 0, result.stderr
    return zip(ours.stdout.splitlines(), theirs.stdout.splitlines(),
               strict=True)


def value_of(digits):
    """A Fraction and its ulp, or None and a word for what has none."""
    precision, width = FORMATS[len(digits) // 2]
    top, fraction = divmod(int(digits, 16), 1 << precision - 1)
    sign, exponent = divmod(top, 1 << width)
    if exponent == (1 << width) - 1:
        return None, "nan" if fraction else f"{'+-'[sign]}inf"
    ulp = Fraction(2) ** (max(exponent, 1) - (1 << width - 1) - precision + 2)
    return (-1) ** sign * (fraction + (bool(exponent) << precision - 1)) \
        * ulp, ulp


def close(ours, theirs, ulps):
    """Whether the parts of two results agree."""
    pairs = [(value_of(a), value_of(b)) for a, b in zip(ours, theirs)]
    if any(a[0] is None or b[0] is None for a, b in pairs):
        return all(a == b for a, b in pairs)
    if not ulps or not any(a[0] or b[0] for a, b in pairs):
        return ours == theirs
    return all(abs(a[0] - b[0]) <= ulps * max(b[1] for _, b in pairs)
               for a, b in pairs)


def agree(ours, theirs):
    name, error, kind, result, number, part, x, *_ = ours.split()
    _, their_error, _, their_result, their_number, their_part, *_ = \
        theirs.split()
    size = len(x)
    family = name if size == 16 else name[:-1]
    if kind == "i":
        return result == their_result
    results = [[text[i:i + size] for i in range(0, len(text), size)]
               for text in (result, their_result)]
    value, _ = value_of(results[1][0])
    if family == "remquo":
        # Only three bits of the quotient are promised, and none with a NaN.
        number, their_number = (
            value is not None and int(n, 16) % 8
            for n in (number, their_number))
    if name == "tgammal" and not 1e-300 < abs(value or 0) < 1e300:
        return True     # it has a double's range
    # Underflow need not set errno, and newlib's atanh(1) is a domain error.
    checks_errno = (value is None and value_of(x)[0] is not None and size < 32
                    and family not in (*EXACT, "atanh", "cabs"))
    ulps = ULPS[family] and (
        2 ** (113 - FEWER_BITS[name]) if name in FEWER_BITS
        else COMPLEX_ULPS if kind == "c" else ULPS[family])
    return (close(*results, ulps)
            and close([part], [their_part], 0) and number == their_number
            and (error == their_error or not checks_errno))


def first_of_each(pairs):
    """One disagreement for each function."""
    return "\n".join({ours.split()[0]: f"{ours}\n{theirs} (glibc)"
                      for ours, theirs in pairs}.values())


def test_maths(pto):
    wrong = first_of_each(pair for pair in both_outputs(pto, "maths")
                          if pair[0] != pair[1] and not agree(*pair))
    assert not wrong, wrong


AWKWARD_TEXTS = """|-|+.|.e1|0|-0|  \t12|1e|1e+|1.e-2x|.5|0x|0x.p1|0x1p
|0X1.8P+1|1e-46|-0x.8|inf|-INFINITY|infinit|nan|-nan|NAN(a_1)|nan(|1e39
|-1e309|1e4933
|1e-400|-1e-5000|1e99999999999999999999|0e999999|0x1p128|0x1p1024|0x1p-150
|0x1.8p-149|0x1.000001p0|0x1.0000010000000000000000000000000000001p0|0.1|-0.3
|3.4028235677973366e38|1.7976931348623158e308|2.2250738585072011e-308|1e23
|4.9406564584124654e-324|9007199254740993|9223372036854775807|0777|08|zz|0b1
|9223372036854775808|-9223372036854775808|-9223372036854775809|-1|0xg|2.5
|18446744073709551615|18446744073709551616|-18446744073709551615|0.0005
|999999.5""".replace("\n", "").split("|")


def halfway_texts(generator):
    """Just below, at and just above the middle between two neighbours."""
    precision, width = generator.choice(list(FORMATS.values()))
    odd = generator.getrandbits(precision) * 2 + 1 | 1 << precision
    limit = min(1 << width - 1, 1100) if generator.random() < 0.3 else 30
    exponent = generator.randrange(-limit - 20, limit) - precision
    digits, power = (odd << exponent, 0) if exponent >= 0 \
        else (odd * 5 ** -exponent, exponent)
    sign = generator.choice(["", "-"])
    for nudge in (-1, 0, 1):
        yield f"{sign}{digits * 10 ** 20 + nudge}e{power - 20}"
        yield f"{sign}{odd * 16 ** 9 + nudge:#x}p{exponent - 36}"


def test_parsing_and_printing(pto):
    generator = random.Random(1)
    texts = [*AWKWARD_TEXTS, "0." + "0" * 9000 + "1e9001",
             *(text for _ in range(60) for text in halfway_texts(generator)),
             *(f"{generator.uniform(-1000, 1000):.{generator.randrange(9)}f}"
               for _ in range(60))]
    (pto.directory / "texts").write_text("\n".join(texts) + "\n")
    wrong = first_of_each(pair for pair in both_outputs(pto, "parsing")
                          if pair[0] != pair[1])
    assert not wrong, wrong
