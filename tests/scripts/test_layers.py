# SPDX-License-Identifier: GPL-2.0-or-later
"""The check of scripts/lint that dependencies point one way."""

from pathlib import Path

import pytest

from scripts.layers import TOPS, violations
from support import PROJECT

TREE = ["hw-pto/virt.h", "target-pto/cpu.h", "target-pto/system/trap.h",
        "target-pto/tile/tile.h", "target-pto/pe/trap.h",
        "target-pto/isa/tile.h", "toolchain/host.py", "toolchain/cc/clang.py",
        "toolchain/asm/expr.py", "toolchain/run/main.py"]


def check(top, name, line):
    for file in [*TREE, name]:
        (top / file).parent.mkdir(parents=True, exist_ok=True)
        (top / file).touch()
    (top / name).write_text(f"\n{line}\n")
    return list(violations(top, [Path(name)]))


@pytest.mark.parametrize("name, line", [
    ("hw-pto/host/a.c", '#include "system/trap.h"'),
    ("target-pto/cpu.c", '#include "cpu.h"'),
    ("target-pto/tcg/a.c", '#include "system/reset.h"'),  # QEMU's
    ("target-pto/tile/ops/a.c", '#include "../tile.h"'),
    ("target-pto/tile/a.c", '#include "pe/trap.h"'),
    ("target-pto/numeric/a.c", '#include "qemu/osdep.h"'),
    ("toolchain/cc/lower/a.py", "from ...asm.expr import signed"),
    ("toolchain/asm/a.py", "from .. import host"),
    ("toolchain/asm/a.py", "import os.path"),
])
def test_a_use_of_a_lower_part_passes(tmp_path, name, line):
    assert check(tmp_path, name, line) == []


@pytest.mark.parametrize("name, line", [
    ("target-pto/system/a.c", '#include "hw/pto/virt.h"'),
    ("target-pto/system/a.c", '#include "../../hw-pto/virt.h"'),
    ("target-pto/cpu.c", '#include "system/trap.h"'),
    ("target-pto/observe/a.c", '#include "system/trap.h"'),
    ("target-pto/linux-user/a.c", '#include "system/trap.h"'),
    ("target-pto/tile/ops/a.c", "# include <cpu.h>"),
    ("target-pto/tile/a.h", '#include "exec/exec-all.h"'),
    ("target-pto/numeric/a.c", '#include "../tile/tile.h"'),
    ("target-pto/numeric/a.c", '#include "qemu/log.h"'),
    ("toolchain/asm/a.py", "from ..cc import clang"),
    ("toolchain/asm/a.py", "from .. import cc"),
    ("toolchain/cc/a.py", "def f(): import toolchain.run.main"),
    ("toolchain/host.py", "from .asm.expr import signed, evaluate"),
])
def test_any_other_is_named_with_its_line(tmp_path, name, line):
    [message] = check(tmp_path, name, line)
    assert message.startswith(f"{name}:2: ")


def test_a_new_folder_needs_a_place(tmp_path):
    [message] = check(tmp_path, "toolchain/new/a.py", "")
    assert "is not in" in message


def test_the_project_keeps_to_it():
    files = [path.relative_to(PROJECT) for top in TOPS
             for path in (PROJECT / top).rglob("*")]
    assert list(violations(PROJECT, files)) == []
