# SPDX-License-Identifier: GPL-2.0-or-later
"""What "meson install" and the Debian package give a user."""

import os
import re
import subprocess

import pytest

from support import PATIENCE, PROJECT
from support.manual import check_links

TOOLS = sorted(path.name for path in PROJECT.glob("scripts/pto-*"))
VERSION = (PROJECT / "VERSION").read_text().strip()

HELLO = r"""
#include <math.h>
#include <stdio.h>
#include <pto/sys.h>

int main(int argc, char **argv)
{
    printf("%s %u %.3f\n", argv[1], pto_pe_count(), sqrt(argc));
    return 7;
}
"""

PLUGIN = r"""
#include <stdio.h>
#include <qemu-plugin.h>

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *info, int argc,
                        char **argv)
{
    return printf("a plugin for %s\n", info->target_name) < 0;
}
"""

# Covers the first two arguments with empty directories, and runs the rest.
HIDE = ["unshare", "--map-root-user", "--mount", "sh", "-c",
        'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && '
        'exec "$@"', "sh"]


def output(*command):
    return subprocess.check_output(command, text=True, timeout=5 * PATIENCE)


@pytest.fixture(scope="module")
def package(build_dir, tmp_path_factory):
    directory = tmp_path_factory.mktemp("package")
    return output(PROJECT / "scripts/package", build_dir, directory).strip()


@pytest.fixture(scope="module", params=["meson install", "package"])
def prefix(request, build_dir, tmp_path_factory):
    """An installation, in a place that it was not made for."""
    root = tmp_path_factory.mktemp("root") / "a space"
    if request.param == "package":
        output("dpkg-deb", "--extract", request.getfixturevalue("package"),
               root)
    else:
        output("meson", "install", "-C", build_dir, "--no-rebuild",
               "--destdir", root)
    [emulator] = root.glob("**/bin/qemu-system-pto")
    return emulator.parents[1]


@pytest.fixture
def shell(prefix, build_dir, tmp_path):
    """Runs a command line, without the checkout if the host can hide it."""
    hide = [*HIDE, build_dir, PROJECT]
    if subprocess.call([*hide, "true"], stderr=subprocess.DEVNULL):
        hide = []

    def run(line, status=0):
        result = subprocess.run(
            [*hide, "sh", "-c", line], cwd=tmp_path, stdin=subprocess.DEVNULL,
            env={**os.environ, "PATH": f"{prefix}/bin:/usr/bin:/bin"},
            capture_output=True, text=True, timeout=PATIENCE)
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout
    return run


def test_a_c_program_is_built_run_and_disassembled(shell, tmp_path):
    (tmp_path / "hello.c").write_text(HELLO)
    shell("pto-cc -O2 -o hello.elf hello.c -lm")
    assert shell("qemu-system-pto -nographic -smp 4 -kernel hello.elf "
                 "-append hello", status=7) == "hello 4 1.414\n"
    assert "FENTRY" in shell("pto-objdump -d --disassemble=main hello.elf")


def test_a_cxx_program_is_built_and_run(shell, tmp_path):
    (tmp_path / "a.cpp").write_text("""#include <stdexcept>
        int main() try { throw std::range_error("*"); }
        catch (std::exception &error) { return *error.what(); }""")
    shell("pto-c++ -o a.elf a.cpp && pto-run a.elf", status=ord("*"))


def test_a_program_for_linux_is_built_and_run(shell, tmp_path):
    (tmp_path / "a.cpp").write_text("""#include <future>
        #include <linux/errno.h>
        int main() { return std::async([] { return ENOSYS; }).get(); }""")
    shell("pto-c++ --target=pto-linux-musl a.cpp && qemu-pto a.out", status=38)
    shell("pto-run a.out", status=38)


def test_assembly(shell):
    shell("echo '.globl _start; _start: C.BSTART.STD; li 3, ->a0; ret' > a.s "
          "&& pto-as -o a.o a.s && pto-cc -nostdlib -o a.elf a.o")
    shell("qemu-system-pto -nographic -kernel a.elf", status=3)


@pytest.mark.parametrize("commands", [
    'meson setup --cross-file "{}/pto-cross.ini" out && meson test -C out',
    'cmake -B out --toolchain "{}/pto-toolchain.cmake" && '
    'cmake --build out && ctest --test-dir out --no-tests=error',
], ids=["meson", "cmake"])
def test_a_project_is_built_and_tested(shell, prefix, tmp_path, commands):
    (tmp_path / "a.c").write_text("int main(void) { return !__pto__; }")
    (tmp_path / "meson.build").write_text(
        "project('p', 'c')\ntest('t', executable('a', 'a.c'))\n")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nenable_testing()"
        "\nadd_executable(a a.c)\nadd_test(NAME t COMMAND a)\n")
    shell(commands.format(prefix / "share/qemu-system-pto"))


def test_the_python_module(shell, prefix, tmp_path):
    [folder] = prefix.glob("lib/python3*/dist-packages")
    (tmp_path / "use.py").write_text(
        "import pto\n"
        "program = pto.compile(source='int x; int main(void) { x *= 7; }')\n"
        "print(program.run({'x': 6})['x'])\n")
    assert shell(f"PYTHONPATH='{folder}' python3 -B use.py") == "42\n"


def test_a_plugin_is_built_with_the_installed_header(shell, prefix, tmp_path):
    (tmp_path / "mine.c").write_text(PLUGIN)
    shell(f"cc -shared -fPIC -o mine.so -I '{prefix}/include/qemu-system-pto' "
          "$(pkg-config --cflags glib-2.0) mine.c")
    assert "a plugin for pto" in shell(
        "qemu-system-pto -nographic -bios demo.elf -plugin ./mine.so")


def test_firmware_and_examples_are_found_by_name(shell):
    assert "The sum is right" in shell(
        "qemu-system-pto -nographic -bios demo.elf")
    shell("qemu-system-pto -nographic -bios firmware.elf -kernel kernel.elf "
          "-append 'exit 5'", status=5)


@pytest.mark.parametrize("tool", TOOLS)
def test_each_tool_explains_itself(shell, prefix, tool):
    assert tool in shell(f"{tool} --help")
    assert shell(f"{tool} --version").startswith(
        f"{tool} (qemu-system-pto) {VERSION}\n")
    assert list(prefix.glob(f"share/man/man1/{tool}.1*"))


def test_every_file_has_pto_in_its_path(prefix):
    """So none can be the system QEMU's, or any other package's."""
    files = [str(path.relative_to(prefix)) for path in prefix.glob("**/*")
             if not path.is_dir()]
    ours = re.compile(r"(bin|include|lib(/python3[.\d]*/dist-packages)?"
                      r"|share(/doc|/man/man1|/lintian/overrides)?)"
                      r"/(qemu-(system-)?)?pto\b")
    assert [name for name in files if not ours.match(name)] == []


def test_links_stay_inside(prefix):
    for path in prefix.glob("**/*"):
        assert path.resolve(strict=True).is_relative_to(prefix.resolve())


def test_the_package_names_what_it_needs(package):
    depends = output("dpkg-deb", "--field", package, "Depends")
    names = {entry.split()[0] for entry in depends.split(",")}
    assert {"libglib2.0-0", "libfdt1", "python3", "clang-19",
            "binutils-riscv64-unknown-elf"} <= names
    listing = output("dpkg-deb", "--contents", package).splitlines()
    assert {line.split()[1] for line in listing} == {"root/root"}
    assert all(line[7] == "r" for line in listing)


def test_the_examples_build_from_their_installed_sources(shell, prefix):
    examples = prefix / "share/doc/qemu-system-pto/guest/examples"
    assert {path.name for path in examples.iterdir()} >= {
        path.name for path in PROJECT.glob("guest/examples/*.*")}
    shell(f"pto-cc -nostdlib -o mine.elf '{examples}/demo.s'")
    assert "The sum is right" in shell(
        "qemu-system-pto -nographic -bios mine.elf")


def test_no_link_of_the_manual_is_broken(prefix):
    pages = list(prefix.glob("share/doc/qemu-system-pto/**/*.md"))
    assert len(pages) > len(list(PROJECT.glob("docs/*.md")))
    for page in pages:
        check_links(page)


@pytest.mark.parametrize("library, words", [
    ("newlib", "Red Hat"), ("musl", "Rich Felker"),
    *((name, "Apache License v2.0 with LLVM Exceptions")
      for name in ["compiler-rt", "libcxx", "libcxxabi", "libunwind"])])
def test_each_librarys_licence_is_installed(prefix, library, words):
    copies = list(prefix.glob(f"**/licenses/{library}"))
    assert copies and all(words in path.read_text() for path in copies)


def test_the_changelog_is_of_this_version():
    assert output("dpkg-parsechangelog", "-S", "Version", "-l",
                  PROJECT / "scripts/debian/changelog").strip() == VERSION
