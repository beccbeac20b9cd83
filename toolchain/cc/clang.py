# SPDX-License-Identifier: GPL-2.0-or-later
"""Running clang as the front end and register allocator of pto-cc."""

import re
from typing import Sequence

from ..host import Program

# The extensions are those that lower/rules.py has PTO's instructions for.
MARCH = ('rv64ima_zfinx_zdinx_zba_zbb_zbs'
         '_xtheadbb_xtheadcondmov_xtheadmac_xtheadmemidx')
_RISCV_MACROS = ('a arch_test atomic cmodel_medany cmodel_medlow div '
                 'float_abi_soft i m misaligned_avoid mul muldiv xlen zicsr '
                 'zmmul').split()
_LONG_BLOCK = 4000      # instructions of IR
COMMAND = [
    'clang-19', '--target=riscv64-unknown-elf', f'-march={MARCH}',
    '-mabi=lp64', '-mno-relax', '-msmall-data-limit=0', '-fno-addrsig',
    '-ftls-model=local-exec', '-Qunused-arguments',
    '-fno-crash-diagnostics',
    # PTO has no s9 to s11 and no t4 to t6.
    *(f'-ffixed-x{number}' for number in (25, 26, 27, 29, 30, 31)),
    # What it outlines is called through another register than ra.
    '-mllvm', '-enable-machine-outliner=never',
    # Then clang copies asm statements without reading them.
    '-Xclang', '-no-integrated-as',
    # GNU as cannot measure the ranges of DWARF 5.
    '-fdebug-default-version=4', '-fno-dwarf-directory-asm',
    # Backtraces need no -g, and results are those of the common hosts.
    '-fasynchronous-unwind-tables', '-ffp-contract=off',
    '-nostdlibinc', '-D__pto__', '-D__PTO__', '-U__riscv',
    *(f'-U__riscv_{name}' for name in _RISCV_MACROS + MARCH.split('_')[1:]),
]


class Clang(Program):
    def __init__(self, arguments: Sequence[str]) -> None:
        super().__init__([*COMMAND, *arguments])

    def output(self, stdin: bytes) -> str:
        return self.finish(
            stdin, lambda text: text.replace(f'{COMMAND[0]}: ', 'pto-cc: ')
        ).decode(errors='surrogateescape')


def _replace_keyword(ir: str, pattern: str, new: str) -> str:
    def replace(match: re.Match[str]) -> str:
        line = ir.rfind('\n', 0, match.start()) + 1
        is_quoted = ir.count('"', line, match.start()) % 2
        return match[0] if is_quoted else new
    return re.sub(pattern, replace, ir)


def _with_labels_ahead(ir: str) -> str:
    """LLVM cannot read back a label's address that follows its function."""
    for name in dict.fromkeys(re.findall(r'blockaddress\((@[^,\n]+), %', ir)):
        heading = re.search(rf'\ndefine [^@\n]*{re.escape(name)}\(', ir)
        if heading:
            start, end = heading.start(), ir.index('\n}', heading.end()) + 2
            if ir.find(f'blockaddress({name},', end) > 0:
                ir = ir[:start] + ir[end:] + ir[start:end]
    return ir


class CodeGenerator(Clang):
    def __init__(self, options: Sequence[str]) -> None:
        # The lowering takes a call to change all that the ABI lets it. Only
        # comments tell which labels have their addresses taken.
        super().__init__([*options, '-Xclang', '-disable-llvm-passes',
                          '-mllvm', '-enable-ipra=false',
                          '-fverbose-asm', '-S', '-x', 'ir', '-', '-o', '-'])

    def assembly(self, optimized_ir: str) -> str:
        """Make RISC-V assembly in which every call follows the ABI.

        The optimizer gives static functions a convention that passes further
        arguments in t2 to t6, and has no option against that.
        """
        text = _replace_keyword(_with_labels_ahead(optimized_ir),
                                'fastcc(?<= fastcc) ', '')
        # A program is static, whatever model an attribute asks for.
        text = _replace_keyword(
            text, r'thread_local(?<= thread_local)(\(\w+\))? ',
            'thread_local(localexec) ')
        if any(block.count('\n  ') > _LONG_BLOCK
               for block in text.split('\n\n')):
            # Seeking accesses that step their base takes a block's square.
            text = text.replace(',+xtheadmemidx,', ',-xtheadmemidx,')
        return self.output(text.encode(errors='surrogateescape'))
