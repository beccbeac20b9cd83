# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-cc: preprocess, compile, assemble and link, as a cc does."""

import contextlib
import functools
import os
import re
import sys
from collections.abc import Callable

from . import clang, cxx
from ..host import (SourceError, ToolError, read_bytes, refuse_overwrite,
                    write_bytes)
from .options import (ASSEMBLY, ASSEMBLY_WITH_CPP, C, HEADER, PREPROCESSED_C,
                      SAVED_RISCV, Options, Source)
from ..source import read_source

# clang would name these after its own output, which is a pipe.
_SIDE_FILES = (
    (('coverage', 'ftest-coverage'), '-coverage-notes-file={}', '.gcno'),
    (('coverage', 'fprofile-arcs'), '-coverage-data-file={}', '.gcda'),
    (('fstack-usage',), '-stack-usage-file\0{}', '.su'))
_SUFFIXES = {'-c': '.o', '-S': '.s'}


def _encode(text: str) -> bytes:
    return text.encode(errors='surrogateescape')


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


class _Driver:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.target = options.target
        self.stdin = sys.stdin.buffer.read() if '-' in options.inputs else b''

    def sysroot(self) -> str:
        return self.options.sysroot or self.target.sysroot()

    def _show(self, command: list[str]) -> None:
        if self.options.verbose:
            import shlex
            print(shlex.join(command), file=sys.stderr)

    def _header_options(self) -> list[str]:
        found = [f'-I{path}' for path in self.options.include_dirs]
        if '-nostdinc' not in self.options.clang:
            found += (f'-isystem{path}' for path in self.target.system.headers)
            # Firmware can be compiled before the library is built.
            with contextlib.suppress(ToolError):
                found += ['-idirafter',
                          os.path.join(self.sysroot(), 'include')]
            found += (f'-idirafter{path}'
                      for path in self.target.system.last_headers)
        return found

    def _dependency_options(self, source: Source) -> list[str]:
        """clang writes to a pipe, so it cannot work these names out."""
        given = {option[:3] for option in self.options.clang}
        if {'-MD', '-MMD'}.isdisjoint(self.options.clang):
            return []
        target = self.options.output or _stem(source.path) + '.o'
        return [*['-MF', os.path.splitext(target)[0] + '.d']
                * ('-MF' not in given),
                *['-MQ', target] * given.isdisjoint(('-MT', '-MQ'))]

    def _side_file(self, source: Source, suffix: str) -> str:
        """Beside the object, or where that would be."""
        output = self.options.stage and self.options.output
        return (os.path.splitext(output)[0] if output and output != '-'
                else _stem(source.path)) + suffix

    def _side_file_options(self, source: Source) -> list[str]:
        given = {option.lstrip('-') for option in self.options.clang}
        found = []
        for names, option, suffix in _SIDE_FILES:
            if given.intersection(names):
                path = os.path.abspath(self._side_file(source, suffix))
                found += option.format(path).split('\0')
        return [word for option in found for word in ('-Xclang', option)]

    def _save(self, source: Source, suffix: str,
              make: Callable[[], bytes]) -> None:
        """For -save-temps."""
        if not self.options.save_temps or source.path.endswith(suffix):
            return
        path = _stem(source.path) + suffix
        if self.options.save_temps == 'obj':
            path = os.path.join(os.path.dirname(self.options.output or ''),
                                path)
        refuse_overwrite(path, self.options.inputs)
        write_bytes(path, make())

    def _assemble(self, text: str, source: Source, debug: bool) -> bytes:
        from ..asm.assembler import assemble

        self._save(source, '.s', lambda: _encode(text))
        return assemble(text, source.path, self.options.include_dirs, debug,
                        self.options.assembler, self.target.release)

    def _language_options(self, source: Source) -> list[str]:
        given = self.options.clang
        return [*self.target.clang_options(self.options.save_riscv), *given,
                *cxx.clang_options(self.target, source.language, given)]

    def _start_clang(self, source: Source, *stage: str) -> clang.Clang:
        arguments = [*self._language_options(source),
                     *self._header_options(),
                     *self._dependency_options(source),
                     *self._side_file_options(source), *stage,
                     *['-Xclang', '-v'] * self.options.verbose,
                     '-x', source.language, source.path, '-o', '-']
        self._show(clang.COMMAND + arguments)
        return clang.Clang(arguments)

    def _clang(self, source: Source, *stage: str) -> str:
        with self._start_clang(source, *stage) as program:
            return program.output(self.stdin)

    def _preprocess(self, source: Source, stage: str = '-E') -> str:
        if source.language != ASSEMBLY:
            return self._clang(source, stage)
        return self.stdin.decode(errors='surrogateescape') \
            if source.path == '-' else read_source(source.path)

    def _is_plain_c(self, source: Source) -> bool:
        """A guess. Kernels and C libraries have asm in their own headers.

        A recorded command line would name a scratch directory.
        """
        return source.language in (C, PREPROCESSED_C) and not any(
            option == '-nostdinc' or option[2:9] == 'record-'
            for option in self.options.clang) \
            and os.path.isfile(source.path) \
            and not re.search(rb'asm_*\b|pto/', read_bytes(source.path))

    def _load_later_stages(self) -> None:
        """While clang works."""
        from . import lower     # noqa: F401
        from ..isa.syntax import syntax_of

        if self.options.stage != '-S':
            syntax_of(self.target.release)

    def _in_one_pass(self, source: Source) -> tuple[str, str]:
        """The IR and its RISC-V assembly, or nothing."""
        try:
            with clang.OnePass(self.options.clang) as attempt, \
                    self._start_clang(source, *attempt.options) as program:
                self._load_later_stages()
                assembly = program.output(b'', attempt.end_at_long_block)
                return attempt.ir(), assembly
        except (SourceError, OSError):
            return '', ''       # the longer way will say why

    def _lower(self, ir: str, generate_code: Callable[[str], str],
               path: str) -> str:
        from .lower import lower
        from .lower.memory import MemoryModel

        return lower(ir, generate_code, path,
                     MemoryModel(self.target.release, self.options.scope),
                     mark_lines=self.options.stage != '-S')

    def _compile_c(self, source: Source, *extra: str) -> bytes:
        options = self._language_options(source)
        options += self._side_file_options(source)
        ir, assembly = self._in_one_pass(source) \
            if not extra and self._is_plain_c(source) else ('', '')
        plain_ir = assembly and clang.needs_no_change(ir) and ir
        with contextlib.ExitStack() as programs:
            @functools.cache
            def back_end() -> clang.CodeGenerator:
                return programs.enter_context(clang.CodeGenerator(options))

            def generate_code(final_ir: str) -> str:
                result = assembly if final_ir == plain_ir \
                    else back_end().assembly(final_ir)
                if self.options.save_riscv:
                    write_bytes(self._side_file(source, '.riscv'),
                                _encode(f'{source.path}\0{ir}\0{result}'))
                return result

            if not ir:
                front = programs.enter_context(
                    self._start_clang(source, '-S', '-emit-llvm', *extra))
                back_end()
            # These load, and so does the back end, while the front end works.
            from .lower import with_bundles
            from .lower.register_variables import refuse_misnamed

            ir = with_bundles(
                ir or front.output(self.stdin),
                lambda: self._clang(source, '-S', '-emit-llvm', '-w',
                                    '-gline-tables-only'),
                source.path, [*options, *self.options.tiles, *extra],
                self.target.release)
            refuse_misnamed(ir, lambda: self._clang(source, '-E', '-w'),
                            source.path)
            text = self._lower(ir, generate_code, source.path)
        return self._finish(text, source)

    def _compile_saved(self, saved: Source) -> bytes:
        try:
            path, ir, assembly = read_bytes(saved.path).decode(
                errors='surrogateescape').split('\0', 2)
        except ValueError:
            raise ToolError(f'{saved.path} is not from -save-riscv') from None
        return self._finish(self._lower(ir, lambda _: assembly, path),
                            Source(path, C))

    def _finish(self, text: str, source: Source) -> bytes:
        return _encode(text) if self.options.stage == '-S' \
            else self._assemble(text, source, False)

    def compile(self, source: Source) -> bytes:
        """What the last stage before linking makes of a source."""
        stage = self.options.stage
        if stage not in ('', *_SUFFIXES):
            return _encode(self._preprocess(source, stage))
        if source.language in (ASSEMBLY, ASSEMBLY_WITH_CPP):
            text = self._preprocess(source)
            return _encode(text) if stage == '-S' else self._assemble(
                text, source, '-g0' not in self.options.clang)
        if source.language == SAVED_RISCV:
            return self._compile_saved(source)
        if source.language == HEADER:
            raise ToolError(f'{source.path}: cannot precompile a header')
        self._save(source, '.ii' if '++' in source.language else '.i',
                   lambda: _encode(self._clang(source, '-E', '-w')))
        try:
            return self._compile_c(source)
        except SourceError as error:
            if f'{source.path}:0:' not in str(error):
                raise
        # Only line tables can say where that was.
        try:
            return self._compile_c(source, '-gline-tables-only', '-w')
        except SourceError as error:
            raise SourceError(str(error).replace(':0: ', ': ')) from None

    def _link_line(self) -> list[Source | str]:
        options, system = self.options, self.target.system
        line = [*system.link_options, *options.link]
        if 'start' not in options.omitted:
            # main's caller is in libc, after an archive that may hold it.
            line[:0] = [*(os.path.join(self.sysroot(), 'lib', name)
                          for name in system.start), '--undefined=main']
        line += cxx.link_options(
            self.target, options.is_cxx and 'c++' not in options.omitted,
            'c' not in options.omitted)
        # A program that uses no library links before there is one.
        with contextlib.suppress(ToolError):
            line += ['-L', os.path.join(self.sysroot(), 'lib'),
                     '--start-group',
                     *(f'-l{name}' for name, part in system.libraries.items()
                       if part not in options.omitted), '--end-group']
        return line

    def link(self) -> None:
        # Slow to load, and most runs only compile.
        import tempfile
        from ..link import linker

        arguments = ['-o', self.options.output or 'a.out']
        names = {}
        with tempfile.TemporaryDirectory() as scratch:
            for number, item in enumerate(self._link_line()):
                if isinstance(item, Source):
                    path = os.path.join(scratch, f'{number}.o')
                    write_bytes(path, self.compile(item))
                    self._save(item, '.o', lambda: read_bytes(path))
                    names[path], item = item.path, path
                arguments.append(item)
            self._show(['pto-ld', *arguments])
            linker.link(arguments, names,
                        () if 'start' in self.options.omitted
                        else (*self.target.system.libraries, 'c++', 'unwind'),
                        self.target.system.script)

    def compile_each(self) -> None:
        options = self.options
        suffix = _SUFFIXES.get(options.stage)
        for source in options.sources:
            output = options.output or (_stem(source.path) + suffix
                                        if suffix else '-')
            refuse_overwrite(output, options.inputs)
            if output == '-':
                sys.stdout.buffer.write(self.compile(source))
            else:
                write_bytes(output, self.compile(source))


def main(arguments: list[str]) -> None:
    options = Options(arguments)
    driver = _Driver(options)
    if options.query or options.verbose:
        from . import queries
        if options.query:
            return print(queries.answer(
                options.query, options.target, driver.sysroot,
                any(item.startswith('--target=') for item in arguments)))
        print(queries.version(options.target), file=sys.stderr)
    if not options.link:
        if options.verbose:
            return
        raise ToolError('no input files')
    if options.stage:
        sources = {source.path for source in options.sources}
        for path in options.inputs:
            if path not in sources:
                raise ToolError(f'{path} is not a source file')
        if not sources:
            raise ToolError('no input files')
    if not options.stage:
        refuse_overwrite(options.output or 'a.out', options.inputs)
        driver.link()
    elif options.output and len(options.sources) > 1:
        raise ToolError(f'-o with {options.stage} takes one source file')
    else:
        driver.compile_each()
