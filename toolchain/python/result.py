# SPDX-License-Identifier: GPL-2.0-or-later
"""What a run leaves behind."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import DTypeLike

from .errors import SymbolError
from .variables import Array, Shape, Variables


@dataclass(eq=False)
class Result:
    """`result['name']` is a variable, as an array of its type and shape."""

    status: int
    output: bytes = field(repr=False)
    stderr: str
    # As pto-run writes them in JSON; None unless they were asked for.
    profile: dict[str, Any] | None = field(repr=False)
    findings: list[dict[str, Any]] | None = field(repr=False)
    _variables: Variables = field(repr=False)
    _memory: dict[int, bytes] = field(repr=False)

    @property
    def stdout(self) -> str:
        """The bytes of `output`, as text."""
        return self.output.decode(errors='replace')

    def array(self, name: str, dtype: DTypeLike = None,
              shape: Shape | None = None) -> Array:
        """A copy of a variable, with its own type and shape or with these."""
        variable = self._variables.find(name)
        for base, data in self._memory.items():
            if 0 <= variable.address - base <= len(data) - variable.size:
                return variable.decode(
                    memoryview(data)[variable.address - base:], dtype, shape)
        raise SymbolError(f"'{name}' is not among the outputs of this run")

    def __getitem__(self, name: str) -> Array:
        return self.array(name)

    def __contains__(self, name: str) -> bool:
        """Whether the program has such a variable."""
        return bool(self._variables.named(name))
