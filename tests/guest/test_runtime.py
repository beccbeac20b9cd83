# SPDX-License-Identifier: GPL-2.0-or-later
"""The C library, and what it makes of the machine."""

import lzma
import os
import shlex
import shutil
import signal
import time

import pytest

from support import PROJECT, RELEASES
from support.board import MIB
from support.workbench import Workbench

SOURCES = PROJECT / "tests/guest/runtime"


@pytest.fixture(scope="module")
def program(build_dir, tmp_path_factory, chosen_release):
    """Gives the ELF file of a source in tests/guest/runtime, built once."""
    builder = Workbench(build_dir, tmp_path_factory.mktemp("runtime"),
                        chosen_release)

    def build(name):
        elf = builder.directory / f"{name}.elf"
        if not elf.exists():
            result = builder.tool("pto-cc", "-O2", "-fno-builtin", "-Wall",
                                  "-Werror", "-o", elf, SOURCES / f"{name}.c")
            assert result.returncode == 0, result.stderr
        return elf
    return build


def output(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


HELLO = '#include <stdio.h>\nint main(void) { printf("hi %d", 6); return 7; }'


def test_hello_however_it_is_loaded(pto, release):
    elf = pto.compile(HELLO)
    for options in (["-kernel", elf], ["-kernel", elf, "-smp", 64],
                    ["-kernel", elf, "-M", "virt,syscall-register=x1"],
                    ["-bios", elf], ["-bios", elf, "-smp", 8]):
        result = pto.run(None, *options)
        assert (result.stdout, result.returncode) == ("hi 6", 7), options


@pytest.mark.parametrize("line", [
    "", "  one\ttwo  ", "a b c d e f g h", "'' \"\" x", "a,b é --c=d",
    r"""'it'\''s' "a \"b\" \n" c\ d 'e\f' g"h i"j""", "x " * 10000],
    ids=lambda line: line[:20])
def test_arguments_are_split_as_by_a_shell(pto, program, line):
    printed = output(pto.run(program("arguments"), "-append", line))
    assert printed.splitlines() == ["arguments.elf", *shlex.split(line)]


@pytest.mark.parametrize("name", ["memory", "language", "numbers"])
def test_same_output_as_on_the_host(pto, program, name):
    built = pto.tool("/usr/bin/cc", "-O1", "-fno-builtin", "-o", "host",
                     SOURCES / f"{name}.c", "-lm", "-latomic")
    assert built.returncode == 0, built.stderr
    expected = output(pto.tool(pto.directory / "host"))
    assert expected and output(pto.run(program(name))) == expected


@pytest.mark.parametrize("statement, status, message", [
    ("assert(argc == 2)", 128 + signal.SIGABRT, '"argc == 2" failed'),
    ("raise(SIGTERM)", 128 + signal.SIGTERM, ""),
    ("signal(SIGINT, _Exit); raise(SIGINT)", signal.SIGINT, ""),
])
def test_abnormal_ends(pto, statement, status, message):
    result = pto.run(pto.compile(
        "#include <assert.h>\n#include <signal.h>\n#include <stdlib.h>\n"
        f"int main(int argc, char **argv) {{ {statement}; }}"))
    assert result.returncode == status
    assert message in result.stdout


@pytest.mark.parametrize("megabytes, pes, option", [
    (16, 1, "-kernel"), (300, 4, "-kernel"), (800, 8, "-kernel"),
    (32, 4, "-bios")])
def test_heap_is_all_the_free_ram(pto, program, megabytes, pes, option):
    initrd = pto.directory / "initrd"
    initrd.write_bytes(b"i" * MIB * (option == "-kernel"))
    printed = output(pto.run(
        None, option, program("heap"), "-m", megabytes, "-smp", pes,
        *["-initrd", initrd] * (option == "-kernel")))
    free = megabytes - 2 * pes - initrd.stat().st_size // MIB
    assert free - 3 <= int(printed) / MIB < free


def test_clocks_and_sleeping(pto, program):
    before, started = os.times(), time.monotonic()
    assert output(pto.run(program("clock"), "-smp", 4)) == "slept\n"
    after = os.times()
    assert time.monotonic() - started > 2
    # Neither the sleeper nor the idle PEs spin.
    assert sum(after[2:4]) - sum(before[2:4]) < 1


def test_host_files(pto, program):
    (pto.directory / "given").write_text("12 monkeys\n")
    (pto.directory / "empty").mkdir()
    output(pto.run(program("files"), "-semihosting"))
    assert sorted(os.listdir(pto.directory)) == ["given", "made"]
    assert (pto.directory / "made").read_bytes() == b"one\nTWO\nthree\0\0"


def test_paths_and_directories_as_on_the_host(pto, program):
    built = pto.tool("/usr/bin/cc", "-o", "host", SOURCES / "paths.c")
    assert built.returncode == 0, built.stderr
    (pto.directory / "link").symlink_to("host")
    expected = output(pto.tool(pto.directory / "host"))
    assert expected.endswith("done\n")
    assert output(pto.run(program("paths"), "-semihosting")) == expected


def test_pipes_and_patterns_as_on_the_host(pto, program):
    built = pto.tool("/usr/bin/cc", "-o", "host", SOURCES / "descriptors.c")
    assert built.returncode == 0, built.stderr
    expected = output(pto.tool(pto.directory / "host"))
    assert "got through the pipe" in expected
    assert output(pto.tool("pto-run", program("descriptors"))) == expected


def test_host_files_need_semihosting(pto, program):
    (pto.directory / "given").write_text("12 monkeys\n")
    result = pto.run(program("files"))
    assert (result.returncode, result.stdout) == (
        1, "given: Permission denied\n")
    assert "-semihosting" in result.stderr


def test_piped_input_is_untouched(pto, program):
    text = "a\r\nb\x7f\x03\x04\n" * 2000 + "no end"
    assert output(pto.run(program("cat"), input=text)) == text


def test_typed_input_is_echoed_and_edited(pto, program):
    machine = pto.start(program("cat"))
    machine.type("wrong\x15abé\x7fc\r\n")
    assert machine.expect("abc\n") == (
        "wrong" + "\b \b" * 5 + "abé\b \bc\nabc\n")
    machine.type("\x04")
    assert machine.wait() == 0

    machine = pto.start(program("cat"))
    machine.type("\x03")
    assert machine.wait() == 128 + signal.SIGINT


@pytest.mark.parametrize("pes, options", [
    (1, []), (4, []), (64, []), (4, ["-icount", "shift=0"])])
def test_all_pes(pto, program, pes, options):
    lines = output(pto.run(program("pes"), "-smp", pes, *options)).splitlines()
    assert lines.pop() == f"{pes} PEs"
    assert sorted(lines) == sorted(
        f"PE {pe} is thread {pe % 4} of core {pe // 4}, turn {turn}"
        for pe in range(pes) for turn in range(20))


def test_barriers_and_copies_of_0_59_1(pto59):
    """It has a way of its own to do each."""
    def build(name):
        return pto59.compile((SOURCES / name).read_text(), "-O2",
                             "-fno-builtin", f"-I{SOURCES}")

    elf = build("pes.c")
    for pes in 1, 4, 12:
        assert output(pto59.run(elf, "-smp", pes)).endswith(f"\n{pes} PEs\n")
    later = output(pto59.run(build("memory.c")))
    pto59.release = RELEASES[0]
    assert later == output(pto59.run(build("memory.c")))


@pytest.mark.parametrize("statement, status, printed", [
    ('if (pto_pe_id() == 3) { printf("from 3"); exit(9); }', 9, "from 3"),
    ("if (pto_pe_id() == 2) pto_run_on_all_pes(work, 0);",
     128 + signal.SIGABRT, "pto_run_on_all_pes: called inside itself\n"),
])
def test_one_pe_ends_the_program(pto, statement, status, printed):
    result = pto.run(pto.compile(
        "#include <stdio.h>\n#include <stdlib.h>\n#include <pto/sys.h>\n"
        f"void work(void *unused) {{ {statement} }}\n"
        "int main(void) { pto_run_on_all_pes(work, 0); }"), "-smp", 4)
    assert (result.returncode, result.stdout) == (status, printed)


def test_system_registers(pto):
    elf = pto.compile("""
        #include <pto/sys.h>
        int main(void)
        {
            pto_sysreg_write(PTO_SR_ETEMP, 3);
            pto_sysreg_write(PTO_SR_OF_RING(PTO_SR_ETEMP, 1), 40);
            return pto_sysreg_read(PTO_SR_ETEMP) +
                   pto_sysreg_read(0x1f05) +
                   pto_sysreg_read(PTO_SR_TILE_CAPACITY) / 1024;
        }""", "-std=c99", "-pedantic-errors")
    assert pto.run(elf, "-M", "virt,tile-capacity=128K").returncode == 171


def test_program_replaces_a_system_call(pto):
    assert output(pto.run(pto.compile("""
        #include <ctype.h>
        #include <stdio.h>
        long _write(int fd, const char *data, size_t size)
        {
            for (size_t i = 0; i < size; i++) {
                *(volatile char *)0x10000000 = toupper(data[i]);
            }
            return size;
        }
        int main(void) { puts("mine"); }"""))) == "MINE\n"


def test_every_library_function_links(pto, release):
    """Nothing in the archives needs a source that was left out."""
    output(pto.run(pto.compile(
        "int main(void) { return 0; }", "-Wl,--no-gc-sections,--whole-archive",
        "-lc", "-lm", "-lbuiltins", "-Wl,--no-whole-archive")))


def test_program_starts_afresh_after_a_reset(pto):
    machine = pto.start(pto.compile("""
        #include <stdatomic.h>
        #include <stdio.h>
        #include <pto/sys.h>
        atomic_int zeroed, initialized = 100;
        void count(void *unused) { zeroed++; initialized++; }
        int main(void)
        {
            pto_run_on_all_pes(count, NULL);
            printf("%d %d\\n", zeroed, initialized);
            for (;;) {
                pto_run_on_all_pes(count, NULL);
            }
        }"""), "-smp", 4)
    for _ in range(10):
        assert machine.expect("\n") == "4 104\n"
        machine.qmp.execute("system_reset")


def test_interrupted_build_is_taken_up(pto, build_dir):
    pto.release = RELEASES[0]
    if not (build_dir / "sysroot.work").exists():
        pytest.skip("the library was built elsewhere")
    (pto.directory / "src").symlink_to(build_dir / "src")
    work = shutil.copytree(build_dir / "sysroot.work",
                           pto.directory / "sysroot.work")
    batch, = work.glob("objects/machine-*")
    (batch / "memcpy.o").write_bytes(b"half an obj")
    batch.rename(f"{batch}.partial")
    (pto.directory / "sysroot.partial/include").mkdir(parents=True)

    printed = output(pto.tool(PROJECT / "scripts/build-sysroot", "sysroot"))
    assert printed == "C library: 1 of 1 batches\n"
    result = pto.run(pto.compile(HELLO, "--sysroot=sysroot"))
    assert (result.stdout, result.returncode) == ("hi 6", 7)


def test_an_object_of_the_first_release(pto):
    pto.release = RELEASES[0]
    packed = (SOURCES / "released.o.xz").read_bytes()
    (pto.directory / "old.o").write_bytes(lzma.decompress(packed))
    output(pto.tool("pto-cc", "old.o"))
    assert output(pto.run(pto.directory / "a.out", "-semihosting", "-smp",
                          4)) == "0.33 ++++ 2.5\n"
