# SPDX-License-Identifier: GPL-2.0-or-later
"""One function of clang's assembly, read as a list of operations."""

import functools
import re
from typing import Iterator

from .ops import (FROM_RISCV, LOADS, REGISTERS, STORES, TILE_MARKER, Op,
                  Unsupported, parse_ops, size_of_access)
from .rules import RULES

_ADDRESS = re.compile(r'(.*)\((\w+)\)')
_RELOCATION = re.compile(r'%(\w+)\((.*)\)')
_JUMPS = ('call', 'tail', 'j', 'jump')
_DEBUG_REGISTER = re.compile(r'\$x(\d+)')
_BY_NUMBER = {1: 'ra', 2: 'sp', 5: 'x0', 6: 'x1', 7: 'x2', 8: 's0', 9: 's1',
              28: 'x3', **{10 + n: f'a{n}' for n in range(8)},
              **{16 + n: f's{n}' for n in range(2, 9)}}
# How clang prints the operands of an asm statement.
_ASM_OPERAND = re.compile(r'"(?:\\.|[^"\\])*"|(?<![\w.$])t([0-3])(?![\w.$])')
_ASM_MEMORY = re.compile(r'(?<![\w.$#])(-?\d+)\((sp|ra|[asx]\d)\)')
_READ_THREAD_POINTER = 'ssrget %8 @THREAD_PTR;'


def _expand(name: str, operands: list[str]) -> str:
    rule = RULES[name]
    return rule.format(*operands) if isinstance(rule, str) else rule(*operands)


def _with_symbol(name: str, value: str, base: str, operator: str,
                 symbol: str) -> str:
    """The second half of a %hi and %lo pair does the work of both."""
    if operator == 'lo':
        # With an index still to be added, an address may be negative.
        load = 'hl.lis' if '-' in symbol else 'hl.liu'
        if name == 'addi':
            return f'{load} {value} @{symbol}'
        if size_of_access(name) >= 4:       # TPC-relative ones count words
            return f'{name}.pcr {"-" * (name in STORES)} {value} @{symbol}'
        address = f'{load} %0 @{symbol};'
    else:
        address = f'hl.lis %0 @{symbol}-__tls_start; add %0 {base} %0;'
    return address + _expand(name, [value, '%0', '0'])


def _select(name: str, words: list[str]) -> str:
    if name in _JUMPS:
        return _expand(name, words)
    operands = []
    for word in words:
        address = _ADDRESS.fullmatch(word)
        if address and (word[0] != '%' or address[1][-1] == ')'):
            operands += [address[2], address[1] or '0']
        else:
            operands.append(word)
    prefix = _READ_THREAD_POINTER if 'tp' in operands else ''
    operands = ['%8' if word == 'tp' else FROM_RISCV.get(word, word)
                for word in operands]
    relocation = _RELOCATION.fullmatch(operands[-1]) if operands else None
    if not relocation:
        return prefix + _expand(name, operands)
    operator, symbol = relocation.groups()
    if operator in ('hi', 'tprel_hi'):
        return ''
    if operator == 'tprel_add':
        return f'ssrget {operands[0]} @THREAD_PTR'
    if operator in ('lo', 'tprel_lo') and name in ('addi', *LOADS, *STORES):
        return _with_symbol(name, operands[0], operands[1], operator, symbol)
    raise KeyError(operator)


@functools.cache
def _instruction(line: str) -> tuple[Op, ...]:
    name, _, rest = line.partition('#')[0].strip().partition('\t')
    try:
        text = _select(name, rest.split(', ') if rest else [])
    except KeyError:
        raise Unsupported(f"PTO has no code for '{f'{name} {rest}'.strip()}', "
                          'which clang chose here') from None
    ops = parse_ops(text) if text else ()
    for op in ops:
        for register in op.dst + op.src:
            if register not in (*REGISTERS, 'zero') and register[0] != '%':
                raise Unsupported(f'PTO has no register for {register}')
    return ops


def _asm_statement(lines: Iterator[str]) -> Op:
    text = '\n'.join(iter(lines.__next__, '\t#NO_APP'))
    if not text.strip():
        return Op('keep', src=REGISTERS)
    text = _ASM_OPERAND.sub(lambda m: f'x{m[1]}' if m[1] else m[0], text)
    if text.startswith(f'\t{TILE_MARKER}\n'):
        # Unlike a user's asm, a bundle reads only the registers that it names.
        return Op('asm', text=text.partition('\n')[2], src=tuple(
            word for word in re.findall(r'\w+', text) if word in REGISTERS))
    return Op('asm', src=REGISTERS, text=_ASM_MEMORY.sub(r'[\2, \1]', text))


def _directive(line: str) -> Op:
    words = line.split(None, 3)
    if words[0] == '.loc':
        return Op('loc', imm=int(words[2]), width=int(words[1]), text=line)
    if words[0] in ('.cfi_startproc', '.cfi_sections') \
            or not words[0].startswith('.cfi_'):
        return Op('note', text=line)
    return Op('cfi', text=line)


def read_function(text: str) -> list[Op]:
    """A label that control can reach becomes a 'label' operation."""
    ops: list[Op] = []
    lines = iter(text.split('\n'))
    place = None
    for line in lines:
        start = line[:2]
        if start == '\t.':
            if not line.startswith('\t.p2align'):
                ops.append(_directive(line))
                place = ops[-1] if ops[-1].name == 'loc' else place
        elif line == '\t#APP':
            ops.append(_asm_statement(lines))
        elif start == '\t#':
            # The debugger is told that a variable is in these registers.
            ops.append(Op('keep', src=tuple(
                _BY_NUMBER[number]
                for number in map(int, _DEBUG_REGISTER.findall(line))
                if number in _BY_NUMBER)))
        elif start[:1] == '\t':
            try:
                ops += _instruction(line)
            except Unsupported as error:
                raise Unsupported(str(error), place) from None
        elif start[:1] not in ' #':
            label = line.partition(':')[0]
            if label.startswith('.LBB') or 'address taken' in line:
                ops.append(Op('label', text=label))
            else:
                ops.append(Op('note', text=f'{label}:'))
    return ops
