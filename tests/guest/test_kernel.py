# SPDX-License-Identifier: GPL-2.0-or-later
"""The firmware and the kernel of guest/."""

import math
import random
import re

import pytest

from support import PROJECT
from support.board import DEVICE_TREE, DOORBELL, SCHEDULERS

SECTOR = 512
MAILBOX_SIZE, RELEASED = 24, 3  # of firmware.c
START = r"""
    __asm__(".globl _start\n_start: C.BSTART.STD\n addi a0, 64, ->t\n"
            "slli t#1, 16, ->sp\n call enter");
    void _start(void);
"""
MACHINES = {
    "1 PE": [],
    "1 PE, one instruction at a time": ["-accel", "tcg,one-insn-per-tb=on"],
    **{f"4 PEs, {name}": ["-smp", "4", *options]
       for name, options in SCHEDULERS.items()},
}

each_machine = pytest.mark.parametrize("machine", MACHINES.values(),
                                       ids=MACHINES)
each_transport = pytest.mark.parametrize(
    "transport", [[], ["-global", "virtio-mmio.force-legacy=off"]],
    ids=["legacy", "version 1"])


@pytest.fixture
def firmware(build_dir):
    return ["-bios", build_dir / "guest/firmware/firmware.elf"]


@pytest.fixture
def kernel(build_dir):
    return build_dir / "guest/kernel/kernel.elf"


@pytest.fixture
def shell(pto, firmware, kernel):
    """Boots, runs commands and gives the lines that follow each prompt."""
    def run(commands, *options):
        result = pto.run(kernel, *firmware, "-append", f"{commands}; exit",
                         *options)
        assert (result.returncode, result.stderr) == (0, ""), result.stdout
        return [part.splitlines()[1:]
                for part in re.split(r"(?m)^> ", result.stdout)[1:-1]]
    return run


def test_firmware_needs_a_kernel_and_the_kernel_firmware(pto, firmware,
                                                         kernel):
    result = pto.run(None, *firmware)
    assert result.returncode == 1 and "-kernel" in result.stdout
    result = pto.run(kernel, "-smp", 4)
    assert result.returncode == 1 and "-bios" in result.stdout


@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_firmware_parks_and_releases(pto, firmware, scheduler):
    program = pto.compile(f"""
        #include <stdatomic.h>
        #include <pto/sys.h>
        #include "firmware.h"
        #define CHECK(condition) \\
            if (!(condition)) request(FIRMWARE_POWER_OFF, __LINE__, 0, 0)
        #define request firmware_request

        {START}
        static atomic_long arrivals, sum;

        void enter(long pe, long argument)
        {{
            long start = (long)_start;

            CHECK((pto_sysreg_read(PTO_SR_CORE_STATE) & RING_MASK) == 1);
            CHECK(pe == pto_pe_id());
            if (pe) {{
                sum += pe * argument;
                arrivals++;
                request(FIRMWARE_PARK, 0, 0, 0);
            }}
            CHECK(pe == 0 && argument == {DEVICE_TREE});
            CHECK(request(FIRMWARE_START_PE, 0, start, 0) == FIRMWARE_BUSY);
            CHECK(request(FIRMWARE_START_PE, 8, start, 0) == FIRMWARE_INVALID);
            CHECK(request(FIRMWARE_START_PE, 1, 1, 0) == FIRMWARE_INVALID);
            CHECK(request(99, 0, 0, 0) == FIRMWARE_INVALID && arrivals == 0);
            for (long n = 1; n <= 3; n++) {{
                while (request(FIRMWARE_START_PE, 5, start, n) != FIRMWARE_OK);
            }}
            CHECK(request(FIRMWARE_START_PE, 7, start, 10) == FIRMWARE_OK);
            while (arrivals < 4);
            request(FIRMWARE_PRINT, (long)"all here\\nand more", 9, 0);
            request(FIRMWARE_POWER_OFF, sum, 0, 0);
        }}
    """, "-O2", "-nostartfiles", "-I", PROJECT / "guest/firmware")
    result = pto.run(program, *firmware, "-smp", 8, *SCHEDULERS[scheduler])
    assert result.returncode == 5 * (1 + 2 + 3) + 7 * 10
    assert result.stdout.endswith("7 PEs parked\nall here\r\n")


def test_a_pe_that_woke_early_starts_with_its_doorbell_clear(pto, firmware):
    program = pto.compile(f"""
        #include "firmware.h"
        {START}

        __attribute__((noinline)) void started(void) {{ for (;;); }}

        void enter(long pe)
        {{
            volatile int *doorbells = (void *){DOORBELL};

            if (pe) {{
                firmware_request(FIRMWARE_POWER_OFF, 7 + doorbells[1], 0, 0);
            }}
            doorbells[1] = 1;
            firmware_request(FIRMWARE_START_PE, 1, (long)_start, 0);
            started();
        }}
    """, "-O2", "-nostartfiles", "-I", PROJECT / "guest/firmware")
    symbols, in_firmware = pto.symbols(program), pto.symbols(firmware[1])
    state = in_firmware["mailboxes"] + MAILBOX_SIZE
    machine = pto.debug(program, *firmware, "-smp", 4)
    gdb = machine.gdb
    gdb.run_to(symbols["_start"])
    gdb.run_alone_to(in_firmware["serve"], pe=0)
    while gdb.read(state, 1)[0] != RELEASED:
        gdb.step(pe=0)
    gdb.run_alone_to(symbols["_start"], pe=1)
    gdb.run_alone_to(symbols["started"], pe=0)
    assert gdb.cont() == "W07", machine.stderr


def test_a_task_may_be_given_to_a_pe_that_is_still_starting(pto, firmware,
                                                            kernel):
    symbols = pto.symbols(kernel)
    machine = pto.debug(kernel, *firmware, "-smp", 4, "-append", "tiles; exit")
    gdb = machine.gdb
    gdb.run_to(symbols["_start"])
    gdb.run_alone_to(symbols["task_spawn"], pe=0)
    gdb.run_alone_to(symbols["_start"], pe=1)
    gdb.run_alone_to(symbols["task_wait"], pe=0)
    gdb.send("c")
    for _ in range(4):
        machine.expect("sum is right")
    assert gdb.receive() == "W00", machine.stderr


def test_the_status_reaches_the_host(pto, firmware, kernel):
    result = pto.run(kernel, *firmware, "-smp", 64, "-append", "exit 9")
    assert result.returncode == 9 and "running on 64 PEs" in result.stdout


@each_machine
def test_the_timer_preempts_busy_tasks(shell, machine):
    assert shell("turns", *machine) == [
        [f"turn {n + 1}: task {'ABC'[n % 3]}" for n in range(6)]]


@each_machine
def test_preempted_tasks_lose_nothing(shell, machine):
    limit = 300_000
    composite = {multiple for n in range(2, math.isqrt(limit) + 1)
                 for multiple in range(n * n, limit, n)}
    [[line]] = shell(f"primes {limit}", *machine)
    found, _, preemptions = map(int, re.findall(r"\d+", line))
    assert found == limit - 2 - len(composite)
    assert preemptions > 0


@each_machine
def test_faulting_tasks_are_ended_and_the_rest_go_on(shell, machine):
    faults, primes = shell("faults; primes 100", *machine)
    traps = [35, 34, 33, 4]
    assert re.findall(r"ended: trap (\d+)", "\n".join(faults)) == [
        str(trap) for trap in traps]
    bad_address, denied = 14, 1
    assert [int(line.split()[-1]) for line in faults if "ends with" in line] \
        == [*(128 + trap for trap in traps), bad_address, denied]
    assert primes[0].startswith("25 primes")


@each_machine
def test_one_task_on_each_pe_owns_the_tiles(shell, machine):
    for lines in shell("tiles; tiles", *machine):
        assert sorted(lines) == [
            f"PE{pe}: one task was refused the tiles, and the other's sum is "
            "right" for pe in range(4 if "-smp" in machine else 1)]


def test_sleep_lasts_as_long_as_asked(shell):
    assert shell("sleep 70000", "-icount", "shift=0,sleep=off") == [
        ["slept for 70000 ms"]]


def test_typing_interrupts_a_sleeping_machine(pto, firmware, kernel):
    machine = pto.start(kernel, *firmware, "-smp", 4)
    machine.expect("> ")
    machine.type("prix\x7fmes 30\r\n")
    assert "10 primes below 30" in machine.expect("> ")
    machine.type("nonsense\rread\rreboot\r")
    machine.expect("nonsense: no such command")
    machine.expect("usage: read SECTOR")
    machine.expect("running on 4 PEs")
    machine.type("\x04")
    assert machine.wait() == 0


def test_input_beyond_the_kernels_buffer_is_kept(pto, firmware, kernel):
    typed = "".join(f"word{n}\n" for n in range(1000))
    result = pto.run(kernel, *firmware, "-append", "sleep 50",
                     input=typed + "exit\n")
    assert re.findall(r"(\w+): no such", result.stdout) == typed.split()


@each_transport
@pytest.mark.parametrize("pes", [1, 4])
def test_the_host_finds_what_was_written_to_disk(pto, shell, transport, pes):
    def sector(text):
        return text.encode().ljust(SECTOR, b"\0")

    sectors = [sector(f"old {n}") for n in range(16)]
    disk = pto.directory / "disk"
    disk.write_bytes(b"".join(sectors))
    replies = shell(
        "read 3; write 3 new text; write 15 last; read 3; read 4; write 16 no",
        "-drive", "file=disk,format=raw", "-smp", pes, *transport)
    assert replies == [["old 3"], [], [], ["new text"], ["old 4"],
                       ["write: I/O error"]]
    sectors[3], sectors[15] = sector("new text"), sector("last")
    assert disk.read_bytes() == b"".join(sectors)


@each_transport
def test_random_bytes_are_the_hosts(pto, shell, transport):
    entropy = random.Random(0).randbytes(96)
    (pto.directory / "entropy").write_bytes(entropy)
    replies = shell("random; " * 6,
                    "-object", "rng-random,id=source,filename=entropy",
                    "-device", "virtio-rng-device,rng=source", *transport)
    assert "".join(line for [line] in replies) == entropy.hex()


# Registers of virtio-mmio, as a trace shows them.
REGISTERS = {
    0x00: "magic", 0x04: "version", 0x08: "id", 0x10: "offered",
    0x14: "offered-word", 0x20: "accepted", 0x24: "accepted-word",
    0x28: "page-size", 0x30: "queue", 0x34: "size-max", 0x38: "size",
    0x3c: "align", 0x40: "page", 0x44: "ready", 0x50: "notify", 0x70: "status",
    0x80: "low", 0x84: "high", 0x90: "low", 0x94: "high", 0xa0: "low",
    0xa4: "high", 0xfc: "generation", 0x100: "sectors", 0x104: "sectors"}
BEGINNING = "magic version id status=0 status status=1 status=3"
INITIALIZATION = {
    "on": f"""{BEGINNING} offered-word=0 offered accepted-word=0 accepted=0
        page-size=1000 queue=0 page size-max size=4 align=1000 page= status=7
        sectors sectors sectors sectors""",
    "off": f"""{BEGINNING} offered-word=0 offered offered-word=1 offered
        accepted-word=0 accepted=0 accepted-word=1 accepted=1 status=b status
        queue=0 ready size-max size=4 low= high=0 low= high=0 low= high=0
        ready=1 status=f generation sectors sectors generation"""}
TRACING = ["-D", "trace", "-trace", "virtio_mmio_read",
           "-trace", "virtio_mmio_write_offset"]


def traced_accesses(pto):
    """NAME for a read and NAME=VALUE for a write, without any address."""
    for offset, value in re.findall(r"offset 0x(\w+)(?: value 0x(\w+))?",
                                    (pto.directory / "trace").read_text()):
        name = REGISTERS.get(int(offset, 16), offset)
        shown = "" if name in ("page", "low") else value
        yield f"{name}={shown}" if value else name


@pytest.mark.parametrize("legacy", INITIALIZATION)
def test_a_device_is_initialized_as_specified(pto, shell, legacy):
    (pto.directory / "disk").write_bytes(bytes(SECTOR))
    shell("help", "-drive", "file=disk,format=raw", *TRACING,
          "-global", f"virtio-mmio.force-legacy={legacy}")
    accesses = traced_accesses(pto)
    for step in INITIALIZATION[legacy].split():
        assert step in accesses, f"no {step} after the steps before it"


@each_transport
def test_forbidden_requests_are_not_sent(pto, shell, transport):
    (pto.directory / "disk").write_bytes(bytes(SECTOR))
    assert shell("write 0 no; read 1", *transport, *TRACING,
                 "-drive", "file=disk,format=raw,readonly=on") == [
        ["write: Read-only file system"], ["read: I/O error"]]
    assert "notify=0" not in traced_accesses(pto)


def test_a_device_that_insists_on_a_feature(shell):
    [[line]] = shell("random", "-global", "virtio-mmio.force-legacy=off",
                     "-device", "virtio-rng-device,iommu_platform=on")
    assert len(bytes.fromhex(line)) == 16


@each_transport
def test_a_disk_that_grows(pto, firmware, kernel, transport):
    (pto.directory / "disk").write_bytes(bytes(SECTOR))
    machine = pto.start(kernel, *firmware, *transport, "-append", "read 1",
                        "-drive", "file=disk,format=raw,id=disk")
    machine.expect("I/O error")
    machine.qmp.execute("block_resize", device="disk", size=2 * SECTOR)
    machine.type("write 1 more\rexit\r")
    assert machine.wait() == 0
    assert (pto.directory / "disk").read_bytes()[SECTOR:].startswith(b"more")


def test_absent_devices_are_errors(shell):
    assert shell("read 0; random") == [["read: No such device"],
                                       ["random: No such device"]]


def test_the_kernel_goes_on_after_migration(pto, firmware, kernel):
    (pto.directory / "disk").write_bytes(bytes(4 * SECTOR))
    options = [*firmware, "-smp", 4, "-drive", "file=disk,format=raw"]
    source = pto.start(kernel, *options, "-append", "write 1 kept")
    source.expect("kept\n> ")
    resumed = pto.start(kernel, *options, "-incoming", source.save())
    resumed.type("read 1\rtiles\r")
    resumed.expect("kept")
    resumed.expect("sum is right")
