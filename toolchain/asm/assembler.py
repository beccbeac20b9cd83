# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-as: instructions become data, and GNU as makes the object file."""

import os
import re
from collections.abc import Iterator, Sequence

from ..elf import ISA_NOTE, Elf
from ..host import BINUTILS, SourceError, refuse_overwrite, run, write_bytes
from ..isa import tables
from ..link import fixups
from ..source import (MAX_ERRORS, Statement, quote, read_source, split_lines,
                      split_statements)
from .translator import Translator, tie_records

# A group, so that an executable keeps one copy for each release in it.
_PROLOGUE = '''\
.pushsection .note.pto.isa,"G",@note,{group},comdat
.balign 4
.4byte 4,{size},1
.asciz "PTO"
.ascii {note}
.balign 4,0
.popsection
.cfi_sections .debug_frame'''
# The C extension only lets code be aligned to two bytes.
_GNU_AS = [BINUTILS + 'as', '-march=rv64ic', '-mabi=lp64', '-mno-relax',
           '-mno-arch-attr', '--no-pad-sections']
_OWN_LINES = re.compile(r'\.file[ \t]+\d')
# The compiler's sign that the rest is data, which GNU as can take as it is.
ONLY_DATA_FOLLOWS = '\n#PTO_DATA\n'
# Its sign that each line is one statement, with no comment and no macro.
PLAIN_LINES_FOLLOW = '#PTO_PLAIN\n'


def _reword(messages: str, name: str) -> str:
    if not messages:
        return ''
    messages = messages.replace('{standard input}', name) \
        .replace(': Fatal error: ', ': Error: ')
    messages = re.sub(r'(?m)^.*: Assembler messages:\n', '', messages)
    return re.sub(r': (Error|Warning): ', lambda m: m[0].lower(), messages)


class _Source:
    """Its statements, and what has become known in reading them so far."""

    def __init__(self, text: str, name: str,
                 include_dirs: Sequence[str]) -> None:
        self.constants: dict[str, int] = {}
        self.included: list[str] = []
        self.statements = (
            split_lines(text.removeprefix(PLAIN_LINES_FOLLOW), name)
            if text.startswith(PLAIN_LINES_FOLLOW)
            else self._expanded(text, name, include_dirs))

    def _expanded(self, text: str, name: str,
                  include_dirs: Sequence[str]) -> Iterator[Statement]:
        from .calls import with_own_targets
        from .macros import Expander    # slow to load

        expander = Expander(include_dirs, self.constants, self.included)
        statements = expander.expand(iter(split_statements(text, name)))
        if re.search(r'\.(?i:icall|include)', text):
            statements = with_own_targets(statements)
        yield from statements


def assemble(text: str, name: str, include_dirs: Sequence[str] = (),
             debug: bool = False, arguments: Sequence[str] = (),
             release: str = tables.DEFAULT_RELEASE) -> bytes:
    """The object file for a source text; name is for the diagnostics.

    With debug its lines are recorded, unless it describes another source's.
    arguments are options of pto-as, as they come after -Wa.
    """
    passed_on, prefix_maps = [], []
    if arguments:
        from .options import parse      # slow to load
        options = parse(arguments)
        include_dirs = [*include_dirs, *options.include_dirs]
        debug = debug if options.debug is None else options.debug
        prefix_maps = options.prefix_maps
        release = options.release or release
        passed_on = [*options.passed_on,
                     *(f'--debug-prefix-map={item}' for item in prefix_maps)]
        text = '\n'.join(['# 1 "<command line>"', *options.defsym,
                          f'# 1 {quote(name)}', text])
    text, _, data = text.partition(ONLY_DATA_FOLLOWS)
    source = _Source(text, name, include_dirs)
    translator = Translator(source.constants,
                            debug and not _OWN_LINES.search(text), prefix_maps,
                            release)
    try:
        translator.translate(source.statements)
        translator.errors = translator.errors or [
            use.diagnostic(f'no label {label}: follows for {label}f')
            for label, use in translator.awaited.items()]
    except SourceError as error:
        translator.errors.append(str(error))
    if translator.errors:
        raise SourceError('\n'.join(translator.errors[:MAX_ERRORS]))
    directories = [os.path.dirname(path) or '.'
                   for path in (name, *source.included)]
    note = tables.isa_note(release)
    group = ISA_NOTE + f'.{release}' * (release != tables.DEFAULT_RELEASE)
    lines = [_PROLOGUE.format(group=group, size=len(note), note=quote(note)),
             f'.file {quote(os.path.basename(name))}',
             *translator.lines, data, '']
    with open(os.memfd_create('object'), 'rb') as output:
        run([*_GNU_AS, *passed_on,
             '-o', f'/proc/{os.getpid()}/fd/{output.fileno()}',
             *(f'-I{path}' for path in (*directories, *include_dirs))],
            '\n'.join(lines).encode(errors='surrogateescape'),
            lambda messages: _reword(messages, name))
        image = Elf(output.read())
    image.align_code(2)
    symbols = image.symbols()
    tie_records(image, symbols)
    fixups.resolve_in_object(image, symbols)
    return bytes(image.data)


def main(arguments: list[str]) -> None:
    from . import options

    parser = options.parser()
    parser.add_argument('source', nargs='?', default='-',
                        help='the source file (default: standard input)')
    parser.add_argument('-o', dest='output', default='a.out', metavar='FILE',
                        help='the object file (default: a.out)')
    given = parser.parse_args(arguments)
    refuse_overwrite(given.output, [given.source])
    name = '<stdin>' if given.source == '-' else given.source
    write_bytes(given.output, assemble(
        read_source(given.source), name, given.include_dirs,
        given.debug is not False,
        [*given.passed_on, *(f'--defsym={item}' for item in given.defsym),
         *(f'--debug-prefix-map={item}' for item in given.prefix_maps)],
        given.release or tables.DEFAULT_RELEASE))
