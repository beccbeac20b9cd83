# SPDX-License-Identifier: GPL-2.0-or-later
"""Loading images, the state that they start in, and refusing bad ones."""

import json
import random
import struct

import pytest

from support.board import (CONSOLE, DEVICE_TREE, FINISHER, MIB, SPIN, WRITE,
                           fdt_get, fdt_ranges, host_call, store)

RETURN_7 = "C.BSTART.STD RET; li 7, ->a0; C.BSTOP"
FINISH_9 = store(FINISHER, 9 << 16 | 0x3333) + SPIN


def patched(elf, offset, layout, value):
    data = bytearray(elf)
    struct.pack_into(layout, data, offset, value)
    return bytes(data)


def note(text):
    descriptor = text.encode()
    return (struct.pack("<III4s", 4, len(descriptor), 1, b"PTO") + descriptor
            + bytes(-len(descriptor) % 4))


def release_note(release):
    return note(json.dumps({"encoding_abi": "x", "release": release}))


def plain_elf(code, address=0x10000, size=None, notes=b"", entry=None):
    """An executable with program headers only."""
    start = 64 + 2 * 56
    return b"".join([
        struct.pack("<4s3B9xHHIQQQIHHHHHH", b"\x7fELF", 2, 1, 1, 2, 0xE9, 1,
                    entry or address, 64, 0, 0, 64, 56, 2, 64, 0, 0),
        struct.pack("<II6Q", 1, 5, start + len(notes), address, address,
                    len(code), len(code) if size is None else size, 2),
        struct.pack("<II6Q", 4, 4, start, 0, 0, len(notes), 0, 4),
        notes, code])


def raw(pto, text):
    return pto.assemble(text, "-Ttext=0", "--oformat=binary")


def image_file(pto, data):
    path = pto.directory / "an image, with spaces"
    path.write_bytes(data)
    return path


def assert_refused(result, path, cause):
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert str(path) in line and cause in line


@pytest.mark.parametrize("cpu", ["max", "v0.58.3"])
@pytest.mark.parametrize("register", ["a7", "x1"])
def test_returning_from_the_entry_exits(pto, cpu, register):
    install_vectors = """
        C.BSTART.SYS
        li 0x100, ->t
        ssrset t#1, EVBASE_ACR0
        hl.ssrset t#1, EVBASE_ACR1
    """
    result = pto.run(install_vectors + RETURN_7, "-cpu", cpu,
                     "-M", f"virt,syscall-register={register}")
    assert (result.returncode, result.stderr) == (7, "")


@pytest.mark.parametrize("ram, top", [("256M", 256 * MIB), ("64M", 64 * MIB),
                                      ("1G", 1024 * MIB),
                                      ("257M", 256 * MIB)])
def test_each_pe_starts_with_its_number_and_stack(pto, ram, top):
    elf = pto.assemble(SPIN)
    gdb = pto.debug(elf, "-smp", 8, "-m", ram).gdb
    for pe in range(8):
        assert gdb.register("tpc", pe) == pto.symbols(elf)["_start"]
        assert gdb.register("r1", pe) == top - pe * 2 * MIB
        assert gdb.register("r2", pe) == pe
        assert gdb.register("r3", pe) == DEVICE_TREE


def test_stacks_keep_clear_of_an_image_at_the_top_of_ram(pto):
    elf = pto.assemble(SPIN, f"-Ttext={255 * MIB:#x}")
    assert 250 * MIB < pto.debug(elf).gdb.register("r1") <= 255 * MIB


def test_raw_firmware_starts_at_zero_with_no_register_set(pto):
    firmware = raw(pto, FINISH_9)
    machine = pto.debug(None, "-bios", firmware)
    assert machine.gdb.register("tpc") == 0
    assert not any(machine.gdb.register(f"r{n}") for n in range(24))
    assert pto.run(None, "-bios", firmware).returncode == 9


def test_elf_firmware_starts_at_its_entry(pto):
    assert pto.run(None, "-bios", pto.assemble(FINISH_9)).returncode == 9


def test_firmware_runs_first_and_is_told_of_the_kernel(pto):
    kernel, firmware = pto.assemble(RETURN_7), raw(pto, FINISH_9)
    assert pto.run(kernel, "-bios", firmware).returncode == 9
    pto.run(kernel, "-bios", firmware, "-M", "dumpdtb=tree")
    assert (fdt_get(pto.directory / "tree", "/chosen", "pto,kernel-entry")
            == [0, pto.symbols(kernel)["_start"]])


def test_initrd_lies_above_the_stacks(pto):
    initrd = image_file(pto, b"initial files")
    machine = pto.debug(SPIN, "-initrd", initrd)
    tree = pto.directory / "tree"
    machine.qmp.execute("dumpdtb", filename=str(tree))
    _, start = fdt_get(tree, "/chosen", "linux,initrd-start")
    _, end = fdt_get(tree, "/chosen", "linux,initrd-end")
    assert machine.gdb.read(start, end - start) == b"initial files"
    assert fdt_ranges(tree, "/chosen", "pto,stacks") == [(start - 2 * MIB,
                                                          2 * MIB)]


@pytest.mark.parametrize("data", [".data; .quad 1", ""],
                         ids=["after data", "alone"])
def test_reset_reloads_code_and_clears_bss(pto, data):
    elf = pto.assemble(f"{SPIN}\n{data}\n.bss; zeros: .skip 8")
    symbols = pto.symbols(elf)
    gdb = pto.debug(elf).gdb
    code = gdb.read(symbols["_start"], 4)
    for name in "_start", "zeros":
        gdb.write(symbols[name], b"junk")
    gdb.set_register("r1", 5)
    gdb.monitor("system_reset")
    assert gdb.read(symbols["_start"], 4) == code
    assert gdb.read(symbols["zeros"], 4) == bytes(4)
    assert gdb.register("r1") == 256 * MIB


def test_no_image_needs_a_stopped_start(pto):
    result = pto.run(None)
    assert result.returncode == 1 and "-kernel" in result.stderr
    assert pto.debug(None).gdb.register("tpc") == 0


def test_the_loader_device_brings_code_and_data(pto):
    program = pto.assemble(host_call(WRITE, 1, 0x20000, 4) + FINISH_9)
    (pto.directory / "data").write_bytes(b"data")
    result = pto.run(None, "-device", f"loader,file={program},cpu-num=0",
                     "-device", "loader,file=data,addr=0x20000")
    assert (result.returncode, result.stdout) == (9, "data")


DAMAGE = {
    "empty": (lambda elf: b"", "empty"),
    "short header": (lambda elf: elf[:20], "truncated"),
    "short program headers": (lambda elf: elf[:70], "truncated"),
    "short segment": (lambda elf: plain_elf(bytes(8))[:-1], "truncated"),
    "short sections": (lambda elf: elf[:-1], "truncated"),
    "32-bit": (lambda elf: patched(elf, 4, "B", 1), "32-bit"),
    "big-endian": (lambda elf: patched(elf, 5, "B", 2), "big-endian"),
    "object": (lambda elf: patched(elf, 16, "<H", 1), "link it"),
    "x86": (lambda elf: patched(elf, 18, "<H", 62), "x86"),
    "RISC-V": (lambda elf: patched(elf, 18, "<H", 243), "RISC-V"),
    "no segment": (lambda elf: patched(elf, 56, "<H", 0), "no segment"),
    "oversized": (lambda elf: plain_elf(bytes(8), size=1 << 30), "too large"),
    "wrapping": (lambda elf: plain_elf(bytes(8), size=2**64 - 8), "too large"),
    "outside": (lambda elf: plain_elf(bytes(8), 1 << 40), "do not fit"),
    "overfull": (lambda elf: plain_elf(bytes(8), size=4), "damaged"),
    "overlapping": (lambda elf: patched(patched(
        plain_elf(bytes(8), 0, notes=bytes(4)), 120, "<I", 1), 160, "<Q", 4),
        "overlaps another"),
    "many segments": (lambda elf: patched(elf, 56, "<H", 257), "than 256"),
    "entry": (lambda elf: plain_elf(bytes(8), entry=1 << 40), "entry point"),
    "release": (lambda elf: elf.replace(b'"0.58.3"', b'"0.60.0"'),
                "release 0.60.0, but this machine is 0.58.3"),
    "release in a segment": (
        lambda elf: plain_elf(bytes(8), notes=release_note("0.5\n7")),
        r"release 0.5\n7"),
    "unreadable note": (lambda elf: plain_elf(bytes(8), notes=note("{")),
                        "unreadable"),
}


@pytest.mark.parametrize("option", ["-kernel", "-bios"])
def test_a_bad_image_gets_one_line(pto, option):
    elf = pto.assemble(RETURN_7).read_bytes()
    for damage, cause in DAMAGE.values():
        path = image_file(pto, damage(elf))
        assert_refused(pto.run(None, option, path), path, cause)
    for path, cause in [("absent", "No such file"),
                        (pto.directory, "Is a directory"),
                        ("/dev/null", "not a regular file")]:
        assert_refused(pto.run(None, option, path), path, cause)


def test_images_that_do_not_fit_together(pto):
    path = image_file(pto, b"text")
    assert_refused(pto.run(path), path, "not an ELF file")

    path = image_file(pto, bytes(MIB + 1))
    assert_refused(pto.run(None, "-m", 1, "-bios", path), path, "too large")

    kernel = pto.assemble(RETURN_7)
    assert_refused(pto.run(kernel, "-bios", path), kernel, "overlap the -bios")
    assert_refused(pto.run(kernel, "-m", 8, "-smp", 4), kernel, "stacks")

    path = image_file(pto, plain_elf(bytes(8), CONSOLE - 4))
    assert_refused(pto.run(path, "-m", "1G"), path, "overlap a device")


def test_which_releases_run(pto):
    code = raw(pto, RETURN_7).read_bytes()
    for notes, options in [(b"", []), (release_note("0.58.3"), []),
                           (release_note("0.60.0"), ["-M", "isa-check=off"])]:
        path = image_file(pto, plain_elf(code, notes=notes))
        assert pto.run(path, *options).returncode == 7


def test_bare_names_are_looked_up(pto):
    (pto.directory / "images").mkdir()
    pto.assemble(RETURN_7).rename(pto.directory / "images/seven")
    assert pto.run(None, "-L", "images", "-kernel", "seven").returncode == 7


def mutate_fields(dice, elf):
    """Set a few fields of the headers and tables to hard values."""
    data = bytearray(elf)
    places = [*range(16, 64 + 4 * 56), *range(len(elf) - 900, len(elf))]
    for offset in dice.sample(places, dice.randint(1, 4)):
        size = dice.choice([1, 2, 4, 8])
        offset -= offset % size
        old = int.from_bytes(data[offset:offset + size], "little")
        new = dice.choice([0, 1, 2, 7, len(elf), 256 * MIB, CONSOLE, old,
                           1 << 8 * size - 1, dice.getrandbits(64)])
        new += dice.choice([0, 0, -1, 1, -8, -56])
        data[offset:offset + size] = (new % 256**size).to_bytes(size, "little")
    return data


def mutate_note(dice, elf):
    pieces = [b'{', b'}', b'"release"', b':', b',', b'"0.58.3"', b'[' * 2000,
              b'%s', b'"\\ud800"', b'"\\u0000"', b'"\xff"', b'\0', b'\n',
              b'1e999', b'null', b'{"release":', b'{"release":"0.58.3"}']
    text = b"".join(dice.choices(pieces, k=dice.randint(0, 5)))
    sizes = [dice.choice([right] * 6 + [0, right + 1, 2**32 - 1, 2**32 - 4])
             for right in (4, len(text))]
    notes = struct.pack("<III4s", *sizes, 1, b"PTO") + text
    return plain_elf(bytes(8), notes=notes * dice.randint(1, 2))


@pytest.mark.parametrize("mutate", [mutate_fields, mutate_note])
def test_fuzzed_images_load_or_get_one_line(pto, seeds, mutate):
    elf = pto.assemble(f"""
        .type _start, @function
        {RETURN_7}
        .data; .quad 1
        .bss; .skip 8
    """).read_bytes()
    statuses = set()
    for seed in seeds(60):
        dice = random.Random(seed)
        path = image_file(pto, mutate(dice, elf))
        result = pto.tool(
            pto.qemu, "-display", "none", "-S", "-monitor", "stdio",
            dice.choice(["-kernel", "-bios"]), path,
            input="system_reset\nx/2i 0x10000\nquit\n")
        print("seed", seed)
        if result.returncode:
            assert_refused(result, path, "")
        statuses.add(result.returncode)
    assert statuses == {0, 1}
