# SPDX-License-Identifier: GPL-2.0-or-later
"""asm statements: their operands, which clang prints as RISC-V's.

Each operand is bracketed in the IR, so that it is found again in clang's
output and nothing that the user wrote is taken for one.
"""

import functools
import re

from .forms import symbol
from .ops import (FROM_RISCV, IN_SYSTEM_REGISTERS, REGISTERS, TILE_MARKER, Op,
                  Unsupported, parse_ops)

_STATEMENT = r'( asm (?:\w+ )*)"([^"\n]+)", "([^"\n]*)"(?=\((.*))'
_REFERENCE = r'\$(?:\$|(\d+)|\{(\d+)(:\w)?\})'
# In front is '=' for a result, or 'i' for what is no register.
_OPERAND = '\x01([=i]?)\x02([^\x03]*)\x03'
_AGGREGATE = r'elementtype\(([%[{<]|\w+128)'
_LETTERS = r'([=&*%]*)([a-zA-Z|]+)'
# What a user who writes x0 to x3 as a clobber may mean, by RISC-V's numbers.
_ALSO_CLOBBERED = {'~{x0}': '{x5}', '~{x1}': '{x6}', '~{x2}': '{x7}',
                   '~{x3}': '{x28}'}
# It stands in for tp or gp where that is an operand.
_PROXY, _RISCV_PROXY = 'x3', '{x28}'


def _narrowed(constraint: str, with_aggregates: bool) -> str:
    """A register if it will do, or else an address that has no offset.

    RISC-V's offsets, and its symbols in them, suit few of PTO's forms.
    """
    parts = re.fullmatch(_LETTERS, constraint)
    if not parts:
        return constraint
    flags, letters = parts.groups()
    letters = letters.replace('p', 'r').replace('X', 'm' if '*' in flags
                                                else 'X')
    needs_memory = '*' in flags and (with_aggregates or '=' not in flags)
    use_register = 'r' in letters and '|' not in letters and not needs_memory
    return flags + re.sub('[mo]', '' if use_register else 'A', letters)


@functools.cache
def _bracketed(template: str, constraints: str, with_aggregates: bool,
               with_proxy: bool) -> str:
    listed = [_narrowed(item, with_aggregates)
              for item in constraints.split(',') if item]

    def bracket(reference: re.Match[str]) -> str:
        number = reference[1] or reference[2]
        if not number or int(number) >= len(listed):
            return reference[0]
        constraint = listed[int(number)]
        if constraint[0] == '=' or constraint.isdigit():
            sign = '='
        elif constraint[0] in '*{' or 'A' in constraint \
                or reference[3] == ':z':
            sign = ''
        else:
            sign = 'i' if constraint[0] == '!' else f'${{{number}:i}}'
        if reference[3] == ':a':
            return rf'[\01{sign}\02${{{number}}}\03]'
        return rf'\01{sign}\02{reference[0]}\03'

    further = [_ALSO_CLOBBERED[item] for item in listed
               if item in _ALSO_CLOBBERED] + [_RISCV_PROXY] * with_proxy
    listed += [f'~{name}' for name in further if name not in constraints]
    return f'"{re.sub(_REFERENCE, bracket, template)}", "{",".join(listed)}"'


def bracket_operands(ir: str) -> str:
    if ' asm ' not in ir:
        return ir
    with_proxy = any(sign in ir for sign in (
        '@llvm.thread.pointer', '!llvm.named.register.', '{x3}', '{x4}'))
    return re.sub(_STATEMENT, lambda match: match[1] + _bracketed(
        match[2], match[3], bool(re.search(_AGGREGATE, match[4])), with_proxy),
        ir)


def read_statement(text: str) -> list[Op]:
    """text is what clang printed."""
    if not text.strip():
        return [Op('keep', src=REGISTERS)]
    # Whether each is written.
    in_system: dict[str, bool] = {}

    def register(name: str, is_written: bool) -> str:
        if name in IN_SYSTEM_REGISTERS:
            in_system[name] = is_written or in_system.get(name, False)
            return _PROXY
        if name not in FROM_RISCV:
            raise Unsupported(f'PTO has no register for {name}')
        return FROM_RISCV[name]

    def operand(match: re.Match[str]) -> str:
        sign, printed = match.groups()
        if sign == 'i' or printed.lstrip('-').isdigit():
            return symbol(printed)
        if printed.startswith('0('):
            return f'[{register(printed[2:-1], False)}]'
        return register(printed, sign == '=')

    plain = re.sub(_OPERAND, operand, text)
    if plain.startswith(f'\t{TILE_MARKER}\n'):
        # Unlike a user's asm, a bundle reads only the registers that it names.
        statement = Op('asm', text=plain.partition('\n')[2], src=tuple(
            word for word in re.findall(r'\w+', plain) if word in REGISTERS))
    else:
        statement = Op('asm', src=REGISTERS, text=plain)
    if not in_system:
        return [statement]
    (name, is_written), *others = in_system.items()
    if others or re.search(r'\b([xt]3|r23)\b', text) \
            or is_written and '.LBB' in text:
        raise Unsupported(f'{name} cannot be an operand of this asm statement;'
                          ' copy it to a variable that is volatile')
    system = IN_SYSTEM_REGISTERS[name]
    return [*parse_ops(f'ssrget {_PROXY} @{system}'), statement,
            *parse_ops(f'ssrset - {_PROXY} @{system}') * is_written]
