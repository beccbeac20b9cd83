# SPDX-License-Identifier: GPL-2.0-or-later
"""Each option of pto-cc does what it says, or is refused by name."""

import os
import re
import signal

import pytest

EMPTY = "int main(void) { return 0; }"


def said(pto, *arguments, tool="pto-cc", input="", status=0):
    result = pto.tool(tool, *arguments, input=input)
    assert result.returncode == status, result.stderr
    return result.stderr if status else result.stdout


def write(pto, **files):
    for name, text in files.items():
        (pto.directory / name.replace("_", ".")).write_text(text + "\n")


def status_of(pto, name="a.out"):
    return pto.run(pto.directory / name).returncode


@pytest.mark.parametrize("option", """
    -shared -pie -static-pie -m32 -march=rv64gc -mabi=lp64d -mcmodel=large -pg
    -fopenmp -fsanitize=address -fsanitize=vptr -fprofile-generate -ffixed-x1
    -femulated-tls -fsplit-stack -emit-llvm -gsplit-dwarf -fuse-ld=gold
    -fpatchable-function-entry=2 -ffrobnicate -fno-frobnicate -dumpspecs
    -print-frob --target=x86_64-linux-gnu -Wl,-shared -Wl,--emit-relocs
    -Wa,--frob -Wp,-frob""".split())
def test_refused_by_name(pto, option):
    assert option.split(",")[-1] in said(pto, option, "-xc", "-", input=EMPTY,
                                         status=1)
    assert not (pto.directory / "a.out").exists()


def test_options_of_ordinary_builds(pto):
    text = """
        #include <stdio.h>
        int main(void) { char b[8]; return sprintf(b, "%d", ONE + TWO); }"""
    options = """-g -O2 -ffile-prefix-map=/a=. -fstack-protector-strong
        -fstack-clash-protection -Werror=format-security -Wdate-time -pipe
        -D_FORTIFY_SOURCE=2 -Wl,-z,relro -z now -fno-strict-aliasing -fwrapv
        -fvisibility=hidden -fno-common -fno-omit-frame-pointer -flto=auto -lm
        -fno-builtin-memcpy -fdiagnostics-color=always -static -no-pie -lgcc
        -fno-semantic-interposition -Wl,--as-needed,-O1,--no-undefined -ggdb3
        -Wa,--noexecstack --param=ssp-buffer-size=4 -fno-openmp --std=c11
        -Wp,-DONE=40,-MMD,deps -Xpreprocessor -DTWO=60 -Wl,--build-id
        -Wformat""".split()
    assert pto.run(pto.compile(text, *options)).returncode == 3
    assert "program0.c" in (pto.directory / "deps").read_text()


def test_questions(pto):
    def answer(option):
        return said(pto, option).strip()

    assert answer("-dumpmachine") == "pto-unknown-elf"
    assert f'clang version {answer("-dumpversion")}' in answer("--version")
    assert answer("-Wl,--version").startswith("GNU ld")
    assert answer("-print-prog-name=ld") == str(pto.build_dir / "pto-ld")
    assert answer("-print-file-name=absent.a") == "absent.a"
    assert os.path.isfile(answer("-print-libgcc-file-name"))
    assert os.path.isfile(answer("-print-file-name=include") + "/stddef.h")
    library = answer("--print-file-name=libm.a")
    assert library == answer("-print-sysroot") + "/lib/libm.a"
    assert os.path.dirname(library) in answer("-print-search-dirs")
    assert "Target: pto" in pto.tool("pto-cc", "-v").stderr
    assert not os.listdir(pto.directory)


def test_one_pass_is_given_up_at_a_long_block(pto):
    """Its back end would take the square of the block's length."""
    write(pto, a_c="volatile unsigned v[64]; int main(void) { unsigned a = 0;"
          + "".join(f"v[{n % 64}] = a; a += v[{n % 64}] % 1 + 1;"
                    for n in range(3000)) + "return a - 2993; }")
    assert "-emit-llvm" in pto.tool("pto-cc", "-v", "a.c").stderr
    assert status_of(pto) == 7


def test_saved_stages_each_build_the_program(pto):
    write(pto, a_c="#define N 6\nint main(void) { return N; }")
    said(pto, "-save-temps", "a.c")
    for stage in ("a.i", "a.s", "a.o"):
        said(pto, stage)
        assert status_of(pto) == 6
    (pto.directory / "out").mkdir()
    said(pto, "-save-temps=obj", "-fstack-usage", "-c", "a.c", "-oout/a.o")
    assert sorted(os.listdir(pto.directory / "out")) == [
        "a.i", "a.o", "a.s", "a.su"]


def test_response_files(pto):
    (pto.directory / "it's a.c").write_text(
        "int main(void) { return sizeof(TEXT); }")
    write(pto, outer='@inner\r\n"it\'s a.c" -Wl,@ld', ld="-o my\\ program",
          inner="'-DTEXT=\"a b\"' " + "-Wl,--no-undefined " * 20000,
          loop="@loop")
    said(pto, "@outer")
    assert status_of(pto, "my program") == 4
    assert "includes itself" in said(pto, "@loop", status=1)


def test_options_reach_the_assembler(pto):
    elf = pto.compile('int main(void) { int n; asm("li N, ->%0" : "=r"(n)); '
                      "return n; }", "-Wa,--defsym,N=12")
    assert pto.run(elf).returncode == 12


def test_position_independent_code_runs_when_it_is_moved(pto):
    write(pto, moved_c="""
        static int table[] = { 3, 5 }, calls;
        __attribute__((noinline)) static int pick(int n) { return table[n]; }
        int moved(int n)
        {
            switch (n) {
            case 0: return pick(n) + ++calls;
            case 1: return pick(n) * __PIC__;
            case 2: return calls;
            case 3: return pick(calls) + 9;
            default: return 0;
            case 5: return pick(0) - 1;
            }
        }""", moved_ld="SECTIONS { . = 0x700000; .all : { *(.text.moved) "
          "*(.text* .rodata* .data* .bss*) } }")
    said(pto, "-Og", "-g", "-fPIC", "-ffunction-sections", "-nostdlib",
         "-emoved", "-Tmoved.ld", "--oformat=binary", "-omoved", "moved.c")
    image = ",".join(map(str, (pto.directory / "moved").read_bytes()))
    assert pto.run(pto.compile(f"""
        _Alignas(4096) char image[] = {{ {image} }};
        int main(void)
        {{
            int (*moved)(int) = (void *)image, first = moved(0);
            return first + moved(1) + moved(3);
        }}""")).returncode == 4 + 10 + 14


def test_stack_protector(pto):
    elf = pto.compile("""
        #include <string.h>
        int main(int n, char **v) { char b[8]; return !strcpy(b, v[1]); }
        """, "-fstack-protector-strong")
    assert pto.run(elf, "-append", "fits").returncode == 0
    result = pto.run(elf, "-append", "does-not-fit")
    assert result.returncode == 128 + signal.SIGABRT
    assert "stack smashing" in result.stdout


UNDEFINED = {
    "i = most + one": "signed integer overflow: 2147483647 + 1 cannot be "
                      "represented in type 'int'",
    "i = -most - most": "-2147483647 - 2147483647 cannot",
    "wide = wide * 4": "-85070591730234615865843651857942052864 * 4 cannot",
    "i = -(-most - one)": "negation of -2147483648",
    "i = one / zero": "division by zero",
    "i = one << 32 * one": "shift exponent 32 is too large for 32-bit type",
    "i = one >> -one": "shift exponent -1 is negative",
    "i = most << one": "left shift of 2147483647 by 1 places",
    "i = pair[one + one]": "index 2 out of bounds for type 'int[2]'",
    "i = 1e10f * one": "1e+10 is outside the range of representable values",
    "i = 1e30L * one": "1e+30 is outside the range",
    "i = *(_Bool *)&most": "load of value 255, which is not a valid value",
    "i = *(int *)(long)zero": "load of null pointer of type 'int'",
    "p = &((struct s *)(long)one)->m": "member access within misaligned",
    "p = (char *)(long)zero + one": "applying offset 1 to null pointer",
    "i = __builtin_ctz(zero)": "passing zero to ctz()",
    "char v[zero]": "bound evaluates to non-positive value 0",
    "take(1, (void *)(long)zero)": "null pointer passed as argument 2",
    "__builtin_unreachable()": "reached an unreachable program point",
}


def test_undefined_behaviour_is_reported_once_with_its_place(pto):
    source = (
        "int i, most = 2147483647, one = 1, zero, pair[2]; void *p; "
        "__int128 wide = -((__int128)1 << 126); struct s { int m; }; "
        "__attribute__((nonnull)) void take(int n, void *p) {} "
        "int main(void) {\n" + "".join(
            f"for (int n = 0; n < 2; n++) {{ {statement}; }}\n"
            for statement in UNDEFINED) + "}")
    result = pto.run(pto.compile(source, "-fsanitize=undefined"))
    assert result.returncode == 1
    for line, (report, cause) in enumerate(
            zip(result.stdout.splitlines(), UNDEFINED.values(), strict=True),
            2):
        assert re.search(rf"program0\.c:{line}:\d+: runtime error: ", report)
        assert cause in report
    result = pto.run(pto.compile(source, "-O2", "-fsanitize=undefined",
                                 "-fno-sanitize-recover=all"))
    assert (result.returncode, result.stdout.count("\n")) == (1, 1)


def test_coverage_adds_up_over_runs(pto):
    write(pto, a_c="""int main(int argc, char **argv)
        {
            for (int i = 0; i < argc; i++)
                argv[i] = 0;
            if (argc > 5)
                return 1;
        }""")
    (pto.directory / "out").mkdir()
    said(pto, "--coverage", "-c", "a.c", "-o", "out/a.o")
    said(pto, "--coverage", "out/a.o")
    (pto.directory / "out/a.gcda").write_text("from another build")
    for words in ("", "two more"):
        assert pto.run(pto.directory / "a.out", "-semihosting", "-append",
                       words).returncode == 0
    listing = said(pto, "gcov", "-t", "out/a.gcda", tool="/usr/bin/llvm-cov")
    counts = {int(line): count for count, line
              in re.findall(r"(?m)^ *([\d#]+): *(\d+):", listing)}
    assert (counts[1], counts[4], counts[6]) == ("2", "4", "#####")
    assert "Runs:2" in listing


def test_a_failed_write_leaves_nothing(pto):
    write(pto, a_c=f"int table[] = {{ {'1,' * 20000} }};")
    message = said(pto, "-c", 'trap "" XFSZ; ulimit -f 20; exec "$0" -E a.c '
                   "-o a.i", pto.build_dir / "pto-cc", tool="/bin/sh",
                   status=1)
    assert "a.i: File too large" in message
    assert os.listdir(pto.directory) == ["a.c"]
    assert "No space left" in said(pto, "-E", "a.c", "-o/dev/full", status=1)


@pytest.mark.parametrize("option", ["-g", "-g0"])
def test_errors_name_a_source_with_accents(pto, option):
    (pto.directory / "größe.c").write_text(
        "int maß(void);\nint main(void) { return maß(); }")
    assert re.match(r"größe\.c(:2)?: error: .*maß",
                    said(pto, option, "größe.c", status=1))
