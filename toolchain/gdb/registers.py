# SPDX-License-Identifier: GPL-2.0-or-later
"""`info registers`, with PTO's names."""

import re

import gdb

from ..isa import tables

_RISCV_NAMES = {register.name: register.riscv_name
                for register in tables.registers()}
GPRS = list(_RISCV_NAMES)
_QUEUES = [f'{queue}#{n}' for queue in 'tu' for n in range(1, 5)]
_GENERAL = [*GPRS[1:], 'tpc', 'bpc', 'bpcn', 'barg', *_QUEUES,
            'lb0', 'lb1', 'lb2']


def stub_name(name: str) -> str:
    """GDB can unwind only the registers that it knows as RISC-V's."""
    if re.fullmatch(r'r\d+', name) and int(name[1:]) < len(GPRS):
        name = GPRS[int(name[1:])]
    name = _RISCV_NAMES.get(name, name)
    return 'pc' if name == 'tpc' else name.replace('#', 'q')


def _names(word: str, frame: gdb.Frame) -> list[str]:
    if word in ('general', 'pto'):
        return _GENERAL
    if word == 'all':
        return _GENERAL + _names('system', frame)
    if word in ('system', 'emulator'):
        return [register.name
                for register in frame.architecture().registers(word)]
    return [word]


def _line(name: str, frame: gdb.Frame) -> str:
    try:
        value = frame.read_register(stub_name(name))
    except ValueError:
        raise gdb.GdbError(f"Invalid register `{name}'") from None
    if value.is_optimized_out:
        return f'{name:<22} <not saved>'
    is_address = name in ('sp', 'ra', 'pc', 'tpc', 'bpc', 'bpcn')
    natural = value if is_address else value.cast(gdb.lookup_type('long'))
    return f'{name:<22} {int(value) % 2**64:<#18x} {natural}'


class _InfoRegisters(gdb.Command):
    """List registers and their contents, for the selected frame.
Usage: info registers [NAME | GROUP]...
The groups are general (the default), system, emulator and all.
In an expression, the queue entry t#1 is $tq1."""

    def __init__(self, name: str, default: str) -> None:
        super().__init__(name, gdb.COMMAND_STATUS)
        self._default = default

    def invoke(self, argument: str, from_tty: bool) -> None:
        if not gdb.selected_thread():
            raise gdb.GdbError('The program has no registers now.')
        frame = gdb.selected_frame()
        for word in argument.lower().split() or [self._default]:
            for name in _names(word.lstrip('$'), frame):
                gdb.write(_line(name, frame) + '\n')


def install() -> None:
    _InfoRegisters('info registers', 'general')
    _InfoRegisters('info all-registers', 'all')
