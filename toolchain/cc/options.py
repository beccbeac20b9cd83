# SPDX-License-Identifier: GPL-2.0-or-later
"""The command line of pto-cc."""

import os
import shlex
from typing import Iterator, NamedTuple

from . import cxx
from ..host import ToolError
from ..source import read_source

USAGE = '''\
Usage: pto-cc [OPTION]... FILE...

Compile C (.c, .i), C++ (.cpp, .cc, .cxx) and assembly (.s, and .S after the
preprocessor), then link them with objects and archives into an executable for
qemu-system-pto. pto-c++ takes C for C++, and links the C++ library too.

Options:
  -o FILE             the output (default: a.out)
  -c                  make objects, and do not link
  -S                  write PTO assembly
  -E                  only preprocess
  -x LANGUAGE         c, c++, assembler, assembler-with-cpp, or none
  -O0, -O2, -Os       how to optimise
  -g                  record lines and variables for a debugger
  -I DIR              look here for headers (also -isystem and -iquote)
  -D NAME[=VALUE]     define a macro (-U removes one)
  -M, -MD, -MF FILE   write make's dependencies (also -MM, -MMD, -MT, -MP)
  -W..., -f..., -std=STANDARD
                      as for clang
  -mno-handoff        build for a CPU with handoff=off
  -L DIR, -l NAME     search for archives
  -T SCRIPT           link with this script
  -Ttext=ADDRESS      put the code here (also -Tdata and -Tbss)
  -e SYMBOL           the entry point (default: _start)
  -nostartfiles       the program has its own _start
  -nodefaultlibs      link no C library
  -nostdlib           both of these
  --oformat=binary    write a raw image, for -bios
  -Wl,OPTION,...      pass options to GNU ld
  --sysroot=DIR       where the C library's include/ and lib/ are
  -print-sysroot      print that directory
  -v                  show the commands that are run
  --help              print this text
  --version           print the version
'''

C = 'c'
PREPROCESSED_C = 'cpp-output'
ASSEMBLY = 'assembler'
ASSEMBLY_WITH_CPP = 'assembler-with-cpp'
_LANGUAGES = {'.c': C, '.i': PREPROCESSED_C, '.s': ASSEMBLY, '.asm': ASSEMBLY,
              '.S': ASSEMBLY_WITH_CPP, '.sx': ASSEMBLY_WITH_CPP,
              **cxx.LANGUAGES}
# The earliest one that is given ends the work.
_STAGES = ('-M', '-MM', '-E', '-fsyntax-only', '-S', '-c')
_QUERIES = ('-h', '--help', '-print-sysroot', '--print-sysroot',
            '-dumpmachine')
_CLANG_WITH_VALUE = ('-D', '-U', '-isystem', '-iquote', '-idirafter',
                     '-include', '-imacros', '-MF', '-MT', '-MQ', '-Xclang',
                     '-mllvm')
_CLANG_PREFIXES = ('-O', '-W', '-f', '-g', '-std=', '-M', '-d', '-pedantic',
                   '-mcmodel=')
_CLANG_FLAGS = ('-w', '-ansi', '-P', '-C', '-CC', '-H', '-undef', '-trigraphs',
                '-nostdinc', '-nostdinc++')
# A program is always one static executable, and assembly is always commented.
_IGNORED = ('-static', '-pipe', '-pthread', '-no-pie', '-rdynamic', '-fpic',
            '-fPIC', '-fpie', '-fPIE', '-flto', '-fverbose-asm',
            '-fno-verbose-asm')
_TILE_FLAGS = ('-mhandoff', '-mno-handoff', '-Wtiles', '-Wno-tiles',
               '-Werror=tiles', '-Wno-error=tiles')
_ADDRESSES = ('-Ttext', '-Tdata', '-Tbss')


class Source(NamedTuple):
    path: str
    language: str


def _with_response_files(arguments: list[str]) -> Iterator[str]:
    for argument in arguments:
        if argument[:1] == '@' and not os.path.exists(argument):
            yield from shlex.split(read_source(argument[1:]))
        else:
            yield argument


class Options:
    def __init__(self, arguments: list[str]) -> None:
        self.output: str | None = None
        self.sysroot: str | None = None
        self.query = ''
        self.verbose = self.binary = self.has_script = False
        self.start_files = self.libraries = True
        self.is_cxx = cxx.DRIVER_MODE in arguments
        self.include_dirs: list[str] = []
        self.clang: list[str] = []
        self.tiles: list[str] = []
        self.inputs: list[str] = []
        # Sources, and other files and options for ld, whose order matters.
        self.link: list[Source | str] = []
        self._language = ''
        self._stages: set[str] = set()
        remaining = _with_response_files(arguments)
        for argument in remaining:
            self._parse(argument, remaining)
        self.stage = next(filter(self._stages.__contains__, _STAGES), '')
        self.sources = [item for item in self.link if isinstance(item, Source)]

    def _add_file(self, path: str) -> None:
        if path[:1] == '@':
            path = os.path.join('.', path)      # or ld reads options from it
        language = self._language or _LANGUAGES.get(os.path.splitext(path)[1])
        if path == '-' and not language:
            language = C
        if language and self.is_cxx and not self._language:
            language = cxx.FROM_C.get(language, language)
        self.inputs.append(path)
        self.link.append(Source(path, language) if language else path)

    def _add_linker_options(self, options: list[str]) -> None:
        if '='.join(options) == '--oformat=binary':
            self.binary = True
            return
        self.has_script |= any(option.startswith(('-T', '--script'))
                               and not option.startswith(_ADDRESSES)
                               for option in options)
        self.link += options

    def _parse(self, argument: str, remaining: Iterator[str]) -> None:
        def value(option: str) -> str:
            text = argument[len(option):].lstrip('=') or next(remaining, '')
            if not text:
                raise ToolError(f'{option} needs a value')
            return text

        flag = argument[:2]
        name = argument.split('=')[0]
        if flag[:1] != '-' or argument == '-':
            self._add_file(argument)
        elif argument in _QUERIES:
            self.query = argument
        elif argument in _STAGES:
            self._stages.add(argument)
        elif name in _IGNORED or argument == cxx.DRIVER_MODE:
            pass
        elif argument in ('-nostdlib', '-nostartfiles', '-nodefaultlibs'):
            self.start_files &= argument == '-nodefaultlibs'
            self.libraries &= argument == '-nostartfiles'
        elif argument == '-gdwarf-5':
            self.clang.append('-g')
        elif argument == '-v':
            self.verbose = True
        elif name == '--sysroot':
            self.sysroot = value(name)
        elif flag == '-o':
            self.output = value(flag)
        elif flag == '-x':
            self._language = value(flag).replace('none', '')
            if self._language not in ('', *_LANGUAGES.values()):
                raise ToolError(f"cannot compile '{self._language}'")
        elif flag == '-I':
            self.include_dirs.append(value(flag))
        elif argument in _TILE_FLAGS:
            self.tiles.append(argument)
        elif argument in _CLANG_FLAGS:
            self.clang.append(argument)
        elif name in _ADDRESSES:
            self.link.append(f'{name}={value(name)}')
        elif flag in ('-T', '-L', '-l', '-e', '-u'):
            self._add_linker_options([flag, value(flag)])
        elif argument.startswith('-Wl,'):
            self._add_linker_options(argument.split(',')[1:])
        elif argument == '-Xlinker':
            self._add_linker_options([value(argument)])
        elif argument in ('-s', '--oformat=binary'):
            self._add_linker_options([argument])
        elif argument in _CLANG_WITH_VALUE:
            self.clang += [argument, value(argument)]
        elif argument.startswith(_CLANG_WITH_VALUE + _CLANG_PREFIXES):
            self.clang.append(argument)
        else:
            raise ToolError(f"unknown option '{argument}'; try --help")
