# SPDX-License-Identifier: GPL-2.0-or-later
"""What is installed names no folder of the machine that built it."""

import os

import pytest

from support import PROJECT


def test_the_libraries(build_dir):
    files = list(build_dir.glob("sysroot*/lib/*.[ao]"))
    assert files
    for path in files:
        for folder in build_dir, PROJECT:
            assert os.fsencode(f"{folder}/") not in path.read_bytes(), path


@pytest.mark.parametrize("name, text", [
    ("a.c", "void g(const char *); void f(void) { g(__FILE__); }"),
    ("a.S", "f: call g")])
@pytest.mark.parametrize("debug", [[], ["-g"]])
def test_a_prefix_map_reaches_the_assembler(pto, name, text, debug):
    source = pto.directory / name
    source.write_text(text + "\n")
    result = pto.tool("pto-cc", "-c", source, *debug,
                      f"-ffile-prefix-map={pto.directory}=elsewhere")
    assert result.returncode == 0, result.stderr
    data = (pto.directory / "a.o").read_bytes()
    assert b"elsewhere" in data and os.fsencode(pto.directory) not in data
