# SPDX-License-Identifier: GPL-2.0-or-later
"""One function of clang's assembly, read as a list of operations."""

import functools
import re

from .addresses import FIRST_HALVES, second_half
from .inline_asm import read_statement
from .known import no_code_for
from .ops import (BY_NUMBER, FROM_RISCV, IN_SYSTEM_REGISTERS, REGISTERS, Op,
                  Unsupported, parse_ops)
from .rules import RULES

_RELOCATION = re.compile(r'%(\w+)\((.*)\)')
_JUMPS = ('call', 'tail', 'j', 'jump', 'call.via', 'tail.via')
_DEBUG_REGISTER = r'\$(x\d+)'
# Only this function knows where these are.
_SPILL = re.compile(r'# \d+-byte (Folded )?(Spill|Reload)')
_OWN_REGISTERS = frozenset((*REGISTERS, 'zero',
                            *(f'%{n}' for n in range(10))))
_NOTES = ('.cfi_startproc', '.cfi_sections', '.file', '.type')


def _expand(name: str, operands: list[str]) -> str:
    rule = RULES[name]
    if not isinstance(rule, str):
        return rule(*operands)
    if operands and f'{{{len(operands) - 1}}}' not in rule:
        raise TypeError('an operand would be lost')
    return rule.format(*operands)


def _select(name: str, words: list[str]) -> str:
    if name in _JUMPS:
        return _expand(name, words)
    operands = []
    for word in words:
        if word[-1] != ')' or word[0] == '%' and ')(' not in word:
            operands.append(FROM_RISCV.get(word, word))
        else:
            offset, _, base = word[:-1].rpartition('(')
            operands.append(FROM_RISCV.get(base, base))
            operands += [offset] * bool(offset)
    relocation = _RELOCATION.fullmatch(operands[-1]) \
        if operands and operands[-1][:1] == '%' else None
    if not relocation:
        return _expand(name, operands)
    operator, expression = relocation.groups()
    if operator in FIRST_HALVES and name in ('lui', 'auipc'):
        return ''
    if operator == 'tprel_add':
        return f'mv {operands[0]} tp'
    value, base, _ = operands
    return second_half(name, value, base, operator, expression)


def _through_system_register(ops: tuple[Op, ...], name: str) -> tuple[Op, ...]:
    def renamed(registers: tuple[str, ...]) -> tuple[str, ...]:
        return tuple('%8' if item == name else item for item in registers)

    system = IN_SYSTEM_REGISTERS[name]
    return (*parse_ops(f'ssrget %8 @{system}')
            * any(name in op.src for op in ops),
            *(op.replace(dst=renamed(op.dst), src=renamed(op.src))
              for op in ops),
            *parse_ops(f'ssrset - %8 @{system}')
            * any(name in op.dst for op in ops))


@functools.cache
def _instruction(line: str) -> tuple[Op, ...]:
    if '"' in line and not re.fullmatch(r'[^"]*"[^\s"#;,()]+"[^"]*', line):
        raise Unsupported(f"the symbol in '{line.strip()}' has a character "
                          "that PTO's assembler cannot take")
    name, _, rest = line.partition('#')[0].strip().partition('\t')
    try:
        text = _select(name, rest.split(', ') if rest else [])
        ops = parse_ops(text) if text else ()
    except (LookupError, TypeError, ValueError):
        raise no_code_for(line) from None
    if '-byte ' in line and _SPILL.search(line):
        ops = tuple(op.replace(scope='private') for op in ops)
    used: tuple[str, ...] = ()
    for op in ops:
        used += op.dst + op.src
    if _OWN_REGISTERS.issuperset(used):
        return ops
    strange = set(used) - _OWN_REGISTERS
    if strange <= {'s9', 's10', 's11'} and ' Folded ' in line:
        return ()   # saved for the caller's sake, who has none of them either
    register = min(strange - IN_SYSTEM_REGISTERS.keys() or strange)
    if register not in IN_SYSTEM_REGISTERS or len(strange) > 1:
        raise Unsupported(f'PTO has no register for {register}')
    return _through_system_register(ops, register)


@functools.cache
def _directive(line: str) -> Op:
    words = line.split(None, 3)
    if words[0] == '.loc':
        return Op('loc', imm=int(words[2]), width=int(words[1]), text=line)
    if words[0] in _NOTES:
        return Op('note', text=line)
    if not words[0].startswith('.cfi_'):
        raise no_code_for(line)
    return Op('cfi', text=line)


def read_function(text: str) -> list[Op]:
    """A label that control can reach becomes a 'label' operation."""
    ops: list[Op] = []
    lines = iter(text.split('\n'))
    place = None
    try:
        for line in lines:
            start = line[:2]
            if start == '\t.':
                if not line.startswith('\t.p2align'):
                    ops.append(op := _directive(line))
                    place = op if op.name == 'loc' else place
            elif line == '\t#APP':
                ops += read_statement(
                    '\n'.join(iter(lines.__next__, '\t#NO_APP')))
            elif start == '\t#':
                # The debugger is told that a variable is in these registers.
                ops.append(Op('keep', src=tuple(
                    BY_NUMBER[name]
                    for name in re.findall(_DEBUG_REGISTER, line)
                    if name in BY_NUMBER)))
            elif start[:1] == '\t':
                ops += _instruction(line)
            elif start[:1] not in ' #':
                label = line.partition(':')[0]
                if label.startswith('.LBB') or 'address taken' in line:
                    ops.append(Op('label', text=label))
                else:
                    ops.append(Op('note', text=f'{label}:'))
    except Unsupported as error:
        raise Unsupported(str(error), place) from None
    return ops
