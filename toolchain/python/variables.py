# SPDX-License-Identifier: GPL-2.0-or-later
"""A program's variables, and how arrays become their bytes and come back."""

import bisect
import ctypes
import functools
import math
import os
from dataclasses import dataclass
from typing import Any, Iterator, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import elf
from .dwarf import Type, variable_types
from .errors import SymbolError

Array: TypeAlias = NDArray[Any]
Shape: TypeAlias = int | tuple[int, ...]

_SHF_WRITE, _SHF_TLS = 1, 0x400
_STT_TLS = 6
# A label with more room than this begins a heap.
_MAX_LABELLED = 1 << 24


def _name_of(element: Type) -> str:
    return str(element.metadata['name'] if element.metadata and
               'name' in element.metadata else element)


def _describe(element: Type, shape: tuple[int, ...]) -> str:
    return _name_of(element) + ''.join(f'[{extent}]' for extent in shape)


@dataclass(frozen=True)
class Variable:
    name: str
    address: int
    size: int
    # Otherwise it is a label, and its size only the room before the next.
    is_sized: bool
    is_constant: bool
    section: int
    type: Type | None

    def _refuse(self, why: str) -> SymbolError:
        what = (_describe(self.type.base, self.type.shape)
                if self.type is not None else
                f'{"" if self.is_sized else "at most "}{self.size} bytes')
        return SymbolError(f"'{self.name}' is {what}, but {why}")

    def _check_size(self, size: int, what: str) -> None:
        if not size or size > self.size or \
                (self.is_sized and size < self.size):
            raise self._refuse(f'{what} has {size} bytes')

    def _from_python(self, value: object) -> Array:
        """Numbers and lists have no type of their own, so they take ours."""
        if self.type is None:
            raise self._refuse('its type is not known, so it needs an array')
        if isinstance(value, str):
            raise self._refuse('the value is a str; give text as bytes')
        element = self.type.base
        try:
            given = np.array(value, element if element.names else None)
            with np.errstate(all='ignore'):
                array = given.astype(element)
        except (TypeError, ValueError, OverflowError) as error:
            raise self._refuse(f'the value is not: {error}') from None
        kinds = 'biuf' if element.kind == 'f' else 'biufc'
        if element.metadata or not (
                given.dtype.kind in kinds if element.kind in 'fc'
                else np.array_equal(array, given)):
            raise self._refuse(f'that cannot hold {value!r:.60}')
        return array

    def _conform(self, array: Array, type: Type) -> Array:
        element = type.base
        given = f'the array is {_describe(array.dtype, array.shape)}'
        if element.metadata and array.dtype.name == _name_of(element):
            array = array.view(element)
        # char may be text, or the bits of a number that C lacks.
        if element == np.uint8 and array.dtype.itemsize == 1 \
                and array.dtype.kind in 'SV':
            array = array.view(element)
        if not np.can_cast(array.dtype, element, 'equiv'):
            raise self._refuse(given)
        is_flat = min(array.ndim, len(type.shape)) <= 1
        if array.shape != type.shape and not (
                is_flat and array.size == math.prod(type.shape)):
            raise self._refuse(given)
        return array.astype(element, copy=False)

    def encode(self, value: object) -> bytes:
        if self.is_constant:
            raise SymbolError(f"'{self.name}' is constant, so the compiler "
                              'may have used its value already')
        if isinstance(value, (bytes, bytearray, memoryview)):
            data = bytes(value)
            self._check_size(len(data), 'the value')
            return data
        # NumPy gives a float64, which is a float too, for 1 / np.sqrt(2).
        is_number = isinstance(value, float) and self.type is not None
        array = np.asarray(value) if hasattr(value, '__array__') \
            and not is_number else self._from_python(value)
        if array.dtype.hasobject:
            raise self._refuse("the array holds Python's objects")
        if self.type is not None:
            array = self._conform(array, self.type)
        self._check_size(array.nbytes, 'the array')
        return array.astype(array.dtype.newbyteorder('<'), copy=False) \
            .tobytes()

    def decode(self, data: memoryview, dtype: DTypeLike,
               shape: Shape | None) -> Array:
        if dtype is None and self.type is None:
            raise self._refuse('its type is not known; ask for it with '
                               f'array({self.name!r}, dtype, shape)')
        if dtype is None and self.type is not None:
            dtype = self.type.base
            shape = self.type.shape if shape is None else shape
        element = np.dtype(dtype)
        extents = (shape,) if isinstance(shape, int) else shape
        if extents is None or -1 in extents:
            count = self.size // element.itemsize
        else:
            count = math.prod(extents)
        self._check_size(count * element.itemsize,
                         _describe(element, extents or (count,)))
        try:
            return np.frombuffer(data, element, count).reshape(
                count if extents is None else extents).copy()
        except ValueError as error:
            raise self._refuse(str(error)) from None


@functools.cache
def _cxx_runtime() -> Any:
    library: Any = ctypes.CDLL('libstdc++.so.6')
    library.__cxa_demangle.restype = ctypes.POINTER(ctypes.c_char)
    return library


def _demangled(symbol: str) -> str:
    text = _cxx_runtime().__cxa_demangle(os.fsencode(symbol), None, None, None)
    name = ctypes.cast(text, ctypes.c_char_p).value or b''
    _cxx_runtime().free(text)
    return os.fsdecode(name)


def _source_name(symbol: str) -> str:
    """What C++ or a function's static variable is called in the source."""
    if not symbol.startswith('_Z'):
        return next((part for part in reversed(symbol.split('.'))
                     if not part.isdecimal()), symbol)
    return _demangled(symbol.partition('.')[0]) or symbol


def _spellings(name: str) -> list[str]:
    """With all its scopes, and with ever fewer."""
    parts = name.split('::')
    return [f'::{name}', *('::'.join(parts[n:]) for n in range(len(parts)))]


def _read(path: str, file: elf.Elf) -> Iterator[Variable]:
    types = variable_types(path)
    symbols = [symbol for symbol in file.symbols()
               if 0 < symbol.section < elf.SHN_LORESERVE and symbol.name
               and symbol.type <= elf.STT_FUNC
               and not symbol.name.startswith(('.L', '$'))]
    starts = sorted({symbol.value for symbol in symbols})
    for symbol in symbols:
        section = file.sections[symbol.section]
        after = bisect.bisect_right(starts, symbol.value)
        room = min([section.address + section.size,
                    *starts[after:after + 1]]) - symbol.value
        size = symbol.size or (room if room <= _MAX_LABELLED else 0)
        type = types.get(symbol.value)
        if symbol.type != elf.STT_FUNC and size > 0 and \
                section.flags & (elf.SHF_ALLOC | _SHF_TLS) == elf.SHF_ALLOC:
            yield Variable(
                symbol.name, symbol.value, size, bool(symbol.size),
                not section.flags & (_SHF_WRITE | elf.SHF_EXECINSTR),
                symbol.section,
                type if type is not None and type.itemsize == symbol.size
                else None)


class Variables:
    def __init__(self, path: str, file: elf.Elf) -> None:
        self.all = list(_read(path, file))
        self._by_symbol: dict[str, list[Variable]] = {}
        self._by_source_name: dict[str, list[Variable]] = {}
        for variable in self.all:
            self._by_symbol.setdefault(variable.name, []).append(variable)
            for name in _spellings(_source_name(variable.name)):
                self._by_source_name.setdefault(name, []).append(variable)
        self._per_thread = {
            name for symbol in file.symbols() if symbol.type == _STT_TLS
            for name in _spellings(_source_name(symbol.name))}

    def named(self, name: str) -> list[Variable]:
        known = self._by_symbol if name in self._by_symbol \
            else self._by_source_name
        return known.get(name, [])

    def _unique_name(self, variable: Variable) -> str:
        name = _source_name(variable.name)
        return name if len(self.named(name)) == 1 else variable.name

    def find(self, name: str) -> Variable:
        found = self.named(name)
        if not found and name in self._per_thread:
            raise SymbolError(f"'{name}' is thread-local, so each PE has its "
                              'own; copy it to a global array')
        if not found:
            import difflib
            known = [one for one in self._by_source_name if one[:1] != ':']
            like = difflib.get_close_matches(str(name), known, 1)
            raise SymbolError(
                f"the program has no variable '{name}'; " + (
                    f"did you mean '{like[0]}'?" if like else
                    'one that is static or unused may be optimised away'))
        # The libraries have static variables too, but no types.
        found = [one for one in found if one.type is not None] or found
        if len({one.address for one in found}) > 1:
            raise SymbolError(f"'{name}' could be " + ' or '.join(
                f'{self._unique_name(one)} at {one.address:#x}'
                for one in found))
        return found[0]
