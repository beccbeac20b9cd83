# SPDX-License-Identifier: GPL-2.0-or-later
"""Within a block, merge what PTO does in one instruction and RISC-V in two."""

from .ops import (ALU, COMPARISONS, INVERSE, LOADS, LONG_IMMEDIATE, STORES,
                  Block, Op, fits, size_of_access)

_LONG_OFFSET = 22
_MAX_SHIFT = 31
_COMMUTATIVE = frozenset((*(name for name in ALU if name[0] != 's'),
                          'setc.eq', 'setc.ne', 'cmp.eq', 'cmp.ne'))
_EXTENSIONS = {'sext.w': '.sw', 'zext.w': '.uw'}
_WITH_OFFSET = frozenset(f'{name}i' for name in LOADS + STORES)
_ZERO_TESTS = frozenset(('setc.eq', 'setc.ne', 'cmp.eqi', 'cmp.nei'))
# These have no effect but their result.
_PURE = frozenset(('li', 'hl.liu', 'hl.lis', 'addtpc', 'addi.low', 'mv',
                   'addi', 'addiw', 'slli', 'srli'))


def _into_address(first: Op, access: Op) -> Op | None:
    value = access.src[:-1]
    if first.name == 'addi' and fits(first.imm + access.imm, _LONG_OFFSET):
        return access.replace(src=value + first.src,
                              imm=first.imm + access.imm)
    if first.name == 'add' and not access.imm and not (
            value and 1 << first.shift not in (1,
                                               size_of_access(access.name))):
        return first.replace(name=access.name[:-1], dst=access.dst,
                             src=value + first.src, scope=access.scope)
    return None


def _into_zero_test(first: Op, test: Op) -> Op | None:
    family, _, relation = test.name.removesuffix('i').partition('.')
    if first.name in ('xor', 'sub') and not (first.mod or first.shift):
        return Op(f'{family}.{relation}', test.dst, first.src)
    if first.name in ('xori', 'addi'):
        value = first.imm if first.name == 'xori' else -first.imm
        if fits(value, LONG_IMMEDIATE):
            return Op(f'{family}.{relation}i', test.dst, first.src, value)
    if first.name in ('and', 'andi') and relation == 'ne' and not first.shift:
        return first.replace(name=f'{family}.{first.name}', dst=test.dst)
    return None


def _into_right_source(first: Op, second: Op) -> Op | None:
    *others, last = second.src
    if second.mod or (last != first.dst[0] and (
            second.shift or second.name not in _COMMUTATIVE)):
        return None
    sources = (*(others if last == first.dst[0] else [last]), *first.src)
    if first.name in _EXTENSIONS:
        return second.replace(src=sources, mod=_EXTENSIONS[first.name])
    if first.name == 'slli' and first.imm + second.shift <= _MAX_SHIFT \
            and (second.name in ALU or second.name in LOADS):
        return second.replace(src=sources, shift=first.imm + second.shift)
    return None


def _fuse(first: Op, second: Op) -> Op | None:
    """One operation for both, where second alone reads first's result."""
    result, name = first.dst[0], second.name
    if first.name == 'mv':
        return second.replace(src=tuple(
            first.src[0] if source == result else source
            for source in second.src))
    if name in _WITH_OFFSET:
        return _into_address(first, second) if second.src[-1] == result \
            else None
    if name in _ZERO_TESTS and not (second.imm or second.mod) \
            and second.src[1:] in ((), ('zero',)) \
            and (fused := _into_zero_test(first, second)):
        return fused
    if name == 'xori' and second.imm == 1 and first.name.startswith('cmp.'):
        test = first.name[4:].removesuffix('i')
        if test in INVERSE:
            return first.replace(name=first.name.replace(test, INVERSE[test]),
                                 dst=second.dst)
    if name in ALU or name in COMPARISONS or name in LOADS or name in STORES:
        return _into_right_source(first, second)
    return None


def combine(block: Block) -> None:
    ops, live_out = block.ops, block.live_out
    # Going backwards: who reads each register's value, and who next writes it.
    end = len(ops)
    readers: dict[str, list[int]] = {}
    next_write: dict[str, int] = {}
    dropped = set()
    for at in range(end - 1, -1, -1):
        op = ops[at]
        reader = at
        if len(op.dst) == 1 and op.dst[0] != 'sp':
            uses = readers.pop(op.dst[0], [])
            is_local = op.dst[0] in next_write or op.dst[0] not in live_out
            if is_local and not uses and op.name in _PURE:
                dropped.add(at)
                continue
            if is_local and len(uses) == 1 and ops[uses[0]].name != 'keep' \
                    and all(source[0] != '%'
                            and next_write.get(source, end) >= uses[0]
                            for source in op.src) \
                    and (fused := _fuse(op, ops[uses[0]])):
                reader = uses[0]
                ops[reader] = fused
                dropped.add(at)
        if reader == at:
            for register in op.dst:
                readers.pop(register, None)
                next_write[register] = at
        for register in op.src:
            readers.setdefault(register, []).append(reader)
    if dropped:
        block.ops = [op for at, op in enumerate(ops) if at not in dropped]
