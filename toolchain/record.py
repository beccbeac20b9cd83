# SPDX-License-Identifier: GPL-2.0-or-later
"""typing.NamedTuple, for what every compilation loads.

To import typing would take a twentieth of the time that pto-cc adds.
"""

from collections import namedtuple

__all__ = ['Record']

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple as Record
else:
    class _Maker(type):
        def __new__(cls, name: str, _bases: tuple, body: dict) -> type:
            fields = body['__annotations__']
            record = namedtuple(name, fields, defaults=[
                body.pop(field) for field in fields if field in body])
            for member in body.items():
                setattr(record, *member)
            return record

    Record = type.__new__(_Maker, 'Record', (), {})
