# SPDX-License-Identifier: GPL-2.0-or-later
"""What C++ adds to pto-cc, and what pto-c++ does differently."""

import os

from ..host import ToolError, built_file

# How scripts/pto-c++ makes itself known, as clang++ does.
DRIVER_MODE = '--driver-mode=g++'
LANGUAGES = {'.ii': 'c++-cpp-output', **dict.fromkeys(
    ('.cc', '.cp', '.cpp', '.cxx', '.c++', '.C', '.CPP'), 'c++')}
# What pto-c++ takes a C source for.
FROM_C = {'c': 'c++', 'cpp-output': 'c++-cpp-output'}


def _library_directory(name: str) -> list[str]:
    """The C++ library is beside the C library that it was built for."""
    try:
        return [os.path.join(os.path.realpath(built_file('sysroot')) + '-c++',
                             name)]
    except ToolError:
        return []       # firmware is built before there is either


def clang_options(language: str, given: list[str]) -> list[str]:
    """To go after the user's -I, and before the C library's headers."""
    if language not in LANGUAGES.values():
        return []
    options = []
    if not any(option.startswith(('-std=', '-ansi')) for option in given):
        options.append('-std=gnu++20')
    if {'-nostdinc', '-nostdinc++'}.isdisjoint(given):
        # As on GNU systems, libc++ needs more of the C library than ISO's.
        options += ['-D_GNU_SOURCE',
                    *(f'-isystem{path}'
                      for path in _library_directory('include'))]
    return options


def link_options(with_library: bool) -> list[str]:
    """To go before the C library."""
    return [option for path in _library_directory('lib')
            if os.path.exists(os.path.join(path, 'libc++.a'))
            for option in ('-L', path, *['-lc++'] * with_library)]
