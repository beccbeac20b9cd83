# SPDX-License-Identifier: GPL-2.0-or-later
"""Saved state: whole, versioned, and never trusted."""

import lzma
import os
import random
import subprocess
import time

import pytest

from support import PROJECT
from support.board import EXIT, READ, WRITE, host_call
from support.qmp import QmpError
from support.random_programs import random_program

FIXTURES = sorted((PROJECT / "tests/system/states").glob("version-*.xz"))
SHAPE = "C.B.DIMI 8, ->lb0; C.B.DIMI 4, ->lb1"

# PE0 waits for the console, in an open block, and the others for PE0 at a
# collective. All hold queue entries, Local tiles, one of them
# partly defined, a handoff slot and a timer, and the core a Shared tile.
WAITING = f"""
        C.BSTART.SYS
        mov a0, ->s0
        la letters, ->s1
        la output, ->s2
        li 32, ->s3
        ssrset zero, ECONFIG
        li 1 << 50, ->s4
        ssrset s4, TIMER_TIMECMP
        BSTART.TLOAD S32; {SHAPE}; B.IOS mask=1111, ->S7<128B>; B.IOR [s1, s3]
        BSTART.TMOV.S2L.EXTRACT S32
        B.IOS S7, mask=1100; B.IOT mask=1100, last, ->u<128B>
        BSTART.TLOAD S32; {SHAPE}
        B.IOT mask=1111, last, ->t<128B>; B.IOR [s1, s3]
        BSTART.TPUSH S32; B.IOT t#1, n#5, mask=1111, last
        C.BSTART COND, meet
        addi s0, '0', ->u
        setc.ne s0, zero
        {host_call(WRITE, 1, "prompt", 1)}
        {host_call(READ, 0, "output", 1)}
        C.BSTART.STD
        addi s2, 8, ->s2
    meet:
        C.BSTART.STD
        la shared, ->s4
        BSTART.TSTORE S32; B.IOS S7, mask=1111; B.IOR [s4, s3]
        C.BSTART COND, done
        setc.ne s0, zero
        BSTART.TLOAD S32; {SHAPE}
        B.IOT mask=1000, last, ->t<128B>; B.IOR [zero]
        BSTART.TPOP S32; B.IOT n#5, t#1, mask=1000, last
        BSTART.TSTORE S32; B.IOT t#1, mask=1000, last; B.IOR [s2, s3]
        C.BSTART.STD
        sbi u#1, [s2, -7]
        {host_call(WRITE, 1, "output", 8 + 2 * 128)}
    done:
        {host_call(EXIT, 0)}
        .data
    prompt: .ascii "?"
        .balign 8
    letters: .rept 8; .ascii "abcdefghijklmnop"; .endr
    output: .ascii "........"; .skip 128
    shared: .skip 128
"""
WAITING_MACHINE = ["-smp", 4, "-m", 16]
WAITING_OUTPUT = "!0......" + "abcdefghijklmnop" * 16


def save(machine):
    machine.save("state")
    machine.process.kill()


def load(pto, path, *options):
    machine = pto.debug(None, "-incoming", f"file:{path}", *options)
    machine.await_status("paused")
    return machine


@pytest.mark.parametrize("seed", range(4))
def test_a_run_saved_at_random_instructions(pto, tmp_path, seed):
    elf = pto.assemble(random_program(seed, laps=3))
    options = ["-m", 16, "-icount", "shift=0"]
    timer = ["-device", "loader,addr=0,data=150,data-len=8"]
    unbroken = pto.run(elf, *options, *timer)
    generator = random.Random(seed)

    machine = pto.debug(elf, *options, *timer)
    for _ in range(12):
        for _ in range(generator.randrange(1, 60)):
            machine.gdb.step()
        save(machine)
        machine = load(pto, tmp_path / "state", *options)
    machine.gdb.cont()
    assert machine.wait() == unbroken.returncode == 1
    assert machine.rest() == unbroken.stdout


@pytest.mark.parametrize("example, pes", [
    ("demo", 1), ("pipeline", 1), ("quarters", 4),
])
def test_examples_saved_all_along(pto, tmp_path, example, pes):
    elf = pto.build_dir / "guest" / f"{example}.elf"
    options = ["-m", 16, "-smp", pes]
    generator = random.Random(example)
    # Each machine adds to one file.
    console = ["-chardev", "file,id=log,path=log,append=on",
               "-serial", "chardev:log"]
    machine = pto.debug(elf, *console, *options)
    start = pto.symbols(elf)["_start"]
    # Of four halfwords, one at least starts an instruction.
    for offset in sorted(generator.sample(range(2, 240, 2), 12)):
        for address in range(start + offset, start + offset + 8, 2):
            machine.gdb.breakpoint(address)
        if machine.gdb.cont().startswith("W"):
            break
        save(machine)
        machine = load(pto, tmp_path / "state", *console, *options)
    else:
        machine.gdb.cont()
    assert (tmp_path / "state").exists()
    assert machine.wait() == 0, machine.stderr
    assert (tmp_path / "log").read_text() == pto.run(elf, *options).stdout


def start_waiting(pto, *options):
    machine = pto.start(WAITING, *WAITING_MACHINE, *options)
    machine.expect("?")
    time.sleep(0.2)  # for the spinning PEs to fall asleep
    return machine


def finish_waiting(machine):
    machine.qmp.execute("cont")
    machine.type("!")
    assert machine.wait() == 0, machine.stderr
    assert machine.rest() == WAITING_OUTPUT


def test_waiting_pes_migrate(pto, tmp_path):
    save(start_waiting(pto))
    finish_waiting(load(pto, tmp_path / "state", *WAITING_MACHINE))


def test_loadvm_goes_back(pto, tmp_path, qemu_leaks):
    subprocess.run(["qemu-img", "create", "-q", "-f", "qcow2",
                    tmp_path / "states.qcow2", "1M"], check=True)
    machine = start_waiting(pto, "-no-shutdown",
                            "-drive", "if=none,file=states.qcow2")
    assert machine.qmp.human("savevm waiting") == ""
    for key in "12":
        machine.type(key)
        machine.expect(key + WAITING_OUTPUT[1:])
        machine.await_status("shutdown")
        machine.qmp.execute("system_reset")
        assert machine.qmp.human("loadvm waiting") == ""
        machine.qmp.execute("cont")


@pytest.mark.parametrize("fixture", FIXTURES,
                         ids=[path.stem for path in FIXTURES])
def test_each_released_format_loads(pto, tmp_path, fixture):
    (tmp_path / "state").write_bytes(lzma.decompress(fixture.read_bytes()))
    finish_waiting(load(pto, tmp_path / "state", *WAITING_MACHINE))


@pytest.mark.parametrize("options", [
    ["-cpu", "v0.58.3"], ["-cpu", "max,tile-accounting=allocated"],
    ["-M", "virt,tile-capacity=128K"], ["-smp", 1],
])
def test_another_machines_state_is_refused(pto, options):
    save(start_waiting(pto))
    result = pto.run(None, "-S", "-incoming", "file:state", *WAITING_MACHINE,
                     *options)
    assert result.returncode == 1
    assert "load of migration failed" in result.stderr


@pytest.mark.parametrize("fixture", FIXTURES,
                         ids=[path.stem for path in FIXTURES])
def test_fuzz_damaged_state(pto, tmp_path, seeds, fixture, monkeypatch):
    # QEMU exits at a refusal, and may then hold a QMP request in a coroutine.
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "")
                       .replace("detect_leaks=1", "detect_leaks=0"))
    state = lzma.decompress(fixture.read_bytes())
    # Our sections lie between RAM and the description of the format.
    first = state.index(b"\x0acpu_common")
    last = state.index(b"\x0bglobalstate")
    # Zeros are mostly unused registers, so aim near other bytes.
    used = [at for at in range(first, last) if state[at]]
    refused = 0

    for seed in seeds(40):
        generator = random.Random(seed)
        damaged = bytearray(state)
        for _ in range(generator.choice([1, 1, 2, 8])):
            at = generator.choice(used) + generator.randint(-4, 4)
            damaged[at] = generator.choice([0, 1, 4, 0x7f, 0x80, 0xff,
                                            generator.randrange(256)])
        if seed % 20 == 0:
            del damaged[generator.choice(used):]
        (tmp_path / "damaged").write_bytes(damaged)

        with type(pto)(pto.build_dir, tmp_path) as attempt:
            machine = attempt.start(None, "-S", "-incoming", "defer",
                                    *WAITING_MACHINE)
            machine.type("!")
            try:
                machine.qmp.execute("migrate-incoming", uri="file:damaged")
                machine.await_status("paused")
                machine.qmp.human("info pto-tiles")
                machine.qmp.execute("cont")
                time.sleep(0.02)
                machine.qmp.execute("quit")
            except (QmpError, ConnectionError):
                pass
            assert machine.wait() >= 0, f"seed {seed}: {machine.stderr}"
            assert "Sanitizer" not in machine.stderr, f"seed {seed}"
            refused += "load of migration failed" in machine.stderr
    assert refused
