# SPDX-License-Identifier: GPL-2.0-or-later
"""The devices of the virt board, its device tree and its properties."""

import subprocess
import time

import pytest

from support.board import (CONSOLE, DEVICE_TREE, DOORBELL, EXIT, FINISHER, MIB,
                           SPIN, VIRTIO, WRITE, fdt_get, fdt_ranges, host_call,
                           store)


def load(address, mnemonic="lwui"):
    """A program that exits with the low byte of what it reads."""
    return f"""
        C.BSTART.STD RET
        li {address}, ->t
        {mnemonic} [t#1, 0], ->a0
        C.BSTOP
    """


def device_tree(pto, *options):
    result = pto.run(SPIN, "-M", "dumpdtb=tree", *options)
    assert result.returncode == 0, result.stderr
    return pto.directory / "tree"


@pytest.mark.parametrize("cpu", ["max", "v0.58.3"])
def test_demo_firmware(pto, cpu):
    result = pto.run(None, "-cpu", cpu,
                     "-bios", pto.build_dir / "guest/demo.elf")
    assert (result.returncode, result.stderr) == (0, "")
    lines = result.stdout.splitlines()
    assert "Took a timer interrupt" in lines
    assert [list(map(int, line.split())) for line in lines[3:7]] == [
        [100 * row + column for column in range(1, 9)] for row in range(1, 5)]


@pytest.mark.parametrize("value, status", [(0x5555, 0), (0x2A3333, 42)])
def test_finisher_gives_the_status(pto, value, status):
    result = pto.run(store(FINISHER, value) + "li 1, ->a0; ret")
    assert (result.returncode, result.stderr) == (status, "")


@pytest.mark.parametrize("last", ["ebreak 0", "bwi zero"])
def test_what_follows_an_exit_does_not_count(pto, last):
    elf = pto.assemble(f"""
        {store(FINISHER, 0x5555)}
        lwi [zero, 0], ->s0
    1:  C.BSTART COND, 1b
        subi s0, 1, ->s0
        setc.ne s0, zero
        C.BSTART.SYS
        {last}
    """)
    # Some end just after the main loop has taken the request.
    for delay in (int(1.5 ** n) for n in range(15, 35)):
        result = pto.run(elf, "-smp", 4, "-device",
                         f"loader,addr=0,data={delay},data-len=4")
        assert (result.returncode, result.stderr) == (0, "")


def test_finisher_resets(pto):
    # RAM that no image covers is kept, and counts the boots.
    result = pto.run(f"""
        C.BSTART COND, 1f
        lwi [zero, 0], ->t
        addi t#1, 1, ->a0
        swi a0, [zero, 0]
        setc.eqi a0, 3
        {store(FINISHER, 0x7777)}
        {SPIN}
    1:  ret
    """)
    assert result.returncode == 3


@pytest.mark.parametrize("mnemonic", ["sbi", "shi", "swi", "sdi"])
def test_console_sends_the_low_byte(pto, mnemonic):
    result = pto.run(store(CONSOLE, 0x4241, mnemonic) + "ret")
    assert result.stdout == "A"


def test_console_status_with_no_input(pto):
    assert pto.run(load(CONSOLE + 4)).returncode == 1


def test_console_loses_no_input(pto):
    text = "".join(f"{n} " for n in range(4000)) + "."
    result = pto.run(f"""
        li {CONSOLE}, ->s0
    1:  C.BSTART COND, 1b
        lwi [s0, 4], ->t
        andi t#1, 2, ->t
        setc.eq t#1, zero
        C.BSTART COND, 1b
        lbui [s0, 0], ->t
        sbi t#1, [s0, 0]
        setc.nei t#1, '.'
        ret
    """, input=text)
    assert result.stdout == text


# Ways to send the byte at s2.
SENDERS = {
    "stores": "lbui [s2, 0], ->t; sbi t#1, [s0, 0]",
    "polls": """
    2:  C.BSTART COND, 2b
        lwi [s0, 4], ->t
        andi t#1, 1, ->t
        setc.eq t#1, zero
        C.BSTART.STD
        lbui [s2, 0], ->t
        sbi t#1, [s0, 0]
    """,
    "calls the host": host_call(WRITE, 1, "=s2", 1),
}


def counter(sender, count):
    """A program that sends so many letters, counting them at address 0."""
    return f"""
        li {CONSOLE}, ->s0
        li 0, ->s1
        li 8, ->s2
        li {count}, ->s3
    1:  C.BSTART.STD
        andi s1, 15, ->t
        addi t#1, 'a', ->t
        sbi t#1, [s2, 0]
        {SENDERS[sender]}
        C.BSTART COND, 1b
        addi s1, 1, ->s1
        sdi s1, [zero, 0]
        setc.ne s1, s3
        {store(CONSOLE, ord("."))}
        {store(FINISHER, 0x5555)}
        {SPIN}
    """


def wait_until_stalled(machine):
    """Gives the count, once it has stopped rising."""
    last = 0
    while True:
        count = int(machine.qmp.human("xp/1gx 0").split()[1], 16)
        if count == last != 0:
            return count
        last = count
        time.sleep(0.05)


@pytest.mark.parametrize("sender", SENDERS)
def test_a_stalled_reader_holds_up_only_the_guest(pto, sender):
    machine = pto.start(counter(sender, 16 * 2000))
    assert wait_until_stalled(machine) < 16 * 2000
    machine.qmp.execute("stop")
    machine.qmp.execute("cont")
    assert machine.expect(".") == "abcdefghijklmnop" * 2000 + "."
    assert machine.wait() == 0


@pytest.mark.parametrize("way", ["signal", "quit"])
@pytest.mark.parametrize("program", [
    counter("stores", 1 << 40),
    store(0, 1) + host_call(WRITE, 1, 0, MIB) + host_call(EXIT, 0)],
    ids=["writing", "exited"])
def test_a_stalled_reader_does_not_prevent_quitting(pto, program, way):
    machine = pto.start(program)
    wait_until_stalled(machine)
    if way == "signal":
        machine.process.terminate()
    else:
        machine.qmp.execute("quit")
    assert machine.wait() == 0


def test_output_is_whole_though_the_guest_has_exited(pto):
    machine = pto.start(host_call(WRITE, 1, MIB, MIB) + host_call(EXIT, 4))
    time.sleep(0.3)
    assert machine.expect("\0" * MIB) and machine.wait() == 4


def test_console_interrupt_is_a_level(pto):
    # The handler echoes one byte each time, after the interrupt's number.
    machine = pto.start(f"""
        C.BSTART.SYS
        li {CONSOLE}, ->s0
        la handler, ->t
        ssrset t#1, EVBASE
        li 1, ->t
        ssrset t#1, ECONFIG
        swi t#1, [s0, 8]
    1:  C.BSTART.SYS
        bwi zero
        C.BSTART DIRECT, 1b
    handler:
        C.BSTART.SYS
        ssrget TRAPARG0, ->a0
        addi a0, '0', ->t
        sbi t#1, [s0, 0]
        lbui [s0, 0], ->t
        sbi t#1, [s0, 0]
        ssrset a0, EOIEI
        acre 0
        C.BSTOP
    """)
    machine.type("ab")
    assert machine.expect("b") == "4a4b"
    machine.type("c")
    assert machine.expect("c") == "4c"


def test_reset_clears_the_devices(pto):
    elf = pto.assemble(store(CONSOLE + 8, 1) + store(DOORBELL, 1)
                       + "C.BSTOP; done:" + SPIN)
    machine = pto.debug(elf)

    def registers():
        return [int(machine.qmp.human(f"xp/1wx {address}").split()[1], 16)
                for address in (CONSOLE + 8, DOORBELL)]

    machine.gdb.run_to(pto.symbols(elf)["done"])
    assert registers() == [1, 1]
    machine.gdb.monitor("system_reset")
    assert registers() == [0, 0]


def test_devices_keep_their_state_across_migration(pto):
    # Once a byte has come, and until it is read, both lines are up.
    elf = pto.assemble(f"""
        C.BSTART.SYS
        ssrset zero, ECONFIG
        {store(CONSOLE + 8, 1)}
        C.BSTART.SYS
        bwi zero
        {store(DOORBELL, 1)}
        {store(CONSOLE, ord("!"))}
    1:  C.BSTART COND, 1b
        lwi [zero, 0], ->t
        setc.eq t#1, zero
        C.BSTART.SYS
        li {CONSOLE}, ->s0
        li {DOORBELL}, ->s1
        ssrget IPENDING, ->t
        sbi t#1, [s0, 0]
        lwi [s0, 8], ->t
        sbi t#1, [s0, 0]
        lwi [s1, 0], ->t
        sbi t#1, [s0, 0]
        lwi [s0, 0], ->t
        sbi t#1, [s0, 0]
        {SPIN}
    """)
    source = pto.start(elf)
    source.type("x")
    source.expect("!")
    resumed = pto.debug(elf, "-incoming", source.save())
    while resumed.qmp.execute("query-status")["status"] == "inmigrate":
        time.sleep(0.01)
    resumed.gdb.write(0, b"\1")
    resumed.gdb.send("c")
    assert resumed.expect("x") == chr(1 << 4 | 1 << 5) + "\1\1x"


def test_a_pe_that_runs_on_does_not_change_the_finishers_status(pto):
    result = pto.run(store(FINISHER, 0x2A3333) + "C.BSTART.SYS; ebreak 0")
    assert (result.returncode, result.stderr) == (42, "")


@pytest.mark.parametrize("address", [
    CONSOLE + 12, CONSOLE + 0x1000, DOORBELL + 4, DEVICE_TREE + MIB,
    VIRTIO + 4 * 0x200, 1 << 40], ids=hex)
def test_other_addresses_fault(pto, address):
    result = pto.run(load(address))
    assert result.returncode == 1 and f"{address:x}" in result.stderr


def test_devices_lie_over_ram(pto):
    beside = CONSOLE + 0x1000
    assert pto.run(store(beside, 5) + load(beside), "-m", "1G").returncode == 5
    assert pto.run(store(CONSOLE, 65) + "ret", "-m", "1G").stdout == "A"


def test_device_tree_is_read_only(pto):
    install_skipper = """
        C.BSTART.SYS
        la 1f, ->t
        ssrset t#1, EVBASE
    """
    result = pto.run(install_skipper + store(DEVICE_TREE, 0) + "1:"
                     + load(DEVICE_TREE))
    assert result.returncode == 0xD0


@pytest.mark.parametrize("name, identity",
                         [("net", 1), ("serial", 3), ("rng", 4)])
def test_virtio_slots(pto, name, identity):
    options = ["-device", f"virtio-{name}-device,bus=virtio-mmio-bus.2"]
    identities = [pto.run(load(VIRTIO + slot * 0x200 + 8), *options).returncode
                  for slot in range(4)]
    assert identities == [0, 0, identity, 0]


def test_device_tree_describes_the_devices(pto):
    tree = device_tree(pto, "-smp", 8, "-append", "one 'two' %s")
    assert fdt_get(tree, "/chosen", "bootargs", "s") == "one 'two' %s"
    assert fdt_ranges(tree, "/memory@0") == [(0, 256 * MIB)]
    assert fdt_ranges(tree, "/chosen", "pto,stacks") == [(240 * MIB, 16 * MIB)]
    console = fdt_get(tree, "/chosen", "stdout-path", "s")
    assert fdt_ranges(tree, console)[0][0] == CONSOLE
    assert fdt_get(tree, console, "interrupts") == [4]
    assert fdt_get(tree, f"/doorbell@{DOORBELL:x}", "interrupts-extended") == [
        cell for pe in range(8)
        for cell in (*fdt_get(tree, f"/cpus/cpu@{pe}", "phandle"), 5)]
    for slot in range(4):
        node = f"/virtio_mmio@{VIRTIO + slot * 0x200:x}"
        assert fdt_get(tree, node, "interrupts") == [8 + slot]


@pytest.mark.parametrize("pes, memory", [(1, "16M"), (4, "1G"), (64, "5G")])
def test_device_tree_follows_its_specification(pto, pes, memory):
    (pto.directory / "initrd").write_text("some")
    tree = device_tree(pto, "-smp", pes, "-m", memory, "-initrd", "initrd")
    checked = subprocess.run(["dtc", "-I", "dtb", "-O", "dtb", tree],
                             capture_output=True, check=True)
    assert checked.stderr == b""
    assert fdt_get(tree, "/cpus", "timebase-frequency") == [10**9]
    for pe in {0, pes - 1}:
        node = f"/cpus/cpu@{pe:x}"
        assert fdt_get(tree, node, "reg") == [pe]
        assert fdt_get(tree, node, "status", "s") == "okay"
        assert fdt_get(tree, node, "clock-frequency") == [10**9]


def test_memory_node_leaves_out_the_devices(pto):
    ranges = fdt_ranges(device_tree(pto, "-m", "1G"), "/memory@0")
    for device in CONSOLE, FINISHER, DOORBELL, DEVICE_TREE, VIRTIO:
        assert not any(0 <= device - base < size for base, size in ranges)
    assert sum(size for _, size in ranges) == 1024 * MIB - 80 * 1024


def test_the_largest_device_tree_fits(pto):
    text = "x" * 30 * 1024
    tree = device_tree(pto, "-smp", 64, "-append", text)
    assert fdt_get(tree, "/chosen", "bootargs", "s") == text
    result = pto.run(SPIN, "-append", text + "x")
    assert result.returncode == 1 and "-append" in result.stderr


@pytest.mark.parametrize("options, kib", [
    ([], 256), (["-M", "virt,tile-capacity=64K"], 64),
    (["-M", "virt,tile-capacity=1M"], 1024)])
def test_tile_capacity(pto, options, kib):
    result = pto.run("""
        C.BSTART.SYS
        ssrget TILE_CAPACITY, ->t
        srli t#1, 14, ->a0
        ret
    """, *options)
    assert result.returncode == kib // 16


def test_tile_capacity_is_no_property_of_the_cpu(pto):
    result = pto.run(SPIN, "-cpu", "max,tile-capacity=1M", timeout=10)
    assert result.returncode == 1 and "tile-capacity" in result.stderr


@pytest.mark.parametrize("setting", [
    "tile-capacity=0", "tile-capacity=4G", "tile-capacity=many",
    "syscall-register=a0", "isa-check=perhaps"])
def test_bad_properties_are_named(pto, setting):
    result = pto.run(SPIN, "-M", f"virt,{setting}")
    assert result.returncode == 1
    assert setting.split("=")[0] in result.stderr
