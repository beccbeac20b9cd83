# SPDX-License-Identifier: GPL-2.0-or-later
"""What build systems ask a compiler about itself."""

import os
import shutil
import sys
from typing import Callable

from . import clang, cxx
from ..host import ToolError, run, version_line
from .options import USAGE
from .target import Target

_TRIPLE = ('-dumpmachine', '-print-target-triple', '-print-effective-triple')
_FIXED = {
    '-print-multi-directory': '.',
    '-print-multi-os-directory': '.',
    '-print-multi-lib': '.;',
    '-print-multiarch': '',
}


def _ask_clang(option: str) -> str:
    return run([clang.COMMAND[0], option]).decode().rstrip()


def version(target: Target, clang_first: bool = False) -> str:
    """Meson takes the first number for clang's, and gives a --target."""
    lines = [version_line(os.path.basename(sys.argv[0])),
             f'clang version {_ask_clang("-dumpversion")}']
    return '\n'.join([*lines[::-1 if clang_first else 1],
                      f'Target: {target.system.triple}'])


def _library_dirs(target: Target, sysroot: str) -> list[str]:
    return [os.path.join(sysroot, 'lib'),
            *cxx.link_options(target, False, False)[1:]]


def _find(name: str, directories: list[str]) -> str:
    paths = (os.path.join(directory, name) for directory in directories)
    return next(filter(os.path.exists, paths), name)


def answer(query: str, target: Target, sysroot: Callable[[], str],
           has_target: bool) -> str:
    name, _, value = query[query.startswith('--'):].partition('=')
    tools = os.path.dirname(os.path.abspath(sys.argv[0]))
    if name in _TRIPLE:
        return target.system.triple
    if name in _FIXED:
        return _FIXED[name]
    if name in ('-h', '-help'):
        return USAGE.rstrip() % os.path.basename(sys.argv[0])
    if name == '-version':
        return version(target, has_target)
    if name in ('-dumpversion', '-dumpfullversion'):
        return _ask_clang('-dumpversion')
    if name == '-print-resource-dir':
        return _ask_clang(name)
    if name == '-print-sysroot':
        return sysroot()
    if name == '-print-prog-name':
        return shutil.which(f'pto-{value}', path=tools) or value
    if name == '-print-libgcc-file-name':
        return _find('libbuiltins.a', _library_dirs(target, sysroot()))
    if name == '-print-file-name':
        return _find(value, [*_library_dirs(target, sysroot()),
                             _ask_clang('-print-resource-dir')])
    if name == '-print-search-dirs':
        return (f'install: {tools}/\nprograms: ={tools}\n'
                f'libraries: ={":".join(_library_dirs(target, sysroot()))}')
    raise ToolError(f"unknown option '{query}'; try --help")
