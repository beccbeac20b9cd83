# SPDX-License-Identifier: GPL-2.0-or-later
"""Check that C includes and Python imports point only downwards."""

import ast
import os
import re
from fnmatch import fnmatch
from pathlib import Path
from typing import Iterator

# From the top down. A file may use its own part and those in later rows, but
# not another part of its own row. It belongs to the longest name that fits it.
LAYERS = [
    ["hw-pto/*"],
    ["target-pto/system/*", "target-pto/linux-user/*"],
    ["target-pto/loader/*"],
    ["target-pto/*.c", "target-pto/helper.h"],
    ["target-pto/observe/*"],
    ["target-pto/tcg/*"],
    ["target-pto/*.h"],
    ["target-pto/tile/*"],
    ["target-pto/pe/*", "target-pto/numeric/*"],
    ["target-pto/isa/*", "target-pto/trace.h"],

    ["toolchain/gdb/*", "toolchain/python/*"],
    ["toolchain/cc/*", "toolchain/run/*"],
    ["toolchain/asm/*"],
    ["toolchain/link/*"],
    ["toolchain/isa/*"],
    ["toolchain/*.py"],
]
ROWS = {part: row for row, parts in enumerate(LAYERS) for part in parts}
TOPS = {part.split("/")[0] for part in ROWS}

# The headers of QEMU that a part may include, if not all of them.
ONLY_OF_QEMU = {
    "target-pto/numeric/*": r"qemu/(osdep|bitops|bswap|host-utils)\.h",
}
# Headers of QEMU that lead back to cpu.h, and the first part that lies below.
LEADS_TO_CPU = re.compile(r"exec/(exec-all|cpu-all|cpu_ldst|helper-|ram_addr)")
BELOW_CPU = ROWS["target-pto/tile/*"]

Use = tuple[int, str]


def part_of(name: str) -> str | None:
    """A star that ends a part's name takes in its folders too."""
    fits = [part for part in ROWS if fnmatch(name, part) and
            (part.endswith("*") or part.count("/") == name.count("/"))]
    return max(fits, key=len) if fits else None


def includes(top: Path, path: Path) -> Iterator[Use]:
    """Each is a file of the project, or else the name of QEMU's header."""
    lines = (top / path).read_text().splitlines()
    for number, line in enumerate(lines, 1):
        if found := re.match(r'\s*#\s*include\s*["<](.+?)[">]', line):
            name = re.sub("^(target|hw)/pto/", r"../\1-pto/", found[1])
            places = (os.path.normpath(folder / name)
                      for folder in (path.parent, Path("target-pto")))
            yield number, next((place for place in places
                                if (top / place).is_file()), name)


def imports(top: Path, path: Path) -> Iterator[Use]:
    for node in ast.walk(ast.parse((top / path).read_bytes(), path.name)):
        if isinstance(node, ast.Import):
            modules = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = [*(path.parts[:-node.level] if node.level else ()),
                    *(node.module.split(".") if node.module else ())]
            modules = [[*base, alias.name] for alias in node.names]
        else:
            continue
        for package in {"/".join(module[:2]) for module in modules}:
            is_folder = (top / package).is_dir()
            yield node.lineno, package + ("/" if is_folder else ".py")


def is_forbidden(part: str, used: str) -> bool:
    if other := part_of(used):
        return other != part and ROWS[other] <= ROWS[part]
    if part in ONLY_OF_QEMU and "/" in used:
        return not re.match(ONLY_OF_QEMU[part], used)
    return ROWS[part] >= BELOW_CPU and bool(LEADS_TO_CPU.match(used))


def violations(top: Path, files: list[Path]) -> Iterator[str]:
    """The files are relative to the top of the project."""
    for path in files:
        if path.parts[0] not in TOPS or \
                path.suffix not in (".py", ".c", ".h", ".inc", ".def"):
            continue
        if not (part := part_of(str(path))):
            yield f"{path}: its folder is not in scripts/layers.py"
            continue
        uses = imports if path.suffix == ".py" else includes
        for line, used in uses(top, path):
            if is_forbidden(part, used):
                yield (f"{path}:{line}: {part} may not use {used}; "
                       "see scripts/layers.py")
