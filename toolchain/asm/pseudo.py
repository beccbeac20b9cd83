# SPDX-License-Identifier: GPL-2.0-or-later
"""Statements that stand for other instructions."""

from collections.abc import Callable, Mapping

from .expr import evaluate, signed
from ..host import ToolError

Symbols = Mapping[str, int]


def _one_step(value: int, destination: str) -> str | None:
    if -16 <= value < 16 and destination.lower() not in ('ra', 'r10'):
        return f'c.movi {value}'
    if abs(value) < 1 << 12:
        return f'{"addi" if value >= 0 else "subi"} zero, {abs(value)}'
    if value == signed(value, 32):
        return f'hl.lis {value}' if value & 0xfff else f'lui {value >> 12}'
    if 0 <= value < 1 << 32:
        return f'hl.liu {value}'
    return None if value & 0xffffffff else f'hl.lui {value >> 32}'


def load_constant(value: int, destination: str) -> list[str]:
    """Uses no register but the destination, and shifts no queue."""
    value = signed(value)
    if step := _one_step(value, destination):
        steps = [step]
    elif destination.lower() in ('t', 'u'):
        raise ToolError(f'{value:#x} takes several instructions, so its '
                        'destination must be a register, not a queue')
    elif not value & 0xff000000:
        steps = [f'hl.lui {value >> 32}',
                 f'hl.addi {destination}, {value & 0xffffff}']
    else:
        # Those two cannot set bits 31:24, so rotate that gap to the bottom.
        bits = value % (1 << 64)
        steps = [f'hl.lui {bits >> 8 & 0xffffffff}',
                 f'hl.addi {destination}, {bits >> 40}',
                 f'bxu {destination}, 24, 64',
                 f'addi {destination}, {bits & 0xff}']
    return [f'{step}, ->{destination}' for step in steps]


def _li(symbols: Symbols, text: str, destination: str) -> list[str]:
    value = evaluate(text, symbols)
    if value is None:
        return [f'hl.lis {text}, ->{destination}']
    return load_constant(value, destination)


def _lla(_: Symbols, symbol: str, destination: str) -> list[str]:
    high = f'{destination}#1' if destination in ('t', 'u', 'T', 'U') \
        else destination
    return [f'addtpc %tpcrel_hi({symbol}), ->{destination}',
            f'addi {high}, %tpcrel_lo({symbol}), ->{destination}']


def _lines(*templates: str) -> Callable[..., list[str]]:
    return lambda _, *operands: [line.format(*operands) for line in templates]


# The operands, with capitals for what varies, and what they become.
PSEUDO: dict[str, tuple[str, Callable[..., list[str]]]] = {
    # The CPU fetches these forms as their two halves.
    'bstart.call': ('TARGET, RETURN, ->ra',
                    _lines('C.BSTART DIRECT, {0}', 'c.setret {1}')),
    'hl.bstart.call': ('TARGET, RETURN, ->ra',
                       _lines('BSTART DIRECT, {0}', 'c.setret {1}')),
    'call': ('TARGET', _lines('BSTART DIRECT, {0}', 'c.setret 1')),
    'ret': ('', _lines('C.BSTART.STD RET', 'C.BSTOP')),
    'nop': ('', _lines('c.movr zero, ->zero')),
    'mov': ('SOURCE, ->DESTINATION', _lines('c.movr {0}, ->{1}')),
    'li': ('NUMBER, ->DESTINATION', _li),
    'la': ('SYMBOL, ->DESTINATION', _lines('hl.liu {0}, ->{1}')),
    'lla': ('SYMBOL, ->DESTINATION', _lla),
}
