# SPDX-License-Identifier: GPL-2.0-or-later
"""What a program is built for: a release of the ISA, and a system."""

import os

from ..host import ROOT, ToolError, built_file
from ..isa import tables
from ..record import Record

RELEASES = tables.RELEASES
_HEADERS = os.path.join(ROOT, 'guest', 'runtime', 'include')


class System(Record):
    triple: str
    # The folder of its C library, beside the tools.
    sysroot: str
    # For clang.
    options: tuple[str, ...]
    # The project's own, which come before the C library's.
    headers: tuple[str, ...]
    # Of the C library's lib/: the objects that a program starts with,
    start: tuple[str, ...]
    # and the archives, each with the part of the link that it belongs to.
    libraries: dict[str, str]
    # The linker's script, unless the program has one, and its options.
    script: str
    link_options: tuple[str, ...] = ()
    # The project's own headers, for what the C library has none of.
    last_headers: tuple[str, ...] = ()


# The first is the default.
SYSTEMS = [
    System(triple='pto-unknown-elf', sysroot='sysroot', options=(),
           headers=(_HEADERS,), start=('crt0.o',),
           libraries={'c': 'c', 'm': 'c', 'builtins': 'rt'},
           script=os.path.join(ROOT, 'guest', 'runtime', 'pto.ld')),
    System(triple='pto-unknown-linux-musl', sysroot='sysroot-linux',
           options=('--target=riscv64-unknown-linux-musl', '-fno-pic'),
           headers=(), last_headers=(_HEADERS,), start=('crt1.o',),
           libraries={'c': 'c', 'builtins': 'rt'},
           script=os.path.join(ROOT, 'guest', 'musl', 'linux.ld'),
           link_options=('-z', 'noexecstack')),
]


class Target(Record):
    system: System = SYSTEMS[0]
    release: str = RELEASES[0]

    def with_triple(self, triple: str) -> 'Target':
        """For --target. The vendor may be anything, or be left out."""
        machine, *rest = triple.split('-')
        for system in SYSTEMS:
            ending = [word for word in system.triple.split('-')[1:]
                      if word != 'unknown']
            if machine == 'pto' and (rest[-len(ending):] == ending
                                     or set(rest) <= {'unknown', 'none'}):
                return self._replace(system=system)
        raise ToolError(f"unsupported option '--target={triple}': the targets "
                        f"are {', '.join(item.triple for item in SYSTEMS)}")

    def with_cpu(self, cpu: str) -> 'Target':
        """For -mcpu, which takes the emulator's name for a release."""
        return self._replace(release=tables.release_of_cpu(cpu))

    def options(self) -> list[str]:
        """What makes pto-cc build for this target."""
        return [f'--target={self.system.triple}', f'-mcpu=v{self.release}']

    def clang_options(self, for_any_release: bool = False) -> list[str]:
        """Code for any release gets an error if it asks which it is for."""
        major, minor, patch = map(int, self.release.split('.'))
        number = '"unknown with -save-riscv" 0' if for_any_release \
            else (major * 100 + minor) * 100 + patch
        return [f'-D__PTO_RELEASE__={number}', *self.system.options]

    def sysroot_name(self) -> str:
        """The C++ library has this name too, and then "-c++"."""
        return self.system.sysroot + (
            f'-v{self.release}' if self.release != RELEASES[0] else '')

    def sysroot(self) -> str:
        try:
            return built_file(self.sysroot_name())
        except ToolError:
            if self.system == SYSTEMS[0] or self.release == RELEASES[0]:
                raise
        raise ToolError(f'there is no C library for {self.system.triple} in '
                        f'release {self.release}')
