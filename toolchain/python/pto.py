# SPDX-License-Identifier: GPL-2.0-or-later
"""Compile PTO programs, and run them on NumPy arrays.

    program = pto.compile('kernel.c')
    result = program.run({'a': a, 'b': b}, pes=4, check=True, profile=True)
    result['c'], result.stdout, result.findings, result.profile

The manual's page is python.md.
"""

import os
from typing import TYPE_CHECKING

# The tools' package becomes this one, so that its name hides none of a user's.
__path__ = [os.path.dirname(os.path.dirname(os.path.realpath(__file__)))]
__package__ = __spec__.name  # type: ignore[name-defined]
__spec__.submodule_search_locations = __path__  # type: ignore[name-defined]

if TYPE_CHECKING:
    from .errors import (CompileError, Error, ExitError, Fault, RunError,
                         SymbolError, Timeout)
    from .program import Program, compile, load
    from .result import Result
else:
    from .python.errors import (CompileError, Error, ExitError, Fault,
                                RunError, SymbolError, Timeout)
    from .python.program import Program, compile, load
    from .python.result import Result

__all__ = ['CompileError', 'Error', 'ExitError', 'Fault', 'Program', 'Result',
           'RunError', 'SymbolError', 'Timeout', 'compile', 'load']
