# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-ld, the default layout, and the names for binutils."""

import pytest

CALLER = ".globl _start\n_start: C.BSTART.STD\nmov ra, ->s0\ncall eight\n" \
         "C.BSTART.STD\nmov s0, ->ra\nret\n"
CALLEE = "int eight(void) { return 8; }\n"


@pytest.fixture
def tool(pto):
    def run(name, *arguments, input="", fails=False):
        result = pto.tool(name, *arguments, input=input)
        assert bool(result.returncode) == fails, result.stderr
        return result.stderr if fails else result.stdout
    return run


@pytest.fixture
def objects(tool):
    tool("pto-as", "-o", "a.o", input=CALLER)
    tool("pto-cc", "-g", "-c", "-o", "b.o", "-", input=CALLEE)


def status_of(pto, name="a.out", *options):
    return pto.run(pto.directory / name, *options).returncode


def test_only_our_linker_links(pto, tool, objects):
    assert "link_with_pto_cc_or_pto_ld" in tool(
        "/usr/bin/riscv64-unknown-elf-ld", "a.o", "b.o", fails=True)
    assert "eight" in tool("pto-ld", "a.o", "b.o", "-M", "-o", "mine")
    assert status_of(pto, "mine") == 8
    assert "pto_ld" not in tool("pto-nm", "mine")


def test_riscv_code_is_refused_even_from_an_archive(tool, objects):
    tool("/usr/bin/riscv64-unknown-elf-as", "-mabi=lp64", "-o", "foreign.o",
         input=".globl eight\neight: li a0, 8\nret\n")
    tool("pto-ar", "rc", "libforeign.a", "foreign.o")
    assert "foreign.o" in tool("pto-ld", "a.o", "foreign.o", fails=True)
    assert "RISC-V" in tool("pto-ld", "a.o", "-L.", "-lforeign", fails=True)


def test_partial_links_can_be_linked_and_collected(pto, tool):
    for name, text in {
            "a": "int b(void); int main(void) { return b() + 1; }",
            "b": "int c(void); int b(void) { return c() * 2; }",
            "c": "int absent(void); int unused(void) { return absent(); }"
                 "int c(void) { return 4; }"}.items():
        tool("pto-cc", "-ffunction-sections", "-c", f"-o{name}.o", "-",
             input=text)
    tool("pto-cc", "-r", "a.o", "b.o", "-o", "ab.o")
    tool("pto-ld", "-r", "c.o", "ab.o", "-o", "all.o")
    tool("pto-cc", "all.o", "-Wl,--gc-sections")
    assert status_of(pto) == 9
    assert "nothing defines `absent'" in pto.tool("pto-cc", "all.o").stderr
    assert status_of(pto) == 9


def test_only_the_libraries_are_trimmed(pto):
    text = """
        static const char entry[] __attribute__((used, section(".table"))) =
            "an entry";
        __attribute__((used)) static const char version[] = "a version";
        int main(void) { return 0; }"""
    image = pto.compile(text, "-O2", "-fdata-sections").read_bytes()
    assert b"an entry" in image and b"a version" in image
    assert b"pto_barrier" not in image
    assert b"an entry" not in pto.compile(text,
                                          "-Wl,--gc-sections").read_bytes()


@pytest.mark.parametrize("address, options", [
    (0x80000000, []), (0x100000000, ["-mcmodel=medany"])])
def test_the_libraries_link_anywhere(pto, address, options):
    text = """
        #include <math.h>
        #include <stdio.h>
        #include <stdlib.h>
        _Thread_local int own = 2;
        int main(void) { printf("%g %p", pow(atof("1.5"), own), main); }"""
    result = pto.run(pto.compile(text, f"-Ttext={address:#x}", *options),
                     "-m", "5G")
    value, place = result.stdout.split()
    assert value == "2.25" and 0 < int(place, 16) - address < 1 << 20


@pytest.mark.parametrize("text, options, message", [
    ("char big[3ul << 29];", [], "too large: 'big' is 1610612736 of"),
    ("char big[1];", ["-Ttext=0x100000000"], "-mcmodel=medany"),
    ("_Alignas(8192) _Thread_local char big[1];", [], "aligned to more"),
])
def test_what_cannot_be_laid_out(tool, text, options, message):
    assert message in tool(
        "pto-cc", "-", *options, fails=True,
        input=text + "int main(int n, char **v) { return big[n]; }")


def test_thread_local_data_larger_than_a_stack(pto):
    elf = pto.compile("""
        #include <stdlib.h>
        #include <string.h>
        #include <pto/sys.h>
        _Thread_local char own[3 << 20] = { 7 };
        void fill(void *unused) { memset(own + 1, 1 + pto_pe_id(), 3 << 19); }
        void check(void *unused)
        {
            if (own[0] != 7 || own[3 << 19] != 1 + pto_pe_id() ||
                own[sizeof(own) - 1]) {
                exit(1);
            }
        }
        int main(void)
        {
            pto_run_on_all_pes(fill, NULL);
            for (char *p; (p = malloc(1 << 16));) {
                memset(p, 9, 1 << 16);
            }
            pto_run_on_all_pes(check, NULL);
        }""")
    for option in ("-kernel", "-bios"):
        assert pto.run(None, option, elf, "-smp", 4, "-m", 32).returncode == 0
    assert "thread-local" in pto.run(elf, "-smp", 4, "-m", 16).stdout


def test_binutils(pto, tool, objects):
    tool("pto-ar", "rcS", "libb.a", "b.o")
    tool("pto-ranlib", "libb.a")
    tool("pto-ld", "a.o", "-L.", "-lb")
    address = f"{pto.symbols(pto.directory / 'a.out')['eight']:016x}"
    assert f"{address} T eight" in tool("pto-nm", "a.out")
    assert "U eight" in tool("pto-nm", "a.o")
    assert tool("pto-addr2line", "-fsea.out", address).split() == [
        "eight", "<stdin>:1"]
    assert ".text" in tool("pto-readelf", "-S", "a.out")
    assert "clang" in tool("pto-strings", "a.out")

    tool("pto-objcopy", "-O", "binary", "a.out", "raw")
    assert (pto.directory / "raw").stat().st_size == int(
        tool("pto-size", "a.out").split()[6])
    tool("pto-objcopy", "--only-keep-debug", "a.out", "a.debug")
    tool("pto-strip", "a.out", "-obare")
    tool("pto-objcopy", "--add-gnu-debuglink", "a.debug", "bare", "linked")
    assert "eight" not in tool("pto-nm", "bare")
    assert "<stdin>:1" in tool("pto-addr2line", "-e", "linked", address)
    assert status_of(pto, "bare") == status_of(pto, "linked") == 8

    tool("pto-strip", "--strip-unneeded", "a.o", "a.out", "libb.a")
    assert status_of(pto) == 8
    tool("pto-objcopy", "--redefine-sym", "_start=begin", "a.o")
    tool("pto-ld", "-e", "begin", "a.o", "libb.a")
    assert status_of(pto) == 8


def test_a_file_becomes_an_object(pto, tool):
    (pto.directory / "blob").write_text("*")
    tool("pto-objcopy", "-Ibinary", "-Oelf64-littleriscv", "blob", "blob.o")
    assert pto.run(pto.compile(
        "extern char _binary_blob_start[];"
        "int main(void) { return *_binary_blob_start; }", "blob.o")
    ).returncode == ord("*")


@pytest.mark.parametrize("name", """addr2line ar g++ gcc ld nm objcopy ranlib
                                    readelf size strings strip""".split())
def test_each_name_explains_itself(tool, name):
    assert f"pto-{name} (qemu" in tool(f"pto-{name}", "--version")
    assert "Usage: " in tool(f"pto-{name}", "--help")


def test_the_linker_can_be_asked_whether_it_knows_an_option(pto, tool):
    assert "GNU ld" in tool("pto-ld", "-v", "--no-warn-rwx-segments")
    assert pto.tool("pto-ld", "-v", "--no-such-option").returncode == 1
    assert not (pto.directory / "a.out").exists()
