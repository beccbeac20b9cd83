# SPDX-License-Identifier: GPL-2.0-or-later
"""Tables that name a field's values: the 'names' lines of syntax.txt."""

import re
from collections.abc import Iterator

from . import tables

_RINGS = 16
_RING_STRIDE = 0x1000


class Names:
    def __init__(self, title: str) -> None:
        self.title = title.replace('_', ' ')
        self.entries: list[tuple[str, int]] = []
        self.printed: dict[int, str] = {}
        self.values: dict[str, int] = {}
        self.open = False

    def add(self, name: str, value: int) -> None:
        self.entries.append((name, value))
        self.printed.setdefault(value, name)
        self.values.setdefault(name.lower(), value)

    def only(self, wanted: int) -> 'Names':
        """The names of one value, for a field that has no bits."""
        names = Names(self.title)
        for name, value in self.entries:
            if value == wanted:
                names.add(name, 0)
        return names


def _from_def_file(table: str, release: str) -> Iterator[tuple[str, int]]:
    def rows(file: str, macro: str) -> list[list[str]]:
        return tables.rows(file, macro, release)

    if table == 'sysregs':
        for name, address, *_ in rows('sysregs.def', 'SYSREG'):
            yield name, int(address, 0)
        for name, address, *_ in rows('sysregs.def', 'RING_SYSREG'):
            for ring in range(_RINGS):
                yield (f'{name}_ACR{ring}',
                       int(address, 0) + ring * _RING_STRIDE)
            yield name, int(address, 0)
            yield f'{name}_ACRn', int(address, 0)
    elif table == 'registers':
        for number, register in enumerate(tables.registers()):
            yield register.name, number
    elif table.endswith('_ops'):
        for _, name, _, selector, engine, _ in rows('tile-ops.def', 'TILE_OP'):
            if table == f'{engine.lower()}_ops':
                yield name, int(selector, 0)
    else:
        source = {'types': ('data-types.def', 'DATA_TYPE'),
                  'layouts': ('layouts.def', 'LAYOUT')}[table]
        for name, code, *_ in rows(*source):
            yield name, int(code, 0)


class Tables:
    """Builds each table when it is first asked for."""

    def __init__(self, release: str) -> None:
        self._release = release
        self._sources: dict[str, tuple[str, list[str]]] = {}
        self._built: dict[str, Names] = {}

    def define(self, titles: list[str], items: list[str]) -> None:
        for title in titles:
            self._sources.setdefault(title, (titles[0], items))

    def __contains__(self, title: str) -> bool:
        return title in self._sources

    def __getitem__(self, title: str) -> Names:
        title, items = self._sources.get(title, (title, []))
        if title not in self._built:
            names = self._built[title] = Names(title)
            if items:
                self._fill(names, items)
            else:
                for entry in _from_def_file(title, self._release):
                    names.add(*entry)
        return self._built[title]

    def _fill(self, names: Names, items: list[str]) -> None:
        value = 0
        for item in items:
            if item == '*':
                names.open = True
            elif item == '#':
                for number in names.printed:
                    names.add(str(number), number)
            elif item[0] == '@':
                self._copy(names, *item[1:].split(':'))
            else:
                start, _, item = item.rpartition('=')
                value = int(start, 0) if start else value
                spellings = [item.replace('""', '')]
                if run := re.fullmatch(r'(.*?)(\d+)\.\.(\d+)', item):
                    spellings = [f'{run[1]}{n}' for n
                                 in range(int(run[2]), int(run[3]) + 1)]
                for spelling in spellings:
                    for name in spelling.split('/'):
                        names.add(name, value)
                    value += 1

    def _copy(self, names: Names, title: str, ranges: str = '') -> None:
        bounds = [part.split('-') for part in ranges.split(',') if part]
        for name, value in self[title].entries:
            if not bounds or any(int(bound[0]) <= value <= int(bound[-1])
                                 for bound in bounds):
                names.add(name, value)
