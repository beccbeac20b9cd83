# SPDX-License-Identifier: GPL-2.0-or-later
"""The matrix operations of 0.59.1, against a NumPy model."""

import numpy
import pytest

from support import NX, UF, fpatr, products
from support.damage import survive_damage
from support.products import (CLASSES, MX, SCALED, random_elements,
                              random_scales, row_shares, scale_type,
                              scale_values, values)
from support.shared import (ALL, SINGLE, Scene, cells_size, check_refusals,
                            header, power_of_two, size_for, transfer)
from support.tiles import BITS, only, put

FPATR = ("quant", "relu", "group", "row_max", "group_max", "init", "absolute",
         "trans_a", "trans_b", "c_scale")
CCTRL = ["Zero", "Max", "Min", "Null"]


def operation(start, size, *commands, right="DTYPE_NONE", cctrl=0, more="",
              **fields):
    return header(
        start, size, f"B.DATR {right}, {CCTRL[cctrl]}{more}",
        "B.FPATR " + ", ".join(str(int(fields.get(name, 0)))
                               for name in FPATR),
        *commands)


class Product:
    """One random operation, with its loads and stores."""

    def __init__(self, scene, rng, shared):
        self.scene, self.rng, self.shared = scene, rng, shared
        self.vector = not shared and self.chance(4)
        self.mx = self.chance(3)
        self.extra = self.one_of(["", ".BIAS", ".ACC", ".ACC"])
        self.sums = "FP32" if self.mx else self.one_of(["FP32", *CLASSES])
        self.left, self.right = (
            self.one_of(MX if self.mx else CLASSES[self.sums]) for _ in "AB")
        self.choose_size()
        self.fields, self.more, self.scalars = {}, "", []
        self.loads, self.shared_loads, self.bindings = [], [], []

    def chance(self, odds):
        return not self.rng.integers(odds)

    def one_of(self, choices):
        return choices[self.rng.integers(len(choices))]

    def between(self, least, most):
        return int(self.rng.integers(least, most + 1))

    def choose_size(self):
        self.m = self.between(1, 128 if self.shared else
                              1 if self.vector else 32)
        self.n = self.between(1, 80 if self.shared or not self.mx else 32)
        self.k = self.between(1, 150)
        if self.shared and not self.mx:
            self.n = power_of_two(self.n)
            self.k = min(power_of_two(self.k), 128)
        elif self.shared:
            self.k += self.k % 2
        shares = row_shares(self.m) if self.shared else [slice(0, self.m)] * 4
        self.shares = shares[:self.scene.pes]
        self.rows = [share.stop - share.start for share in self.shares]
        self.active = [pe for pe, rows in enumerate(self.rows) if rows]
        # With a Shared A and no C, a PE takes the least layout that will do.
        free = self.shared == 2 and self.extra != ".ACC"
        least = ["M32" if rows > 16 else "M16" for rows in self.rows]
        self.layouts = least if free else [
            self.one_of(["M32", least[0]])] * len(least)

    def for_each_layout(self, text_of):
        return "".join(
            only([pe for pe in self.active if self.layouts[pe] == layout],
                 put("a3", *self.rows) + text_of(layout))
            for layout in sorted({self.layouts[pe] for pe in self.active}))

    def local_rows(self, type, codes, layout=None):
        """An operand of which each PE has its own rows."""
        base, stride = self.scene.input(type, codes)
        bases = [base + share.start * stride for share in self.shares]
        size = cells_size(type, 1, codes.shape[1], layout or self.layouts[0])
        self.loads.append(self.for_each_layout(lambda own: transfer(
            f"TLOAD {type}", (codes.shape[1], "a3"), (bases, stride),
            f"B.DATR ND2{layout or own}, DTYPE_NONE",
            f"B.IOT mask={ALL}, last, ->m<{size}>")))

    def local(self, type, codes, layout):
        rows, columns = codes.shape
        size = cells_size(type, rows, columns, layout)
        self.loads.append(transfer(
            f"TLOAD {type}", (columns, rows), self.scene.input(type, codes),
            f"B.DATR ND2{layout}, DTYPE_NONE",
            f"B.IOT mask={ALL}, last, ->m<{size}>"))

    def in_shared(self, type, codes):
        """Perhaps as the second half of a tile, and perhaps consumed."""
        name = f"S{len(self.bindings)}"
        columns = power_of_two(max(codes.shape[1], 2))
        if size_for(type, len(codes), columns) <= 32768:  # all four must fit
            columns <<= self.between(0, 1)
        size = size_for(type, len(codes), columns)
        subview = ""
        if size <= 32768 and self.chance(4):
            above = size * 8 // BITS[type] // columns
            codes = numpy.vstack([numpy.zeros((above, codes.shape[1]), int),
                                  codes])
            subview = f"\nB.SUBVIEW 0, zero, {size // 128}, {size}B"
        self.shared_loads.append(self.scene.load_shared(
            name, type, codes, columns, self.one_of(SINGLE)))
        self.bindings.append(f"B.IOS {name}{self.one_of(['', '.reuse'])}, "
                             f"mask={ALL}{subview}")

    def factor(self, type, lines, is_left):
        """Binds it and its scales, and gives its lines' values."""
        codes = random_elements(self.rng, type, lines, self.k)
        scaled = self.mx and type in SCALED
        scales = random_scales(self.rng, type, lines, self.k)
        if self.shared > is_left:
            turned = self.fields["trans_a" if is_left else "trans_b"] = \
                self.chance(2)
            self.in_shared(type, codes.T if turned else codes)
            if scaled:
                along = turned and lines != scales.shape[1] and self.chance(2)
                self.in_shared(scale_type(type), scales.T if along else scales)
        elif is_left:
            self.local_rows(type, codes)
            if scaled:
                self.local_rows(scale_type(type), scales, "M32")
        else:
            self.local(type, codes.T, "N8")
            if scaled:
                self.local(scale_type(type), scales, "M32")
        return values(type, codes) * (
            scale_values(type, scales, self.k) if scaled else 1)

    def multiply(self):
        start = bias = halvings = None
        if self.extra == ".ACC":
            codes = random_elements(self.rng, self.sums, self.m, self.n)
            self.local_rows(self.sums, codes)
            start = values(self.sums, codes)
        a = self.factor(self.left, self.m, True)
        b = self.factor(self.right, self.n, False).T
        if self.extra == ".BIAS":
            codes = random_elements(self.rng, self.sums, 1, self.n)
            self.local(self.sums, codes, "N8")
            bias = values(self.sums, codes)
        if (self.extra == ".ACC" and self.sums == "FP32" and not self.vector
                and self.chance(2)):
            halvings = self.rng.integers(0, self.one_of([8, 256]), (self.m, 1))
            self.local_rows("U8", halvings, "M32")
            self.fields["c_scale"] = 1
        return products.product(a, b, start, halvings, bias)

    def choose_mode(self):
        codes = [code for code, mode in fpatr.MODES.items()
                 if mode.source == self.sums]
        code = (self.one_of(codes) if codes and self.m * self.n < 700
                and not self.chance(4) else 0)
        self.fields["quant"] = code
        self.result = fpatr.MODES[code].result.upper() if code else self.sums
        return fpatr.MODES.get(code)

    def choose_maxima(self):
        """Gives the seeds of the rows' maxima."""
        fields = self.fields
        if self.result in ("FP32", "FP16", "BF16"):
            fields.update(row_max=self.chance(2), group_max=self.chance(2))
            fields["init"] = fields["row_max"] and self.chance(2)
            fields["group"] = fields["group_max"] * self.between(1, 5)
            fields["absolute"] = self.chance(2) and (fields["row_max"]
                                                     or fields["group_max"])
        seeds = random_elements(self.rng, self.result, self.m,
                                int(fields.get("init", 0)))
        if seeds.size:
            self.local_rows(self.result, seeds)
        return seeds

    def parameter(self, kind, word):
        words = [word() for _ in range(self.n if kind == "vector" else 1)]
        if kind == "vector":
            self.local("U64", numpy.array([words], numpy.uint64), "N8")
        elif kind:
            self.scalars += words
        return words

    def convert(self, sums, mode):
        def fp19():
            return self.between(118 << 10, 128 << 10)
        quant = self.parameter(mode.parameter, lambda: (
            self.between(0, 15) << 32 if mode.rounding == "shift" else
            fp19() << 13 | self.between(0, 2**mode.offset_bits - 1) << 37))
        relu = self.fields["relu"] = self.between(0, 3)
        slopes = self.parameter([None, None, "scalar", "vector"][relu],
                                [lambda: None, lambda: 0, fp19, fp19][relu])
        self.more = ", sat"
        return numpy.array([[
            fpatr.post_process(int(word), mode, quant[n % len(quant)],
                               slopes[n % len(slopes)], 0, 1)[0]
            % 2**BITS[self.result] for n, word in enumerate(row)]
            for row in sums])

    def results(self):
        d = self.multiply()
        mode = self.choose_mode()
        seeds = self.choose_maxima()
        d = self.convert(d, mode) if mode else d
        results, fields = {"t": d}, self.fields
        if fields.get("row_max"):
            results["u"] = products.maxima(
                self.result, numpy.hstack([d, seeds]), self.n + 1,
                fields["absolute"])
        if fields.get("group_max"):
            results["n"] = products.maxima(
                self.result, d, 16 * (fields["group"] - 1) or 8,
                fields["absolute"])
        return results

    def store(self, hand, codes):
        places = [self.scene.output(self.result, codes[share])
                  for share in self.shares]
        return self.for_each_layout(lambda layout: transfer(
            f"TSTORE {self.result}", (codes.shape[1], "a3"),
            ([base for base, _ in places], places[0][1]),
            f"B.DATR {layout}2ND, DTYPE_NONE",
            f"B.IOT {hand}#1, mask={ALL}, last"))

    def text(self):
        results = self.results()
        plain = len(results) == 1 and not self.fields["quant"]
        cctrl = (plain * self.between(0, 1)
                 + 2 * (self.extra == ".ACC") * self.between(0, 1))
        commands = self.bindings + [f"B.IOT m#{n}, mask={ALL}"
                                    for n in range(len(self.loads), 0, -1)]
        for hand, codes in results.items():
            size = cells_size(self.result, 1, codes.shape[1], self.layouts[0])
            last = "last, " * (hand == list(results)[-1])
            commands.append(f"B.IOT mask={ALL}, {last}->{hand}<{size}>")
        registers = ["a4", "a5"][:len(self.scalars)]
        if registers:
            commands.append(f"B.IOR [{', '.join(registers)}]")
        name = ("TGEMV" if self.vector else "TMATMUL") + "MX" * self.mx
        return "".join([
            *self.shared_loads, *self.loads,
            *map(put, registers, self.scalars),
            operation(f"{name}{self.extra} {self.left}",
                      (self.m, self.n, self.k),
                      *commands, right=self.right, cctrl=cctrl, more=self.more,
                      **self.fields),
            *(self.store(hand, codes) for hand, codes in results.items())])


@pytest.mark.parametrize("pes", [1, 4])
def test_fuzz_products_against_numpy(pto59, seeds, pes):
    for seed in seeds(1):
        scene, rng = Scene(pes), numpy.random.default_rng([seed, pes])
        for number in range(45):
            scene.steps.append(Product(scene, rng, number % 3).text())
        scene.check(pto59)
        survive_damage(pto59, scene, seed)


def ones(scene, type, rows, columns, where):
    """A load to a Shared tile, or in a layout to hand m."""
    codes = numpy.ones((rows, columns), int)
    if where[0] == "S":
        return scene.load_shared(where, type, codes)
    size = max(cells_size(type, rows, columns, where.replace("ND", "N8")),
               2048)
    return transfer(f"TLOAD {type}", (columns, rows), scene.input(type, codes),
                    f"B.DATR ND2{where}, DTYPE_NONE" * (where != "ND"),
                    f"B.IOT mask={ALL}, last, ->m<{size}>")


def attempt(scene, start, size, *operands, hands="t", mask=ALL, **fields):
    """The operands are as for ones(), in the order in which they are bound."""
    shared = [where for *_, where in operands if where[0] == "S"]
    return "".join(ones(scene, *operand) for operand in operands) + operation(
        start, size, *(f"B.IOS {name}, mask={mask}" for name in shared),
        *(f"B.IOT m#{n}, mask={mask}"
          for n in range(len(operands) - len(shared), 0, -1)),
        *(f"B.IOT mask={mask}, {'last, ' * (hand == hands[-1])}->{hand}<2KB>"
          for hand in hands), **fields)


def test_each_illegal_product_is_refused(pto59):
    scene, size = Scene(1), (4, 8, 2)
    a, b = ("FP32", 4, 2, "M16"), ("FP32", 2, 8, "N8")
    c = "FP32", 4, 8, "M16"
    a8, b8 = ("S8", *a[1:]), ("S8", *b[1:])
    mx_a, mx_b = ("E4M3", *a[1:]), ("E4M3", *b[1:])
    a_scales, b_scales = ("E8M0", 4, 1, "M32"), ("E8M0", 8, 1, "M32")
    shared_b, halvings = ("FP32", 8, 2, "S1"), ("U8", 4, 1, "M32")

    def case(rule, start, *operands, size=size, **fields):
        start += "" if " " in start else " FP32"
        return rule, attempt(scene, start, size, *operands, **fields)

    check_refusals(pto59, scene, [
        case(None, "TMATMUL", a, shared_b),
        case("matrix-shape", "TMATMUL", a, ("FP32", 2, 8, "S1")),
        case("matrix-shape", "TMATMUL", a, shared_b, trans_b=1),
        case("matrix-shape", "TMATMUL", a, ("FP32", 16, 2, "S1")),
        case("matrix-shape", "TMATMUL", a, ("FP16", 8, 2, "S1")),
        case("matrix-shape", "TMATMUL", ("FP32", 16, 2, "S0"), shared_b,
             size=(64, 8, 2)),
        case("matrix-shape", "TMATMUL", ("FP32", 20, 2, "M32"), shared_b,
             size=(20, 8, 2)),
        case("split-shape", "TMATMUL", a, shared_b, size=(129, 8, 2)),
        case("split-shape", "TMATMUL", a, ("FP32", 6, 2, "S1"),
             size=(4, 6, 2)),
        case("split-shape", "TMATMUL", ("FP32", 4, 3, "M16"),
             ("FP32", 8, 3, "S1"), size=(4, 8, 3)),
        case("dimensions", "TMATMUL", a, shared_b, size=(0, 8, 2)),
        case("matrix-rows", "TMATMUL", a, b, size=(33, 8, 2)),
        case("matrix-rows", "TGEMV", a, b),
        case("operands", "TGEMV", ("FP32", 1, 2, "M16"), shared_b,
             size=(1, 8, 2)),
        case("all-pes", "TMATMUL", a, shared_b, mask="1100"),
        case("transpose", "TMATMUL", a, shared_b, trans_a=1),
        case("transpose", "TMATMUL", a, b, trans_b=1),
        case("cctrl", "TMATMUL", a, b, cctrl=2),
        case("cctrl", "TMATMUL", a, b, cctrl=1, quant=1),
        case("cctrl", "TMATMUL", a, b, cctrl=1, relu=1),
        case("cctrl", "TMATMUL", a, b, cctrl=1, row_max=1, hands="tu"),
        case(None, "TMATMUL.ACC", c, a, b, halvings, c_scale=1, cctrl=3),
        case("c-scale", "TMATMUL", a, b, halvings, c_scale=1),
        case("c-scale", "TMATMUL.ACC S8", ("S32", *c[1:]), a8, b8, halvings,
             c_scale=1),
        case("c-scale", "TGEMV.ACC", c, a, b, halvings, c_scale=1),
        case("operands", "TMATMUL.ACC", c, a, b, c_scale=1),
        case("layout", "TMATMUL.ACC", c, a, b, ("U8", 4, 1, "M16"), c_scale=1),
        case("matrix-shape", "TMATMUL.ACC", c, a, b, ("S8", 4, 1, "M32"),
             c_scale=1),
        case("layout", "TMATMUL.ACC", ("FP32", 4, 8, "M32"), a, b),
        case("maxima", "TMATMUL S8", a8, b8, row_max=1, hands="tu"),
        case("maxima", "TMATMUL", a, b, quant=26, group=1, group_max=1,
             hands="tu"),
        case("matrix-shape", "TMATMUL", a, b, ("FP32", 4, 1, "M16"), quant=1,
             row_max=1, init=1, hands="tu"),
        case("layout", "TMATMUL", a, b, ("FP32", 4, 1, "ND"), row_max=1,
             init=1, hands="tu"),
        case("layout", "TMATMUL.BIAS", a, b, ("FP32", 1, 8, "ND")),
        case("layout", "TMATMUL", a, b, ("U64", 1, 8, "ND"), relu=3),
        case(None, "TMATMULMX E4M3", mx_a, a_scales, mx_b, b_scales),
        case("layout", "TMATMULMX E4M3", mx_a, ("E8M0", 4, 1, "ND"), mx_b,
             b_scales),
        case("matrix-shape", "TMATMULMX E4M3", mx_a, a_scales, mx_b,
             ("E8M0", 1, 8, "M32")),
        case("matrix-shape", "TMATMULMX E4M3", mx_a, a_scales,
             ("E4M3", 8, 2, "S1"), ("E8M0", 1, 8, "S2")),
        case("matrix-shape", "TMATMULMX E4M3", mx_a, a_scales,
             ("E4M3", 2, 8, "S1"), ("E8M0", 2, 8, "S2"), trans_b=1),
        case("matrix-shape", "TMATMULMX HIF4X2", ("HIF4X2", *a[1:]), a_scales,
             ("HIF4X2", *b[1:]), b_scales),
        case("even-depth", "TMATMULMX FP16", ("FP16", 4, 3, "M16"),
             ("E2M1X2", 8, 3, "S1"), ("E8M0", 8, 1, "S2"), size=(4, 8, 3),
             right="E2M1X2"),
        case("type", "TMATMUL HIF4X2", ("HIF4X2", *a[1:]), ("HIF4X2", *b[1:])),
        case("matrix-types", "TMATMUL", a, b8, right="S8"),
    ])


@pytest.mark.parametrize("type", ["E4M3", "HIF4X2"])
def test_scales_may_be_transposed_with_their_factor(pto59, type):
    """Square ones cannot tell, and are read as if they were not."""
    scene, rng, m, k = Scene(), numpy.random.default_rng(0), 64, 256

    def factor(number, lines, along):
        codes = random_elements(rng, type, lines, k)
        scales = random_scales(rng, type, lines, k)
        along = along and lines != scales.shape[1]
        scene.steps += [
            scene.load_shared(f"S{number}", type, codes.T),
            scene.load_shared(f"S{number + 1}", scale_type(type),
                              scales.T if along else scales)]
        return values(type, codes) * scale_values(type, scales, k)

    for n, along_a, along_b in [(4, 1, 1), (8, 1, 1), (2, 0, 1), (16, 1, 0)]:
        d = products.product(factor(0, m, along_a), factor(2, n, along_b).T,
                             None, None, None)
        scene.steps.append(operation(
            f"TMATMULMX {type}", (m, n, k),
            *(f"B.IOS S{number}, mask={ALL}" for number in range(4)),
            f"B.IOT mask={ALL}, last, ->t<1KB>", trans_a=1, trans_b=1
        ) + transfer(
            "TSTORE FP32", (n, 16),
            scene.outputs("FP32", ALL, lambda pe: d[16 * pe:][:16]),
            "B.DATR M162ND, DTYPE_NONE", f"B.IOT t#1, mask={ALL}, last"))
    scene.check(pto59)


def test_a_pe_with_no_rows_checks_only_the_shared_operands(pto59):
    scene, kept = Scene(), numpy.arange(32).reshape(1, 32)
    operands = ("FP32", 20, 2, "S0"), ("FP32", 8, 2, "S1")
    scene.steps = [
        transfer("TLOAD U32", (32, 1), scene.input("U32", kept),
                 f"B.IOT mask={ALL}, last, ->t<128>"),
        attempt(scene, "TMATMUL FP32", (20, 8, 2), *operands),
        only([2, 3], transfer("TSTORE U32", (32, 1), scene.output("U32", kept),
                              f"B.IOT t#1.reuse, mask={ALL}, last")),
        attempt(scene, "TMATMUL FP32", (20, 8, 2), ("FP16", 4, 2, "M16"),
                operands[1]),
        attempt(scene, "TMATMUL FP32", (20, 8, 4), *operands),
    ]
    outcome = scene.run(pto59)
    assert sorted((trap.step, trap.pe) for trap in outcome.traps) == [
        (3, 0), (3, 1), (4, 0), (4, 1), (4, 2), (4, 3)]
    assert not scene.wrong_steps(outcome)


def test_one_pe_warns_that_it_makes_only_its_own_rows(pto59):
    scene = Scene(1)
    scene.steps = [attempt(scene, "TMATMUL FP32", (20, 8, 2),
                           ("FP32", 20, 2, "S0"), ("FP32", 8, 2, "S1"))]
    assert "makes 16 of the 20 rows; use -smp 4" in scene.check(pto59).stderr


@pytest.mark.parametrize("exponent, result, flags", [
    (2, 0x3ec00000, 0), (148, 3, 0), (149, 2, UF | NX),
    (150, 1, UF | NX), (255, 0, UF | NX)])
def test_c_scale_rounds_once(pto59, exponent, result, flags):
    scene = Scene(1)
    operands = [("FP32", 0x3fc00000, "M16"), ("FP32", 0, "M16"),
                ("FP32", 0, "N8"), ("U8", exponent, "M32")]
    scene.steps = [
        *(transfer(f"TLOAD {type}", (1, 1), scene.input(type, code),
                   f"B.DATR ND2{layout}, DTYPE_NONE",
                   f"B.IOT mask={ALL}, last, ->m<128>")
          for type, code, layout in operands),
        operation("TMATMUL.ACC FP32", (), f"B.IOT m#4, m#3, mask={ALL}",
                  f"B.IOT m#2, m#1, mask={ALL}, last, ->t<128>", c_scale=1),
        transfer("TSTORE FP32", (1, 1), scene.output("FP32", result),
                 "B.DATR M162ND, DTYPE_NONE", f"B.IOT t#1, mask={ALL}, last"),
        put("a1", scene.output("U32", flags)[0])
        + "ssrget CORE_STATE, ->t; srli t#1, 32, ->t; swi t#1, [a1, 0]"]
    scene.check(pto59)
