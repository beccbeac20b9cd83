# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-cc: preprocess, assemble and link, with the options of a cc."""

import os
import sys
import tempfile
from typing import Iterator

from . import linker
from .assembler import assemble
from .host import ROOT, ToolError, refuse_overwrite, run, write_bytes
from .source import read_source

RUNTIME = os.path.join(ROOT, 'guest', 'runtime')
USAGE = '''\
usage: pto-cc [options] FILE...

Assemble .s files, and .S files after the C preprocessor, then link them with
objects and archives into an executable for qemu-system-pto.

  -o FILE             the output (default: a.out)
  -c                  make objects, and do not link
  -E                  only preprocess
  -g                  record source lines for a debugger
  -I DIR, -D NAME[=VALUE], -U NAME
  -T SCRIPT           link with this script
  -Ttext=ADDRESS      put the code here (also -Tdata and -Tbss)
  -e SYMBOL           the entry point (default: _start)
  -L DIR, -l NAME     search for archives
  -nostdlib           no start-up code: the program has its own _start
  --oformat=binary    write a raw image, for -bios
  -Wl,OPTION,...      pass options to GNU ld
'''
_PREPROCESSED = ('.S', '.sx')
_SOURCES = ('.s', '.asm', *_PREPROCESSED)


def _as_file(path: str) -> str:
    """Keep GNU tools from taking a name for an option or a response file."""
    return os.path.join('.', path) if path[:1] in '-@' else path


class Options:
    def __init__(self, arguments: list[str]) -> None:
        self.output: str | None = None
        self.stop_after = ''
        self.debug = self.binary = self.has_script = False
        self.start_files = True
        self.include_dirs: list[str] = []
        self.cpp: list[str] = []
        self.files: list[str] = []
        # Files and options for ld, whose order matters.
        self.link: list[str] = []
        remaining = iter(arguments)
        for argument in remaining:
            self._parse(argument, remaining)

    def _parse(self, argument: str, remaining: Iterator[str]) -> None:
        def value(option: str) -> str:
            text = argument[len(option):].lstrip('=') or next(remaining, '')
            if not text:
                raise ToolError(f'{option} needs a value')
            return text

        flag = argument[:2]
        if flag[:1] != '-':
            self.files.append(_as_file(argument))
            self.link.append(self.files[-1])
        elif argument in ('-h', '--help'):
            print(USAGE, end='')
            sys.exit(0)
        elif argument in ('-c', '-E'):
            self.stop_after = argument
        elif argument in ('-nostdlib', '-nostartfiles'):
            self.start_files = False
        elif argument in ('--oformat=binary', '-Wl,--oformat=binary',
                          '-Wl,--oformat,binary'):
            self.binary = True
        elif flag == '-o':
            self.output = value(flag)
        elif flag == '-g':
            self.debug = argument != '-g0'
        elif flag == '-I':
            self.include_dirs.append(value(flag))
        elif flag in ('-D', '-U'):
            self.cpp.append(flag + value(flag))
        elif (name := argument.split('=')[0]) in ('-Ttext', '-Tdata', '-Tbss'):
            self.link.append(f'{name}={value(name)}')
        elif flag in ('-T', '-L', '-l', '-e', '-u'):
            self.has_script |= flag == '-T'
            self.link += [flag, value(flag)]
        elif argument.startswith('-Wl,'):
            passed = argument.split(',')[1:]
            self.has_script |= any(
                option.startswith(('-T', '--script'))
                and not option.startswith(('-Ttext', '-Tdata', '-Tbss'))
                for option in passed)
            self.link += passed
        elif argument == '-s':
            self.link.append(argument)
        elif argument != '-static' and flag not in ('-O', '-W', '-f'):
            raise ToolError(f"unknown option '{argument}'; try --help")


def _read(path: str, options: Options) -> str:
    text = read_source(path)
    if path.endswith(_PREPROCESSED):
        text = run(['cpp', '-x', 'assembler-with-cpp', '-undef', '-nostdinc',
                    '-D__pto__', *options.cpp,
                    *(f'-I{path}' for path in options.include_dirs),
                    path]).decode(errors='surrogateescape')
    return text


def _compile(path: str, options: Options) -> bytes:
    return assemble(_read(path, options), path, options.include_dirs,
                    options.debug)


def _link(options: Options, sources: list[str]) -> None:
    arguments = options.link
    if options.start_files:
        sources = [os.path.join(RUNTIME, 'crt0.s'), *sources]
        arguments = [sources[0], *arguments]
    if not options.has_script:
        arguments = ['-T', os.path.join(RUNTIME, 'pto.ld'), *arguments]
    with tempfile.TemporaryDirectory() as scratch:
        objects = {source: os.path.join(scratch, f'{number}.o')
                   for number, source in enumerate(sources)}
        for source, path in objects.items():
            write_bytes(path, _compile(source, options))
        linker.link([objects.get(word, word) for word in arguments],
                    options.output or 'a.out', options.binary,
                    {path: source for source, path in objects.items()})


def main(arguments: list[str]) -> None:
    options = Options(arguments)
    if not options.files:
        raise ToolError('no input files')
    refuse_overwrite(options.output or 'a.out', options.files)
    sources = [path for path in options.files if path.endswith(_SOURCES)]
    for path in options.files:
        if path not in sources:
            if options.stop_after:
                raise ToolError(f'{path} is not a source file')
            linker.check_object(path)

    if not options.stop_after:
        _link(options, sources)
    elif options.output and len(sources) > 1:
        raise ToolError(f'-o with {options.stop_after} takes one source file')
    elif options.stop_after == '-E':
        for path in sources:
            write_bytes(options.output or '/dev/stdout', _read(
                path, options).encode(errors='surrogateescape'))
    else:
        for path in sources:
            stem = os.path.splitext(os.path.basename(path))[0]
            write_bytes(options.output or f'{stem}.o', _compile(path, options))
