# SPDX-License-Identifier: GPL-2.0-or-later
"""A function's IR again, with the bundles as plain asm statements."""

import functools
import re
from typing import Callable, Sequence

from ....isa import tables
from .bundles import KEPT, Bundle, Range, write
from .description import ALL_PES, Description, plain
from .diagnostics import Refusal
from .homes import region_offset, saved_bytes, share_homes
from .images import store_region
from .ir import IMAGE, WORD, Block, Instruction, typed
from .model import Action, Blank, Copy, Free, Home, Move, Restore, Run, Save
from .names import Naming, needs_blank
from .program import Region, Step, Value
from .regions import unsure
from .releases import ASSEMBLE
from .statements import MARKER, QUESTIONS, Number, is_statement

_FILLER = plain('U8', 8, 1, 1)
_CELL = 128
_MOST_IMMEDIATE_CELLS = 2047
# Instructions that only hand a tile on.
_CARRIERS = ('phi', 'select', 'freeze', 'extractvalue')
_KEEP_TYPE = ('alloca', 'getelementptr')

_Writer = Callable[[], None]


def _nothing() -> None:
    pass


class FunctionWriter:
    def __init__(self, naming: Naming, own: dict[Value, Region]) -> None:
        self._naming = naming
        self._program = naming.liveness.program
        self._release = self._program.release
        self._own = own
        self._new_name = self._program.function.new_name
        self._homes: dict[Home, str] = {}
        # By a home's name, the first of those that share its bytes.
        self.rooms: dict[str, str] = {}
        self._masks = sorted({value.region.mask
                              for value in self._program.webs()
                              if isinstance(value.region.mask, int)})
        # The sizes of the arrays of zeros that it reads.
        self.zeros: set[int] = set()
        # The label that control comes from, on each edge.
        self._arrives_from: dict[tuple[Block, Block], str] = {}
        self._lines: list[str] = []
        self._label = self._location = ''

    def _compute(self, text: str) -> str:
        name = self._new_name()
        self._lines.append(f'  {name} = {text}')
        return name

    def _start(self, label: str) -> None:
        self._label = label
        self._lines.append(f'{label[1:]}:')

    def _if(self, tests: list[str], then: _Writer, otherwise: _Writer) -> None:
        if not tests:
            then()
            return
        test = functools.reduce(
            lambda a, b: self._compute(f'and i1 {a}, {b}'),
            map(self._compute, tests))
        yes, no, end = self._new_name(), self._new_name(), self._new_name()
        self._lines.append(f'  br i1 {test}, label {yes}, label {no}')
        for label, writer in (yes, then), (no, otherwise):
            self._start(label)
            writer()
            self._lines.append(f'  br label {end}')
        self._start(end)

    def _guarded(self, extents: list[Number], then: _Writer,
                 hands: Sequence[str]) -> None:
        """In place of an empty tile, a filler shifts the hand."""
        self._if([f'icmp sgt i64 {extent}, 0' for extent in extents], then,
                 lambda: self._fill(hands))

    def _asm(self, lines: list[str], operands: list[str]) -> None:
        text = '\\0A\\09'.join([MARKER, *lines]).replace('\t', '\\09')
        self._lines.append(
            f'  call void asm sideeffect "{text}", '
            f'"{"r," * len(operands)}~{{memory}}"({", ".join(operands)})'
            + self._location)

    def _bundle(self, bundle: Bundle, names: Sequence[str],
                hands: Sequence[str], extents: Sequence[Number] = (),
                scalars: Sequence[str] = ()) -> None:
        operands: list[str] = []

        def register(operand: str) -> str:
            if operand == 'i64 0':
                return 'zero'
            operands.extend([operand] * (operand not in operands))
            return f'${operands.index(operand)}'

        registers = tuple(map(register, scalars))
        valid = tuple(str(extent) if isinstance(extent, int) and extent > 0
                      else register(f'i64 {extent}') for extent in extents)
        ranges = tuple(
            part if part.offset.isdigit()
            and int(part.offset) <= _MOST_IMMEDIATE_CELLS
            else part._replace(offset=register(f'i64 {part.offset}'))
            for part in bundle.ranges)
        self._asm(write(
            bundle._replace(scalars=registers, valid=valid, ranges=ranges),
            names, hands, self._release), operands)

    def _marked(self, names: Sequence[str],
                consumed: Sequence[str] = ()) -> list[str]:
        return [name + KEPT * (self._release.marks_last_uses
                               and name not in consumed) for name in names]

    def _fill(self, hands: Sequence[str]) -> None:
        for hand in hands:
            self._bundle(Bundle('TEXPANDS', (_FILLER,)), [], [hand], (1, 1))

    def _load_zeros(self, tile: Description, extents: Sequence[Number],
                    hand: str) -> None:
        size = tile.row_bytes(tile.physical_columns)
        self.zeros.add(size)
        self._bundle(Bundle('TLOAD', (tile,)), [], [hand], extents,
                     [f'ptr {zeros_name(size)}', 'i64 0'])

    def _with_mask(self, value: Value, hands: list[str],
                   writer: Callable[[Description], None]) -> None:
        """Only the PEs that have a tile can move it."""
        def choose(masks: list[int]) -> None:
            if not masks:
                self._fill(hands)
                return
            self._if([f'icmp eq i64 {mask}, {masks[0]}'] * (mask != masks[0]),
                     lambda: writer(value.description._replace(mask=masks[0])),
                     lambda: choose(masks[1:]))

        mask = value.region.mask
        self._guarded(unsure(value.region), lambda: choose(
            [mask] if isinstance(mask, int) else self._masks), hands)

    def _home(self, home: Home) -> str:
        if home not in self._homes:
            self._homes[home] = self._new_name()
        return f'ptr {self._homes[home]}'

    def _row_bytes(self, value: Value) -> str:
        tile, columns = value.description, value.region.columns
        if isinstance(columns, int):
            return f'i64 {tile.row_bytes(columns)}'
        if tile.bits == 4:
            return 'i64 ' + self._compute(
                f'lshr i64 {self._compute(f"add i64 {columns}, 1")}, 1')
        return 'i64 ' + self._compute(f'mul i64 {columns}, {tile.bits // 8}')

    def _handoff(self, step: Step, names: list[str], hands: list[str]) -> None:
        operation = step.bundle.operation
        slot = f'n#{int(step.bundle.setting("slot")) + 1}'
        tile = (*step.bundle.results, *step.bundle.sources, _FILLER)[0]
        names = [*names, *self._marked([slot])]
        if operation == 'TPOP':
            # It fills a tile that already has the slot's shape.
            if tile.is_matrix():
                self._load_zeros(tile, step.extents, hands[0])
            else:
                self._bundle(Bundle('TMOV', (tile,), (tile,)), names, hands,
                             step.extents)
            names += self._marked([f'{hands[0]}#1'])
        self._bundle(Bundle(operation, sources=(tile,)), names, [])

    def _assemble(self, run: Run) -> None:
        step, (hand,) = run.step, run.hands
        offset = 0
        for n, (part, name) in enumerate(zip(step.sources, run.names)):
            tile = part.description
            is_last = name in run.consumes and name not in run.names[n + 1:]
            if n and name[0] == hand:
                name = f'{hand}#{int(name[2:]) + 1}'
            self._bundle(
                step.bundle._replace(
                    results=(tile._replace(
                        size=step.results[0].description.size),),
                    sources=(tile,),
                    ranges=(Range(0, str(offset), tile.size, not n,
                                  n + 1 == len(run.names)),)),
                [name + KEPT * (not is_last), *[f'{hand}#1{KEPT}'] * bool(n)],
                [hand] * (not n), part.region[:2])
            offset += tile.size // _CELL

    def _run(self, run: Run) -> None:
        step, hands = run.step, run.hands
        # The tile that a mask merges with is not named.
        names = self._marked(run.names[:len(run.names) - len(step.masks[1:])],
                             run.consumes)
        operation = step.bundle.operation
        self._lines += step.setup + step.prelude
        if step.place.opcode == 'store' and step.bundle.operation == 'TSTORE' \
                and step.sources[0].description.varies:
            self._lines += store_region(step.place, step.extents,
                                        self._new_name)
        if operation in QUESTIONS:
            self._answer(step)
        elif step.bundle.setting('slot'):
            self._guarded(step.guard,
                          lambda: self._handoff(step, names, hands), hands)
        elif operation == ASSEMBLE:
            self._guarded(step.guard, lambda: self._assemble(run), hands)
        elif step.is_operation():
            self._guarded(step.guard, lambda: self._bundle(
                step.bundle, names, hands, step.extents, step.scalars), hands)

    def _answer(self, step: Step) -> None:
        region = step.sources[0].region
        answer = region[QUESTIONS.index(step.bundle.operation)]
        for extent in unsure(region):
            test = self._compute(f'icmp sgt i64 {extent}, 0')
            answer = self._compute(f'select i1 {test}, i64 {answer}, i64 0')
        self._lines.append(f'  {step.place.result} = add i64 {answer}, 0')

    def _word(self, home: Home, offset: int) -> str:
        return 'ptr ' + self._compute(
            f'getelementptr i8, {self._home(home)}, i64 {offset}')

    def _note_region(self, home: Home, value: Value,
                     start: Home | None = None) -> None:
        """Of a tile that comes to it from a hand, or from another home."""
        offset, noted = region_offset(home.value), region_offset(value)
        if offset is None:
            return
        for n, part in enumerate(value.region):
            if start and noted is not None:
                part = self._compute(
                    f'load i64, {self._word(start, noted + n * WORD)}')
            self._lines.append(
                f'  store i64 {part}, {self._word(home, offset + n * WORD)}')

    def _move(self, start: Home, end: Home) -> None:
        self._note_region(end, start.value, start)
        size = min(saved_bytes(start.value), saved_bytes(end.value))
        operands = [self._home(end), self._home(start), f'i64 {size}']
        if tables.has_feature(self._release.name, 'SCOPES'):
            # MCOPY's accesses are private, and a TSTORE's are not.
            self._lines.append('  call void @llvm.memcpy.p0.p0.i64('
                               f'{", ".join(operands)}, i1 false)')
        else:
            self._asm(['MCOPY\t[$0, $1, $2]'], operands)

    def _act(self, action: Action) -> None:
        match action:
            case Run():
                self._run(action)
            case Copy(value, name, hand, consumes):
                self._with_mask(value, [hand], lambda tile: self._bundle(
                    Bundle('TMOV', (tile,), (tile,)),
                    self._marked([name], consumes), [hand],
                    () if self._release.inherits_shapes else value.region[:2]))
            case Save(value, name, home, consumes):
                self._note_region(home, value)
                self._with_mask(value, [], lambda tile: self._bundle(
                    Bundle('TSTORE', (), (tile,)),
                    self._marked([name], consumes), [], value.region[:2],
                    [self._home(home), self._row_bytes(value)]))
            case Restore(value, hand):
                self._with_mask(value, [hand], lambda tile: self._bundle(
                    Bundle('TLOAD', (tile,)), [], [hand], value.region[:2],
                    [self._home(Home(value)), self._row_bytes(value)]))
            case Move(start, end):
                self._move(start, end)
            case Free(value, name):
                # Only all of a matrix layout can be stored.
                self._with_mask(value, [], lambda tile: self._bundle(
                    Bundle('TSTORE', (), (tile,)), [name], [],
                    value.region[:2] if tile.is_matrix() else (1, 1),
                    [self._program.scratch('freed', tile.row_bytes(
                        tile.physical_columns if tile.is_matrix() else 1)),
                     'i64 0']))
            case Blank(blank, hand):
                if blank and needs_blank(blank):
                    mask = blank.region.mask
                    self._load_zeros(blank.description._replace(
                        mask=mask if isinstance(mask, int) else ALL_PES),
                        blank.region[:2], hand)
                else:
                    self._fill([hand])

    def _do(self, actions: Sequence[Action]) -> None:
        for action in actions:
            self._act(action)

    def _keep(self, instruction: Instruction) -> None:
        """What stood for a tile still has a value, of no meaning."""
        text, opcode = instruction.text, instruction.opcode
        has_image = opcode not in _KEEP_TYPE and IMAGE.search(text)
        if is_statement(instruction) \
                or has_image and opcode in ('load', 'store'):
            if not instruction.result or any(
                    f'{MARKER} {name} ' in text for name in QUESTIONS):
                return
            kind = typed(instruction.operands()[0]).type
            text = f'  {instruction.result} = freeze {kind} poison'
        elif has_image and opcode not in _CARRIERS and opcode[0] != '#':
            raise Refusal('the elements of a tile can only be reached by its '
                          'operations', instruction)
        self._lines.append(IMAGE.sub('ptr', text) if has_image else text)

    def _leave(self, block: Block) -> None:
        """The code of an edge gets a block of its own."""
        last, label = block.code[-1].text, self._label
        detours = {successor: self._new_name()
                   for successor in block.successors
                   if self._naming.edge_code.get((block, successor))}
        labels = {successor.label: name for successor, name in detours.items()}
        self._keep(Instruction(re.sub(
            r'(?<=label )%[^\s,\]]+', lambda old: labels.get(old[0], old[0]),
            last)))
        for successor in block.successors:
            self._label = label
            if successor in detours:
                self._start(detours[successor])
                self._do(self._naming.edge_code[block, successor])
                self._lines.append(f'  br label {successor.label}')
            self._arrives_from[block, successor] = self._label

    def _body(self, block: Block) -> list[str]:
        self._lines, self._label = [], block.label
        steps: dict[Instruction, list[Step]] = {}
        for step in self._program.steps.get(block, ()):
            steps.setdefault(step.place, []).append(step)
        entry = self._naming.entry_code.get(block, [])
        for instruction in block.code:
            if instruction.opcode == 'phi':
                continue
            if location := instruction.attached('dbg'):
                self._location = f', !dbg {location}'
            if instruction.opcode != 'landingpad':
                self._do(entry)
                entry = []
            for step in steps.get(instruction, ()):
                self._do(self._naming.step_code[step])
            if instruction is block.code[-1]:
                self._leave(block)
            else:
                self._keep(instruction)
        return self._lines

    def _phis(self, block: Block, edges: list[Block]) -> list[str]:
        def phi(name: Number, kind: str, values: Sequence[Number]) -> str:
            return f'  {name} = phi {IMAGE.sub("ptr", kind)} ' + ', '.join(
                f'[ {value}, {self._arrives_from[before, block]} ]'
                for value, before in zip(values, edges))

        lines = []
        for merge in self._program.merges.get(block, ()):
            for n, name in enumerate(self._own[merge]):
                if merge.region[n] == name:
                    lines.append(phi(name, 'i64', [
                        value.region[n] if (value := merge.inputs.get(before))
                        else 0 for before in edges]))
        for old in block.code:
            if old.opcode == 'phi':
                incoming = old.incoming()
                lines.append(phi(old.result, typed(old.operands()[0]).type,
                                 [incoming[before.label] for before in edges])
                             + old.metadata)
        return lines

    def write(self) -> str:
        function = self._program.function
        bodies = {block: self._body(block) for block in function.blocks}
        # A phi has an input for each case of a switch that leads to it.
        edges: dict[Block, list[Block]] = {block: [] for block in bodies}
        for block in bodies:
            labels = block.targets()
            for successor in block.successors:
                edges[successor] += [block] * (
                    1 if self._naming.edge_code.get((block, successor))
                    else labels[successor.label])
        lines = [function.heading]
        for block, body in bodies.items():
            lines += [f'{block.label[1:]}:', *self._phis(block, edges[block])]
            if block is function.blocks[0]:
                lines += share_homes(self._homes, self._naming.liveness,
                                     self.rooms)
                lines += (f'  {name} = alloca [{size} x i8], align 16'
                          for name, size in self._program.scratches.items())
            lines += body
        return '\n'.join([*lines, '}'])


def zeros_name(size: int) -> str:
    return f'@pto.zeros.{size}'
