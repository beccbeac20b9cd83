# SPDX-License-Identifier: GPL-2.0-or-later
"""Random C functions on tiles, each statement with a NumPy model of itself."""

import random
from typing import Callable, NamedTuple

import numpy as np

ROWS, COLUMNS, INPUTS = 4, 8, 16
HEAD = r"""
#include <pto/tile.h>
#include "check.h"

typedef PTO_TILE(S32, 4, 8) plain, edge, ragged, masked;
typedef PTO_TILE(S32, 4, 8, PTO_M16) sums;
typedef PTO_TILE(S16, 4, 8) narrow;
typedef PTO_PREDICATE(4, 8) test;

static int in[16][4][8], seen[4][8];
static signed char factors[8][8];
static unsigned state = 1, hash;

#define SWAP(a, b) do { __auto_type old = a; a = b; b = old; } while (0)

static NOINLINE int toss(int limit)
{
    state = state * 1103515245 + 12345;
    return (state >> 16) % limit;
}

static NOINLINE void look(void)
{
    for (int i = 0; i < 32; i++) {
        hash = hash * 31 + seen[i / 8][i % 8];
    }
}

static NOINLINE void shift_hands(void)
{
    asm volatile(".irp hand, t, u, m\n BSTART.VEC TEXPANDS, U32\n"
                 "C.B.DIMI 1, ->lb0\n"
                 "B.IOT mask=1111, last, ->\\hand<128B>\n .endr");
}

static void (*volatile indirectly)(void) = shift_hands;

PTO_INLINE void center(plain *a)
{
    PTO_TILE(S32, 4, 1) most;

    TROWMAX(most, *a);
    TROWEXPANDSUB(*a, *a, most);
}

PTO_INLINE sums accumulate(sums c, int row)
{
    PTO_TILE(S8, 4, 8, PTO_M16) a;
    PTO_TILE(S8, 8, 8, PTO_N8) b;

    TLOAD(a, factors[row], 8);
    TLOAD(b, factors, 8);
    TMATMUL_ACC(c, c, a, b);
    return c;
}

static void start(void)
{
    for (int i = 0; i < 16 * 32; i++) {
        in[i / 32][i / 8 % 4][i % 8] = i * i % 1009 - 500;
        factors[i / 8 % 8][i % 8] = i % 64 * 7 % 11 - 5;
    }
}
"""
IN = (np.arange(INPUTS * 32) ** 2 % 1009 - 500).astype(np.int32).reshape(
    INPUTS, ROWS, COLUMNS)
FACTORS = (np.arange(64) * 7 % 11 - 5).astype(np.int32).reshape(8, 8)
BINARY = {"TADD": np.add, "TSUB": np.subtract, "TXOR": np.bitwise_xor,
          "TMAX": np.maximum}


class Model(dict):
    """The variables of a function, and the globals of HEAD."""

    def __init__(self):
        super().__init__()
        self.state, self.hash = 1, 0
        self.seen = np.zeros((ROWS, COLUMNS), np.int32)

    def toss(self, limit):
        self.state = (self.state * 1103515245 + 12345) % 2**32
        return (self.state >> 16) % limit

    def look(self, tile):
        self.seen[:tile.shape[0], :tile.shape[1]] = tile
        for element in self.seen.ravel().tolist():
            self.hash = (self.hash * 31 + element) % 2**32

    def part(self, number):
        return IN[number, :self["rows"], :self["columns"]]


class Code(NamedTuple):
    text: str
    # It returns "break" or "continue" to do that.
    run: Callable = lambda model: None


def assigning(text, name, value):
    return Code(text, lambda m: m.update({name: value(m)}))


def sequence(parts):
    return Code("{\n%s\n}" % "\n".join(part.text for part in parts),
                lambda m: next(filter(None, (part.run(m) for part in parts)),
                               None))


class RandomFunction:
    """An edge is used under one PTO_VALID, and a ragged tile has its own."""

    how_many = {"plain": (3, 8, 14, 20, 36, 55), "sums": (1, 3, 18),
                "test": (1, 3), "narrow": (2,), "edge": (2, 4),
                "ragged": (2, 3), "masked": (2,)}

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.labels = 0
        self.counts = {kind: self.random.choice(choices)
                       for kind, choices in self.how_many.items()}
        names = [f"{kind}{n}" for kind, count in self.counts.items()
                 for n in range(count)]
        body = sequence([
            assigning("int rows = toss(5);", "rows", lambda m: m.toss(5)),
            assigning("int columns = toss(9);", "columns",
                      lambda m: m.toss(9)),
            *(Code(f"{self.kind(name)} {name};") for name in names),
            *map(self.load, names),
            *(self.statement(3, False) for _ in range(6)),
            *(self.look(name) for name in names
              if self.random.randrange(5))])
        self.text = f"static NOINLINE void f{seed}(void)\n{body.text}\n"
        self.run = body.run

    @staticmethod
    def kind(name):
        return name.rstrip("0123456789")

    def pick(self, kind=None):
        kind = kind or self.random.choice([*self.counts, "plain", "plain"])
        return f"{kind}{self.random.randrange(self.counts[kind])}"

    def load(self, name):
        n = self.random.randrange(INPUTS)
        load, kind = f"TLOAD({name}, in[{n}], 32", self.kind(name)
        if kind == "edge":
            return assigning(f"PTO_VALID(rows, columns, {load}));", name,
                             lambda m: m.part(n))
        if kind == "ragged":
            return assigning(f"PTO_RAGGED(toss(5), toss(9), {load}));", name,
                             lambda m: IN[n, :m.toss(5), :m.toss(9)])
        if kind == "test":
            a = self.pick("plain")
            return assigning(f"TCMPS({name}, {a}, {n}, LT);", name,
                             lambda m: m[a] < n)
        if kind == "narrow":
            a = self.pick("plain")
            return assigning(f"TCVT({name}, {a}, sat);", name,
                             lambda m: m[a].clip(-2**15, 2**15 - 1))
        mask = self.random.choice([", mask=1000", ", mask=1100"])
        return assigning(f"{load}{mask * (kind == 'masked')});", name,
                         lambda m: IN[n])

    def look(self, name):
        kind = self.kind(name)
        text = {
            "edge": f"PTO_VALID(rows, columns, TSTORE(seen, 32, {name}));",
            "masked": f"TSTORE(seen, 32, {name}, mask=1000);",
            "narrow": f"plain x; TCVT(x, {name}); TSTORE(seen, 32, x);",
            "test": f"plain x; TEXPANDS(x, 1); TSELS(x, {name}, x, 0);"
                    "TSTORE(seen, 32, x);",
        }.get(kind, f"TSTORE(seen, 32, {name});")
        return Code(f"{{ {text} look(); }}", lambda m: m.look(m[name]))

    def compute(self, d):
        kind = self.kind(d)
        a, b, p = self.pick(kind), self.pick(kind), self.pick("test")
        name, function = self.random.choice(list(BINARY.items()))
        if kind == "sums":
            n = self.random.randrange(5)
            return assigning(f"{d} = accumulate({a}, {n});", d,
                             lambda m: m[a] + FACTORS[n:n + ROWS] @ FACTORS)
        if kind == "ragged":
            return assigning(
                f"{d} = {a}; center(&{d});", d, lambda m:
                m[a] - m[a].max(1, keepdims=True) if m[a].size else m[a])
        if kind == "edge":
            return assigning(
                f"PTO_VALID(rows, columns, {name}({d}, {a}, {b}));", d,
                lambda m: function(m[a], m[b]))
        if kind == "narrow" or kind == "plain" and self.random.random() < 0.2:
            return assigning(f"TSEL({d}, {p}, {a}, {b});", d,
                             lambda m: np.where(m[p], m[a], m[b]))
        if kind == "plain":
            return assigning(f"{name}({d}, {a}, {b});", d,
                             lambda m: function(m[a], m[b]))
        return self.load(d)

    def simple(self, in_loop):
        a = self.pick()
        b, c = self.pick(self.kind(a)), self.pick(self.kind(a))
        jump = self.random.choice(["break", "continue"])
        return self.random.choice([
            lambda: self.load(a),
            lambda: self.look(a),
            *[lambda: self.compute(a)] * 3,
            lambda: sequence([self.compute(self.pick("plain"))
                              for _ in range(self.random.randrange(20))]),
            lambda: assigning(f"{a} = {b};", a, lambda m: m[b]),
            lambda: assigning(f"{a} = toss(2) ? {b} : {c};", a,
                              lambda m: m[b] if m.toss(2) else m[c]),
            lambda: Code(f"SWAP({a}, {b});",
                         lambda m: m.update({a: m[b], b: m[a]})),
            lambda: Code(self.random.choice(["shift_hands();", "indirectly();",
                                             ";"])),
            *[lambda: Code(f"if (toss(2)) {jump};",
                           lambda m: jump if m.toss(2) else None)] * in_loop,
        ])()

    def branch(self, depth, in_loop):
        yes, no = self.block(depth, in_loop), self.block(depth, in_loop)
        return Code(f"if (toss(2)) {yes.text} else {no.text}",
                    lambda m: (yes if m.toss(2) else no).run(m))

    def switch(self, depth, in_loop):
        cases = [self.block(0, False) for _ in range(5)]
        return Code(
            "switch (toss(6)) {%s}" % "".join(
                f"case {n}: {case.text}" for n, case in enumerate(cases)),
            lambda m: sequence(cases[m.toss(6):]).run(m))

    def loop(self, depth, in_loop):
        body = self.block(depth, True)

        def run(m):
            for _ in range(m.toss(4)):
                if body.run(m) == "break":
                    break
        return Code(f"for (int i = toss(4); i--;) {body.text}", run)

    def tangle(self, depth, in_loop):
        """A loop with two ways in, perhaps by a computed goto."""
        first, second = self.block(0, False), self.block(0, False)
        self.labels += 1
        a, b = f"a{self.labels}", f"b{self.labels}"
        entry = self.random.choice([
            f"if (toss(2)) goto {b};",
            f"{{ void *volatile to = toss(2) ? &&{b} : &&{a}; goto *to; }}"])

        def run(m):
            sequence([second] if m.toss(2) else [first, second]).run(m)
            while m.toss(2):
                sequence([first, second]).run(m)
        return Code(f"{entry} {a}: {first.text} {b}: {second.text} "
                    f"if (toss(2)) goto {a};", run)

    def statement(self, depth, in_loop):
        if not depth or self.random.random() < 0.6:
            return self.simple(in_loop)
        return self.random.choice([*[self.branch, self.loop] * 3, self.switch,
                                   self.tangle])(depth - 1, in_loop)

    def block(self, depth, in_loop):
        return sequence([self.statement(depth, in_loop)
                         for _ in range(self.random.randint(1, 2 + depth))])


def random_program(seeds, runs):
    """Its text, and a line for each seed of what it must print."""
    functions = {seed: RandomFunction(seed) for seed in seeds}
    model, lines = Model(), []
    for seed, function in functions.items():
        for _ in range(runs):
            function.run(model)
        lines.append(f"f{seed} {model.hash:016x}")
    return "".join([
        HEAD, *(function.text for function in functions.values()),
        "int main(void)\n{\nstart();\n",
        *(f'for (int i = 0; i < {runs}; i++) f{seed}(); show("f{seed}", hash);'
          for seed in seeds), "\nreturn 0;\n}\n"]), lines
