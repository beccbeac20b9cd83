# SPDX-License-Identifier: GPL-2.0-or-later
"""Last use and the two pools of release 0.59.1."""

import re
from dataclasses import dataclass

import numpy as np
import pytest

from support import tiles
from support.board import SPIN
from support.tiles import GM, Trap, bundle, handoff, load, store
from support.trials import STRICT, Trial, binding

SIZES = [128, 256, 1024, 4096]


@dataclass
class Tile:
    size: int
    values: np.ndarray | None  # None once it is consumed


class Hands:
    """Random bundles, and what the strict model makes of them."""

    def __init__(self, trial, capacity):
        self.trial, self.capacity = trial, capacity
        self.hands = {hand: [] for hand in "tu"}

    def tile(self, name):
        hand, age = self.hands[name[0]], int(name[2:].removesuffix(".reuse"))
        return hand[age - 1] if age <= len(hand) else None

    def name(self, size=None):
        """Mostly that of a tile that can be read."""
        chance = self.trial.chance
        names = [f"{hand}#{age}" for hand in "tu" for age in range(1, 17)]
        tiles = {name: self.tile(name) for name in names}
        if size:
            names = [name for name in names
                     if not tiles[name] or tiles[name].size == size]
        whole = [name for name in names
                 if tiles[name] and tiles[name].values is not None]
        return (chance.choice(whole if whole and chance.random() < 0.9
                              else names) + chance.choice(["", ".reuse"]))

    def refusal(self, sources, hand, size):
        for tile in map(self.tile, sources):
            if not tile or tile.values is None:
                return "consumed" if tile else "allocated"
        staying = [tile for name, tiles in self.hands.items()
                   for tile in tiles[:16 - (name == hand)]]
        charge = sum(tile.size for tile in staying if tile.values is not None)
        return "capacity" if hand and charge + size > self.capacity else None

    def commit(self, sources, hand, size, values):
        kept = [self.tile(name) for name in sources if name.endswith(".reuse")]
        for tile in map(self.tile, sources):
            if not any(tile is other for other in kept):
                tile.values = None
        if hand:
            self.hands[hand] = [Tile(size, values), *self.hands[hand][:15]]

    def load(self):
        trial = self.trial
        hand, size = trial.chance.choice("tu"), trial.chance.choice(SIZES)
        values = trial.bits("U32", 1, 4)
        refused = trial.count(self.refusal([], hand, size))
        trial.step(trial.loading("U32", "ND", (1, 4),
                                 binding([], f"{hand}<{size}>")),
                   *trial.place(values, "U32"), refused=refused)
        if not refused:
            self.commit([], hand, size, values)

    def add(self):
        hand, first = self.trial.chance.choice("tu"), self.name()
        size = self.tile(first).size if self.tile(first) else 128
        sources = [first, self.name(size) if self.tile(first) else first]
        refused = self.trial.count(self.refusal(sources, hand, size))
        self.trial.step(bundle("TADD U32", binding(sources, f"{hand}<{size}>"),
                               shape=(1, 4)), refused=refused)
        if not refused:
            a, b = (self.tile(name).values for name in sources)
            self.commit(sources, hand, size, (a + b) % 2**32)

    def store(self):
        name = self.name()
        if refused := self.trial.count(self.refusal([name], None, 0)):
            self.trial.step(bundle("TSTORE U32", binding([name])),
                            refused=refused)
        else:
            self.trial.expect(name, self.tile(name).values, "U32")
            self.commit([name], None, 0, None)


@pytest.mark.parametrize("capacity", [8192, 32768])
def test_random_uses(pto59, capacity):
    trial = Trial(capacity)
    hands = Hands(trial, capacity)
    for _ in range(300):
        trial.chance.choice([hands.load, hands.add, hands.store])()
    rules = trial.check(pto59, *STRICT,
                        "-M", f"virt,tile-capacity={capacity}").rules
    assert {"allocated", "consumed"} <= set(rules)
    assert "capacity" in rules or capacity > 8192


def big(hand, mask="1111"):
    return load(hand, GM, size=65536, mask=mask)


def test_a_pe_pays_once_for_each_tile_that_is_made_for_it(pto59):
    steps = [big("t"), big("t"), big("t", "1100"), big("t", "1110"),
             big("u"), big("u"), big("u"),
             store("t#4", GM, mask="1000"), big("u", "1100")]
    outcome = tiles.run(pto59, steps, *STRICT, pes=4)
    assert outcome.traps == [
        Trap(pe, step, "BUNDLE_TRAP") for pe, steps in enumerate(
            [(4, 5, 6), (4, 5, 6, 8), (5, 6), (6,)]) for step in steps]
    assert set(outcome.rules) == {"capacity"}


def test_a_last_use_pays_only_for_later_bundles(pto59):
    moved = bundle("TMOV U32", binding(["t#1"], "u<65536>"), shape=(1, 32))
    steps = [*[big("t")] * 4, moved, store("t#2", GM), moved]
    outcome = tiles.run(pto59, steps, *STRICT)
    assert outcome.traps == [Trap(0, 4, "BUNDLE_TRAP")]
    assert "65536 bytes more, with 262144 not yet consumed" in outcome.stderr


@pytest.mark.parametrize("capacity, rules", [(1280, []),
                                             (1279, ["live-capacity"])])
def test_live_accounting_counts_a_consumed_tile_until_then(pto59, capacity,
                                                           rules):
    """Tiles that are never read make the running sum overflow."""
    steps = [load("n", GM, size=1024, mask="1111"), load("t", GM, size=256),
             load("u", GM, size=1024), store("u#1", GM), store("t#1", GM),
             load("m", GM, size=1024), store("m#1", GM)]
    outcome = tiles.run(pto59, steps, "-M", f"virt,tile-capacity={capacity}")
    assert outcome.rules == rules


def test_only_the_pes_of_the_mask_consume(pto59):
    steps = [load("t", GM, mask="1111"), store("t#1", GM, mask="0000"),
             store("t#1", GM, mask="1100"), store("t#1", GM, mask="1111")]
    outcome = tiles.run(pto59, steps, pes=4)
    assert outcome.traps == tiles.on_all(3, "BUNDLE_TRAP", pes=[0, 1])
    assert outcome.rules == ["consumed"] * 2


def test_a_report_says_where_the_last_use_was(pto59):
    text = load("t", GM) + store("t#1", GM) + store("t#1", GM) + "C.BSTOP"
    result = pto59.run(pto59.assemble(text, "-g"))
    assert "t#1, U32 1x32, has been consumed [consumed: " in result.stderr
    source = next(pto59.directory.glob("*.s")).read_text().splitlines()
    line = re.search(r"Its last use was in _start at \S+:(\d+)", result.stderr)
    assert source.index("BSTART.TSTORE U32") + 1 == int(line[1])


def test_the_monitor_and_the_trace_show_it(pto59):
    elf = pto59.assemble(load("t", GM, size=256, mask="1111") + load("t", GM)
                         + store("t#2.reuse", GM) + store("t#1", GM)
                         + "C.BSTOP; here:" + SPIN)
    machine = pto59.debug(elf, "-trace", "pto_bundle")
    machine.gdb.run_to(pto59.symbols(elf)["here"])
    assert machine.gdb.monitor("info pto-tiles").splitlines()[1:] == [
        "t#1  U32 1x32, 128 bytes, mask 1000, consumed",
        "t#2  U32 1x32 in 2x32, 256 bytes, mask 1111"]
    assert ("in each of two pools; Local tiles hold 256, Shared 0"
            in machine.gdb.monitor("info pto-tiles"))
    assert re.findall(r"TSTORE (\S+),", machine.stderr) == ["t#2.reuse", "t#1"]


def test_handoff(pto59):
    """Only TPUSH's source can be consumed, and that leaves a free slot."""
    steps = [
        load("t", GM), load("t", GM + 128), load("u", GM + 256),
        handoff("TPUSH", "t#2.reuse", "n#1"), handoff("TPUSH", "t#1", "n#2"),
        store("t#1", GM),
        handoff("TPOP", "n#2", "t#1"),
        handoff("TPOP", "n#2", "u#1"), store("u#1.reuse", GM + 1024),
        handoff("TPUSH", "u#1", "t#1"), store("t#1", GM + 2048),
        store("n#1", GM + 3072), handoff("TPOP", "n#1", "t#2"),
        handoff("TFREE", "n#1"), handoff("TFREE", "n#1"),
        bundle("TFREE U32", binding(["t#2"]), shape=(1,)),
        bundle("TFREE U32", binding(["t#2"]), "B.SUBVIEW 0, zero, 0, 1"),
        load("m", GM, size=512), store("t#2", GM + 4096)]
    outcome = tiles.run(pto59, steps, "-cpu", "v0.59.1,compat=on,handoff=on",
                        "-M", "virt,tile-capacity=640")
    assert [trap.step for trap in outcome.traps] == [5, 6, 12, 14, 15, 16]
    assert outcome.rules == ["consumed"] * 3 + ["allocated"] + [
        "handoff-header"] * 2
    outcome.expect((1024, 128, 128), (2048, 128, 128), (3072, 0, 128),
                   (4096, 0, 128))
