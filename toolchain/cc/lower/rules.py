# SPDX-License-Identifier: GPL-2.0-or-later
"""What each RISC-V instruction becomes, in the notation of ops.parse_ops.

{0}, {1}... are its operands; 'N(R)' counts as the two operands R and N.
A rule must use the last operand, or the instruction is refused.
Control transfers become branch, jump, call and return, which flow.py turns
into block starts.
"""

import re
from functools import partial
from collections.abc import Callable, Iterator

from .ops import DEVICES, LOADS, READS, STORES, WRITES, size_of_access

Rule = str | Callable[..., str]


def _same(names: str, operands: str) -> dict[str, Rule]:
    return {name: f'{name} {operands}' for name in names.split()}


def _rotate(first: str, second: str) -> str:
    return (f'{first} %0 {{1}} {{2}}; sub %1 zero {{2}};'
            f'{second} %1 {{1}} %1; or {{0}} %0 %1')


def _field(name: str) -> Rule:
    return lambda to, source, high, low: (
        f'{name} {to} {source} {low} {int(high) - int(low) + 1}')


def _shift_unsigned_word(to: str, source: str, amount: str) -> str:
    if int(amount) >= 32:
        return f'slli {to} {source} {amount}'
    return f'add {to} zero {source} .uw <<{amount}'


def _below(to: str, source: str, limit: str) -> str:
    if int(limit) < 0:
        return f'li %0 {limit}; cmp.ltu {to} {source} %0'
    return f'cmp.ltui {to} {source} {limit}'


_BIT = 'li %0 1; sll %0 %0 {2};'
_HALVES = 'sext.h %0 {1}; sext.h %1 {2};'
# 0xff in each byte that is not zero.
_NONZERO_BYTES = ('li %0 0x7f7f7f7f; hl.bfi %0 %0 %0 32 32; and %1 {1} %0;'
                  'add %1 %1 %0; or %1 %1 {1}; and %1 %1 %0 .not;'
                  'srli %1 %1 7; li %0 255;')

_INTEGER: dict[str, Rule] = {
    **_same('add addw sub subw and or xor sll sllw srl srlw sra sraw '
            'addi addiw andi ori xori slli slliw srli srliw srai sraiw '
            'mul mulw div divu divw divuw rem remu remw remuw '
            'min minu max maxu', '{0} {1} {2}'),
    **_same('li mv sext.b sext.h sext.w zext.b zext.h zext.w', '{0} {1}'),
    'lui': lambda to, high: f'li {to} {(int(high) ^ 0x80000) - 0x80000 << 12}',
    'not': 'xori {0} {1} -1',
    'neg': 'sub {0} zero {1}',
    'negw': 'subw {0} zero {1}',
    'slt': 'cmp.lt {0} {1} {2}',
    'sltu': 'cmp.ltu {0} {1} {2}',
    'slti': 'cmp.lti {0} {1} {2}',
    'sltiu': _below,
    'seqz': 'cmp.eqi {0} {1} 0',
    'snez': 'cmp.nei {0} {1} 0',
    'sltz': 'cmp.lti {0} {1} 0',
    'sgtz': 'cmp.gei {0} {1} 1',
    'mulh': 'hl.mul zero,{0} {1} {2}',
    'mulhu': 'hl.mulu zero,{0} {1} {2}',
    'mulhsu': 'hl.mulu zero,%0 {1} {2}; srai %1 {1} 63; and %1 %1 {2};'
              'sub {0} %0 %1',
    **{f'sh{n}add{suffix}': f'add {{0}} {{2}} {{1}} {suffix} <<{n}'
       for n in (1, 2, 3) for suffix in ('', '.uw')},
    'add.uw': 'add {0} {2} {1} .uw',
    'slli.uw': _shift_unsigned_word,
    'andn': 'and {0} {1} {2} .not',
    'orn': 'or {0} {1} {2} .not',
    'xnor': 'xor {0} {1} {2} .not',
    **{riscv + suffix: f'{name} {{0}} {{1}} 0 {bits}'
       for riscv, name in (('clz', 'clz'), ('ctz', 'ctz'), ('cpop', 'bcnt'))
       for suffix, bits in (('', 64), ('w', 32))},
    'th.ff1': 'clz {0} {1} 0 64',
    'th.ff0': 'xori %0 {1} -1; clz {0} %0 0 64',
    **dict.fromkeys(('rev8', 'th.rev'), 'rev {0} {1} 0 64'),
    'th.revw': 'rev %0 {1} 0 32; sext.w {0} %0',
    'orc.b': _NONZERO_BYTES + 'mul {0} %1 %0',
    'th.tstnbz': _NONZERO_BYTES + 'mul %1 %1 %0; xori {0} %1 -1',
    # A bit field wraps around.
    **dict.fromkeys(('rori', 'th.srri'), 'bxu {0} {1} {2} 64'),
    **dict.fromkeys(('roriw', 'th.srriw'), 'hl.ccatw {0},zero {1} {1} {2}'),
    'ror': _rotate('srl', 'sll'),
    'rol': _rotate('sll', 'srl'),
    'rorw': _rotate('srlw', 'sllw'),
    'rolw': _rotate('sllw', 'srlw'),
    'bset': _BIT + 'or {0} {1} %0',
    'bclr': _BIT + 'and {0} {1} %0 .not',
    'binv': _BIT + 'xor {0} {1} %0',
    'bext': 'srl %0 {1} {2}; andi {0} %0 1',
    'bseti': 'bis {0} {1} {2} 1',
    'bclri': 'bic {0} {1} {2} 1',
    'binvi': lambda to, source, bit: (f'li %0 {1 << int(bit)};'
                                      f'xor {to} {source} %0'),
    'bexti': 'bxu {0} {1} {2} 1',
    'th.ext': _field('bxs'),
    'th.extu': _field('bxu'),
    'th.mvnez': 'csel {0} {2} {1} {0}',
    'th.mveqz': 'csel {0} {2} {0} {1}',
    'th.mula': 'madd {0} {1} {2} {0}',
    'th.mulaw': 'maddw {0} {1} {2} {0}',
    'th.mulah': _HALVES + 'maddw {0} %0 %1 {0}',
    'th.muls': 'mul %0 {1} {2}; sub {0} {0} %0',
    'th.mulsw': 'mul %0 {1} {2}; subw {0} {0} %0',
    'th.mulsh': _HALVES + 'mul %0 %0 %1; subw {0} {0} %0',
}


def _fence(before: str, after: str) -> str:
    """memory.py drops it where the release needs none."""
    classes = {'r': READS, 'w': WRITES, 'i': DEVICES, 'o': DEVICES}
    return 'fence.d - {} {}'.format(*(sum({classes[name] for name in names})
                                      for names in (before, after)))


_CONTROL: dict[str, Rule] = {
    **{f'b{test}': f'setc.{test} - {{0}} {{1}}; branch - @{{2}}'
       for test in ('eq', 'ne', 'lt', 'ge', 'ltu', 'geu')},
    **{f'b{test}z': f'setc.{test} - {{0}} zero; branch - @{{1}}'
       for test in ('eq', 'ne', 'lt', 'ge')},
    'blez': 'setc.ge - zero {0}; branch - @{1}',
    'bgtz': 'setc.lt - zero {0}; branch - @{1}',
    **dict.fromkeys(('j', 'tail'), 'jump - @{0}'),
    'jump': lambda target, scratch: f'jump - @{target}',
    'jr': 'setc.tgt - {0}; jump -',
    'call': 'call - @{0}',
    'jalr': 'setc.tgt - {0}; call -',
    # Not RISC-V's: to the address in a word of addresses.Symbols' pool.
    'call.via': 'ld.pcr %0 @{0}; setc.tgt - %0; call -',
    'tail.via': 'ld.pcr %0 @{0}; setc.tgt - %0; jump -',
    'ret': 'return -',
    **dict.fromkeys(('unimp', 'ebreak'), 'c.ebreak -'),
    'fence': _fence,
    'fence.tso': _fence('r', 'rw'),
    'rdcycle': 'ssrget {0} @CYCLE',
    'rdtime': 'ssrget {0} @TIME',
}


def _stepping(template: str) -> Rule:
    return lambda value, base, step, scale: template.format(
        value, base, int(step) << int(scale))


def _indexed_store(name: str, mod: str) -> Rule:
    def rule(value: str, base: str, index: str, shift: str) -> str:
        address = f'{base} {index} {mod} <<{shift}'
        if 1 << int(shift) in (1, size_of_access(name)):
            return f'{name} - {value} {address}'
        return f'add %0 {address}; {name}i - {value} %0 0'
    return rule


def _memory() -> Iterator[tuple[str, Rule]]:
    indexes = (('r', ''), ('ur', '.uw'))
    steps = (('ia', 'po'), ('ib', 'pr'))
    for name in LOADS:
        yield name, f'{name}i {{0}} {{1}} {{2}}'
        for index, mod in indexes:
            yield (f'th.l{index}{name[1:]}',
                   f'{name} {{0}} {{1}} {{2}} {mod} <<{{3}}')
        for riscv, when in steps:
            yield (f'th.{name}{riscv}',
                   _stepping(f'{name}i.{when} {{0}},{{1}} {{1}} {{2}}'))
    for name in STORES:
        yield name, f'{name}i - {{0}} {{1}} {{2}}'
        for index, mod in indexes:
            yield f'th.s{index}{name[1:]}', _indexed_store(name, mod)
        for riscv, when in steps:
            yield (f'th.{name}{riscv}',
                   _stepping(f'{name}i.{when} {{1}} {{0}} {{1}} {{2}}'))


def _atomics() -> Iterator[tuple[str, Rule]]:
    """The text of each is its mnemonic."""
    for size in 'wd':
        names = {'swap': f'swap{size}',
                 **{name: f'l{size}.{name}'
                    for name in ('add', 'and', 'or', 'xor')},
                 **{name + suffix: f'l{size}.{sign}{name}'
                    for name in ('min', 'max')
                    for suffix, sign in (('', 's'), ('u', 'u'))}}
        for order in ('', '.aq', '.rl', '.aqrl'):
            yield f'lr.{size}{order}', f'atomic {{0}} {{1}} @lr.{size}{order}'
            yield (f'sc.{size}{order}',
                   f'conditional {{0}} {{1}} {{2}} @sc.{size}{order}')
            # Not RISC-V's: a store if memory still has what was loaded.
            yield (f'cas.{size}{order}',
                   f'atomic %0 {{3}} {{1}} {{2}} @cas{size}{order};'
                   f'sub{"w" * (size == "w")} {{0}} %0 {{1}}')
            for riscv, name in names.items():
                yield (f'amo{riscv}.{size}{order}',
                       f'atomic {{0}} {{2}} {{1}} @{name}{order}')


_MODES = {'rne': 'n', 'rtz': 'z', 'rdn': 'm', 'rup': 'p', 'rmm': 'a'}


class _Format:
    def __init__(self, letter: str, exponent: int, fraction: int) -> None:
        self.letter = letter
        self.exponent = exponent
        self.fraction = fraction
        self.sign = exponent + fraction

    def with_sign(self, to: str, value: str, signs: str) -> str:
        return (f'srli %3 {signs} {self.sign};'
                f'hl.bfi {to} {value} %3 {self.sign} 1')

    def classify(self) -> str:
        """1 << class: 4 to 7 for +0 to +inf, mirrored if negative; NaNs."""
        magnitude = f'slli %0 {{1}} {64 - self.sign};'
        ones = (1 << self.exponent) - 1
        return (f'{magnitude} cmp.nei %1 %0 0;'
                f'bxu %2 {{1}} {self.fraction} {self.exponent};'
                'cmp.nei %3 %2 0; add %1 %1 %3;'
                f'cmp.eqi %3 %2 {ones}; add %1 %1 %3; addi %1 %1 4;'
                f'bxs %2 {{1}} {self.sign} 1; andi %2 %2 7; xor %1 %1 %2;'
                f'{magnitude} li %3 {ones << 64 - self.exponent};'
                'cmp.ltu %3 %3 %0;'
                f'bxu %2 {{1}} {self.fraction - 1} 1; addi %2 %2 8;'
                'csel %1 %3 %2 %1; li %0 1; sll {0} %0 %1')

    def round_in_current_mode(self, source: str) -> str:
        """Into %0: add and take away a number that leaves no fraction."""
        whole = (1 << self.exponent - 1) - 1 + self.fraction
        return (f'bxu %0 {source} {self.fraction} {self.exponent};'
                f'cmp.ltui %0 %0 {whole}; li %1 {whole << self.fraction};'
                f'csel %1 %0 %1 zero; {self.with_sign("%1", "%1", source)};'
                f'fadd.f{self.letter} %0 {source} %1;'
                f'fsub.f{self.letter} %0 %0 %1;')

    def to_integer(self, integer: str, to: str, source: str,
                   mode: str = 'dyn') -> str:
        text = ''
        if mode == 'dyn':
            text = self.round_in_current_mode(source)
            source, mode = '%0', 'rtz'
        text += f'fcvt{_MODES[mode]}.f{self.letter}2{integer} '
        # clang counts on every word being sign-extended.
        return text + (f'%0 {source}; sext.w {to} %0' if integer == 'uw'
                       else f'{to} {source}')

    def to_nearest_in_range(self, integer: str, to: str, source: str,
                            *mode: str) -> str:
        """PTO gives the least signed or the greatest unsigned number."""
        text = (f'{self.to_integer(integer, "%4", source, *mode)};'
                f'bxs %1 {source} {self.sign} 1;')
        if integer[0] == 'u':
            return f'{text} and {to} %4 %1 .not'
        return f'{text} srai %2 %4 63; and %1 %2 %1 .not; xor {to} %4 %1'

    def from_integer(self, integer: str, to: str, source: str,
                     mode: str = '') -> str:
        """clang names a rounding mode only where the result is exact."""
        return f'{integer[0]}cvtf.{integer}2f{self.letter} {to} {source}'

    def rules(self) -> Iterator[tuple[str, Rule]]:
        f = self.letter
        for names, operands in (('fabs fsqrt', '{1}'),
                                ('fadd fsub fmul fdiv fmin fmax feq',
                                 '{1} {2}'),
                                ('fmadd fmsub fnmadd fnmsub', '{1} {2} {3}')):
            for name in names.split():
                yield f'{name}.{f}', f'{name}.f{f} {{0}} {operands}'
        yield f'flt.{f}', f'flts.f{f} {{0}} {{1}} {{2}}'
        yield f'fle.{f}', f'fges.f{f} {{0}} {{2}} {{1}}'
        yield f'fmv.{f}', 'mv {0} {1}'
        yield f'fneg.{f}', f'li %0 {1 << self.sign}; xor {{0}} {{1}} %0'
        yield f'fsgnj.{f}', self.with_sign('{0}', '{1}', '{2}')
        for name, signs in (('n', 'xori %0 {2} -1;'),
                            ('x', 'xor %0 {1} {2};')):
            yield f'fsgnj{name}.{f}', signs + self.with_sign('{0}', '{1}',
                                                             '%0')
        yield f'fclass.{f}', self.classify()
        for riscv, integer in (('w', 'sw'), ('wu', 'uw'), ('l', 'sd'),
                               ('lu', 'ud')):
            yield f'fcvt.{riscv}.{f}', partial(self.to_integer, integer)
            yield (f'fcvt.{riscv}.{f}.sat',
                   partial(self.to_nearest_in_range, integer))
            yield f'fcvt.{f}.{riscv}', partial(self.from_integer, integer)


_STATE = 'ssrget %0 @CORE_STATE;'
_READ_CSR = {
    # The flags are only ever saved and put back, so their order is no matter.
    'fflags': _STATE + 'bxu {0} %0 32 5',
    # FLT_ROUNDS. The constant lists RISC-V's number for each of PTO's modes.
    'frm': _STATE + 'bxu %0 %0 37 3; slli %0 %0 2; li %1 0x1320;'
                    'srl %0 %1 %0; andi {0} %0 7',
}
_WRITE_CSR = {
    'fflags': _STATE + 'hl.bfi %0 %0 {0} 32 5; ssrset - %0 @CORE_STATE',
}
_FLOAT: dict[str, Rule] = {
    **dict(_Format('s', 8, 23).rules()),
    **dict(_Format('d', 11, 52).rules()),
    'fcvt.s.d': 'fcvt.fd2fs {0} {1}',
    'fcvt.d.s': 'fcvt.fs2fd {0} {1}',
    'csrr': lambda to, name: _READ_CSR[name].format(to),
    'csrw': lambda name, value: _WRITE_CSR[name].format(value),
}

RULES: dict[str, Rule] = {**_INTEGER, **_CONTROL, **_FLOAT,
                          **dict(_memory()), **dict(_atomics())}


def with_saturation(assembly: str) -> str:
    """For code that counts on RISC-V's conversions to saturate."""
    return re.sub(r'\n\tfcvt\.[wl]u?\.[sd](?=\t)', r'\g<0>.sat', assembly)
