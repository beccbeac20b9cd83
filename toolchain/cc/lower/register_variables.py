# SPDX-License-Identifier: GPL-2.0-or-later
"""Variables that are bound to a register by its name."""

import re
from collections.abc import Callable

from ...host import SourceError
from ...source import split_statements
from .ops import BY_NUMBER, IN_SYSTEM_REGISTERS, SAVED, Unsupported

_GLOBAL = r'!llvm\.named\.register\.(\w+) = !\{(!\d+)\}'
_ACCESS = (r'(?:tail )?call \w+ @llvm\.(read|write)_register\.i64'
           r'\(metadata (!\d+)(?:, )?')
_RISCV_NAMES = {'x3': 'gp', 'x4': 'tp', 'fp': 's0', **BY_NUMBER}
_NUMBERS = {name: number for number, name in _RISCV_NAMES.items()}
_MISNAMED = (r'\bregister\b[^;{]*?\b(?:asm|__asm|__asm__)\s*\(\s*'
             r'"x([0-3])"')


def _globals(ir: str) -> dict[str, str]:
    names = {node: _RISCV_NAMES.get(name, name)
             for name, node in re.findall(_GLOBAL, ir)}
    for name in names.values():
        if name not in ('sp', *IN_SYSTEM_REGISTERS, *SAVED[1:]):
            raise Unsupported(f'a global variable cannot be in {name}')
        if name in SAVED[2:] and f'+reserve-{_NUMBERS[name]}' not in ir:
            raise Unsupported(f'a global variable in {name} needs '
                              f'-ffixed-{_NUMBERS[name]}')
    return names


def with_globals_in_asm(ir: str) -> str:
    """Make asm statements of the accesses that clang would get wrong.

    It would move a write to tp or gp past an asm statement that sees it, and
    undo one to a saved register at the return.
    """
    if '!llvm.named.register.' not in ir:
        return ir
    names = _globals(ir)

    def access(call: re.Match[str]) -> str:
        is_write, name = call[1] == 'write', names[call[2]]
        if name in SAVED[2:]:
            return (f'call void asm sideeffect "mov $0, ->{name}", "r"('
                    if is_write else
                    f'call i64 asm sideeffect "mov {name}, ->$0", "=r"(')
        if not is_write or name == 'sp':
            return call[0]
        if name == 's0':
            raise Unsupported('a global variable in s0 can only be read')
        return (f'%pto.write{call.start()} = call i64 asm sideeffect '
                f'"ssrset $1, {IN_SYSTEM_REGISTERS[name]}", '
                f'"={{{_NUMBERS[name]}}},r"(')

    for name in set(names.values()).intersection(SAVED[2:]):
        ir = re.sub(rf'(?<=[",=&])\{{{_NUMBERS[name]}\}}(?=(,[^"\n]*)?"\()',
                    'r', ir)
    return re.sub(_ACCESS, access, ir)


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
