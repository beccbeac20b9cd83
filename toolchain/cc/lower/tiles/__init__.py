# SPDX-License-Identifier: GPL-2.0-or-later
"""The operations of the tile headers become bundles with relative tile names.

This works on optimised LLVM IR. The code generator keeps the order of volatile
asm statements along every path, so the names hold whatever it does later.

    ir, statements  the text of a function, and of the headers' statements
    releases        what each release has
    description     what a tile's type says
    variables       which tile each operand means
    images          C++ tiles in memory
    calls           the calls that a tile survives
    program         the steps that make and read tiles, and their merges
    regions         the valid region of each tile, as far as it is known
    adapt           the same meaning in release 0.59.1
    rules, checks   the warnings
    sizes           the physical shapes that operations demand
    recasts         other layouts and sizes, through memory
    liveness        where each tile is live, and its last uses
    hands           the hand that each goes to
    model, names    the position of each, by copies and spills where need be
    predicates      those that must be moved become numbers
    lifetimes       the reads that consume an entry
    homes           the frame's room for spills
    diagnostics     the source line of an error or a warning
    code, bundles   the new IR, and the header of each operation
    debug           where each variable is, with -g
"""

import itertools
import re
import sys
from typing import Callable, Sequence

from ....host import SourceError
from .adapt import adapt, bind_masks_and_views
from .bundles import HANDOFF
from .calls import Calls
from .checks import check_operands, find_warnings
from .code import FunctionWriter, zeros_name
from .description import ALL_PES, PREDICATE
from .diagnostics import Lines, Refusal, Remark
from .images import by_address
from .ir import DEFINITION, Function, Types
from .lifetimes import mark_last_uses
from .liveness import Liveness
from .names import Naming, name_tiles
from .predicates import keep_as_numbers, settle_cells
from .program import Program, Region, Value, read_program
from .recasts import replace_extracts
from .regions import find_regions
from .releases import RELEASES, Release
from .sizes import fit_sizes

NO_HANDOFF = '-mno-handoff'
# After so many tries, all predicates are kept as numbers.
_ROUNDS = 3


def _last(options: Sequence[str], *choices: str) -> str:
    return next((option for option in reversed(options) if option in choices),
                '')


def _drop_handoff(program: Program) -> None:
    """TFREE of a tile is only a hint; slots cannot be done without."""
    for step in program.all_steps():
        if step.bundle.setting('slot'):
            raise Refusal(f'{step.bundle.operation} needs handoff, which '
                          f'{NO_HANDOFF} excludes', step.place)
    for steps in program.steps.values():
        steps[:] = [step for step in steps
                    if step.bundle.operation not in HANDOFF]


def _allocate(program: Program) -> Naming:
    on_cells = program.release.computes_on_cells
    if on_cells:
        settle_cells(program, ())
    for tries in itertools.count(1):
        naming = name_tiles(Liveness(program))
        stuck = {value for value in naming.moved
                 if value.description.layout == PREDICATE}
        if stuck and tries <= _ROUNDS:
            keep_as_numbers(program, stuck if tries < _ROUNDS else None)
        elif not (on_cells and settle_cells(program, naming.moved)):
            break
    for step in program.all_steps():
        if step.bundle.operation == 'TMOV_S2L_EXTRACT' \
                and step.bundle.mask() != ALL_PES \
                and not naming.moved.isdisjoint(step.results):
            raise Refusal('no instruction can copy or store this partly '
                          'defined tile; read it before any call or branch',
                          step.place)
    if program.release.marks_last_uses:
        mark_last_uses(naming)
    return naming


class _Module:
    def __init__(self, text: str, options: Sequence[str],
                 release: Release) -> None:
        self._options = options
        self._release = release
        self._types = Types(text)
        self._calls = Calls(text)
        self._unoptimised = re.findall(r'(?m)^attributes (#\d+) .* optnone ',
                                       text)
        self._metadata = None
        if '!DILocation(' in text:
            from .debug.metadata import Metadata
            self._metadata = Metadata(text)
        self._zeros: set[int] = set()
        self.warnings: list[Remark] = []
        self.errors: list[Remark] = []
        self.text = DEFINITION.sub(self._lower, text) + ''.join(
            f'{zeros_name(size)} = private constant [{size} x i8] '
            'zeroinitializer, align 8\n' for size in sorted(self._zeros))
        if self._metadata:
            self.text = self._metadata.with_opaque_tiles(self.text)

    def _prepare(self, program: Program) -> None:
        """Check the steps, and make them ones that the release can run."""
        release = self._release
        written = list(program.all_steps())
        self.warnings += find_warnings(program, self._calls)
        if release.computes_on_cells:
            adapt(program)
        self.warnings += check_operands(written, release.name)
        fit_sizes(program)
        if not release.has('TEXTRACT'):
            replace_extracts(program)
        if release.computes_on_cells:
            bind_masks_and_views(program)

    def _writer(self, program: Program,
                phis: dict[Value, Region]) -> FunctionWriter:
        naming = _allocate(program)
        if self._metadata and ' !dbg ' in program.function.heading:
            from .debug.assignments import Assignments
            from .debug.recorder import Recorder
            found = Assignments(program, self._metadata)
            if found.tiles or found.misleading:
                return Recorder(naming, phis, found, self._metadata,
                                self._calls)
        return FunctionWriter(naming, phis)

    def _lower(self, match: re.Match[str]) -> str:
        heading, name, body = match.groups()
        is_optimised = set(heading.split()).isdisjoint(self._unoptimised)
        # Unoptimised C++ leaves the operations to the functions that it calls.
        if name not in self._calls.with_tiles and (
                is_optimised or not self._metadata
                or not self._metadata.declares_tiles(body)):
            return match[0]
        if self._metadata:
            body = self._metadata.at_users_lines(body)
        function = Function(*by_address(heading, body), is_optimised)
        try:
            program = read_program(function, self._types, self._calls,
                                   self._release)
            if _last(self._options, NO_HANDOFF, '-mhandoff') == NO_HANDOFF:
                _drop_handoff(program)
            phis = find_regions(program)
            self._prepare(program)
            writer = self._writer(program, phis)
            text = writer.write()
        except Refusal as refusal:
            self.errors.append(refusal.remark)
            return match[0]
        self._zeros |= writer.zeros
        return text


def _severity(options: Sequence[str]) -> str:
    """Of a warning; empty if it is not wanted."""
    if '-w' in options or _last(options, '-Wtiles', '-Wno-tiles',
                                '-Werror=tiles') == '-Wno-tiles':
        return ''
    choice = _last(options, '-Werror=tiles', '-Wno-error=tiles') \
        or _last(options, '-Werror', '-Wno-error')
    return 'error' if choice.startswith('-Werror') else 'warning'


def lower_tiles(ir: str, with_lines: Callable[[], str], source: str,
                options: Sequence[str], release: str) -> str:
    """with_lines makes the IR again with a line table, if one is needed."""
    module = located = _Module(ir, options, RELEASES[release])
    severity = _severity(options)
    if module.errors or module.warnings and severity:
        if '!DILocation(' not in ir:
            ir = with_lines()
            located = _Module(ir, options, RELEASES[release])
        lines = Lines(ir, source)
        report = '\n'.join(dict.fromkeys([
            *(f'{lines.locate(place)}: error: {text}'
              for text, place in located.errors or module.errors),
            *(f'{lines.locate(place)}: {severity}: {text} [-Wtiles]'
              for text, place in located.warnings or module.warnings
              if severity)]))
        if module.errors or severity == 'error':
            raise SourceError(report)
        print(report, file=sys.stderr)
    return module.text
