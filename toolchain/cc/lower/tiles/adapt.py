# SPDX-License-Identifier: GPL-2.0-or-later
"""Operations of the headers, for release 0.59.1.

A source means the same for every release. Where this one would compute
something else, the step is changed until it does not, or else refused.
"""

import re
from typing import NoReturn

from .bundles import ROUNDINGS, Range
from .description import ALL_PES, PREDICATE, Description
from .diagnostics import Refusal
from .ir import Block
from .predicates import as_numbers
from .program import Program, Step
from .recasts import Recaster
from .releases import ASSEMBLE, SUBVIEW
from .rules import operands_of
from .sizes import derived, stand_in

_PES = 4
_CELL = 128
_SHARES = (16, 32)
_PADS = ('Zero', 'Max', 'Min', 'Null')


class _Adapter(Recaster):
    """One method for each family of operations."""

    def _refuse(self, text: str) -> NoReturn:
        raise Refusal(f'in PTO {self._program.release.name} {text}',
                      self._step.place)

    def _options(self, drop: tuple[str, ...], *add: str) -> None:
        bundle = self._step.bundle
        self._step.bundle = bundle._replace(options=(
            *(option for option in bundle.options
              if option.partition('=')[0] not in drop), *add))

    def _compute(self, text: str) -> str:
        name = self._program.function.new_name()
        self._step.setup.append(f'  {name} = {text}')
        return name

    def _recast(self, number: int, tile: Description) -> None:
        self.recast(self._step, self._block, number, tile)

    def _split_rows(self, what: str) -> None:
        """The header counts the rows of all four PEs."""
        step = self._step
        rows, *others = step.extents
        if rows not in _SHARES or step.bundle.mask() != ALL_PES:
            self._refuse(f'{what} gives each of four PEs 16 or 32 rows')
        step.extents = (int(rows) * _PES, *others)

    def _by_one_pe(self) -> None:
        first = 1 << self._step.bundle.mask().bit_length() - 1
        self._options(('mask',), f'mask={first:04b}')

    def product(self) -> None:
        bundle = self._step.bundle
        left, right = bundle.factors()[:2]
        if (bundle.has('row_max') or bundle.has('group_max')) \
                and not bundle.has('max_after') \
                and (bundle.has('relu') or bundle.has('pre_quant')
                     or bundle.results[0].bits < 32):
            self._refuse('the maxima are those of the converted result, and '
                         'not of the sums; to accept that, add max_after')
        if '_MX' in bundle.operation and right.bits <= 8 \
                and not bundle.has('trans_sb'):
            self._refuse("B's scales have a row for each of its columns; "
                         'transpose them, and add trans_sb')
        if (left.shared is not None) != bundle.has('split'):
            self._refuse('each PE multiplies a quarter of the rows of a '
                         'Shared A, and of no other; that is the option split')
        # Their field holds other controls here.
        self._options(_PADS)
        if right.shared is not None:
            self._split_rows('a product with a Shared tile')
            self._options(('trans_b',), *['trans_b'] * (
                not bundle.has('trans_b')))
        tiles = bundle.results + bundle.sources
        wanted = operands_of(self._step.bundle, self._program.release.name)
        for n, (tile, operand) in enumerate(zip(tiles, wanted)):
            if operand.is_minor and tile.shared is None \
                    and tile.layout not in operand.layouts:
                self._recast(n, tile.laid_out(operand.layouts[0]))

    def transfer(self) -> None:
        """Each PE moves its quarter of a Shared tile, as a range."""
        step, bundle = self._step, self._step.bundle
        tile = bundle.shaped_like()
        if tile.shared is None or bundle.has('whole'):
            if tile.shared is not None and bundle.results:
                self._by_one_pe()
            return
        rows, size = tile.physical_rows // _PES, tile.size // _PES
        if bundle.mask() != ALL_PES or tile.layout != 'ND' or not rows \
                or size < _CELL or step.extents[0] != tile.physical_rows:
            self._refuse('four PEs can move quarters only of a full row-major '
                         'tile of 4 rows and 512 bytes or more; try '
                         f'{bundle.operation}_WHOLE')
        pe = self._compute('call i64 asm "ssrget THREAD_ID, ->$0", "=r"()')
        offset = self._compute(f'mul i64 {pe}, {size // _CELL}')
        step.bundle = bundle._replace(ranges=(Range(0, offset, size),))
        if not bundle.results:
            base, stride = step.scalars
            top = self._compute(f'mul i64 {pe}, {rows}')
            skipped = self._compute(f'mul {stride}, {top}')
            step.scalars[0] = 'i64 ' + self._compute(f'add {base}, {skipped}')
            step.extents = (rows, *step.extents[1:])

    def move(self) -> None:
        step, bundle = self._step, self._step.bundle
        result = bundle.results[0]
        if bundle.operation == SUBVIEW or bundle.has('part'):
            part = bundle.sources[0] if bundle.has('part') else result
            phase = bundle.setting('part')
            step.bundle = bundle._replace(ranges=(Range(
                int(not phase), step.scalars.pop().removeprefix('i64 '),
                part.size, phase in ('first', 'only'),
                phase in ('last', 'only')),))
        elif result.shared is not None:
            self._by_one_pe()

    def assembly(self) -> None:
        step = self._step
        (whole,), parts = step.bundle.results, step.bundle.sources
        beside = whole.is_matrix()
        lines = [(tile.columns, tile.rows)[::1 if beside else -1]
                 for tile in (whole, *parts)]
        if len(step.results + step.sources) != len(lines) \
                or whole.layout not in ('ND', 'M16', 'M32') \
                or any((part.type, part.layout) != (whole.type, whole.layout)
                       for part in parts) \
                or len({across for _, across in lines}) > 1 \
                or sum(along for along, _ in lines[1:]) != lines[0][0]:
            self._refuse(f'these parts do not make up {whole}: row-major ones '
                         'go one below another, M16 and M32 side by side')
        if sum(part.size for part in parts) > whole.size or any(
                part.columns != part.size * 8 // part.physical_rows
                // part.bits if beside else part.rows != part.physical_rows
                for part in parts[:-1]):
            self._refuse('each part but the last must fill its bytes')

    def unfolding(self) -> None:
        if self._step.bundle.results[0].shared is None:
            self._split_rows('TIMG2COL_GM to a Local tile')
        else:
            self._by_one_pe()

    def masked_access(self) -> None:
        """Its mask is a tile of ones and zeros."""
        step = self._step
        if (tile := step.sources[-1].description).layout != PREDICATE:
            return
        numbers = as_numbers(tile, 8)
        ones, mask = (stand_in(step.sources[-1], numbers, self._block, step)
                      for _ in range(2))
        self.before += (
            derived('TEXPANDS', step, ones, [], (1,)),
            derived('TSELS', step, mask, [step.sources[-1], ones], (0,)))
        step.sources[-1] = mask
        step.bundle = step.bundle._replace(
            sources=(*step.bundle.sources[:-1], numbers))

    def exchange(self) -> None:
        """It compares bits, but takes only unsigned types."""
        bundle = self._step.bundle
        for n, tile in enumerate(bundle.results + bundle.sources):
            if n != 1 and tile.type[0] != 'U' and tile.bits > 8:
                self._recast(n, tile._replace(type=f'U{tile.bits}'))

    def remainder(self) -> None:
        bundle = self._step.bundle
        if bundle.has('truncated') == (bundle.shaped_like().type[0] in 'SU'):
            self._refuse('TREM, the floor modulo, takes only integers, and '
                         'TFMOD, which truncates, only floating types')

    def conversion(self) -> None:
        """With a rounding mode, a copy would round to a whole number."""
        bundle = self._step.bundle
        if len({tile.type for tile in bundle.results + bundle.sources}) == 1 \
                and not bundle.has('integral'):
            self._options(ROUNDINGS)

    def count(self) -> None:
        bundle = self._step.bundle
        if bundle.has('grid') != bundle.shaped_like().is_matrix():
            self._refuse('TCI makes a row-major tile, and TCI_GRID an M16 or '
                         'M32 one')

    def steps_for(self, step: Step, block: Block) -> list[Step]:
        self._step, self._block = step, block
        self.before, self.after = [], []
        for names, method in _METHODS.items():
            if re.fullmatch(names, step.bundle.operation):
                method(self)
        return [*self.before, step, *self.after]


_METHODS = {
    'TMATMUL.*|TGEMV.*': _Adapter.product,
    'TLOAD|TSTORE': _Adapter.transfer,
    f'TMOV|{SUBVIEW}': _Adapter.move,
    ASSEMBLE: _Adapter.assembly,
    'TIMG2COL_GM': _Adapter.unfolding,
    'M(GATHER|SCATTER)_MASK': _Adapter.masked_access,
    'MGATHER_CAS': _Adapter.exchange,
    'TREMS?': _Adapter.remainder,
    'TCVT': _Adapter.conversion,
    'TCI': _Adapter.count,
}


def adapt(program: Program) -> None:
    adapter = _Adapter(program)
    for block in program.order:
        program.steps[block] = [
            adapted for step in program.steps[block]
            for adapted in adapter.steps_for(step, block)]


def bind_masks_and_views(program: Program) -> None:
    """A mask becomes a last source, and a subview a range of its reader's."""
    merged = {value for merge in program.all_merges()
              for value in merge.inputs.values()}
    merged.update(value for step in program.all_steps()
                  for value in step.masks + step.sources * (
                      step.bundle.operation in (SUBVIEW, ASSEMBLE)
                      or not step.is_operation() or bool(step.bundle.ranges)
                      or bool(step.bundle.setting('slot'))))
    views = {step.results[0]: step for step in program.all_steps()
             if step.bundle.operation == SUBVIEW and step.sources
             and not step.guard and not step.masks
             and step.results[0] not in merged}
    for block in program.order:
        steps = program.steps[block]
        steps[:] = [step for step in steps
                    if not step.results or step.results[0] not in views]
        for step in steps:
            bundle = step.bundle
            places = [n for n, tile in enumerate(bundle.sources,
                                                 len(bundle.results))
                      if tile.shared is None]
            for at, value in enumerate(step.sources):
                if view := views.get(value):
                    step.sources[at] = view.sources[0]
                    bundle = bundle._replace(ranges=(
                        *bundle.ranges,
                        view.bundle.ranges[0]._replace(operand=places[at])))
            step.sources += step.masks
            step.bundle = bundle._replace(sources=(
                *bundle.sources,
                *(value.description for value in step.masks[:1])))
