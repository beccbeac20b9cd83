# SPDX-License-Identifier: GPL-2.0-or-later
"""The addresses of symbols, in each of clang's code models.

RISC-V makes one in two halves.  Here the second half does the work of both:
absolutely where clang's is absolute, which reaches 4 GiB, and from TPC where
clang's is from the PC.
"""

import re

from .ops import LOADS, STORES, Block, Kind, Op, size_of_access

FIRST_HALVES = frozenset(('hi', 'tprel_hi', 'pcrel_hi', 'got_pcrel_hi'))
# With -g, labels and directives may come between the two.
_ANCHOR = (r'(\.Lpcrel_hi\d+):\n((?:[ \t]*[.#].*\n)*'
           r'\tauipc\t\w+, %(\w+)_hi\((.*)\))')
_POOL = '.L.address'


def _split(expression: str) -> tuple[str, int]:
    offset = re.search(r'[-+]\d+$', expression)
    return (expression[:offset.start()], int(offset[0])) if offset \
        else (expression, 0)


def address_into(register: str, operator: str, expression: str,
                 base: str) -> str:
    """operator is that of the second half, and base holds the first."""
    if operator == 'tprel_lo':
        return (f'hl.lis %0 @{expression}-__tls_start;'
                f'add {register} {base} %0')
    if operator in ('pcrel_lo', 'got_pcrel_lo'):
        return (f'addtpc %0 @%tpcrel_hi({expression});'
                f'addi.low {register} %0 @%tpcrel_lo({expression})')
    if operator not in ('lo', 'weak_lo'):
        raise KeyError(operator)
    name, offset = _split(expression)
    if offset >= 0:
        return f'hl.liu {register} @{expression}'
    # With an index still to be added, the sum may be negative.
    return f'hl.liu %0 @{name}; li %1 {offset}; add {register} %0 %1'


def second_half(name: str, value: str, base: str, operator: str,
                expression: str) -> str:
    if name == 'addi' or (name, operator) == ('ld', 'got_pcrel_lo'):
        return address_into(value, operator, expression, base)
    if name == 'addiw':
        return (f'{address_into("%0", operator, expression, base)};'
                f'sext.w {value} %0')
    if name not in LOADS + STORES:
        raise KeyError(name)
    nothing = '-' * (name in STORES)
    # TPC-relative accesses count words.
    if operator in ('lo', 'pcrel_lo') and size_of_access(name) >= 4 \
            and not _split(expression)[1] % 4:
        return f'{name}.pcr {nothing} {value} @{expression}'
    return (f'{address_into("%0", operator, expression, base)};'
            f'{name}i {nothing} {value} %0 0')


class Symbols:
    """A weak symbol that nothing defines is 0, however far that is from TPC.

    So its address is absolute, or comes from a word of a pool.
    """

    def __init__(self, assembly: str) -> None:
        self._weak = set(re.findall(r'\t\.weak\t(.+)', assembly))
        if self._weak:
            self._weak -= set(re.findall(r'\t\.type\t(.+),@', assembly))
        self._pool: dict[str, str] = {}

    def _word(self, name: str) -> str:
        return self._pool.setdefault(name, f'{_POOL}{len(self._pool)}')

    def _weak_use(self, use: re.Match[str]) -> str:
        if use['callee'] in self._weak:
            return f'\t{use["how"]}.via\t{self._word(use["callee"])}'
        if use['address'] and _split(use['address'])[0] in self._weak:
            return f'%weak_lo({use["address"]})'
        return use[0]

    def name_in_second_halves(self, body: str) -> str:
        """From the PC, clang's name only the label of their first halves."""
        if '\tauipc\t' in body:
            halves = {
                label: f'%pcrel_lo({self._word(name)})'
                if kind == 'got_pcrel' and name in self._weak
                else f'%{kind}_lo({name})'
                for label, _, kind, name in re.findall(_ANCHOR, body)}
            body = re.sub(r'%pcrel_lo\((\.Lpcrel_hi\d+)\)',
                          lambda use: halves[use[1]],
                          re.sub(_ANCHOR, r'\2', body))
        if self._weak:
            body = re.sub(r'(?s:\t#APP\n.*?\t#NO_APP)'
                          r'|\t(?P<how>call|tail)\t(?P<callee>\S+)'
                          r'|%lo\((?P<address>[^)\n]*)\)',
                          self._weak_use, body)
        return body

    def pool(self) -> str:
        return ''.join(f'\t.section\t.rodata{label},"a",@progbits\n'
                       f'\t.p2align\t3\n{label}:\n\t.quad\t{name}\n'
                       for name, label in self._pool.items())


def widen_table_entries(blocks: list[Block], has_other_jumps: bool) -> None:
    """clang extends the sign of an absolute entry, which fails from 2 GiB."""
    for block in blocks:
        if block.kind != Kind.INDIRECT:
            continue
        ops = block.ops
        target = ops[-1].src
        at = next((at for at in range(len(ops) - 1, -1, -1)
                   if target[0] in ops[at].dst), -1)
        if ops[at].name in ('lw', 'lwi'):
            ops[at] = ops[at].replace(name=ops[at].name.replace('w', 'wu'))
        elif not has_other_jumps:
            ops[-1:] = (Op('zext.w', ('%0',), target),
                        ops[-1].replace(src=('%0',)))
