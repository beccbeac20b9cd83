# SPDX-License-Identifier: GPL-2.0-or-later
"""Steps that were legal until a few of their fields were changed."""

import random
import re

from . import tiles
from .shared import barrier
from .tiles import BITS, MASKS


def _changes(chance):
    """Each pattern, and what may take the place of its text."""
    def near(text, most):
        value = int(text)
        return [min(abs(other), most) for other in (
            0, 1, value - 1, value + 1, value // 2, value * 2, value * 8,
            value * 64, 255, 4096, most)]

    def size(text, codes):
        sizes = [128 << n for n in range(codes)]
        return sizes + [max(int(text) // 2, 128)] * codes

    def word(text):
        return [*near(text, 2**63 - 1),
                *(int(text) ^ bits << chance.randrange(57)
                  for bits in [1, 0xff] * 5)]

    return [
        (r"(?<=B.DIM zero, )\d+", lambda text: near(text, 65535)),
        (r"(?<=\d<)\d+(?=>)", lambda text: size(text, 12)),
        (r"(?<=->[tumn]<)\d+(?=>)|\d+(?=B\n)", lambda text: size(text, 10)),
        (r"(?<=a4, )\d+(?=, \d+B)", lambda text: near(text, 2047)),
        (r"(?<=B.ASSEMBLE \d, )\d", lambda text: [1 - int(text)]),
        (rf"(?<!TIMG2COL )\b({'|'.join(BITS)})\b", lambda _: list(BITS)),
        (r"(?<=mask=)\d+", lambda _: MASKS),
        (r"M16|M32", lambda _: ["M16", "M32"]),
        (r"(?<=#)\d(?=, mask)", lambda _: range(1, 6)),
        (r"(?<=li )\d+(?=, ->a[345])", word),
    ]


def _damage(step, chance):
    """Changes a field in one place, or in all that had its value."""
    pattern, choices = chance.choice(_changes(chance))
    matches = list(re.finditer(pattern, step))
    if not matches:
        return step
    chosen, everywhere = chance.choice(matches), chance.randint(0, 1)
    new = str(chance.choice(choices(chosen[0])))
    return re.sub(pattern, lambda match: (
        new if match[0] == chosen[0]
        and (everywhere or match.span() == chosen.span()) else match[0]), step)


def _fresh_start(step):
    """So that no PE waits for what another was refused, or has skipped.

    PE0 writes the step's Shared tiles anew, while the others owe nothing.
    """
    names = sorted(set(re.findall(r"B\.IOS .*?(S\d+)", step)))
    loads = "".join(tiles.load(name, tiles.GM, shape=()) for name in names)
    leave_handler = "C.BSTART.SYS; ssrset zero, EBARG0\n"
    return leave_handler + barrier() + tiles.only([0], loads) + barrier()


def survive_damage(pto, scene, seed):
    """Whatever comes of the scene's steps, the emulator goes on to the end.

    Or it reports a deadlock, as PEs may now disagree on who writes a tile.
    """
    chance = random.Random(seed)
    steps = [_damage(_damage(step, chance), chance) for step in scene.steps]
    memory = bytes(scene.before)
    if scene.pes == 1:
        assert 0 < len(tiles.run(pto, steps, memory=memory).traps) < len(steps)
        return
    steps = [part for step in steps for part in (_fresh_start(step), step)]
    result = pto.run(tiles.program(steps, scene.pes, 8), "-smp", scene.pes,
                     "-d", "guest_errors", *tiles.with_memory(pto, memory))
    assert "BUNDLE_TRAP" in result.stderr
    assert result.returncode == ("deadlock: " in result.stderr), result.stderr
