# SPDX-License-Identifier: GPL-2.0-or-later
"""The types of a program's variables, as NumPy's, through libdw."""

import ctypes
import functools
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from typing import Any, Iterator, TypeAlias

import numpy as np

Type: TypeAlias = np.dtype[Any]
# NumPy has no such number, so this one holds its bits.
BFLOAT16: Type = np.dtype(
    '<u2', metadata={'name': 'bfloat16'})  # type: ignore[call-overload]

_TAG_ARRAY, _TAG_CLASS, _TAG_ENUMERATION, _TAG_BLOCK = 0x01, 0x02, 0x04, 0x0b
_TAG_MEMBER, _TAG_POINTER, _TAG_STRUCTURE = 0x0d, 0x0f, 0x13
_TAG_INHERITANCE, _TAG_SUBRANGE, _TAG_BASE = 0x1c, 0x21, 0x24
_TAG_SUBPROGRAM, _TAG_VARIABLE, _TAG_NAMESPACE = 0x2e, 0x34, 0x39
_AT_LOCATION, _AT_BYTE_SIZE, _AT_BIT_SIZE, _AT_UPPER_BOUND = 2, 11, 13, 0x2f
_AT_COUNT, _AT_MEMBER_LOCATION, _AT_ENCODING, _AT_TYPE = 0x37, 0x38, 0x3e, 0x49
_OP_ADDR, _OP_ADDRX = 0x03, 0xa1
# NumPy's letter for each encoding, and the sizes that it has.
_INTEGER_SIZES = (1, 2, 4, 8)
_ENCODINGS = {2: ('b', (1,)), 3: ('c', (8, 16)), 4: ('f', (2, 4, 8)),
              5: ('i', _INTEGER_SIZES), 6: ('i', _INTEGER_SIZES),
              7: ('u', _INTEGER_SIZES), 8: ('u', _INTEGER_SIZES),
              16: ('u', _INTEGER_SIZES)}


class _Opaque(ctypes.Structure):
    """Room for a Dwarf_Die or a Dwarf_Attribute."""

    _fields_ = [('words', c_void_p * 4)]


class _Operation(ctypes.Structure):
    _fields_ = [('atom', ctypes.c_uint8), ('number', c_uint64)]


@functools.cache
def _dw() -> ctypes.CDLL:
    library = ctypes.CDLL('libdw.so.1')
    library.dwarf_begin.restype = c_void_p
    library.dwarf_attr_integrate.restype = c_void_p
    library.dwarf_formref_die.restype = c_void_p
    library.dwarf_diename.restype = c_char_p
    return library


def _children(die: _Opaque) -> Iterator[_Opaque]:
    child = _Opaque()
    ended = _dw().dwarf_child(byref(die), byref(child))
    while not ended:
        yield child
        before, child = child, _Opaque()
        ended = _dw().dwarf_siblingof(byref(before), byref(child))


def _tag(die: _Opaque) -> int:
    return int(_dw().dwarf_tag(byref(die)))


def _name(die: _Opaque) -> str:
    return (_dw().dwarf_diename(byref(die)) or b'').decode(errors='replace')


def _attribute(die: _Opaque, name: int) -> _Opaque | None:
    found = _Opaque()
    return found if _dw().dwarf_attr_integrate(byref(die), c_int(name),
                                               byref(found)) else None


def _number(die: _Opaque, name: int) -> int | None:
    attribute, value = _attribute(die, name), c_uint64()
    if not attribute or _dw().dwarf_formudata(byref(attribute), byref(value)):
        return None
    return value.value


def _address(die: _Opaque) -> int | None:
    location, size = _attribute(die, _AT_LOCATION), c_size_t()
    first = ctypes.POINTER(_Operation)()
    if not location or _dw().dwarf_getlocation(
            byref(location), byref(first), byref(size)) or size.value != 1:
        return None
    if first[0].atom == _OP_ADDR:
        return int(first[0].number)
    entry, address = _Opaque(), c_uint64()
    if first[0].atom != _OP_ADDRX or \
            _dw().dwarf_getlocation_attr(byref(location), first,
                                         byref(entry)) or \
            _dw().dwarf_formaddr(byref(entry), byref(address)):
        return None
    return address.value


def _declared_type(die: _Opaque) -> _Opaque | None:
    """Without typedefs and qualifiers."""
    reference, named = _attribute(die, _AT_TYPE), _Opaque()
    if not reference or \
            not _dw().dwarf_formref_die(byref(reference), byref(named)) or \
            _dw().dwarf_peel_type(byref(named), byref(named)):
        return None
    return named


def _array(die: _Opaque) -> Type | None:
    element = _type_of(die)
    if element is None:
        return None
    shape = [_number(part, _AT_COUNT)
             or (_number(part, _AT_UPPER_BOUND) or 0) + 1
             for part in _children(die) if _tag(part) == _TAG_SUBRANGE]
    return np.dtype((element.base, (*shape, *element.shape)))


def _members(die: _Opaque, start: int) -> Iterator[tuple[_Opaque, int] | None]:
    """With those of its bases. None for one that has no offset in bytes."""
    for part in _children(die):
        offset = _number(part, _AT_MEMBER_LOCATION)
        if _tag(part) == _TAG_INHERITANCE:
            base = _declared_type(part)
            yield from [None] if offset is None or not base \
                else _members(base, start + offset)
        elif _attribute(part, _AT_BIT_SIZE):
            yield None
        elif _tag(part) == _TAG_MEMBER and offset is not None:
            yield part, start + offset


def _structure(die: _Opaque, size: int) -> Type | None:
    names, formats, offsets = [], [], []
    for found in _members(die, 0):
        if not found or (member := _type_of(found[0])) is None:
            return None
        names.append(_name(found[0]) or f'at_{found[1]}')
        formats.append(member)
        offsets.append(found[1])
    # Such as std::array, or a wrapper of a number.
    if len(formats) == 1 and formats[0].itemsize == size:
        return formats[0]
    return np.dtype({'names': names, 'formats': formats, 'offsets': offsets,
                     'itemsize': size}) if names else None


def _type_of(die: _Opaque) -> Type | None:
    """Of a variable, a member or an array's elements; if NumPy has it."""
    named = _declared_type(die)
    if not named:
        return None
    tag, size = _tag(named), _number(named, _AT_BYTE_SIZE) or 0
    if tag == _TAG_ARRAY:
        return _array(named)
    if tag in (_TAG_STRUCTURE, _TAG_CLASS):
        return _structure(named, size)
    if tag == _TAG_ENUMERATION:
        return _type_of(named)
    if tag == _TAG_POINTER:
        return np.dtype('<u8')
    if _name(named) == '__bf16':
        return BFLOAT16
    letter, sizes = _ENCODINGS.get(_number(named, _AT_ENCODING) or 0, ('', ()))
    return np.dtype(f'<{letter}{size}') \
        if tag == _TAG_BASE and size in sizes else None


def _variables(scope: _Opaque) -> Iterator[tuple[int, Type]]:
    for die in _children(scope):
        tag = _tag(die)
        if tag in (_TAG_NAMESPACE, _TAG_SUBPROGRAM, _TAG_BLOCK):
            yield from _variables(die)
        elif tag == _TAG_VARIABLE and (address := _address(die)):
            try:
                found = _type_of(die)
            except (ValueError, RecursionError):  # too large, or damaged
                continue
            if found is not None:
                yield address, found


def variable_types(path: str) -> dict[int, Type]:
    """By address. There are none in a file without debug information."""
    types: dict[int, Type] = {}
    with open(path, 'rb') as file:
        dwarf = c_void_p(_dw().dwarf_begin(file.fileno(), 0))
        unit, die = c_void_p(), _Opaque()
        while not _dw().dwarf_get_units(dwarf, unit, byref(unit), None, None,
                                        byref(die), None):
            types.update(_variables(die))
        _dw().dwarf_end(dwarf)
    return types
