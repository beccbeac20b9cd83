# SPDX-License-Identifier: GPL-2.0-or-later
"""Compiling or loading a program, and running it."""

import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
import weakref
from typing import Any, Iterable, Mapping, Sequence, TypeAlias

from .. import elf
from ..cc import cxx
from ..host import ToolError, read_bytes
from ..run.command import AS_A_COMMAND
from ..run.linux import is_for_linux
from .errors import CompileError, Error, ExitError, Fault, RunError, Timeout
from .result import Result
from .variables import Variable, Variables

Path: TypeAlias = str | os.PathLike[str]

_EMULATOR = 'qemu-system-pto'
_LANGUAGES = {'c': 'c', 'c++': 'c++', 'assembly': 'assembler-with-cpp'}
# The emulator's own, with the lines that are indented below it.
_MESSAGE = re.compile(_EMULATOR + r': (.*(?:\n[ \t].*)*)\n?')
# For a program that has been told to stop, in seconds.
_GRACE = 5


@functools.cache
def _tool(name: str) -> str:
    """The module is in python/ of a build, or in lib/*/* of a prefix."""
    path = os.path.abspath(sys.modules['pto'].__file__ or '')
    while True:
        folder = os.path.realpath(os.path.dirname(path))
        for place in '..', '../../../bin':
            if os.path.exists(found := os.path.join(folder, place, name)):
                return os.path.normpath(found)
        if not os.path.islink(path):
            raise Error(f'{name} is not beside the module pto; import that '
                        'from build/python, or install it')
        path = os.path.join(folder, os.readlink(path))


class _Files(contextlib.ExitStack):
    """Files in memory, which the emulator inherits."""

    def __init__(self) -> None:
        super().__init__()
        self.descriptors: list[int] = []

    def add(self, data: bytes = b'') -> str:
        file = self.enter_context(open(os.memfd_create('pto'), 'wb'))
        file.write(data)
        file.flush()
        self.descriptors.append(file.fileno())
        return f'/dev/fd/{file.fileno()}'

    def add_words(self, words: Iterable[object]) -> str:
        encoded = [os.fsencode(word if isinstance(word, bytes) else str(word))
                   for word in words]
        if any(b'\0' in word for word in encoded):
            raise Error('an argument or a variable of the environment has '
                        'a zero byte')
        return self.add(b''.join(word + b'\0' for word in encoded))


def _spans(variables: Iterable[Variable]) -> dict[int, int]:
    """The addresses and sizes of a few ranges that hold them all."""
    ends: dict[int, tuple[int, int]] = {}
    for one in variables:
        low, high = ends.get(one.section, (one.address, one.address))
        ends[one.section] = (min(low, one.address),
                             max(high, one.address + one.size))
    return {low: high - low for low, high in ends.values()}


def _listed(name: str, ranges: Mapping[tuple[int, int], str]) -> list[str]:
    return [f'{name}.{number}={address:#x}:{size}={file}'
            for number, ((address, size), file) in enumerate(ranges.items())]


def _json(path: str | None) -> Any:
    return json.loads(read_bytes(path) or 'null') if path else None


def _execute(command: list[str], files: _Files, stdin: bytes,
             timeout: float | None) -> tuple[int, bytes, str, bool]:
    """Gives the status, the two streams, and whether the time was up."""
    output, errors, is_late = files.add(), files.add(), False
    with open(files.add(stdin), 'rb') as feed, open(output, 'ab') as out, \
            open(errors, 'ab') as err, \
            subprocess.Popen(command, stdin=feed, stdout=out, stderr=err,
                             pass_fds=files.descriptors) as process:
        try:
            is_late = not _ends_within(process, timeout)
            if is_late:
                process.terminate()  # so that it still writes its results
                _ends_within(process, _GRACE)
        finally:
            process.kill()
    return (process.returncode, read_bytes(output),
            read_bytes(errors).decode(errors='replace'), is_late)


def _ends_within(process: 'subprocess.Popen[bytes]',
                 seconds: float | None) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _report_in(result: Result) -> str:
    """What the emulator has said of a failure, findings apart."""
    remarks = ('warning:', 'info:', *['check:'] * bool(result.findings))
    return '\n'.join(message for message in _MESSAGE.findall(result.stderr)
                     if not message.startswith(remarks))


def _failure(result: Result, status: int | None) -> RunError | None:
    if result.status and (report := _report_in(result)):
        return Fault(report)
    if result.status < 0:
        return Fault(f'the emulator died of signal {-result.status}\n'
                     + result.stderr)
    if status not in (None, result.status) and not result.findings:
        return ExitError(f'the program exited with {result.status}, '
                         f'not {status}\n{result.stderr}'.rstrip())
    return None


class Program:
    """An executable for the board, from compile() or load()."""

    def __init__(self, path: Path) -> None:
        self.path = os.path.abspath(path)
        try:
            self._stamp = self._stamp_now()
            data = read_bytes(self.path)
            if not elf.is_elf(data) or \
                    elf.machine(data) not in elf.PTO_MACHINES:
                raise Error(f'{path} is no ELF file for PTO')
            with elf.checked(self.path):
                self._variables = Variables(self.path, elf.Elf(data))
        except (OSError, ToolError) as error:
            raise Error(str(error)) from None
        if is_for_linux(self.path):
            raise Error(f'{path} is for Linux; run it with pto-run')

    def __repr__(self) -> str:
        return f'pto.load({self.path!r})'

    def _stamp_now(self) -> tuple[int, ...]:
        found = os.stat(self.path)
        return found.st_ino, found.st_size, found.st_mtime_ns

    def _loads(self, inputs: Mapping[str, object],
               files: _Files) -> dict[tuple[int, int], str]:
        loads = {}
        for name, value in inputs.items():
            variable = self._variables.find(name)
            data = variable.encode(value)
            loads[variable.address, len(data)] = files.add(data)
        return loads

    def _dumps(self, outputs: Iterable[str] | None,
               files: _Files) -> dict[tuple[int, int], str]:
        if outputs is None:
            spans = _spans(self._variables.all)
        else:
            names = [outputs] if isinstance(outputs, str) else outputs
            spans = {one.address: one.size
                     for one in map(self._variables.find, names)}
        # One is always there, to show whether the machine has started.
        return {span: files.add() for span in (spans or {0: 1}).items()}

    def run(self, inputs: Mapping[str, object] | None = None, *,
            outputs: Iterable[str] | None = None,
            pes: int | None = None, cpu: str | None = None,
            check: bool = False, profile: bool = False,
            args: Sequence[object] = (), env: Mapping[str, str] | None = None,
            stdin: bytes | str = b'', status: int | None = 0,
            max_instructions: int = 0, timeout: float | None = None,
            qemu: Sequence[str] = ()) -> Result:
        """Run to the end in a new machine.

        inputs   arrays by the names of variables, which get them before main
        outputs  the variables to bring back; by default all
        pes, cpu, qemu   as -smp, as -cpu, and more options for the emulator
        check, profile   fill in the result's findings, and its profile
        args, env, stdin   for the program, whose environment is else empty
        status   any other raises ExitError; None allows all
        max_instructions   for each PE; more is a Fault
        timeout  in seconds; longer raises Timeout
        """
        if isinstance(args, str) or isinstance(qemu, str):
            raise Error('args and qemu are lists of words')
        if not isinstance(inputs, Mapping | None):
            raise Error("inputs go by name, as in run({'x': array})")
        if max_instructions != int(max_instructions):
            raise Error('max_instructions is a whole number')
        if not os.path.exists(self.path) or self._stamp != self._stamp_now():
            raise Error(f'{self.path} has changed; load it again')
        with _Files() as files:
            dumps = self._dumps(outputs, files)
            profile_file = files.add() if profile else None
            findings_file = files.add() if check else None
            properties = [
                'arguments=' + files.add_words([self.path, *args]),
                'environment=' + files.add_words(
                    f'{name}={value}' for name, value in (env or {}).items()),
                f'max-instructions={int(max_instructions)}',
                *_listed('load', self._loads(inputs or {}, files)),
                *_listed('dump', dumps),
                *[f'profile={profile_file}'] * bool(profile),
                *[f'check-report={findings_file}'] * bool(check)]
            code, output, errors, is_late = _execute(
                [_tool(_EMULATOR), *AS_A_COMMAND, '-kernel', self.path,
                 '-M', ','.join(properties),
                 *['-smp', str(pes)] * (pes is not None),
                 *['-cpu', str(cpu)] * (cpu is not None), *map(str, qemu)],
                files, stdin.encode() if isinstance(stdin, str) else stdin,
                timeout)
            memory = {address: read_bytes(file)
                      for (address, _), file in dumps.items()}
            if not any(memory.values()) and code > 0:
                raise Error(errors.strip())
            result = Result(
                code, output, errors, _json(profile_file),
                (_json(findings_file) or {}).get('findings'),
                self._variables, memory)
        failure = (Timeout(f'the program still ran after {timeout} seconds')
                   if is_late else _failure(result, status))
        if failure:
            failure.result = result
            raise failure
        return result


def load(path: Path) -> Program:
    """An ELF file, of any compiler's."""
    return Program(path)


def compile(*arguments: Path, source: str | None = None,
            language: str | None = None) -> Program:
    """Compile and link, with -O2 -g unless the arguments say otherwise.

    arguments  files and options, as for pto-cc
    source     the text of one more file
    language   of that text: 'c' (default), 'c++' or 'assembly'
    """
    words = [os.fspath(word) for word in arguments]
    if language not in (None, *_LANGUAGES):
        raise Error(f"the language is 'c', 'c++' or 'assembly', "
                    f'not {language!r}')
    if any('\n' in word for word in words):
        raise Error("a program's text is given as compile(source=...)")
    is_cxx = language == 'c++' or any(word.endswith(tuple(cxx.LANGUAGES))
                                      for word in words)
    if source is not None:
        words = ['-x', _LANGUAGES[language or 'c'], '-', '-x', 'none', *words]
    with contextlib.ExitStack() as cleanup:
        folder = tempfile.mkdtemp(prefix='pto-')
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        path = os.path.join(folder, 'program.elf')
        done = subprocess.run(
            [_tool('pto-c++' if is_cxx else 'pto-cc'), '-O2', '-g', *words,
             '-o', path],
            input=(source or '').encode(), stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT)
        diagnostics = done.stdout.decode(errors='replace').rstrip()
        if done.returncode:
            raise CompileError(diagnostics)
        if diagnostics:
            warnings.warn(diagnostics, stacklevel=2)
        program = Program(path)
        weakref.finalize(program, cleanup.pop_all().close)
    return program
