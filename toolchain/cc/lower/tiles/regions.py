# SPDX-License-Identifier: GPL-2.0-or-later
"""The valid region of each tile, and the extents in each step's header.

Each is a number, or a value of the IR. No instruction reads a tile's region,
so this is what lets one be reloaded, or followed by an operation.
"""

import re
from collections import Counter

from .bundles import REDUCTION, SCALES
from .program import BLANK, Program, Region, Step, Value
from .statements import QUESTIONS, Number

# These have no extents in their header, and take those of their source.
_INHERITS = re.compile(r'TMOV|GMOV|TSORT|THISTOGRAM')
_OWN_SHAPE = re.compile(r'TEXTRACT|TFILLPAD|TPOP|TSUBVIEW|TASSEMBLE')
_BINS = 256
# The columns of a group, by GroupNCode.
GROUP_COLUMNS = (1, 8, 16, 32, 48, 64, 80, 96, 112, 128)
_FOLDED = {'add': int.__add__, 'udiv': int.__floordiv__, 'smax': max}

_Extents = list[Number | None]


def unsure(region: Region) -> list[Number]:
    """The extents that may be zero."""
    return [extent for extent in region[:2]
            if isinstance(extent, str) or not extent]


def is_whole(value: Value) -> bool:
    return value.region[:2] == (value.description.rows,
                                value.description.columns)


def group_columns(step: Step) -> int:
    code = step.bundle.setting('group_n')
    return GROUP_COLUMNS[int(code)] if re.fullmatch(r'\d', code) else 1


class _Settler:
    """Works out one step, given the regions of its sources."""

    def __init__(self, step: Step, prefix: str) -> None:
        self.step = step
        self.prefix = prefix
        step.prelude = []

    def compute(self, text: str) -> str:
        name = f'{self.prefix}.{len(self.step.prelude)}'
        self.step.prelude.append(f'  {name} = {text}')
        return name

    def arithmetic(self, opcode: str, a: Number, b: Number) -> Number:
        if isinstance(a, int) and isinstance(b, int):
            return int(_FOLDED[opcode](a, b))   # type: ignore[operator]
        if opcode == 'smax':
            test = self.compute(f'icmp sgt i64 {a}, {b}')
            return self.compute(f'select i1 {test}, i64 {a}, i64 {b}')
        return self.compute(f'{opcode} i64 {a}, {b}')

    def declared(self) -> _Extents:
        bundle = self.step.bundle
        if self.step.is_operation() and bundle.is_product():
            left, result = bundle.factors()[0], bundle.results[0]
            return [result.rows, result.columns,
                    left.rows if bundle.has('trans_a') else left.columns]
        tile = bundle.shaped_like()
        return [tile.rows, tile.columns, None]

    def followed_by_product(self) -> _Extents:
        found: _Extents = [None] * 3
        bundle = self.step.bundle
        local = iter(self.step.sources)
        factors = [value for value in [
            next(local) if tile.shared is None else None
            for tile in bundle.sources][bundle.operation.endswith('_ACC'):]
            if not value or value.description.type not in SCALES]
        left, right = factors[:2]
        if right and right.ragged:
            found[2], found[1] = right.region[:2]
        if left and left.ragged:
            found[0], found[2] = left.region[:2]
        return found

    def followed(self) -> _Extents:
        """The extents that ragged sources give."""
        name, sources = self.step.bundle.operation, self.step.sources
        if self.step.bundle.is_product():
            return self.followed_by_product()
        first, last = sources[0].region, sources[-1].region
        if _OWN_SHAPE.fullmatch(name):
            return [None, None, None]
        if name == 'TCONCAT':
            return [first.rows,
                    self.arithmetic('add', first.columns, last.columns), None]
        if name.startswith('TPART'):
            return [self.arithmetic('smax', first.rows, last.rows),
                    self.arithmetic('smax', first.columns, last.columns), None]
        rows, columns = {
            'TTRANS': (first.columns, first.rows),
            'TGATHER': last[:2],
            'TROWEXPAND': (first.rows, None),
            'TCOLEXPAND': (None, first.columns),
            'TSCATTER': (None, first.columns)}.get(name, first[:2])
        return [rows, columns, None]

    def shapes(self) -> list[tuple[Number, Number]]:
        """Of the results."""
        step, name = self.step, self.step.bundle.operation
        rows, columns = step.extents[:2]
        if reduction := REDUCTION.fullmatch(name):
            return [(rows, 1) if reduction[1] == 'ROW' else (1, columns)]
        if name == 'THISTOGRAM':
            return [(rows, _BINS)]
        if name == 'TMRGSORT' and step.sources:
            return [(1, self.arithmetic('add', step.sources[0].region.columns,
                                        step.sources[-1].region.columns))]
        if name == BLANK or not step.bundle.is_product():
            return [(rows, columns)] * len(step.results)
        shapes = [(rows, columns), *[(rows, 1)] * step.bundle.has('row_max')]
        while len(shapes) < len(step.results):
            group = group_columns(step)
            shapes.append((rows, self.arithmetic(
                'udiv', self.arithmetic('add', columns, group - 1), group)))
        return shapes

    def settle(self) -> None:
        step, bundle = self.step, self.step.bundle
        ragged = [value for value in step.sources if value.ragged]
        follows = bundle.has('ragged') or bool(ragged) and not any(
            extent is not None for extent in step.valid)
        choices = [self.followed()] if follows and ragged else []
        # The second of these stores a C++ tile, whatever its region.
        if step.sources and (_INHERITS.fullmatch(bundle.operation)
                             or step.place.opcode == 'store'):
            choices = [[*step.sources[0].region[:2], None]]
            ragged = step.sources[:1]
        step.extents = tuple(
            next((extent for extent in extents if extent is not None), 1)
            for extents in zip(*choices, step.valid, self.declared()))
        step.guard = [extent for value in ragged
                      for extent in unsure(value.region)]
        if bundle.has('ragged'):
            step.guard += [extent for extent in step.extents
                           if isinstance(extent, str) or extent < 1]
        step.guard = list(dict.fromkeys(step.guard))
        for value, (rows, columns) in zip(step.results, self.shapes()):
            for extent in step.guard:
                if extent not in (rows, columns):
                    test = self.compute(f'icmp sgt i64 {extent}, 0')
                    rows = self.compute(f'select i1 {test}, i64 {rows}, i64 0')
            value.region = Region(rows, columns, bundle.mask())
            value.ragged = follows


def _merge(merge: Value, own: Region, changes: Counter[Value]) -> bool:
    """Returns whether anything has changed."""
    tile = merge.description
    known = [value for value in merge.inputs.values()
             if value and value in changes and value is not merge]
    regions = [value.region for value in known]
    ragged = any(value.ragged for value in known)
    partly_unset = None in merge.inputs.values()
    if ragged and partly_unset:
        regions.append(Region(0, 0, regions[0].mask))
    parts = []
    for n, name in enumerate(own):
        brought = {region[n] for region in regions} - {name}
        part = brought.pop() if len(brought) == 1 else name
        # A value of the IR may not exist on the path that sets no tile.
        if merge.region[n] == name or isinstance(part, str) and partly_unset \
                or changes[merge] > 2 and part != merge.region[n]:
            part = name
        parts.append(part)
    region = Region(*parts) if regions \
        else Region(tile.rows, tile.columns, tile.mask)
    changed = (region, ragged) != (merge.region, merge.ragged)
    merge.region, merge.ragged = region, ragged
    changes[merge] += changed
    return changed


def _drop_needless_steps(program: Program) -> None:
    """C++ fills new tiles, and asks for parts that are mostly the whole."""
    used = set(program.all_uses())
    same: dict[Value | None, Value] = {}
    for block in program.order:
        kept = []
        for step in program.steps[block]:
            step.sources = [same.get(value, value) for value in step.sources]
            if step.bundle.has('view') and all(
                    (value.description, value.region)
                    == (step.results[0].description, step.results[0].region)
                    for value in step.sources):
                same[step.results[0]] = step.sources[0]
            elif not step.bundle.has('spare') or step.results[0] in used:
                kept.append(step)
        program.steps[block] = kept
    for merge in program.all_merges():
        merge.inputs = {block: same.get(value, value)
                        for block, value in merge.inputs.items()}


def find_regions(program: Program) -> dict[Value, Region]:
    """Returns the names of the phis that each merge may need."""
    new_name = program.function.new_name
    own = {merge: Region(new_name(), new_name(), new_name())
           for merge in program.all_merges()}
    prefixes = {step: new_name() for step in program.all_steps()
                if step.bundle.results + step.bundle.sources
                and step.bundle.operation not in QUESTIONS}
    changes: Counter[Value] = Counter()
    changed = True
    while changed:
        changed = False
        for block in program.order:
            for merge in program.merges[block]:
                changed |= _merge(merge, own[merge], changes)
            for step in filter(prefixes.__contains__, program.steps[block]):
                _Settler(step, prefixes[step]).settle()
                changes.update(dict.fromkeys(step.results, 0))
    _drop_needless_steps(program)
    return own
