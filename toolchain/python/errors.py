# SPDX-License-Identifier: GPL-2.0-or-later
"""The module's exceptions."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .result import Result


class Error(Exception):
    """Any failure of this module's; the text is the cause."""

    __module__ = 'pto'


class CompileError(Error):
    """The text is the compiler's diagnostics."""

    __module__ = 'pto'


class SymbolError(Error):
    """A wrong name, type, shape or size."""

    __module__ = 'pto'


class RunError(Error):
    """The program ran, and failed. `result` is what it left behind."""

    __module__ = 'pto'
    result: Result


class Fault(RunError):
    """The machine stopped the program, and `report` says why and where."""

    __module__ = 'pto'

    @property
    def report(self) -> str:
        return str(self)


class ExitError(RunError):
    """The program exited with another status than was expected."""

    __module__ = 'pto'


class Timeout(RunError):
    """The program was stopped, as its time was up."""

    __module__ = 'pto'
