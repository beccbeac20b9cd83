# SPDX-License-Identifier: GPL-2.0-or-later
"""What C++ and exceptions add to pto-cc, and what pto-c++ does differently."""

import contextlib
import os

from ..host import ToolError
from .target import Target

# How scripts/pto-c++ makes itself known, as clang++ does.
DRIVER_MODE = '--driver-mode=g++'
LANGUAGES = {'.ii': 'c++-cpp-output', **dict.fromkeys(
    ('.cc', '.cp', '.cpp', '.cxx', '.c++', '.C', '.CPP'), 'c++')}
# What pto-c++ takes a C source for.
FROM_C = {'c': 'c++', 'cpp-output': 'c++-cpp-output'}


def _library(target: Target, part: str) -> str:
    """The C++ library is beside the C library that it was built for."""
    directory = os.path.realpath(target.sysroot()) + '-c++'
    if not os.path.isdir(directory):
        raise ToolError('the C++ library has not been built; '
                        'run ninja -C build')
    return os.path.join(directory, part)


def _is_on(name: str, given: list[str], default: bool = False) -> bool:
    for option in reversed(given):
        if option in (f'-f{name}', f'-fno-{name}'):
            return option == f'-f{name}'
    return default


def clang_options(target: Target, language: str,
                  given: list[str]) -> list[str]:
    """To go before the options that name the C library's headers."""
    is_cxx = language in LANGUAGES.values()
    options = []
    if _is_on('exceptions', given, is_cxx) or _is_on('unwind-tables', given):
        # Then clang asks for .eh_frame, beside the debugger's .debug_frame.
        options.append('-fforce-dwarf-frame')
    if not is_cxx:
        return options
    if not any(option.startswith(('-std=', '-ansi')) for option in given):
        options.append('-std=gnu++20')
    if {'-nostdinc', '-nostdinc++'}.isdisjoint(given):
        # As on GNU systems, libc++ needs more of the C library than ISO's.
        options += ['-D_GNU_SOURCE', '-isystem', _library(target, 'include')]
    return options


def link_options(target: Target, is_cxx: bool,
                 with_libraries: bool) -> list[str]:
    """To go before the C library."""
    options = []
    # C links before there is a C++ library.
    with contextlib.nullcontext() if is_cxx and with_libraries \
            else contextlib.suppress(ToolError):
        options += ['-L', _library(target, 'lib')]
        if with_libraries:
            options += [*['-lc++'] * is_cxx, '-lunwind']
    return options
