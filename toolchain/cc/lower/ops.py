# SPDX-License-Identifier: GPL-2.0-or-later
"""The operations and blocks that every pass of the lowering works on."""

import operator

from ...asm.expr import signed
from ...isa import tables

# clang's name for each register that it may use.
FROM_RISCV = {register.riscv_name: register.name
              for register in tables.registers()}
# In the order of their numbers, which is that of a frame's slots.
REGISTERS = tuple(name for name in FROM_RISCV.values() if name != 'zero')
ARGUMENTS = tuple(name for name in REGISTERS if name[0] == 'a')
SAVED = ('ra', *(name for name in REGISTERS
                 if name[0] == 's' and name != 'sp'))
LOST_IN_CALL = frozenset(REGISTERS) - {'sp', *SAVED[1:]}
# The IR has RISC-V's numbers.
BY_NUMBER = {f'x{register.riscv_number}': register.name
             for register in tables.registers() if register.name != 'zero'}
IN_SYSTEM_REGISTERS = {'tp': 'THREAD_PTR', 'gp': 'GLOBAL_PTR'}

SIZES = {'b': 1, 'h': 2, 'w': 4, 'd': 8}
LOADS = ('lb', 'lbu', 'lh', 'lhu', 'lw', 'lwu', 'ld')
STORES = ('sb', 'sh', 'sw', 'sd')
# The classes of access that a fence names.
READS, WRITES, DEVICES = 1, 2, 4
# These can extend, invert and shift their right source.
ALU = tuple(name + width for name in ('add', 'sub', 'and', 'or', 'xor')
            for width in ('', 'w'))
INVERSE = {'eq': 'ne', 'ne': 'eq', 'lt': 'ge', 'ge': 'lt',
           'ltu': 'geu', 'geu': 'ltu'}
COMPARISONS = {f'{family}.{test}': (family, test)
               for family in ('setc', 'cmp') for test in INVERSE}
LONG_IMMEDIATE = 24     # bits, in the HL. forms
# What the asm statements of <pto/tile.h> start with.
TILE_MARKER = '.pto.tile'

# Operations that make no code:
#   note    a label or directive that only has to keep its place
#   loc     a .loc directive: imm is the line, and width the file's number
#   cfi     a .cfi directive
#   keep    its sources must be in their own registers here
SILENT = frozenset(('note', 'loc', 'cfi', 'keep'))


class Op:
    """A PTO instruction before its form is chosen. It is never changed.

    Immediates are signed and of any size.  A register named %N is a temporary
    of one expansion, which is sure to get a queue entry.
    """
    # Every pass reads these, which takes three times as long in a NamedTuple.
    __slots__ = ('name', 'dst', 'src', 'imm', 'width', 'mod', 'shift', 'text',
                 'scope')

    def __init__(self, name: str, dst: tuple[str, ...] = (),
                 src: tuple[str, ...] = (), imm: int = 0, width: int = 0,
                 mod: str = '', shift: int = 0, text: str = '',
                 scope: str = '') -> None:
        self.name = name
        self.dst = dst
        self.src = src
        self.imm = imm
        self.width = width      # of a bit field that starts at imm
        self.mod = mod          # .sw, .uw or .not, for the last source
        self.shift = shift      # likewise
        self.text = text        # a symbol, or the whole line
        self.scope = scope      # of an access

    def replace(self, **changes: object) -> 'Op':
        op = Op(*values_of(self))
        for field, value in changes.items():
            setattr(op, field, value)
        return op


values_of = operator.attrgetter(*Op.__slots__)


class Kind:
    """How a block starts, and so where control goes after it.

    An enum's members take ten times as long to find.
    """
    FALL = 'fall'
    SYSTEM = 'system'
    COND = 'cond'
    DIRECT = 'direct'
    CALL = 'call'           # of the target, or else of a register
    INDIRECT = 'indirect'
    RETURN = 'return'
    COMMAND = 'command'     # FENTRY or FEXIT: a block in itself
    FRET = 'fret'
    ASM = 'asm'


class Block:
    def __init__(self, kind: str = Kind.FALL, target: str = '',
                 labels: list[str] | None = None, ops: list[Op] | None = None,
                 successors: list['Block'] | None = None) -> None:
        self.kind = kind
        self.target = target
        self.labels = labels or []
        self.ops = ops or []
        self.successors = successors or []
        self.live_out: frozenset[str] = frozenset()

    def is_empty(self) -> bool:
        for op in reversed(self.ops):
            if op.name not in SILENT:
                return False
        return True


class Unsupported(Exception):
    """Something that has no PTO code, and the last .loc before it."""

    def __init__(self, cause: str, place: Op | None = None) -> None:
        super().__init__(cause)
        self.place = place


def size_of_access(name: str) -> int:
    return SIZES[name[1]]


def fits(value: int, bits: int, unsigned: bool = False) -> bool:
    return not value >> bits if unsigned else -1 <= value >> bits - 1 <= 0


def parse_ops(text: str) -> tuple[Op, ...]:
    """Read 'NAME DESTINATIONS SOURCE... NUMBER...; ...', as the tables have.

    Destinations are joined by commas, and '-' is none.
    """
    ops = []
    for statement in text.split(';'):
        name, targets, *words = statement.split()
        sources, numbers = [], []
        mod, shift, symbol = '', 0, ''
        for word in words:
            if word[0] not in '.<@-0123456789':
                sources.append(word)
            elif word[0] == '.':
                mod = word
            elif word[0] == '<':
                shift = int(word[2:])
            elif word[0] == '@':
                symbol = word[1:]
            else:
                numbers.append(signed(int(word, 0)))
        numbers += 0, 0
        ops.append(Op(name, tuple(targets.split(',')) if targets != '-'
                      else (), tuple(sources), numbers[0], numbers[1], mod,
                      shift, symbol))
    return tuple(ops)
