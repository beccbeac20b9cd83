# SPDX-License-Identifier: GPL-2.0-or-later
"""At each stop in a random program, what GDB shows is what NumPy computes."""

import json
import re

import pytest

from support import PROJECT
from support.session import debug
from support.tile_programs import (HEAD, IN, Code, Model, RandomFunction,
                                   assigning, sequence)

BARE = ["-nostartfiles", "-e", "main", f"-I{PROJECT}/tests/toolchain/cc/c"]
# A label is a breakpoint in every copy that the optimiser makes of a line.
STOP = 'asm volatile("stop%=: C.BSTART.STD" :);'
CALLEE = "static NOINLINE void called(void) { shift_hands(); %s }\n" % STOP
SCRIPT = """
import json
for label in {labels}:
    gdb.Breakpoint("*" + label, internal=True)
for names in {names}:
    gdb.execute("continue", to_string=True)
    if gdb.selected_frame().name() == "called":
        gdb.execute("up", to_string=True)
    print("shown", json.dumps([str(gdb.parse_and_eval(name))
                               for name in names]))
"""


class Stopping(RandomFunction):
    """It stops before statements, in itself or in a function that it calls."""

    suffix, head = ".c", HEAD

    def stop(self, about_to_read=None):
        return Code(self.random.choice([STOP, STOP, "called();"]),
                    lambda m: m.stops.append((dict(m), about_to_read)))

    def simple(self, in_loop):
        return sequence([self.stop(), super().simple(in_loop)])

    def look(self, name):
        look = super().look(name)
        return look if self.random.randrange(3) \
            else sequence([self.stop(name), look])


class StoppingInCxx(Stopping):
    """A few of its tiles have their addresses taken."""

    suffix = ".cpp"
    head = """
        #include <common/pto_tileop.hpp>
        #define NOINLINE __attribute__((noinline))
        using plain = Tile<Location::Vec, int, 4, 8>;
        using Matrix = global_tensor<int, RowMajor<4, 8>>;
        NOINLINE void twice(plain &a) { TADD(a, a, a); }
    """ + re.sub(r"(?s)PTO_INLINE.*(?=static void start)", "",
                 HEAD[HEAD.index("static int in"):]).replace(
                     "__auto_type", "auto")
    how_many = {"plain": (4, 12, 24)}

    def pick(self, kind=None):
        return super().pick("plain")

    def load(self, name):
        n = self.random.randrange(len(IN))
        return assigning(f"{{ Matrix m(in[{n}][0]); TLOAD({name}, m); }}",
                         name, lambda m: IN[n])

    def look(self, name):
        return sequence([self.stop(name),
                         Code(f"Matrix m(seen[0]); TSTORE(m, {name});")])

    def tangle(self, depth, in_loop):
        """C++ lets no computed goto pass a declaration."""
        return self.loop(depth, in_loop)

    def compute(self, d):
        a, b = self.pick(), self.pick()
        if d[-1] in "15" and self.random.randrange(2):
            return assigning(f"twice({d});", d, lambda m: 2 * m[d])
        return assigning(f"TADD({d}, {a}, {b});", d, lambda m: m[a] + m[b])


def check(pto, function, level, most_stops, most_names):
    model = Model()
    model.stops = []
    function.run(model)
    stops = model.stops[:most_stops]
    asked = [[*filter(None, [needed]), *function.random.sample(
        tiles := sorted(values.keys() - {"rows", "columns"}),
        min(most_names, len(tiles)))] for values, needed in stops]
    name = re.search(r"f\d+", function.text)[0]
    elf = pto.build(f"{function.head}{CALLEE}{function.text}"
                    f"int main(void) {{ start(); {name}(); }}",
                    function.suffix, "-g", level, *BARE)
    labels = [name for name in pto.symbols(elf) if re.match(r"stop\d", name)]
    script = pto.directory / "stops.py"
    script.write_text(SCRIPT.format(labels=labels, names=asked))
    answers = re.findall("(?m)^shown (.*)",
                         debug(pto, elf, f"source {script}")[0])
    assert len(answers) == len(stops)

    shown = 0
    for (values, needed), names, texts in zip(stops, asked,
                                              map(json.loads, answers)):
        for name, text in zip(names, texts):
            expected = values[name].astype(int)
            title, _, elements = text.partition(" = ")
            if elements and (expected.size or "if it was set" not in title):
                assert json.loads(elements.translate({123: 91, 125: 93})) \
                    == expected.tolist(), (name, text)
                shown += 1
            elif "zeros" in text:
                assert not expected.any(), (name, text)
            elif "empty" in text or "<not yet set>" in text:
                assert not expected.size, (name, text)
            else:
                # The optimiser forgets a few assignments.
                assert name != needed or not expected.size \
                    or level != "-O0", (name, text)
    return shown, sum(map(len, asked))


@pytest.mark.parametrize("kind, level, seed", [
    (Stopping, "-O0", 2), (Stopping, "-O2", 3), (StoppingInCxx, "-O3", 11)])
def test_variables_agree_with_numpy(pto, kind, level, seed, release_in_turn):
    pto.release = release_in_turn(seed)
    shown, asked = check(pto, kind(seed), level, most_stops=25, most_names=6)
    assert shown > asked / 2
