# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-toolchain.cmake, however a project names its tests."""

import pytest

PROGRAM = r"""
#include <string.h>
int main(int argc, char **argv)
{
    return argc != 3 || strcmp(argv[1], "a \"$b\"") || strcmp(argv[2], "a");
}
"""
PROJECT = r"""
cmake_minimum_required(VERSION %s)
project(p C)
enable_testing()
add_executable(a a.c)
set(words "a \"$b\"" a)
add_test(NAME target COMMAND a ${words})
add_test(NAME relative COMMAND ./a ${words})
add_test(NAME expression COMMAND $<TARGET_FILE:a> ${words})
add_test(old a ${words})
add_test(absolute ${CMAKE_BINARY_DIR}/a ${words})
add_test(NAME host COMMAND test -x a)
"""


@pytest.mark.parametrize("version", ["2.8.12", "3.20"])
def test_each_form_of_add_test(pto, version):
    (pto.directory / "a.c").write_text(PROGRAM)
    (pto.directory / "CMakeLists.txt").write_text(PROJECT % version)
    result = pto.tool(
        "/bin/sh", "-ec", 'cmake -B out --toolchain "$0"; cmake --build out; '
        "ctest --test-dir out", pto.build_dir / "pto-toolchain.cmake")
    assert "0 tests failed out of 6" in result.stdout, result
    assert "Warning (dev)" not in result.stderr
