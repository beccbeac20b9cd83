# SPDX-License-Identifier: GPL-2.0-or-later
"""An emulator that runs while a test talks to it."""

import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from functools import cached_property

from . import PATIENCE, seeking_leaks
from .gdb import Gdb
from .qmp import Qmp


class Machine:
    """A QEMU process with its console, its monitor and perhaps a debugger."""

    def __init__(self, command, directory, debugger):
        channels = {"console": ["-serial", "chardev:console"],
                    "qmp": ["-mon", "chardev=qmp,mode=control"]}
        if debugger:
            channels["gdb"] = ["-gdb", "chardev:gdb"]
        self._directory = directory
        self._ours = {}
        theirs = []
        for name, options in channels.items():
            self._ours[name], their = socket.socketpair()
            self._ours[name].settimeout(PATIENCE)
            theirs.append(their)
            command = [*command, *options, "-chardev",
                       f"socket,id={name},fd={their.fileno()}"]
        self._log = tempfile.TemporaryFile()
        self._unread = b""
        self.process = subprocess.Popen(
            command, cwd=directory, stdin=subprocess.DEVNULL,
            stdout=self._log, stderr=self._log,
            pass_fds=[their.fileno() for their in theirs])
        for their in theirs:
            their.close()

    @cached_property
    def qmp(self):
        return Qmp(self._ours["qmp"])

    @cached_property
    def gdb(self):
        return Gdb(self._ours["gdb"])

    @property
    def stderr(self):
        with open(f"/proc/self/fd/{self._log.fileno()}", "rb") as log:
            return log.read().decode(errors="replace")

    def memory_kib(self, name):
        """A figure of /proc/PID/status, such as VmRSS."""
        with open(f"/proc/{self.process.pid}/status") as status:
            return next(int(line.split()[1]) for line in status
                        if line.startswith(f"{name}:"))

    def type(self, text):
        """Send text to the console."""
        self._ours["console"].sendall(text.encode())

    def expect(self, text):
        """Return the console's output up to and including the text."""
        wanted = text.encode()
        while wanted not in self._unread:
            try:
                data = self._ours["console"].recv(65536)
            except OSError:
                data = b""
            assert data, f"no {text!r} in {self._unread!r}\n{self.stderr}"
            self._unread += data
        before, _, self._unread = self._unread.partition(wanted)
        return (before + wanted).decode(errors="replace")

    def save(self, name=None):
        """Migrate to a file, and return its address for -incoming."""
        name = name or f"state-{self.process.pid}"
        address = f"file:{self._directory}/{name}"
        self.qmp.execute("migrate-set-capabilities", capabilities=[
            {"capability": "events", "state": True}])
        self.qmp.execute("migrate", uri=address)
        while (status := self.qmp.event("MIGRATION")["data"]["status"]) \
                != "completed":
            assert status != "failed", self.qmp.execute("query-migrate")
        return address

    def await_status(self, wanted):
        """Poll, since an event may come before the monitor is open."""
        deadline = time.monotonic() + PATIENCE
        while (status := self.qmp.execute("query-status")["status"]) != wanted:
            assert time.monotonic() < deadline, f"{status}\n{self.stderr}"
            time.sleep(0.005)

    def rest(self):
        """Return the console's output from here to the emulator's end."""
        while data := self._ours["console"].recv(65536):
            self._unread += data
        return self._unread.decode(errors="surrogateescape")

    def wait(self):
        """Wait for the emulator to exit, and return its status."""
        return self.process.wait(PATIENCE)

    def close(self):
        if seeking_leaks():
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.wait()
        self.process.kill()
        self.process.wait()
        print(self.stderr, end="")
        for resource in [*self._ours.values(), self._log]:
            resource.close()
