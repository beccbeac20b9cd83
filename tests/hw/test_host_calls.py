# SPDX-License-Identifier: GPL-2.0-or-later
"""The calls that a guest makes to the host with "acrc 1"."""

import os
import stat
import struct
import subprocess

import pytest

from support import PATIENCE
from support.board import (CLOCK_GETTIME, CLOSE, CONSOLE, DEVICE_TREE, EXIT,
                           EXIT_GROUP, FSTAT, FSYNC, FTRUNCATE, LSEEK, MIB,
                           OPENAT, READ, SPIN, UNLINKAT, WRITE, WRITEV,
                           host_call)

ENOENT, EBADF, EAGAIN, EACCES, EFAULT, EEXIST = -2, -9, -11, -13, -14, -17
EINVAL, EMFILE, ESPIPE, ENAMETOOLONG, ENOSYS = -22, -24, -29, -36, -38

AT_FDCWD = -100
O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_APPEND = 1, 2, 0o100, 0o200, 0o2000
O_NONBLOCK, TIOCGWINSZ, ENOTTY = 0o4000, 0x5413, -25

DUP, DUP3, PIPE2 = 23, 24, 59
GETCWD, IOCTL, MKDIRAT, RENAMEAT, FACCESSAT, CHDIR = 17, 29, 34, 38, 48, 49
READV, READLINKAT, NEWFSTATAT, SET_TID_ADDRESS = 65, 78, 79, 96

BUFFER, PATH = 0x20000, 0x30000
RAM_END = 256 * MIB


class Guest:
    """Makes one call at a time, with registers that a debugger sets."""

    def __init__(self, pto, *options):
        elf = pto.assemble("C.BSTART.SYS; acrc 1; C.BSTOP;"
                           "done: C.BSTART DIRECT, _start; C.BSTOP")
        self.machine = pto.debug(elf, *options)
        self.gdb = self.machine.gdb
        self._symbols = pto.symbols(elf)

    def call(self, number, *arguments):
        self.gdb.set_register("tpc", self._symbols["_start"])
        self.gdb.set_register("r9", number)
        for index, argument in enumerate(arguments):
            if isinstance(argument, bytes):
                self.gdb.write(PATH, argument + b"\0")
                argument = PATH
            self.gdb.set_register(f"r{2 + index}", argument)
        self.gdb.run_to(self._symbols["done"])
        result = self.gdb.register("r2")
        return result - (result >> 63 << 64)

    def open(self, name, flags=0):
        return self.call(OPENAT, AT_FDCWD, name, flags, 0o640)


@pytest.fixture
def guest(pto):
    return Guest(pto, "-semihosting")


@pytest.mark.parametrize("number", [EXIT, EXIT_GROUP])
@pytest.mark.parametrize("cpu", ["max", "v0.58.3"])
def test_exit(pto, number, cpu):
    assert pto.run(host_call(number, 0x123), "-cpu", cpu).returncode == 0x23


def test_the_number_may_be_in_x1(pto):
    program = host_call(EXIT, 5, register="x1") + host_call(EXIT, 6)
    assert pto.run(program, "-M", "virt,syscall-register=x1").returncode == 5
    assert pto.run(program).returncode == 6


def test_a_call_from_ring_2(pto):
    enter = "C.BSTART.SYS; li 2, ->t; ssrset t#1, CORE_STATE\n"
    assert pto.run(enter + host_call(EXIT, 5)).returncode == 5


def test_the_last_pe_to_exit_ends_the_machine(pto):
    machine = pto.start(f"""
        C.BSTART COND, 1f
        setc.nei a0, 2
        {host_call(READ, 0, BUFFER, 1)}
        {host_call(EXIT, 5)}
    1:  {host_call(WRITE, 1, "text", 1)}
        {host_call(EXIT, 6)}
    text: .ascii "x"
    """, "-smp", 4, "-icount", "shift=0")
    machine.expect("xxx")
    machine.type("y")
    assert machine.wait() == 5


def test_exit_group_ends_the_other_pes(pto):
    result = pto.run(f"""
    1:  C.BSTART COND, 1b
        setc.nei a0, 3
        {host_call(EXIT_GROUP, 5)}
    """, "-smp", 4)
    assert result.returncode == 5


CAT = f"""
    1:  {host_call(READ, 0, BUFFER, 1000)}
        C.BSTART COND, 2f
        mov a0, ->s0
        setc.lti a0, 1
        {host_call(WRITE, 1, BUFFER, "=s0")}
        C.BSTART DIRECT, 1b
    2:  ret
"""


@pytest.mark.parametrize("size", [0, 5, 20000])
@pytest.mark.parametrize("console", [["-nographic"],
                                     ["-display", "none", "-serial", "stdio"]])
def test_piped_input_arrives_whole_and_then_ends(pto, console, size):
    text = "".join(chr(32 + n % 95) for n in range(size))
    result = pto.tool(pto.qemu, *console, "-kernel", pto.assemble(CAT),
                      input=text)
    assert (result.returncode, result.stdout) == (0, text)


@pytest.mark.parametrize("backend", ["null", "none", "mon:null", "file:log"])
def test_no_console_is_no_input(pto, backend):
    assert pto.tool(pto.qemu, "-display", "none", "-serial", backend,
                    "-kernel", pto.assemble(CAT)).returncode == 0


def test_a_waiting_read_blocks_neither_monitor_nor_reset(pto):
    machine = pto.start(CAT)
    for word in "one", "two":
        machine.type(word)
        assert machine.expect(word) == word
        machine.qmp.execute("stop")
        machine.qmp.execute("system_reset")
        machine.qmp.event("RESET")
        machine.qmp.execute("cont")


def test_read_replaces_code_that_has_run(pto):
    patch = pto.assemble("c.movi 0, ->a0", "--oformat=binary")
    result = pto.run(f"""
        mov ra, ->s0
        call patch
        {host_call(READ, 0, "patch + 2", 2)}
        call patch
        {host_call(EXIT, "=a0")}
    patch:
        C.BSTART.STD RET
        c.movi 1, ->a0
        C.BSTOP
    """, input=patch.read_bytes().decode())
    assert result.returncode == 0


def test_console_output(pto):
    guest = Guest(pto)
    assert guest.call(WRITE, 2, b"error", 5) == 5
    guest.gdb.write(BUFFER, struct.pack("<6Q", PATH + 3, 2, 0, 0, PATH, 1))
    assert guest.call(WRITEV, 1, BUFFER, 3) == 3
    assert guest.call(WRITE, 1, 1 << 50, 0) == 0
    assert guest.call(WRITE, 1, b".", 1) == 1
    assert guest.machine.expect(".") == "errorore."


def test_the_console_is_a_terminal(pto):
    guest = Guest(pto)
    assert guest.call(FSTAT, 1, BUFFER) == 0
    assert stat.S_ISCHR(*struct.unpack("<I", guest.gdb.read(BUFFER + 16, 4)))
    assert guest.call(LSEEK, 1, 0, 0) == ESPIPE


@pytest.mark.parametrize("console", [["-nographic"],
                                     ["-display", "none", "-serial", "stdio"]])
def test_input_is_a_terminal_only_if_the_hosts_is(pto, console):
    command = [pto.qemu, *console, "-kernel", pto.assemble(f"""
        {host_call(FSTAT, 0, BUFFER)}
        C.BSTART.STD RET
        lwi [a1, 16], ->t
        srli t#1, 12, ->a0
        C.BSTOP
    """)]
    assert pto.tool(*command).returncode == stat.S_IFIFO >> 12
    keyboard, terminal = os.openpty()
    with open(keyboard), open(terminal):
        status = subprocess.call(command, stdin=terminal, timeout=PATIENCE)
    assert status == stat.S_IFCHR >> 12


def test_a_waiting_read_survives_migration(pto):
    elf = pto.assemble(CAT)
    source = pto.start(elf)
    source.type("one")
    source.expect("one")
    state = source.save()
    resumed = pto.start(elf, "-incoming", state)
    resumed.type("two")
    assert resumed.expect("two") == "two"
    assert pto.tool(pto.qemu, "-display", "none", "-serial", "null",
                    "-kernel", elf, "-incoming", state).returncode == 0


def test_the_clock_is_the_virtual_one(pto):
    elf = pto.assemble(f"""
        li 3000000, ->s0
    1:  C.BSTART COND, 1b
        subi s0, 1, ->s0
        setc.ne s0, zero
        {host_call(CLOCK_GETTIME, 1, BUFFER)}
        C.BSTART.SYS
        ssrget TIME, ->s0
        C.BSTOP
        .balign 4096
    done: {SPIN}
    """)
    gdb = pto.debug(elf, "-icount", "shift=7,sleep=off").gdb
    gdb.run_to(pto.symbols(elf)["done"])
    seconds, nanoseconds = struct.unpack("<2Q", gdb.read(BUFFER, 16))
    assert seconds == 1 and nanoseconds < 10**9
    assert 0 <= gdb.register("r11") - 10**9 - nanoseconds < 10 << 7


def test_unknown_numbers(guest):
    for number in 0, 214, 1 << 32 | WRITE, -1:
        assert guest.call(number) == ENOSYS
    assert guest.call(CLOCK_GETTIME, 99, BUFFER) == EINVAL


def test_a_file_from_creation_to_removal(pto, guest):
    path = pto.directory / "a file"
    fd = guest.open(b"a file", O_RDWR | O_CREAT)
    assert fd == 3
    assert guest.call(WRITE, fd, b"hello, world", 12) == 12
    assert guest.call(FTRUNCATE, fd, 10) == 0
    assert guest.call(FSYNC, fd) == 0
    assert path.read_bytes() == b"hello, wor"

    assert guest.call(LSEEK, fd, -3, os.SEEK_END) == 7
    assert guest.call(READ, fd, BUFFER, 100) == 3
    assert guest.gdb.read(BUFFER, 4) == b"wor\0"

    assert guest.call(FSTAT, fd, BUFFER) == 0
    inode, mode, size, mtime = struct.unpack("<8xQI28xQ32xQ32x",
                                             guest.gdb.read(BUFFER, 128))
    real = path.stat()
    assert (inode, mode, size, mtime) == (real.st_ino, real.st_mode, 10,
                                          int(real.st_mtime))

    assert guest.call(CLOSE, fd) == 0
    assert guest.open(b"a file", O_WRONLY | O_CREAT | O_EXCL) == EEXIST
    assert guest.open(b"a file", O_WRONLY | O_APPEND) == fd
    assert guest.call(WRITE, fd, b"!", 1) == 1
    assert path.read_bytes() == b"hello, wor!"
    assert guest.call(UNLINKAT, AT_FDCWD, b"a file", 0) == 0
    assert guest.open(b"a file") == ENOENT


def test_readv_scatters(pto, guest):
    (pto.directory / "file").write_bytes(b"abcde")
    guest.gdb.write(BUFFER, struct.pack("<6Q", PATH + 8, 2, 0, 0, PATH, 8))
    assert guest.call(READV, guest.open(b"file"), BUFFER, 3) == 5
    assert guest.gdb.read(PATH, 10) == b"cdee\0\0\0\0ab"


def test_what_musl_asks_at_its_start(pto, guest):
    assert guest.call(SET_TID_ADDRESS, BUFFER) == 1
    assert guest.call(IOCTL, 1, TIOCGWINSZ, BUFFER) == 0
    assert guest.call(IOCTL, 1, 0, BUFFER) == ENOTTY
    assert guest.call(IOCTL, guest.open(b"."), TIOCGWINSZ, BUFFER) == ENOTTY
    assert guest.call(IOCTL, 9, TIOCGWINSZ, BUFFER) == EBADF


def test_no_call_on_a_path_works_without_permission(pto):
    guest = Guest(pto)
    for call in [(MKDIRAT, AT_FDCWD, b"new", 0o777), (CHDIR, b"."),
                 (RENAMEAT, AT_FDCWD, b"a", AT_FDCWD, b"a"),
                 (FACCESSAT, AT_FDCWD, b".", 0), (GETCWD, BUFFER, 4096),
                 (READLINKAT, AT_FDCWD, b".", BUFFER, 9),
                 (NEWFSTATAT, AT_FDCWD, b".", BUFFER, 0),
                 (NEWFSTATAT, AT_FDCWD, b"", BUFFER, 0x1000)]:
        assert guest.call(*call) == EACCES, call


def test_reset_leaves_the_directory(pto, guest):
    assert guest.call(CHDIR, b"/") == 0
    assert guest.call(GETCWD, BUFFER, 4096) == 2
    guest.gdb.monitor("system_reset")
    size = guest.call(GETCWD, BUFFER, 4096)
    assert guest.gdb.read(BUFFER, size) == bytes(pto.directory) + b"\0"


def test_paths_are_relative_to_a_directory(pto, guest):
    (pto.directory / "in").mkdir()
    assert guest.call(OPENAT, guest.open(b"in"), b"new", O_CREAT, 0o600) == 4
    assert (pto.directory / "in/new").exists()


def test_files_need_permission(pto):
    (pto.directory / "old").touch()
    result = pto.run(f"""
        {host_call(OPENAT, AT_FDCWD, "new", O_CREAT, 0o600)}
        mov a0, ->s0
        {host_call(UNLINKAT, AT_FDCWD, "old", 0)}
        add a0, s0, ->a0
        ret
    new: .asciz "new"
    old: .asciz "old"
    """)
    assert result.returncode == 2 * EACCES % 256
    assert "-semihosting" in result.stderr
    assert (pto.directory / "old").exists()
    assert not (pto.directory / "new").exists()


def test_the_emulators_own_descriptors_are_out_of_reach(guest):
    for fd in [*range(3, 20), -1, 1 << 20]:
        for number, argument in [(READ, BUFFER), (WRITE, BUFFER), (CLOSE, 0),
                                 (FSTAT, BUFFER), (LSEEK, 0), (FTRUNCATE, 0),
                                 (FSYNC, 0)]:
            assert guest.call(number, fd, argument, 1) == EBADF


def test_every_pointer_is_checked(guest):
    fd = guest.open(b"file", O_RDWR | O_CREAT)
    guest.gdb.write(RAM_END - 4, b"path")
    for bad in RAM_END - 4, CONSOLE, 1 << 40, -4:
        guest.gdb.write(BUFFER, struct.pack("<4Q", PATH, 1, bad % 2**64, 8))
        for call in [(READ, 0, bad, 8), (WRITE, 1, bad, 8), (READ, fd, bad, 8),
                     (WRITE, fd, bad, 8), (WRITEV, fd, bad, 1),
                     (WRITEV, fd, BUFFER, 2), (FSTAT, fd, bad),
                     (CLOCK_GETTIME, 0, bad), (OPENAT, AT_FDCWD, bad, 0, 0),
                     (UNLINKAT, AT_FDCWD, bad, 0)]:
            assert guest.call(*call) == EFAULT, call
    assert guest.call(LSEEK, fd, 0, os.SEEK_END) == 0
    assert guest.call(WRITE, 1, BUFFER, -1) == EFAULT
    assert guest.call(WRITEV, 1, BUFFER, 1025) == EINVAL
    assert guest.open(b"x" * 4096) == ENAMETOOLONG
    assert guest.call(CLOCK_GETTIME, 0, DEVICE_TREE) == EFAULT
    assert guest.call(WRITE, fd, DEVICE_TREE, 4) == 4


def test_a_fifo_need_not_block(pto, guest):
    os.mkfifo(pto.directory / "fifo")
    fd = guest.open(b"fifo", O_RDWR | O_NONBLOCK)
    assert guest.call(READ, fd, BUFFER, 1) == EAGAIN


def test_open_files_are_limited_and_reset_closes_them(guest):
    opened = [guest.open(b".") for _ in range(254)]
    assert opened == [*range(3, 256), EMFILE]
    migration = guest.machine.qmp.execute("query-migrate")
    assert "file of the host" in migration["blocked-reasons"][0]
    guest.gdb.monitor("system_reset")
    assert "blocked-reasons" not in guest.machine.qmp.execute("query-migrate")
    assert guest.open(b".") == 3


def test_pipes_and_copies_keep_to_the_limits(guest):
    assert guest.call(PIPE2, RAM_END - 4, 0) == EFAULT
    assert guest.call(PIPE2, BUFFER, 0) == 0
    assert struct.unpack("<2i", guest.gdb.read(BUFFER, 8)) == (3, 4)
    assert guest.call(DUP, 1) == guest.call(DUP3, 3, 1, 0) == EINVAL
    assert guest.call(DUP3, 3, 256, 0) == EBADF
    assert guest.call(DUP3, 4, 255, 0) == 255
    assert guest.call(CLOSE, 3) == guest.call(CLOSE, 4) == 0
    assert "blocked-reasons" in guest.machine.qmp.execute("query-migrate")
    assert guest.call(CLOSE, 255) == 0
    assert "blocked-reasons" not in guest.machine.qmp.execute("query-migrate")
