# SPDX-License-Identifier: GPL-2.0-or-later
"""At each stop in a random program, what GDB shows is what NumPy computes."""

import json
import re

import pytest

from support import PROJECT
from support.session import debug
from support.tile_programs import HEAD, Code, Model, RandomFunction, sequence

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

    def stop(self, about_to_read=None):
        return Code(self.random.choice([STOP, STOP, "called();"]),
                    lambda m: m.stops.append((dict(m), about_to_read)))

    def simple(self, in_loop):
        return sequence([self.stop(), super().simple(in_loop)])

    def look(self, name):
        look = super().look(name)
        return look if self.random.randrange(3) \
            else sequence([self.stop(name), look])


def check(pto, seed, level, most_stops, most_names):
    function, model = Stopping(seed), Model()
    model.stops = []
    function.run(model)
    stops = model.stops[:most_stops]
    asked = [[*filter(None, [needed]), *function.random.sample(
        tiles := sorted(values.keys() - {"rows", "columns"}),
        min(most_names, len(tiles)))] for values, needed in stops]
    elf = pto.compile(f"{HEAD}{CALLEE}{function.text}"
                      f"int main(void) {{ start(); f{seed}(); }}",
                      "-g", level, *BARE)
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


@pytest.mark.parametrize("level, seed", [("-O0", 2), ("-O2", 3)])
def test_variables_agree_with_numpy(pto, level, seed, release):
    shown, asked = check(pto, seed, level, most_stops=25, most_names=6)
    assert shown > asked / 2
