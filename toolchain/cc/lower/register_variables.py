# SPDX-License-Identifier: GPL-2.0-or-later
"""Variables that are bound to a register by its name."""

import re
from typing import Callable

from ...host import SourceError
from ...source import split_statements
from .ops import BY_NUMBER, IN_SYSTEM_REGISTERS, SAVED, Unsupported

_GLOBAL = r'!llvm\.named\.register\.(\w+) = !\{(!\d+)\}'
_WRITE = r'(?:tail )?call void @llvm\.write_register\.i64\(metadata (!\d+), '
_RISCV_NAMES = {'x3': 'gp', 'x4': 'tp', 'fp': 's0', **BY_NUMBER}
_NUMBERS = {name: number for number, name in _RISCV_NAMES.items()}
_MISNAMED = (r'\bregister\b[^;{]*?\b(?:asm|__asm|__asm__)\s*\(\s*'
             r'"x([0-3])"')


def with_ordered_writes(ir: str) -> str:
    """clang would move a write to tp or gp past an asm statement that sees it.

    One to a saved register it would undo at the return, so that is refused.
    """
    if '!llvm.named.register.' not in ir:
        return ir
    names = {node: _RISCV_NAMES.get(name, name)
             for name, node in re.findall(_GLOBAL, ir)}
    for name in names.values():
        if name not in ('sp', *IN_SYSTEM_REGISTERS, *SAVED[1:]):
            raise Unsupported(f'a global variable cannot be in {name}')
        if name in SAVED[2:] and f'+reserve-{_NUMBERS[name]}' not in ir:
            raise Unsupported(f'a global variable in {name} needs '
                              f'-ffixed-{_NUMBERS[name]}')

    def write(call: re.Match[str]) -> str:
        name = names[call[1]]
        if name in SAVED:
            raise Unsupported(f'a global variable in {name} can only be read')
        if name == 'sp':
            return call[0]
        return (f'%pto.write{call.start()} = call i64 asm sideeffect '
                f'"ssrset $1, {IN_SYSTEM_REGISTERS[name]}", '
                f'"={{{_NUMBERS[name]}}},r"(')
    return re.sub(_WRITE, write, ir)


def refuse_misnamed(ir: str, preprocess: Callable[[], str],
                    source: str) -> None:
    """To clang x1 is ra, and the IR does not say which name was written."""
    if not re.search(r'\{x[0-3]\}(?<!~....)', ir) and '.register.x' not in ir:
        return
    text = preprocess()
    if found := re.search(_MISNAMED, text):
        *_, place = split_statements(
            re.sub(r'(?m)^(?!# \d).+', 'code', text[:found.end()]), source)
        raise SourceError(place.diagnostic(
            f"a register variable must call PTO's x{found[1]} "
            f'"t{found[1]}"'))
