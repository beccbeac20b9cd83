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


@pytest.mark.parametrize("commands", [
    'cmake -B out --toolchain "$0/pto-toolchain.cmake" -DPTO_CPU=v0.59.1 '
    "-DCMAKE_C_FLAGS=-O1; cmake --build out",
    'meson setup --cross-file "$0/pto-cross.ini" --cross-file cpu.ini out; '
    "ninja -C out"], ids=["cmake", "meson"])
def test_a_cross_file_chooses_the_release(pto, commands):
    for name, text in {
            "a.c": "int main(void) { return __PTO_RELEASE__ - 5890; }",
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\n"
                              "project(p C)\nadd_executable(a a.c)",
            "meson.build": "project('p', 'c')\nexecutable('a', 'a.c')",
            "cpu.ini": "[constants]\ncpu = 'v0.59.1'"}.items():
        (pto.directory / name).write_text(text + "\n")
    result = pto.tool("/bin/sh", "-ec", commands, pto.build_dir)
    assert result.returncode == 0, result.stdout + result.stderr
    result = pto.run(pto.directory / "out/a")
    assert (result.returncode, result.stderr) == (11, "")
