# SPDX-License-Identifier: GPL-2.0-or-later
"""The options of pto-as, which pto-cc takes too, after -Wa."""

import argparse
import re
from typing import Sequence

from ..host import ToolError
from ..isa import tables
from .expr import SYMBOL

# They mean to GNU as what they mean here.
_PASSED_ON = {
    ('--fatal-warnings',): 'treat warnings as errors',
    ('--no-warn', '-W'): 'print no warnings',
    ('--noexecstack',): 'note that the stack need not be executable',
    ('--keep-locals', '-L'): 'keep the labels that start with .L',
}


def _definition(text: str) -> str:
    if not re.fullmatch(rf'{SYMBOL}=[^;\n]+', text):
        raise ToolError(f"--defsym takes NAME=VALUE, not '{text}'")
    return text


def parser() -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description='Assemble PTO source.',
                                     allow_abbrev=False)
    add = result.add_argument
    add('-I', dest='include_dirs', action='append', default=[], metavar='DIR',
        help='also look here for .include and .incbin')
    add('-mcpu', dest='release', type=tables.release_of_cpu, metavar='CPU',
        help='the release of the ISA: '
        + ' or '.join(f'v{release}' for release in tables.RELEASES)
        + f' (default: v{tables.DEFAULT_RELEASE})')
    add('-g', '--gen-debug', dest='debug', action='store_const', const=True,
        help='record source lines for a debugger (default)')
    add(*(f'{dashes}gdwarf-{version}' for dashes in ('-', '--')
          for version in range(2, 6)), dest='debug', action='store_const',
        const=True, help=argparse.SUPPRESS)
    add('-g0', dest='debug', action='store_const', const=False,
        help='do not record them')
    add('--defsym', '-defsym', action='append', default=[], type=_definition,
        metavar='NAME=VALUE', help='define a symbol')
    add('--debug-prefix-map', dest='prefix_maps', action='append', default=[],
        metavar='OLD=NEW', help='record paths that start with OLD as NEW')
    for names, effect in _PASSED_ON.items():
        add(*names, dest='passed_on', action='append_const', const=names[0],
            default=[], help=effect)
    return result


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    options, unknown = parser().parse_known_args(arguments)
    if unknown:
        raise ToolError(f"unknown assembler option '{unknown[0]}'; "
                        'try pto-as --help')
    return options
