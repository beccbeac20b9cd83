# SPDX-License-Identifier: GPL-2.0-or-later
"""Reports say where in the source, and how the PE came there."""

import random
import re
import subprocess

import pytest

from support.snippets import EXIT, SET_HANDLER, TRAPPING

NESTED = """\
static inline __attribute__((always_inline)) int peek(long at)
{
    return *(volatile int *)at;
}
__attribute__((noinline)) int probe(int n)
{
    volatile char scratch[n];
    return peek(0x7000000000) + scratch[0];
}
int main(int argc, char **argv)
{
    return probe(argc + 100) + 1;
}
"""


def report(pto, program, *options):
    result = pto.run(program, *options)
    assert result.returncode == 1, result.stderr
    return result.stderr


def frames(text):
    """The backtrace, without addresses and file names."""
    found = re.findall(
        r"(?m)^ +(?:#\d+ +0x\w+ in (.*)|(reached.*|handling.*))", text)
    return [re.sub(r" at \S+:|\+0x\w+", lambda m: ":" * (m[0][0] == " "),
                   frame or link) for frame, link in found]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_lines_and_inlined_calls(pto, level):
    text = report(pto, pto.compile(NESTED, "-g", level))
    assert frames(text) == ["peek:3 (inlined)", "probe:8", "main:12"]
    assert " in probe at program0.c:8\n" in text
    assert " in main at " in text.splitlines()[-1]


def test_functions_without_debug_information(pto):
    assert frames(report(pto, pto.compile(NESTED))) == ["probe", "main"]


def test_frames_without_call_frame_information(pto):
    assert frames(report(pto, pto.assemble("""
        call    outer
        C.BSTOP
outer:  FENTRY  [ra ~ s1], sp!, 48
        C.BSTART.STD
        subi    sp, 32, ->sp
        call    middle
        C.BSTOP
middle: FENTRY  [ra ~ s0], sp!, 16
label:  call    leaf
        FRET.STK [ra ~ s0], sp!, 16
leaf:   C.BSTART.STD
        ldi.u   [zero, 1], ->a0
        ret""", "-g0"))) == ["leaf", "label", "outer", "_start"]


def test_a_deep_stack_is_cut_short(pto):
    text = report(pto, pto.compile("""
        int down(int n) { return n ? down(n - 1) + 1 : *(volatile int *)1; }
        int main(void) { return down(100); }""", "-O0"))
    assert len(text.splitlines()) < 22
    assert re.search(r"\.\.\. \d+ more\n(.*\n)*.* in main", text)


@pytest.mark.parametrize("target", ["0", "0x7000000000", "0x200000", "data"])
@pytest.mark.parametrize("body, link", [("callback(); return 1;", "call"),
                                        ("return callback();", "jump")])
def test_a_wild_pointer(pto, target, body, link):
    _, *rest = frames(report(pto, pto.compile(f"""\
        unsigned data[] = {{ 0x00000015, 0x00000015, 0x27 }};
        int (*volatile callback)(void) = (int (*)(void)){target};
        __attribute__((noinline)) int notify(void) {{ {body} }}
        int main(void) {{ return notify() + 1; }}""", "-g", "-O2")))
    assert rest == [f"reached by a {link} from", "notify:3", "main:4"]


def test_a_call_of_a_weak_function_that_is_absent(pto):
    assert frames(report(pto, pto.compile("""\
        void hook(void) __attribute__((weak));
        int main(void) { hook(); return 2; }""", "-g"))) \
        == ["??", "reached by a call from", "main:2"]


@pytest.mark.parametrize("byte, start", [
    (0, ["??", "reached by a return from"]),
    (0x42, ["??", "reached by a return from"]), (0x41, [])])
def test_a_smashed_stack(pto, byte, start):
    found = frames(report(pto, pto.compile(f"""\
        #include <string.h>
        volatile int size = 64;
        void fill(void)
        {{
            char name[8];
            memset(name, {byte}, size);
        }}
        int main(void) {{ fill(); return 0; }}""", "-g", "-O0")))
    assert found[:len(start) + 1] == [*start, "fill:7"]


def test_a_wild_jump_in_a_raw_image(pto):
    image = pto.assemble("C.BSTART.STD; li 0x4000, ->s0; jr s0, 0; C.BSTOP",
                         "-Wl,-Ttext=0", "--oformat=binary")
    assert re.search(r"by a jump from\n +#1 +0x[\da-f] in",
                     report(pto, None, "-bios", image))


def test_a_return_to_a_reserved_word_is_not_wild(pto):
    assert frames(report(pto, pto.assemble("""
        call    f
        .word   0x27
f:      ret""", "-g0"))) == ["_start"]


def test_through_a_trap(pto):
    assert frames(report(pto, pto.compile(TRAPPING, "-g", "-O1"))) == [
        "serve:12", "vector", "handling DATA_ALIGN_FAULT in", "work:17",
        "main:22"]


def test_a_trap_that_has_returned_is_forgotten(pto):
    assert frames(report(pto, pto.assemble(SET_HANDLER + """
        ebreak  0
after:  C.BSTART.SYS
        ssrset  zero, EVBASE
        ebreak  0
handler:
        C.BSTART.SYS
        la      after, ->t
        ssrset  t#1, EBARG_TPC
        acre    0""" + EXIT, "-g0"))) == ["after"]


def test_a_deadlock_shows_every_pe(pto):
    elf = pto.compile("""\
        #include <pto/sys.h>
        static void work(void *unused)
        {
            if (pto_pe_id() != 2)
                pto_barrier();
        }
        int main(void) { pto_run_on_all_pes(work, 0); }""", "-g", "-O0")
    _, *pes = re.split(r"\n  PE\d at ", report(pto, elf, "-smp", 4))
    assert ["work:5" in frames(pe) for pe in pes] == [True, True, False, True]
    assert frames(pes[0])[-1] == "main:7"


def test_warnings(pto):
    text = pto.run(pto.compile("""\
        #include <stdio.h>
        #include <pto/tile.h>
        float in[4][8];
        int main(void)
        {
            PTO_TILE(FP32, 4, 8) a;
            TLOAD(a, in, 8);
            TSTORE(in, 32, a);
            *(volatile int *)0x10000004 = 0;
            return !fopen("file", "r");
        }""", "-g"), "-d", "guest_errors").stderr
    assert [frames(part)[-1] for part in re.split(r"\n(?=\S)", text)] \
        == ["main:7", "main:9", "main:10"]


def test_damaged_debug_information_loses_only_lines(pto, seeds):
    elf = pto.compile(NESTED, "-g", "-O2")
    whole = elf.read_bytes()
    sections = re.findall(
        r"\.debug_\w+ +\w+ +\w+ (\w+) (\w+)",
        subprocess.check_output(["readelf", "-SW", elf], text=True))
    for seed in seeds(30):
        generator, data = random.Random(seed), bytearray(whole)
        for start, size in generator.sample(sections, 2):
            for _ in range(generator.choice([1, 4, 40])):
                data[int(start, 16) + generator.randrange(min(
                    int(size, 16), 400))] = generator.randrange(256)
        elf.write_bytes(data)
        assert re.search(r"<probe\+\w+>: DATA_PAGE_FAULT(.*\n)*  #0 ",
                         report(pto, elf))


def test_a_file_that_is_rewritten_gives_no_lines(pto):
    elf = pto.compile(NESTED, "-g")
    machine = pto.start(elf, "-S")
    machine.await_status("prelaunch")
    elf.write_bytes(b"")
    machine.qmp.execute("cont")
    assert machine.wait() == 1
    assert frames(machine.stderr)[0] == "probe"
