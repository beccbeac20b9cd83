# SPDX-License-Identifier: GPL-2.0-or-later
"""Relative names and both ways of counting capacity, against a model."""

import random
from dataclasses import dataclass, replace

import pytest

from support import tiles
from support.tiles import GM, MASKS, bundle, handoff, load, store

CAPACITY = 3072
HANDS = "tumn"
SHAPE = (1, 32)


@dataclass(frozen=True)
class Entry:
    charge: int
    # The steps of its allocation and of its last read so far.
    born: int
    read: int
    slot: bool = False


class Model:
    """Keeps every tile that ever was, and adds up the past at each step."""

    def __init__(self, live):
        self.live = live
        self.window = {hand: [None] * 16 for hand in HANDS}
        self.entries = {}
        self.allocations = []

    def find(self, name):
        return self.window[name[0]][int(name[2:]) - 1]

    def attempt(self, now, reads=(), hand=None, charge=0, slot=None,
                free=None):
        """Returns whether the bundle fits; if not, nothing changes."""
        window = {key: list(value) for key, value in self.window.items()}
        entries = dict(self.entries)
        allocations = self.allocations + [now] * bool(charge)
        leaving = window[hand].pop() if hand else None
        for key in map(self.find, reads):
            # What is shifted out has made room for this very bundle.
            entries[key] = replace(entries[key], read=now - (key == leaving))
        if hand:
            window[hand].insert(0, now)
        for name, key in ((slot, now), (free, None)):
            if name:
                window[name[0]][int(name[2:]) - 1] = key
        if charge:
            entries[now] = Entry(charge, now, now, bool(slot))
        held = [key for keys in window.values() for key in keys
                if key is not None]
        for key in held:
            if entries[key].slot or not self.live:
                entries[key] = replace(entries[key], read=now)

        if any(sum(entry.charge for entry in entries.values()
                   if entry.born <= then <= entry.read) > CAPACITY
               for then in allocations[-200:]):
            return False
        self.window, self.entries = window, entries
        self.allocations = allocations
        return True


def next_bundle(chance, model):
    """Its text, and what it means to the model."""
    names = [f"{hand}#{age + 1}" for hand in HANDS for age in range(16)]
    held = [name for name in names if model.find(name) is not None]
    recent = [name for name in held if int(name[2:]) <= 2] or held
    hand, mask = chance.choice(HANDS), chance.choice(MASKS)
    result = {"hand": hand, "charge": 128 * mask.count("1")}
    kind = chance.random()
    if kind < 0.15 or len(held) < 2:
        return load(hand, GM, mask=mask), result

    first, second = (chance.choice(chance.choice([recent, recent, held]))
                     for _ in range(2))
    vacant = [name for name in names if name not in held]
    if kind < 0.65:
        return bundle("TADD U32", f"B.IOT {first}, {second}, mask={mask}, "
                      f"last, ->{hand}<128B>", shape=SHAPE), {
                          "reads": [first, second], **result}
    if kind < 0.75:
        return store(first, GM), {"reads": [first]}
    if kind < 0.8 and vacant:
        slot = chance.choice(vacant)
        return handoff("TPUSH", first, slot), {
            "reads": [first], "slot": slot,
            "charge": model.entries[model.find(first)].charge}
    if kind < 0.9 and first != second:
        return handoff("TPOP", first, second), {"reads": [first, second],
                                                "free": first}
    return handoff("TFREE", first), {"free": first}


@pytest.mark.parametrize("accounting", ["allocated", "live"])
def test_fuzz_capacity_against_a_model(pto, seeds, accounting):
    for seed in seeds(2):
        chance, model = random.Random(seed), Model(accounting == "live")
        steps, refused = [], []
        while len(steps) < 600 and len(refused) < 120:
            text, meaning = next_bundle(chance, model)
            if not model.attempt(len(steps), **meaning):
                refused.append(len(steps))
            steps.append(text)

        out = tiles.run(pto, steps, "-M", f"virt,tile-capacity={CAPACITY}",
                        "-cpu", f"max,tile-accounting={accounting}")
        assert refused and [trap.step for trap in out.traps] == refused, seed


def test_a_late_read_proves_an_excess_of_long_ago(pto):
    """The peak is still known after thousands of smaller ones."""
    many = f"""
        C.BSTART.STD; li 5000, ->s1
    1:  {load("m", GM)}
        C.BSTART COND, 1b; subi s1, 1, ->s1; setc.ne s1, zero
    """
    out = tiles.run(pto, [load("t", GM, size=256), load("u", GM),
                          load("n", GM, size=1024), many,
                          store("u#1", GM), store("t#1", GM)],
                    "-M", "virt,tile-capacity=1280")
    assert [trap.step for trap in out.traps] == [5]
    assert ("TSTORE: reading t#1 shows that 1408 bytes were live at once, "
            "of 1280") in out.stderr


def test_shared_tiles_count_against_every_pe(pto):
    out = tiles.run(pto, [
        load("S0", GM, mask="1111", size=256),
        load("t", GM, mask="0010"), load("t", GM, mask="0010")],
        "-M", "virt,tile-capacity=1152", "-cpu", "v0.58.3,compat=on", pes=4)
    assert out.traps == tiles.on_all(2, "BUNDLE_TRAP")
    assert "128 bytes more, with 128 Local and 1024 Shared" in out.stderr
