# SPDX-License-Identifier: GPL-2.0-or-later
"""musl and the C++ library under qemu-pto, and what it refuses to run."""

import pytest

from support.linux import TARGET, cases_of, program_fixture, succeeds

program = program_fixture("process.c")
cxx_program = program_fixture("threads.cpp", "pto-c++")

EXIT_7 = "C.BSTART.SYS\nli 7, ->a0\nli 94, ->a7\nacrc 1\nC.BSTOP"


@pytest.mark.parametrize(
    "case", cases_of("process.c", "show", "children", "execute"))
def test_case(pto, program, case):
    succeeds(pto.tool("qemu-pto", program, case))


def test_children_are_emulated_too(pto, program):
    assert (succeeds(pto.tool("qemu-pto", program, "children"))
            == "process|first name|show|-x|a b\n" * 3)


def test_a_script_for_a_pto_interpreter(pto, program):
    script = pto.directory / "script"
    script.write_text(f"#! {program}  show \n")
    script.chmod(0o755)
    result = pto.tool("qemu-pto", program, "execute", "./script", "a")
    assert result.stdout == f"process|{program}|show|./script|a|(null)\n"


@pytest.mark.parametrize("contents, mode, error", [
    (None, 0o644, "Permission denied"), (b"text", 0o755, "Exec format error"),
    (b"\x7fELF", 0o755, "Exec format error")])
def test_what_cannot_be_executed(pto, program, contents, mode, error):
    path = pto.directory / "other"
    path.write_bytes(contents or program.read_bytes())
    path.chmod(mode)
    assert succeeds(pto.tool("qemu-pto", program, "execute", path)) \
        == error + "\n"


def test_cxx(pto, cxx_program):
    assert (succeeds(pto.tool("qemu-pto", cxx_program))
            == "1225 1226 1227 1228 204 1.5 4 5\n")


def test_strace_follows_an_execve(pto, program):
    result = pto.tool("qemu-pto", "-strace", program, "execute", program,
                      "show")
    assert f'execve("{program}",' in result.stderr
    assert result.stderr.endswith(" exit_group(5)\n")


def test_the_note_chooses_the_release(pto, release):
    elf = pto.assemble(EXIT_7, TARGET)
    assert pto.tool("qemu-pto", elf).returncode == 7
    assert pto.tool("qemu-pto", "-cpu", f"v{release}", elf).returncode == 7
    other = "0.59.1" if release == "0.58.3" else "0.58.3"
    result = pto.tool("qemu-pto", "-cpu", f"v{other}", elf)
    assert result.returncode == 1
    assert release in result.stderr and other in result.stderr


def test_the_sanitizer_and_coverage(pto):
    elf = pto.compile("int main(int argc, char **argv) "
                      "{ return 2147483647 + argc == 5; }", TARGET,
                      "-fsanitize=undefined", "--coverage")
    assert "signed integer overflow" in pto.tool("qemu-pto", elf).stderr
    assert list(pto.directory.glob("*.gcda"))


def test_files_that_are_refused(pto, program):
    cut = pto.directory / "cut"
    cut.write_bytes(program.read_bytes()[:5000])
    for path, cause in [
            (cut, "truncated"), ("/bin/sh", "not for PTO"),
            (__file__, "not an ELF file"), (pto.directory, "Is a directory"),
            (pto.compile("int main(void) {}"), "built for the bare board")]:
        result = pto.tool("qemu-pto", path)
        assert result.returncode == 1 and cause in result.stderr


def test_the_board_refuses_a_linux_program(pto, program):
    result = pto.run(program)
    assert result.returncode == 1 and "run it with qemu-pto" in result.stderr
