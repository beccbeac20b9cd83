# SPDX-License-Identifier: GPL-2.0-or-later
"""Prologues become FENTRY, and epilogues FEXIT or FRET.

clang saves ra, s0, s1... downwards from the top of the frame, as these do.
Only a variadic function has something above them: its unnamed arguments.
"""

from collections.abc import Iterable

from ...record import Record
from .ops import SAVED, SILENT, Op

_SLOT = 8
_STACK_ALIGNMENT = 16
_STACK = ('sp',)


class _Saves(Record):
    """Registers in the order of their slots, and where their ops stand."""
    registers: tuple[str, ...]
    places: list[int]
    above: int


def stack_step(op: Op) -> int:
    return op.imm if op.name == 'addi' and op.dst == op.src == _STACK else 0


def _find_saves(ops: list[Op], places: Iterable[int], name: str,
                size: int) -> _Saves | None:
    """The run of stores or loads that one frame instruction can stand for."""
    direction = 1 if name == 'sdi' else -1
    run: list[tuple[int, int, int]] = []
    for place in places:
        op = ops[place]
        if op.name in SILENT:
            continue
        register, *base = op.dst + op.src or ('',)
        if op.name != name or base != ['sp'] or register not in SAVED \
                or op.imm % _SLOT:
            break
        number = SAVED.index(register)
        if run and (number, op.imm) != (run[-1][0] + direction,
                                        run[-1][1] - direction * _SLOT):
            break
        run.append((number, op.imm, place))
    if not run:
        return None
    run.sort()
    above = size - _SLOT - run[0][1]
    if above < 0 or above % _STACK_ALIGNMENT or run[-1][1] < 0:
        return None
    return _Saves(tuple(SAVED[number] for number, _, _ in run),
                  [place for _, _, place in run], above)


def _move_stack(step: int) -> list[Op]:
    return [Op('addi', _STACK, _STACK, step)] if step else []


def _enter(ops: list[Op], at: int, size: int) -> dict[int, list[Op]]:
    saves = _find_saves(ops, range(at + 1, len(ops)), 'sdi', size)
    if not saves:
        return {}
    code = _move_stack(-saves.above)
    if code and ops[at + 1].name == 'cfi':
        code.append(Op('cfi', text=f'\t.cfi_def_cfa_offset {saves.above}'))
    code.append(Op('FENTRY', _STACK, saves.registers + _STACK,
                   size - saves.above))
    return {**{place: [] for place in saves.places}, at: code}


def _leave(ops: list[Op], at: int, size: int) -> dict[int, list[Op]]:
    saves = _find_saves(ops, range(at - 1, -1, -1), 'ldi', size)
    if not saves:
        return {}
    changes: dict[int, list[Op]] = {place: [] for place in saves.places}
    name = 'FEXIT'
    following = next((place for place in range(at + 1, len(ops))
                      if ops[place].name not in SILENT), at)
    if ops[following].name == 'return' and not saves.above:
        name = 'FRET.STK' if saves.registers[0] == 'ra' else 'FRET.RA'
        changes[following] = []
    changes[at] = [Op(name, saves.registers + _STACK, _STACK,
                      size - saves.above, saves.above),
                   *_move_stack(saves.above)]
    return changes


def use_frame_instructions(ops: list[Op]) -> list[Op]:
    """Each has its size in imm; FEXIT has what remains above it in width."""
    changes: dict[int, list[Op]] = {}
    for at, op in enumerate(ops):
        if op.dst == _STACK and (step := stack_step(op)):
            changes |= (_enter if step < 0 else _leave)(ops, at, abs(step))
    result: list[Op] = []
    start = 0
    for at in sorted(changes):
        result += ops[start:at] + changes[at]
        start = at + 1
    return result + ops[start:]
