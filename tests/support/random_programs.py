# SPDX-License-Identifier: GPL-2.0-or-later
"""Seeded programs of blocks, queues, calls, bundles and faults.

A program writes its registers and data to the console at its end. Its trap
handler mixes every saved context register into s8, so the output also shows
whether each fault's state was precise.
"""

import random

from .board import EXIT_GROUP, WRITE, host_call

DATA_BYTES = 256
FUNCTIONS = 3

# s4 points to the data, s5 counts laps, and the handler owns s6 to s8.
REGISTERS = [f"a{n}" for n in range(8)] + [f"s{n}" for n in range(4)]
QUEUE_ENTRIES = [f"{queue}#{age}" for queue in "tu" for age in range(1, 5)]
ARITHMETIC = ["add", "sub", "xor", "mul", "addw", "subw", "srl", "divu"]
CONDITIONS = ["eq", "ne", "lt", "ge", "ltu", "geu", "and"]
CONTEXT = ["TRAPNO", "TRAPARG0", "EBARG0", "EBARG_BPC_CUR", "EBARG_BPC_TGT",
           "EBARG_TPC", *(f"EBARG_{q}Q{n}" for q in "TU" for n in range(4))]

HANDLER = f"""
handler:
    C.BSTART COND, tick
    ssrget TRAPNO, ->t
    setc.lt t#1, zero
    C.BSTART.SYS
    .irp register, {", ".join(CONTEXT)}
    ssrget \\register, ->t
    add s8, s8<<5, ->t
    add t#1, t#2, ->s8
    .endr
    ssrget EBARG_TPC, ->t
    addi t#1, 4, ->t
    ssrset t#1, EBARG_TPC
    acre 0
tick:
    C.BSTART.SYS
    addi s7, 1, ->s7
    ssrget TIME, ->t
    add t#1, s6, ->t
    ssrset t#1, TIMER_TIMECMP
    acre 0
    C.BSTOP
"""

SHAPE = "C.B.DIMI 8, ->lb0; C.B.DIMI 3, ->lb1"
BUNDLES = [
    f"BSTART.TLOAD S32; {SHAPE}; B.IOT mask=1000, last, ->t<128B>; B.IOR [s4]",
    f"BSTART.TADD S32; {SHAPE}; B.IOT t#1, t#2, mask=1000, last, ->t<128B>",
    "BSTART.TSTORE S32; B.IOT t#1, mask=1000, last; B.IOR [s4]",
]


class Generator(random.Random):
    def source(self):
        return self.choice(self.choice([REGISTERS, QUEUE_ENTRIES]))

    def instruction(self):
        left, right = self.source(), self.source()
        to = self.choice(self.choice([REGISTERS, "tu"]))
        offset = self.randrange(0, DATA_BYTES, 8)
        return self.choices([
            f"{self.choice(ARITHMETIC)} {left}, {right}, ->{to}",
            f"addi {left}, {self.randrange(4096)}, ->{to}",
            f"ldi [s4, {offset}], ->{to}",
            f"sdi {left}, [s4, {offset}]",
            f"ldi.u [s4, {offset + 1}], ->{to}",
            f"sdi {left}, [zero, -8]",
            f"lr.d [s4], ->{to}",
            f"sc.d {left}, [s4], ->{to}",
        ], [12, 8, 4, 4, 1, 1, 0.3, 0.3])[0]

    def body(self, *also):
        lines = [self.instruction() for _ in range(self.randrange(6))]
        for line in also:
            lines.insert(self.randint(0, len(lines)), line)
        return lines

    def block(self, number, count):
        later = f"b{self.randint(number + 1, min(number + 4, count))}"
        function = f"f{self.randrange(FUNCTIONS)}"
        setc = f"setc.{self.choice(CONDITIONS)} {self.source()}, " \
               f"{self.source()}"
        return self.choices([
            ["C.BSTART.STD", *self.body()],
            ["C.BSTART.STD", *self.body(), "C.BSTOP"],
            [f"C.BSTART COND, {later}", *self.body(setc)],
            [f"C.BSTART DIRECT, {later}", *self.body()],
            ["C.BSTART.STD", "j 1f", *self.body(), "1:", *self.body()],
            ["C.BSTART.STD", "C.BSTART.STD IND", *self.body(),
             f"la {later}, ->x0", "setc.tgt x0"],
            ["C.BSTART.STD", *self.body(), f"la {function}, ->x0",
             "setc.tgt x0", "BSTART.ICALL 1f, ->ra", "1:"],
            [f"call {function}"],
            [self.choice(BUNDLES)],
        ], [2, 1, 6, 1, 1, 1, 1, 2, 3])[0]

    def function(self, number):
        inner = [f"call f{number - 1}"] if number else []
        if number == 0 and self.random() < 0.5:
            return ["f0: C.BSTART.STD RET", *self.body(), "C.BSTOP"]
        return [f"f{number}: FENTRY [ra ~ s1], sp!, 32", "C.BSTART.STD",
                *self.body(), *inner, "FRET.STK [ra ~ s1], sp!, 32"]


def random_program(seed, blocks=60, laps=20):
    """Assembly text, which reads the timer's period, or 0, from address 0.

    The program exits with 1 if it took an interrupt.
    """
    generator = Generator(seed)
    lines = [
        ".globl _start",
        # The blocks then meet a page's end at different places.
        ".balign 4096", f".skip {4096 - 2 * generator.randrange(50, 400)}",
        "_start: C.BSTART.SYS", "la data, ->s4", f"li {laps}, ->s5",
        *(f"li {generator.getrandbits(64)}, ->{r}" for r in REGISTERS),
        *(f"mov a{n}, ->{queue}" for n in range(4) for queue in "tu"),
        "la handler, ->x0", "ssrset x0, EVBASE",
        "ldi [zero, 0], ->s6", "ssrset s6, TIMER_TIMECMP",
        BUNDLES[0], BUNDLES[0],
    ]
    for number in range(blocks):
        lines += [f"b{number}:", *generator.block(number, blocks)]
    lines += [
        f"b{blocks}: BSTART COND, b0", "subi s5, 1, ->s5", "setc.ne s5, zero",
        "C.BSTART.SYS", "ssrset zero, TIMER_TIMECMP", "cmp.ne s7, zero, ->s7",
    ]
    shown = [*REGISTERS, *QUEUE_ENTRIES, "s8"]
    lines += [f"sdi {register}, [s4, {DATA_BYTES + 8 * slot}]"
              for slot, register in enumerate(shown)]
    lines += [host_call(WRITE, 1, "data", DATA_BYTES + 8 * len(shown)),
              host_call(EXIT_GROUP, "=s7")]
    for number in range(FUNCTIONS):
        lines += generator.function(number)
    data = ", ".join(map(str, generator.randbytes(DATA_BYTES)))
    return "\n".join([*lines, HANDLER, ".data", ".balign 4096",
                      f"data: .byte {data}", f".skip {8 * len(shown)}"])
