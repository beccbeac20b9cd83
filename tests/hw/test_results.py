# SPDX-License-Identifier: GPL-2.0-or-later
"""load, stop-at and dump: data for a program, and its results."""

import pytest

# `skipped` is reached only to commit the block before it.
PROGRAM = """
        C.BSTART.STD
        ssrget  THREAD_ID, ->s0
        slli    s0, 14, ->s1
1:      C.BSTART COND, 1b
        subi    s1, 1, ->s1
        setc.ge s1, zero
        C.BSTART DIRECT, 2f
skipped:
        C.BSTART.STD
2:      C.BSTART.STD
        la      _ZZ4mainE5marks, ->t
        addi    s0, 1, ->t
        sb      t#1, [t#2, s0]
spin:   C.BSTART DIRECT, spin
        C.BSTOP
        .data
_ZZ4mainE5marks:
        .zero   4
        .size   _ZZ4mainE5marks, 4
f.twice: .byte  7
g.twice: .byte  8
"""


def written(pto, name):
    return (pto.directory / name).read_bytes()


@pytest.mark.parametrize("schedule", ["parallel", "lockstep"])
def test_every_pe_runs_to_the_stop(pto, schedule):
    elf = pto.assemble(PROGRAM)
    address = pto.symbols(elf)["f.twice"]
    (pto.directory / "a=b").write_text("what an earlier run left")
    result = pto.run(elf, "-smp", 4, "-M",
                     f"virt,schedule={schedule},stop-at=spin,dump.0=marks=a=b,"
                     f"dump.1={address:#x}:2=c,,d,dump.2=f.twice:1=e")
    assert (result.returncode, result.stderr) == (0, "")
    assert [written(pto, name) for name in ("a=b", "c,d", "e")] == [
        b"\1\2\3\4", b"\7\10", b"\7"]


def test_a_stop_that_is_only_passed_does_not_count(pto):
    elf = pto.assemble(PROGRAM.replace("spin:   C.BSTART DIRECT, spin",
                                       "li 3, ->a0; ret"))
    address = pto.symbols(elf)["skipped"]
    assert pto.run(elf, "-M", f"virt,stop-at={address}").returncode == 3


def test_the_bundle_before_the_stop_is_committed(pto):
    elf = pto.compile("""
        #include <pto/tile.h>
        char out[4][32];
        int main(void) {
            PTO_TILE(U8, 4, 32) t;
            TEXPANDS(t, 9); TSTORE(out, 32, t);
            __asm__ volatile("finished: C.BSTART.STD");
            for (;;) __asm__ volatile("");
        }""", "-O2")
    result = pto.run(elf, "-smp", 4,
                     "-M", "virt,stop-at=finished,dump=out=out")
    assert (result.returncode, result.stderr) == (0, "")
    assert written(pto, "out") == b"\11" * 128


def test_a_fault_and_the_monitor_also_end_the_machine(pto):
    option = ["-M", "virt,dump=marks=out"]
    faulting = PROGRAM.replace("C.BSTART DIRECT, spin", "ldi [zero, -8], ->a0")
    assert pto.run(faulting, *option).returncode == 1
    assert written(pto, "out") == b"\1\0\0\0"

    machine = pto.start(PROGRAM, "-S", *option)
    machine.qmp.execute("query-status")
    machine.process.terminate()
    machine.wait()
    assert written(pto, "out") == b"\0\0\0\0"


def test_loads_are_made_once_when_control_arrives(pto):
    (pto.directory / "in").write_bytes(b"abcd")
    options = "virt,stop-at=spin,load=marks=in,dump=marks=out"
    assert pto.run(PROGRAM, "-M", options).returncode == 0
    assert written(pto, "out") == b"\1bcd"
    assert pto.run(PROGRAM, "-smp", 4, "-M", options).returncode == 0
    assert written(pto, "out") == b"\1\2\3\4"
    result = pto.run(PROGRAM, "-M", options + ",load-at=skipped")
    assert result.returncode == 1 and "nothing was loaded" in result.stderr
    assert written(pto, "out") == b"\1\0\0\0"


@pytest.mark.parametrize("option, cause", [
    ("load=marks=/dev/null", "has 0 bytes, but marks has 4"),
    ("load=marks=absent", "No such file"),
    ("stop-at=absent", "no symbol 'absent'"),
    ("stop-at=0x1001", "odd"),
    ("dump=twice:1=x", "could be f.twice"),
    ("dump=spin=x", "spin:SIZE"),
    ("dump=0x1000=x", "0x1000:SIZE"),
    ("dump=marks:many=x", "'many' is no size"),
    ("dump=0xffff000:1M=x", "not all in RAM"),
    ("dump=marks", "SYMBOL=FILE"),
    ("dump==x", "no symbol ''"),
    ("dump.a=marks=x", "dump.0"),
    ("dump=marks=no/such/place", "No such file"),
    ("stop-at=spin,dump=marks=/dev/full", "/dev/full: No space"),
])
def test_what_cannot_be_done_is_said(pto, option, cause):
    result = pto.run(PROGRAM, "-M", f"virt,{option}")
    [line] = result.stderr.splitlines()
    assert result.returncode == 1 and cause in line
