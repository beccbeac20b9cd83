# SPDX-License-Identifier: GPL-2.0-or-later
"""What a module's debug information says of variables that hold tiles."""

import re
from typing import NamedTuple

from ....tile_table import OPAQUE_TILE
from ..ir import WORD

_NODE = re.compile(r'(?m)^(!\d+) = (?:distinct )?!(.*)')
_FIELD = re.compile(r'(\w+): (?:i64 )?("[^"]*"|[-!\w]+)')
_POINTER = re.compile(
    r'(?m)^(!\d+) = (!DIDerivedType\(tag: DW_TAG_pointer_type.*)')
_TILE_CLASS = re.compile(r'"(Value|SharedTile)<')
_OWN_HEADER = re.compile(r'include/common/(tileop/|pto_tile)')
_TRANSPARENT = ('DW_TAG_typedef', 'DW_TAG_const_type', 'DW_TAG_volatile_type',
                'DW_TAG_restrict_type', 'DW_TAG_member', 'DW_TAG_inheritance')
_INDIRECT = ('DW_TAG_pointer_type', 'DW_TAG_reference_type',
             'DW_TAG_rvalue_reference_type')
# No array that a C program points to is as long as such a description.
_LEAST_CERTAIN = 1 << 32
# A longer array is indexed at run time, so it is in memory.
_MOST_ELEMENTS = 256

# A scope, and the call that it is inlined at.
Scope = tuple[str, str]


class Part(NamedTuple):
    """A tile within a variable: a word, or the image of a C++ tile."""
    offset: int
    size: int


class Metadata:
    def __init__(self, module: str) -> None:
        self._module = module
        self._texts = dict(_NODE.findall(module))
        self._fields: dict[str, dict[str, str]] = {}
        self._parts: dict[str, list[Part]] = {}
        self._scopes: dict[str, frozenset[Scope]] = {'': frozenset()}

    def field(self, node: str, name: str) -> str:
        if node not in self._fields:
            self._fields[node] = dict(
                _FIELD.findall(self._texts.get(node, '')))
        return self._fields[node].get(name, '')

    def _number(self, node: str, name: str) -> int:
        text = self.field(node, name)
        return int(text) if text.isdigit() else 0

    def items(self, node: str, name: str) -> list[str]:
        return re.findall(r'!\d+', self._texts.get(self.field(node, name), ''))

    def _stripped(self, kind: str) -> str:
        while self.field(kind, 'tag') in _TRANSPARENT:
            kind = self.field(kind, 'baseType')
        return kind

    def size(self, kind: str) -> int:
        return self._number(self._stripped(kind), 'size') // 8

    def _is_c_tile(self, pointer: str) -> bool:
        array = self._stripped(self.field(pointer, 'baseType'))
        if self.field(array, 'tag') != 'DW_TAG_array_type' or self.field(
                self.field(array, 'baseType'), 'name') != '"char"':
            return False
        length = self._number(self.items(array, 'elements')[0], 'count')
        return length >= _LEAST_CERTAIN or length > 0xffff and bool(re.search(
            rf'\.pto\.tile .*i64 {length}\b', self._module))

    def _find_parts(self, kind: str) -> list[Part]:
        tag = self.field(kind, 'tag')
        if tag == 'DW_TAG_pointer_type':
            return [Part(0, WORD)] * self._is_c_tile(kind)
        if tag == 'DW_TAG_array_type':
            element = self.field(kind, 'baseType')
            parts, step = self._parts_of(element), self.size(element)
            if not parts or self.size(kind) > _MOST_ELEMENTS * step:
                return []
            return [Part(start + offset, size)
                    for start in range(0, self.size(kind), step)
                    for offset, size in parts]
        members = [
            member for member in self.items(kind, 'elements')
            if self.field(member, 'tag') in _TRANSPARENT
            and 'DIFlagStaticMember' not in self._texts[member]]
        if _TILE_CLASS.match(self.field(kind, 'name')):
            for member in members:
                if self.field(member, 'name') == '"image"':
                    return [Part(0, self.size(member))]
        return [Part(self._number(member, 'offset') // 8 + offset, size)
                for member in members
                for offset, size in self._parts_of(member)]

    def _parts_of(self, kind: str) -> list[Part]:
        kind = self._stripped(kind)
        if kind not in self._parts:
            self._parts[kind] = list(dict.fromkeys(self._find_parts(kind)))
        return self._parts[kind]

    def _is_in_own_header(self, node: str) -> bool:
        return bool(_OWN_HEADER.search(
            self.field(self.field(node, 'file'), 'filename')))

    def tiles_in(self, variable: str) -> list[Part]:
        """The headers' own variables are left out."""
        parts = self._parts_of(self.field(variable, 'type'))
        is_local = self._texts[variable].startswith('DILocalVariable')
        return parts if parts and is_local \
            and not self._is_in_own_header(variable) else []

    def leads_to_tiles(self, variable: str) -> bool:
        """Whether it holds some, or refers to them."""
        kind = self._stripped(self.field(variable, 'type'))
        return bool(self._parts_of(kind)) or (
            self.field(kind, 'tag') in _INDIRECT
            and bool(self._parts_of(self.field(kind, 'baseType'))))

    def _users_location(self, location: str) -> str:
        at = location
        while at and self._is_in_own_header(self.field(at, 'scope')):
            at = self.field(at, 'inlinedAt')
        return at or location

    def at_users_lines(self, body: str) -> str:
        """Or a line with only a C++ tile operation would have no code."""
        return re.sub(r'(?<=!dbg )!\d+',
                      lambda found: self._users_location(found[0]), body)

    def with_opaque_tiles(self, module: str) -> str:
        """GDB would index a C tile's pointer, and show whatever is there."""
        def wrapped(found: re.Match[str]) -> str:
            node, pointer = found.groups()
            if not self._is_c_tile(node):
                return found[0]
            return (f'{node} = !DICompositeType(tag: DW_TAG_structure_type, '
                    f'name: "{OPAQUE_TILE}", size: 64, elements: '
                    '!{!DIDerivedType(tag: DW_TAG_member, name: "tile", '
                    f'scope: {node}, baseType: {pointer}, size: 64)}})')

        return _POINTER.sub(wrapped, module)

    def declares_tiles(self, body: str) -> bool:
        return any(map(self.tiles_in, re.findall(
            r'#dbg_declare\(ptr [^,]+, (!\d+)', body)))

    def scopes(self, location: str) -> frozenset[Scope]:
        """All that hold it, out to the function that it is inlined in."""
        if location not in self._scopes:
            call = self.field(location, 'inlinedAt')
            chain = [self.field(location, 'scope')]
            while self._texts[chain[-1]].startswith('DILexicalBlock'):
                chain.append(self.field(chain[-1], 'scope'))
            self._scopes[location] = self.scopes(call) | {
                (scope, call) for scope in chain}
        return self._scopes[location]
