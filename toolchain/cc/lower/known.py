# SPDX-License-Identifier: GPL-2.0-or-later
"""What may stand around the instructions. Anything else is refused."""

import re

from .ops import Unsupported

# These make nothing that depends on the instruction set.
_DIRECTIVES = ('text data bss section file ident globl weak weakref local '
               'hidden protected internal symver type size set comm p2align '
               'byte half word quad ascii asciz zero uleb128 sleb128 loc '
               r'cfi_\w+').replace(' ', '|')
_UNKNOWN = re.compile(rf'\n\t(?!\.(?:{_DIRECTIVES})\b|#)(.+)')
_RESOLVER = '@gnu_indirect_function'
_CONVENTION = re.compile(r'\nde(?:fine|clare) (?:\w+ )*?(?!fastcc)(\w+cc) ')

# What the user asked for, by the sign that it leaves in the error or the code.
_CAUSES = {
    r'\t[ms]ret\b': 'the interrupt attribute',
    r"'nop',": 'a patchable function entry',
    r'__riscv_(save|restore)_': 'shared prologues',
    r'\.kcfi_traps': 'kcfi',
}


def with_cause(error: Unsupported, assembly: str) -> Unsupported:
    for sign, cause in _CAUSES.items():
        if re.search(sign, f'{error}{assembly}'):
            return Unsupported(f'PTO has no code for {cause}', error.place)
    return error


def no_code_for(line: str) -> Unsupported:
    words = ' '.join(line.partition('#')[0].split())
    return Unsupported(f"PTO has no code for '{words}', which clang chose "
                       'here')


def check_between_functions(text: str) -> None:
    if unknown := _UNKNOWN.search('\n' + text):
        raise with_cause(no_code_for(unknown[1]), unknown[0])
    if _RESOLVER in text and (
            found := re.search(rf'\t\.type\t(.+),{_RESOLVER}\n', text)):
        raise Unsupported(f'{found[1]} needs a resolver to be run (ifunc, '
                          'target_clones), and no loader does that')


def check_module(ir: str) -> None:
    if convention := _CONVENTION.search(ir):
        raise Unsupported(f'PTO has no calling convention {convention[1]}')
    if ',+unaligned-scalar-mem' in ir:
        raise Unsupported('this target allows unaligned accesses, which PTO '
                          'does not')
