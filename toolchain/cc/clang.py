# SPDX-License-Identifier: GPL-2.0-or-later
"""Running clang as the front end and register allocator of pto-cc."""

import os
import re
from collections.abc import Callable, Sequence

from ..host import Program, SourceError, read_bytes

# The extensions are those that lower/rules.py has PTO's instructions for.
MARCH = ('rv64ima_zfinx_zdinx_zba_zbb_zbs'
         '_xtheadbb_xtheadcondmov_xtheadmac_xtheadmemidx')
_RISCV_MACROS = ('a arch_test atomic cmodel_medany cmodel_medlow div '
                 'float_abi_soft i m misaligned_avoid mul muldiv xlen zicsr '
                 'zmmul').split()
_LONG_BLOCK = 4000      # instructions of IR
# So many arguments of a static function go in registers that PTO has.
_ARGUMENT_REGISTERS = 9
# The lowering takes a call to change all that the ABI lets it. Only comments
# tell which labels have their addresses taken.
_TO_ASSEMBLY = ['-mllvm', '-enable-ipra=false', '-fverbose-asm', '-S']
COMMAND = [
    'clang-19', '--target=riscv64-unknown-elf', f'-march={MARCH}',
    '-mabi=lp64', '-mno-relax', '-msmall-data-limit=0', '-fno-addrsig',
    '-ftls-model=local-exec', '-Qunused-arguments',
    '-fno-crash-diagnostics',
    # PTO has no s9 to s11 and no t4 to t6.
    *(f'-ffixed-x{number}' for number in (25, 26, 27, 29, 30, 31)),
    # What it outlines is called through another register than ra.
    '-mllvm', '-enable-machine-outliner=never',
    # To order instructions for a RISC-V pipeline only takes time.
    '-mllvm', '-enable-misched=false',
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

    def output(self, stdin: bytes,
               watch: Callable[[], None] | None = None) -> str:
        return self.finish(
            stdin, lambda text: text.replace(f'{COMMAND[0]}: ', 'pto-cc: '),
            watch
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


def _has_long_block(ir: str) -> bool:
    return any(block.count('\n  ') > _LONG_BLOCK
               for block in ir.split('\n\n') if len(block) > _LONG_BLOCK)


def _for_back_end(text: str) -> str:
    if ' thread_local' in text:
        # A program is static, whatever model an attribute asks for.
        text = _replace_keyword(text, r'(?<= )thread_local(\(\w+\))? ',
                                'thread_local(localexec) ')
    if _has_long_block(text):
        # Seeking accesses that step their base takes a block's square.
        text = text.replace(',+xtheadmemidx,', ',-xtheadmemidx,')
    return text


class CodeGenerator(Clang):
    def __init__(self, options: Sequence[str]) -> None:
        super().__init__([*options, '-Xclang', '-disable-llvm-passes',
                          *_TO_ASSEMBLY, '-x', 'ir', '-', '-o', '-'])

    def assembly(self, optimized_ir: str) -> str:
        """Make RISC-V assembly in which every call follows the ABI.

        The optimizer gives static functions a convention that passes further
        arguments in t2 to t6, and has no option against that.
        """
        text = _replace_keyword(_with_labels_ahead(optimized_ir),
                                'fastcc(?<= fastcc) ', '')
        return self.output(
            _for_back_end(text).encode(errors='surrogateescape'))


class OnePass:
    """One run of clang that gives both the IR and the assembly.

    To start clang takes as long as to compile a hundred lines, and most C has
    nothing in its IR to be changed before the back end sees it. An asm
    statement has, so the first one ends the attempt, as does a long block.
    """

    def __init__(self, options: Sequence[str]) -> None:
        levels = [option for option in options if option[:2] == '-O']
        last_pass = ('always-inline' if levels[-1:] in ([], ['-O0'])
                     else 'rel-lookup-table-converter')
        self._directory = os.path.join(os.environ.get('TMPDIR') or '/tmp',
                                       f'pto-cc-{os.urandom(8).hex()}')
        self.options = [*_TO_ASSEMBLY, '-fno-gnu-inline-asm', '-Wfatal-errors',
                        '-mllvm', f'-print-after={last_pass}',
                        '-mllvm', f'-ir-dump-directory={self._directory}']
        self._size_seen = 0

    def __enter__(self) -> 'OnePass':
        os.mkdir(self._directory, 0o700)
        return self

    def __exit__(self, *_: object) -> None:
        for path in self._dumps():
            os.unlink(path)
        os.rmdir(self._directory)

    def _dumps(self) -> list[str]:
        return [entry.path for entry in os.scandir(self._directory)]

    def end_at_long_block(self) -> None:
        """The IR is written first, so this need not wait for the back end."""
        size = sum(map(os.path.getsize, self._dumps()))
        if size > self._size_seen and _has_long_block(self.ir()):
            raise SourceError('a block is too long for one pass')
        self._size_seen = size

    def ir(self) -> str:
        """Empty, if options have changed clang's passes."""
        dumps = self._dumps()
        return read_bytes(dumps[0]).decode(errors='surrogateescape') \
            if len(dumps) == 1 else ''


def needs_no_change(ir: str) -> bool:
    """Can the lowering take what clang makes of it by itself?"""
    return _for_back_end(ir) == ir and not any(
        parameters.count('%') > _ARGUMENT_REGISTERS or re.search(
            r'[{[<]|[ip](?:6[5-9]|[7-9]\d|\d\d\d)|%[^\d]', parameters)
        for parameters in re.findall(r'\ndefine [^@\n]*fastcc [^@\n]*(.*)\{',
                                     ir))
