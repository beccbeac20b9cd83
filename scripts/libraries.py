# SPDX-License-Identifier: GPL-2.0-or-later
"""Building a guest's C library from a table of sources.

Objects are kept in SYSROOT.work, in batches that are named by all that went
into them. So a run that follows a change or an interruption does only what is
left, and SYSROOT itself is replaced only when all is done. Another release's
library takes over clang's work from the default one's, if that is beside it.
"""

import argparse
import configparser
import hashlib
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable, Iterator

from toolchain.cc.target import RELEASES
from toolchain.host import version_line

PROJECT = Path(__file__).resolve().parents[1]
RUNTIME = PROJECT / "guest/runtime"
PTO_CC = PROJECT / "scripts/pto-cc"
# All else that its output depends on.
PTO_CC_PARTS = [PROJECT / "target-pto/isa",
                *sorted(PROJECT.glob("toolchain/*.py")),
                *(PROJECT / "toolchain" / part
                  for part in ("asm", "cc", "isa", "link"))]

FLAGS = ["-O2", "-std=gnu11", "-fno-builtin", "-ffunction-sections",
         "-fdata-sections", "-mcmodel=medany"]

# Each batch starts the compiler once, and is lost whole if it is interrupted.
BATCH_SIZE = 48


@dataclass(frozen=True)
class Place:
    """Sources of Debian's, by the name that a table gives them."""
    package: str
    directory: str      # where it is unpacked, beside SYSROOT
    parts: list[str]    # what is needed of it; patterns start in the first
    license: str        # its name in SYSROOT/licenses
    license_source: str

    def unpack(self, top: Path) -> Path:
        subprocess.check_call([PROJECT / "scripts/fetch-debian", self.package,
                               top / self.directory, *self.parts,
                               self.license_source])
        return top / self.directory / self.parts[0]


BUILTINS = Place("llvm-toolchain-19", "src/llvm", ["compiler-rt/lib/builtins"],
                 "compiler-rt", "compiler-rt/LICENSE.TXT")


@dataclass(frozen=True)
class Batch:
    library: str | None
    flags: list[str]
    sources: list[Path]
    directory: Path
    # Where the default release keeps clang's work, if that suits any release.
    saved_in: Path | None


def digest(words: Iterable[str], paths: Iterable[Path]) -> str:
    """Of the words, and of the files at and under the paths."""
    result = hashlib.sha256(repr(list(words)).encode())
    for top in paths:
        for path in sorted([top, *top.rglob("*")]):
            if path.is_file() and path.suffix != ".pyc":
                result.update(path.name.encode() + path.read_bytes())
    return result.hexdigest()[:16]


def remove(directory: Path) -> None:
    if directory.is_symlink():
        directory.unlink()
    elif directory.exists():
        shutil.rmtree(directory)


@contextmanager
def replacing(directory: Path) -> Iterator[Path]:
    """Fill an empty directory, which then takes the place of this one."""
    partial = directory.with_name(directory.name + ".partial")
    remove(partial)
    partial.mkdir(parents=True)
    yield partial
    # No half-removed directory may keep the name.
    old = directory.with_name(directory.name + ".old")
    remove(old)
    if directory.exists():
        directory.rename(old)
    partial.rename(directory)
    remove(old)


def read_table(path: Path) -> configparser.ConfigParser:
    table = configparser.ConfigParser()
    table.read_string(path.read_text())
    return table


class Build:
    """A subclass has the headers and the groups of sources."""

    # The folder of the project's own sources.
    own: Path
    # The default release's SYSROOT.work, if it is to serve the others.
    common_work: Path | None = None

    def __init__(self, sysroot: Path, places: dict[str, Place], compiler: Path,
                 flags: list[str]) -> None:
        self.sysroot = sysroot
        self.work = sysroot.with_name(sysroot.name + ".work")
        self.compiler = compiler
        self.flags = FLAGS + flags
        # A batch has one name for all releases, and then this.
        self.suffix = "".join(f"-v{release}" for release in RELEASES[1:]
                              if f"-mcpu=v{release}" in flags)
        self.licensed = places.values()
        self.places = {"project": PROJECT, **{
            name: place.unpack(sysroot.parent)
            for name, place in places.items()}}

    def inputs(self) -> list[Path]:
        """What every object depends on, beside the compiler."""
        raise NotImplementedError

    def install_headers(self, sysroot: Path) -> None:
        raise NotImplementedError

    def groups(self) -> list[configparser.SectionProxy]:
        raise NotImplementedError

    def find(self, pattern: str) -> list[Path]:
        place, _, rest = pattern.partition("/")
        found = sorted(self.places[place].glob(rest))
        if not found:
            raise OSError(f"sources.ini: nothing matches {pattern}")
        return found

    def batches(self, group: configparser.SectionProxy,
                stamp: str) -> Iterator[Batch]:
        def words(key: str) -> list[str]:
            return group.get(key, "").split()

        sources = sorted(
            {path for pattern in words("sources")
             for path in self.find(pattern)
             if not any(path.with_suffix("").match(name)
                        for name in words("except"))})
        flags = [str(self.find(flag)[0]) if "/" in flag else flag
                 for flag in words("flags")]
        own = [self.own] if "project/" in group["sources"] else [
            Path(flag) for flag in flags if flag.startswith(str(self.own))]
        for start in range(0, len(sources), BATCH_SIZE):
            some = sources[start:start + BATCH_SIZE]
            key = digest([stamp, *words("flags")], some + own)
            name = f"objects/{group.name}-{key}"
            yield Batch(group.get("library"), flags, some,
                        self.work / f"{name}{self.suffix}",
                        self.common_work / name if self.common_work
                        and "project/" not in group["sources"] else None)

    def sources_of(self, batch: Batch) -> list[str | Path]:
        if batch.saved_in == batch.directory:
            return ["-save-riscv", *batch.sources]
        if batch.saved_in and batch.saved_in.exists():
            return [*sorted(batch.saved_in.glob("*.riscv"))]
        return [*batch.sources]

    def compile(self, batch: Batch, sysroot: Path) -> None:
        with replacing(batch.directory) as partial:
            # The libraries are to name no folder of this machine.
            names = [f"-ffile-prefix-map={old}={new}" for old, new in (
                (PROJECT, "pto"), (self.work.parent, "pto"),
                (partial.resolve(), "."))]
            subprocess.check_call(
                [self.compiler, f"--sysroot={sysroot}", "-c",
                 *self.flags, *names, *batch.flags, *self.sources_of(batch)],
                cwd=partial)

    def compile_all(self, batches: list[Batch], sysroot: Path) -> None:
        wanted = {batch.directory for batch in batches}
        for stale in set(self.work.glob("objects/*")) - wanted:
            remove(stale)
        left = [batch for batch in batches if not batch.directory.exists()]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            done = pool.map(lambda batch: self.compile(batch, sysroot), left)
            for count, _ in enumerate(done, 1):
                print(f"C library: {count} of {len(left)} batches", flush=True)

    def install_licenses(self, directory: Path) -> None:
        directory.mkdir()
        for place in self.licensed:
            shutil.copyfile(
                self.work.parent / place.directory / place.license_source,
                directory / place.license)

    def run(self) -> None:
        with replacing(self.sysroot) as partial:
            self.install_headers(partial)
            stamp = digest(
                (flag for flag in self.flags if "-mcpu" not in flag),
                [self.compiler, *self.inputs()])
            batches = [batch for group in self.groups()
                       for batch in self.batches(group, stamp)]
            self.compile_all(batches, partial)
            install_objects(batches, partial / "lib")
            self.install_licenses(partial / "licenses")


def install_objects(batches: list[Batch], directory: Path) -> None:
    directory.mkdir(exist_ok=True)
    libraries: dict[str | None, list[Path]] = {}
    for batch in batches:
        libraries.setdefault(batch.library, []).extend(
            sorted(batch.directory.glob("*.o")))
    for path in libraries.pop(None):
        shutil.copy(path, directory)
    for name, objects in libraries.items():
        subprocess.check_call(["riscv64-unknown-elf-ar", "qcsD",
                               directory / f"lib{name}.a", *objects])


def main(parser: argparse.ArgumentParser,
         make_build: Callable[[Path, argparse.Namespace], Build]) -> None:
    parser.add_argument("--version", action="version",
                        version=version_line(parser.prog))
    parser.add_argument("--release", choices=RELEASES, default=RELEASES[0],
                        help="of the ISA")
    parser.add_argument("--fetch", action="store_true",
                        help="only unpack the sources")
    parser.add_argument("sysroot", type=Path, metavar="SYSROOT",
                        help="the directory to make")
    options = parser.parse_args()
    sysroot = Path(os.path.abspath(options.sysroot))
    if sysroot.exists() and not (sysroot / "lib/libbuiltins.a").exists():
        sys.exit(f"{parser.prog}: {sysroot} is in the way")
    try:
        build = make_build(sysroot, options)
        if not options.fetch:
            build.run()
    except subprocess.CalledProcessError as error:
        sys.exit(f"{parser.prog}: {Path(error.cmd[0]).name} failed")
    except OSError as error:
        sys.exit(f"{parser.prog}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
