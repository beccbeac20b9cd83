# SPDX-License-Identifier: GPL-2.0-or-later
"""A client for QEMU's machine protocol."""

import json


class QmpError(Exception):
    """QEMU refused a command, or went away."""


class Qmp:
    def __init__(self, connection):
        self._connection = connection
        self._lines = connection.makefile("rb")
        self._events = []
        self._receive()
        self.execute("qmp_capabilities")

    def _receive(self):
        line = self._lines.readline()
        if not line:
            raise QmpError("the emulator exited")
        return json.loads(line)

    def execute(self, command, **arguments):
        """Run a command; "_" in an argument's name stands for "-"."""
        arguments = {k.replace("_", "-"): v for k, v in arguments.items()}
        request = {"execute": command, "arguments": arguments}
        self._connection.sendall(json.dumps(request).encode())
        while "event" in (reply := self._receive()):
            self._events.append(reply)
        if "error" in reply:
            raise QmpError(reply["error"]["desc"])
        return reply["return"]

    def human(self, line):
        """Run a command of the human monitor and return what it printed."""
        return self.execute("human-monitor-command", command_line=line)

    def event(self, name):
        """Take the oldest event of this name, waiting for one if need be."""
        while True:
            for event in self._events:
                if event["event"] == name:
                    self._events.remove(event)
                    return event
            self._events.append(self._receive())
