# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's small commands, and what it takes to be their peer."""

import fcntl
import os
import struct
import termios
import time

import pytest

from . import PATIENCE, PROJECT
from .workbench import Workbench

BURST = (bytes(range(251)) * 13000)[:3 << 20]
# Their statuses
BROKEN_PIPE, NO_SPACE, BAD_DESCRIPTOR = 10, 11, 12


@pytest.fixture(scope="module")
def commands(build_dir, tmp_path_factory):
    builder = Workbench(build_dir, tmp_path_factory.mktemp("commands"))
    return builder.compile(
        (PROJECT / "tests/guest/runtime/command.c").read_text(), "-O2")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def unread(descriptor):
    count = fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4))
    return struct.unpack("i", count)[0]


def wait_until_full(pipe):
    wait_until(lambda: unread(pipe) == fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ))


def read_exactly(descriptor, size):
    data = bytearray()
    while len(data) < size and (more := os.read(descriptor, size - len(data))):
        data += more
    return data
