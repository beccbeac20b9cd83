# SPDX-License-Identifier: GPL-2.0-or-later
#
# "check-callers FUNCTION..." compares, at each of their instructions, what GDB
# finds of the caller's registers with what they were at the function's entry.
# Without arguments it prints how many were checked, and those that differed.
python
KEPT = ["sp", *(f"s{n}" for n in range(9))]
checked, wrong = [], []


def registers(frame, names):
    return [int(frame.read_register(name)) for name in names]


class Entry(gdb.Breakpoint):
    def stop(self):
        self.caller = registers(gdb.newest_frame(), ["ra", *KEPT])


class Check(gdb.Breakpoint):
    def stop(self):
        self.enabled = False
        checked.append(self)
        try:
            found = registers(gdb.newest_frame().older(), ["pc", *KEPT])
        except (AttributeError, gdb.error):
            found = None
        if found != self.entry.caller:
            wrong.append(gdb.execute("x/i $pc", to_string=True).strip())


class CheckCallers(gdb.Command):
    def invoke(self, names, from_tty):
        if not names:
            print(len(checked), *wrong, sep="\n")
        for name in names.split():
            listing = gdb.execute(f"disassemble {name}", to_string=True)
            first, *rest = (line.split()[0] for line in listing.splitlines()
                            if line.lstrip().startswith("0x"))
            entry = Entry("*" + first, internal=True)
            for address in rest:
                Check("*" + address, internal=True).entry = entry


CheckCallers("check-callers", gdb.COMMAND_USER)
end
set breakpoint always-inserted on
