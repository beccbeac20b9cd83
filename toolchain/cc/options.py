# SPDX-License-Identifier: GPL-2.0-or-later
"""The command line of pto-cc."""

import os
from collections.abc import Iterator

from . import cxx, known
from ..host import ToolError
from ..record import Record
from ..source import with_response_files
from .target import Target

USAGE = '''\
Usage: %s [OPTION]... FILE...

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
                      as for clang; what cannot be honoured is refused
  -fPIC               make code that runs at any address
  -fstack-protector   detect the overrun of a local array
  -fsanitize=undefined
                      report undefined behaviour as the program runs
  --coverage          count how often each line runs, for llvm-cov gcov
  -save-temps         keep each stage's output (=obj: beside the object)
  -save-riscv         keep clang's work in a .riscv file, which compiles
                      quickly for any release
  -r                  link objects into one object
  --target=pto-linux-musl
                      build for Linux and qemu-pto, not for the bare board
  -mcpu=CPU           the release of PTO: v0.58.3 (default) or v0.59.1
  -mscope=SCOPE       of accesses in 0.59.1: private, intra (default), inter
  -mno-handoff        build for a CPU with handoff=off
  -L DIR, -l NAME     search for archives
  -T SCRIPT           link with this script
  -Ttext=ADDRESS      put the code here (also -Tdata and -Tbss)
  -e SYMBOL           the entry point (default: _start)
  -nostartfiles       the program has its own _start
  -nodefaultlibs      link no C library
  -nostdlib           both of these
  --oformat=binary    write a raw image, for -bios
  -Wl,OPTION,...      pass options to pto-ld (-Wa, to pto-as)
  @FILE               read more options from this file
  --sysroot=DIR       where the C library's include/ and lib/ are
  -print-sysroot      print that directory (also -print-file-name=NAME,
                      -print-prog-name=NAME and -print-search-dirs)
  -dumpmachine        print the target's name (-dumpversion: clang's version)
  -v                  show the commands that are run
  --help              print this text
  --version           print the version
'''

C = 'c'
PREPROCESSED_C = 'cpp-output'
HEADER = 'c-header'
ASSEMBLY = 'assembler'
ASSEMBLY_WITH_CPP = 'assembler-with-cpp'
SAVED_RISCV = 'saved-riscv'
_LANGUAGES = {'.c': C, '.i': PREPROCESSED_C, '.s': ASSEMBLY, '.asm': ASSEMBLY,
              '.S': ASSEMBLY_WITH_CPP, '.sx': ASSEMBLY_WITH_CPP,
              '.riscv': SAVED_RISCV, **cxx.LANGUAGES}
# The earliest one that is given ends the work.
_STAGES = ('-M', '-MM', '-E', '-fsyntax-only', '-S', '-c')
_QUERIES = ('-print-', '--print-', '-dump', '--dump')
_TILE_FLAGS = ('-mhandoff', '-mno-handoff', '-Wtiles', '-Wno-tiles',
               '-Werror=tiles', '-Wno-error=tiles')
_SCOPES = ('-mscope=private', '-mscope=intra', '-mscope=inter')
# The value that each gives to __PIC__.
_PIC_LEVELS = {'-fpic': 1, '-fPIC': 2, '-fpie': 1, '-fPIE': 2, '-fno-pic': 0,
               '-fno-PIC': 0, '-fno-pie': 0, '-fno-PIE': 0}
_SYNONYMS = {'-gdwarf-5': '-g', '--save-temps': '-save-temps=cwd',
             '-save-temps': '-save-temps=cwd', '-lgcc': '-lbuiltins',
             '-lstdc++': '-lc++', '--pedantic': '-pedantic',
             '--static': '-static', '--verbose': '-v'}
# What each leaves out of the link.
_OMISSIONS = {'-nostartfiles': {'start'}, '-nodefaultlibs': {'c', 'c++', 'rt'},
              '-nostdlib': {'start', 'c', 'c++', 'rt'}, '-nolibc': {'c'},
              '-nostdlib++': {'c++'}, '-r': {'start', 'c', 'c++', 'rt'}}
_ADDRESSES = ('-Ttext', '-Tdata', '-Tbss')


class Source(Record):
    path: str
    language: str


class Options:
    def __init__(self, arguments: list[str]) -> None:
        self.output: str | None = None
        self.sysroot: str | None = None
        self.target = Target()
        self.scope = 'intra'
        self.query = self.save_temps = self._pic = self._language = ''
        self.verbose = self.is_cxx = self.save_riscv = False
        self.omitted: set[str] = set()
        self.include_dirs: list[str] = []
        self.clang: list[str] = []
        self.tiles: list[str] = []
        self.assembler: list[str] = []
        self.inputs: list[str] = []
        # Sources, and other files and options for ld, whose order matters.
        self.link: list[Source | str] = []
        self._stages: set[str] = set()
        self._parse_all(with_response_files(arguments))
        self._add_implied()
        self.stage = next(filter(self._stages.__contains__, _STAGES), '')
        self.sources = [item for item in self.link if isinstance(item, Source)]

    def _add_implied(self) -> None:
        if level := _PIC_LEVELS.get(self._pic):
            # There is nothing else to bind a name to, so it needs no GOT.
            # clang's tables for a switch would hold absolute addresses.
            self.clang += ['-mcmodel=medany', '-fno-jump-tables']
            self.clang[:0] = (f'-D__{case(name)}__={level}'
                              for name in ('pic', self._pic[2:])
                              for case in (str.lower, str.upper))
        self.assembler += (
            f'--debug-prefix-map={option.partition("=")[2]}'
            for option in self.clang if option.startswith(
                ('-ffile-prefix-map=', '-fdebug-prefix-map=')))
        if any(option.startswith('-fsanitize=') for option in self.clang):
            self.clang.append(f'-fno-sanitize={known.NO_SANITIZERS}')

    def _add_file(self, path: str) -> None:
        if path[:1] == '@':
            path = os.path.join('.', path)      # or ld reads options from it
        language = self._language or _LANGUAGES.get(os.path.splitext(path)[1])
        if not language and (path == '-' or path.endswith('.h')):
            language = C if path == '-' else HEADER
        if language and self.is_cxx and not self._language:
            language = cxx.FROM_C.get(language, language)
        self.inputs.append(path)
        self.link.append(Source(path, language) if language else path)

    def _parse_all(self, arguments: Iterator[str]) -> None:
        for argument in arguments:
            argument = _SYNONYMS.get(argument, argument)
            if not (self._parse_flag(argument)
                    or self._parse_valued(argument, arguments)) \
                    and known.is_passed_on(argument):
                self.clang.append(argument)

    def _parse_flag(self, argument: str) -> bool:
        if argument[:1] != '-' or argument == '-':
            self._add_file(argument)
        elif argument in ('-h', '--help', '--version') \
                or argument.startswith(_QUERIES):
            self.query = argument
        elif argument in _STAGES:
            self._stages.add(argument)
        elif argument == cxx.DRIVER_MODE:
            self.is_cxx = True
        elif argument in _OMISSIONS:
            self.omitted |= _OMISSIONS[argument]
            self.link += ['-r'] * (argument == '-r')
        elif argument in _PIC_LEVELS:
            self._pic = argument
        elif argument in _TILE_FLAGS:
            self.tiles.append(argument)
        elif argument in ('-save-temps=cwd', '-save-temps=obj'):
            self.save_temps = argument[-3:]
        elif argument in _SCOPES:
            self.scope = argument.partition('=')[2]
        elif argument == '-save-riscv':
            self.save_riscv = True
        elif argument == '-v':
            self.verbose = True
        elif argument in ('-s', '-n', '-N', '-t') \
                or argument.startswith('--oformat='):
            self.link.append(argument)
        else:
            return False
        return True

    def _parse_valued(self, argument: str, remaining: Iterator[str]) -> bool:
        def value(option: str) -> str:
            text = argument[len(option):].lstrip('=') or next(remaining, '')
            if not text:
                raise ToolError(f'{option} needs a value')
            return text

        flag = argument[:2]
        name = argument.split('=')[0]
        tool, *listed = argument.split(',')
        if name == '--sysroot':
            self.sysroot = value(name)
        elif name == '--target':
            self.target = self.target.with_triple(value(name))
        elif name == '-mcpu':
            self.target = self.target.with_cpu(value(name))
        elif name == '--std':
            self.clang.append(f'-std={value(name)}')
        elif flag == '-o':
            self.output = value(flag)
        elif flag == '-x':
            self._language = value(flag).replace('none', '')
            if self._language not in ('', HEADER, *_LANGUAGES.values()):
                raise ToolError(f"cannot compile '{self._language}'")
        elif flag == '-I':
            self.include_dirs.append(value(flag))
        elif name in _ADDRESSES:
            self.link.append(f'{name}={value(name)}')
        elif flag in ('-T', '-L', '-l', '-e', '-u', '-z') \
                and not argument.startswith(('-emit-', '-undef')):
            self.link += [flag, value(flag)]
        elif tool in ('-Wl', '-Xlinker'):
            self.link += listed or [value(tool)]
        elif tool in ('-Wa', '-Xassembler'):
            self.assembler += listed or [value(tool)]
        elif tool in ('-Wp', '-Xpreprocessor'):
            # There these take the name of the file.
            self._parse_all(
                word for item in listed or [value(tool)]
                for word in [item, *['-MF'] * (item in ('-MD', '-MMD'))])
        elif argument in known.WITH_VALUE:
            self.clang += [argument, value(argument)]
        else:
            return False
        return True
