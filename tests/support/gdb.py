# SPDX-License-Identifier: GPL-2.0-or-later
"""A client for GDB's remote protocol."""

import re

CHUNK = 1024
WATCH_KINDS = {"write": 2, "read": 3, "access": 4}


class GdbError(Exception):
    """The stub refused a request, or went away."""


class Gdb:
    def __init__(self, connection):
        self._connection = connection
        self._input = b""
        self.request("qSupported")
        self.numbers = dict(self._described_registers())

    def send(self, packet):
        checksum = sum(packet.encode()) % 256
        self._connection.sendall(f"${packet}#{checksum:02x}".encode())

    def receive(self):
        while not (packet := re.search(rb"\$([^#]*)#..", self._input)):
            data = self._connection.recv(65536)
            if not data:
                raise GdbError("the emulator exited")
            self._input += data
        self._input = self._input[packet.end():]
        if not packet[1].startswith(b"W"):
            self._connection.sendall(b"+")
        return re.sub(rb"(?s)}(.)", lambda m: bytes([m[1][0] ^ 0x20]),
                      packet[1]).decode()

    def request(self, packet):
        self.send(packet)
        reply = self.receive()
        if re.fullmatch(r"(E\w\w)?", reply):
            raise GdbError(f"the stub refused {packet[:40]}")
        return reply

    def document(self, name):
        """One file of the target description."""
        text = ""
        while True:
            reply = self.request(
                f"qXfer:features:read:{name}:{len(text):x},{CHUNK:x}")
            text += reply[1:]
            if reply[0] == "l":
                return text

    def _described_registers(self):
        number = 0
        for name in re.findall(r'href="([^"]+)"', self.document("target.xml")):
            for element in re.findall(r"<reg\s[^>]*>", self.document(name)):
                attributes = dict(re.findall(r'(\w+)="([^"]*)"', element))
                number = int(attributes.get("regnum", number))
                yield attributes["name"], number
                number += 1

    def register(self, name, pe=0):
        self.request(f"Hg{pe + 1:x}")
        reply = self.request(f"p{self.numbers[name]:x}")
        return int.from_bytes(bytes.fromhex(reply), "little")

    def set_register(self, name, value, pe=0):
        self.request(f"Hg{pe + 1:x}")
        data = (value % 2**64).to_bytes(8, "little")
        self.request(f"P{self.numbers[name]:x}={data.hex()}")

    def read(self, address, size):
        end = address + size
        return bytes.fromhex("".join(
            self.request(f"m{at:x},{min(CHUNK, end - at):x}")
            for at in range(address, end, CHUNK)))

    def write(self, address, data):
        for at in range(0, len(data), CHUNK):
            part = data[at:at + CHUNK]
            self.request(f"M{address + at:x},{len(part):x}:{part.hex()}")

    def breakpoint(self, address, enable=True):
        self.request(f"{'Z' if enable else 'z'}0,{address:x},2")

    def watchpoint(self, address, size, kind="write", enable=True):
        letter = "Z" if enable else "z"
        self.request(f"{letter}{WATCH_KINDS[kind]},{address:x},{size:x}")

    def cont(self):
        """Run until the machine stops, and return the stop reply."""
        return self.request("c")

    def step(self, pe=0):
        return self.request(f"vCont;s:{pe + 1:x}")

    def interrupt(self):
        """Stop a machine that send("c") started."""
        self._connection.sendall(b"\x03")
        return self.receive()

    def drop(self):
        """Go away without a word."""
        self._connection.close()

    def run_to(self, address):
        self.breakpoint(address)
        reply = self.cont()
        if reply.startswith("W"):
            raise GdbError(f"the guest exited before {address:#x}: {reply}")
        self.breakpoint(address, enable=False)
        return reply

    def run_alone_to(self, address, pe):
        """As run_to(), while the other PEs stand still."""
        self.breakpoint(address)
        self.request(f"vCont;c:{pe + 1:x}")
        self.breakpoint(address, enable=False)
        assert self.register("pc", pe) == address

    def monitor(self, line):
        reply = self.request("qRcmd," + line.encode().hex())
        output = b""
        while reply != "OK":
            output += bytes.fromhex(reply[1:])
            reply = self.receive()
        return output.decode()
