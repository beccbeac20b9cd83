# SPDX-License-Identifier: GPL-2.0-or-later
"""Each version of the saved state, stopped at every kind of thing it holds."""

import io
import itertools
import re
import tarfile
import time

import pytest

from support import PROJECT
from support.board import EXIT, EXIT_GROUP, WRITE, host_call
from support.tiles import GM, NOWHERE, put

TOURS = sorted((PROJECT / "tests/system/states").glob("tour-*.tar.xz"))
MACHINE = ["-smp", 4, "-m", 16, "-d", "guest_errors"]

# PE0's machine is saved at each STOP, and in the handler at each TRAPPED.
SHAPE = "C.B.DIMI 16, ->lb0; C.B.DIMI 16, ->lb1"
WIDE = "C.B.DIMI 32, ->lb0; C.B.DIMI 16, ->lb1"
LAYOUTS = {"DN": SHAPE, "ZN": WIDE, "NZ": WIDE,
           "M16": SHAPE, "M32": SHAPE, "N8": SHAPE}


def load(to, attributes="", shape=SHAPE):
    return f"""
        BSTART.TLOAD S8; {attributes}; {shape}
        B.IOT mask=1000, last, ->{to}<1KB>; B.IOR [s1, s3]
    """


def store(tile, attributes="", shape=SHAPE, type="S8"):
    return f"""
        BSTART.TSTORE {type}; {attributes}; {shape}
        B.IOT {tile}, mask=1000, last; B.IOR [s2, s4]
        C.BSTART.STD; addi s2, 1024, ->s2
    """


def faulting(text):
    """The handler has it tried again with other registers, then skips it."""
    return f"C.BSTART.STD; la 8f, ->s8\n{text}\nC.BSTOP\nTRAPPED\n8: STOP"


TOUR = f"""
        C.BSTART.SYS
        mov a0, ->s0; la input, ->s1; li {GM}, ->s2; li 16, ->s3; li 64, ->s4
        la log, ->t; add t#1, s0<<9, ->s7
        la handler, ->t; ssrset t#1, EVBASE
        li 0x1234, ->t; ssrset t#1, DWVR3

        // Scalar blocks
        C.BSTART COND, 1f
        li 5, ->t; li 6, ->u; STOP; setc.eq zero, zero; STOP
        sdi t#1, [s7, 0]; sdi u#1, [s7, 8]
        C.BSTART.STD; sdi zero, [s7, 0]
    1:  C.BSTART.STD
        la 1f, ->x0; c.setc.tgt x0; STOP
        C.BSTART.STD IND; STOP; li 7, ->u
        C.BSTART.STD; sdi zero, [s7, 8]
    1:  C.BSTART.STD
        addi s7, 16, ->s7; lr.d [s7], ->t; STOP
        sc.d s3, [s7], ->t; sdi t#1, [s7, 8]; addi s7, 16, ->s7
        B.HINT TRACE.begin; B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0; STOP

        // Headers, and a hand that has turned
        BSTART.TLOAD S8; STOP; B.HINT BR.likely, TEMP.hot, 64
        C.B.DIMI 16, ->lb0; STOP; B.DIM s3, 0, ->lb1; B.CATR aqrl; STOP
        B.IOT mask=0000, ->u<1KB>; B.IOT mask=1000, last, ->t<1KB>; STOP
        B.IOR [s1, s3]; STOP
        {load("t") * 17}
        BSTART.TADD S8; {SHAPE}
        B.IOT t#1, t#16, mask=1000, last, ->t<1KB>; STOP
        {store("t#1")}
        BSTART.TCVT S8; B.DATR NORM, S32; {SHAPE}; STOP
        B.IOT t#2, mask=1000, last, ->t<4KB>
        {store("t#1", type="S32")}
        {"".join(load("m", f"B.DATR ND2{name}, DTYPE_NONE", shape)
                 for name, shape in LAYOUTS.items())}
        BSTART.TMATMUL S8; B.FPATR 0, 1, 0, 0, 0, 0, 0, 0, 0; STOP
        {SHAPE}; C.B.DIMI 16, ->lb2
        B.IOT m#3, m#1, mask=1000, last, ->u<1KB>; STOP
        {store("u#1", "B.DATR M162ND, DTYPE_NONE", type="S32")}
        {"".join(store(f"m#{age}", f"B.DATR {name}2ND, DTYPE_NONE",
                       LAYOUTS[name])
                 for age, name in enumerate(reversed(LAYOUTS), 1))}
        BSTART.TPUSH S8; B.IOT t#2, n#5, mask=1000, last; STOP
        {load("t")}
        BSTART.TPOP S8; B.IOT n#5, t#1, mask=1000, last; STOP
        {store("t#1")}

        // Collectives: the others wait, have yet to go on, or to take a fault
        BSTART.TLOAD S8; {SHAPE}; B.IOS mask=1111, ->S200<256B>; STOP
        B.IOR [s1, s3]
        C.BSTART.STD; STOP
        BSTART.TSTORE S8; B.IOS S200, mask=1111; B.IOR [s2, s3]
        {faulting(f'''
        BSTART.TLOAD S8; C.B.DIMI 16, ->lb0; B.DIM s0, 8, ->lb1
        B.IOS mask=1111, ->S1<256B>; B.IOR [s1, s3]''')}

        // Contexts that a trap has saved
        {faulting(put("a1", NOWHERE) + '''
        BSTART.TLOAD S8; B.CATR far; C.B.DIMI 4, ->lb0
        B.IOT mask=1111, last, ->t<128B>; B.IOR [a1, s3]''')}
        {faulting("li 16, ->sp; C.BSTOP; FENTRY [ra ~ s2], sp!, 64")}
        {faulting(put("a0", 0x100_0000 - 24) + "C.BSTOP; MCOPY [a0, s1, s4]")}

        BSTART.TSTORE S8; B.IOS S200, mask=1111; B.IOR [s2, s3]
        C.BSTART COND, 1f; setc.eq s0, zero
        {host_call(EXIT, 0)}
    1:  C.BSTART.SYS; ssrget DWVR3, ->t; sdi t#1, [s7, 0]
        {host_call(WRITE, 1, GM, 11 * 1024)}
        {host_call(WRITE, 1, "log", 4 * 512)}
        {host_call(EXIT_GROUP, 0)}

    handler:
        C.BSTART.SYS
    in_handler:
        ssrget TRAPNO, ->t; sdi t#1, [s7, 0]
        ssrget TRAPARG0, ->t; sdi t#1, [s7, 8]
        ssrget EBARG0, ->t; sdi t#1, [s7, 16]
        sdi sp, [s7, 24]
        addi s7, 32, ->s7; li 0, ->a0; xori s6, 1, ->s6
        C.BSTART COND, 1f; setc.eq s6, zero
        C.BSTART.SYS; acre 0
    1:  C.BSTART.STD IND; setc.tgt s8; C.BSTOP

        .data
        .balign 8
    input: .byte {", ".join(str(n * 37 % 251) for n in range(512))}
    log: .skip 4 * 512
"""


def finish(machine):
    """The rest of the output, and the rules that were reported on the way."""
    machine.qmp.execute("cont")
    output = machine.rest().encode(errors="surrogateescape")
    assert machine.wait() == 0, machine.stderr
    return output, set(re.findall(r" \[([a-z-]+): ", machine.stderr))


def run_a_while(gdb, *pes):
    gdb.send("vCont" + "".join(f";c:{pe + 1}" for pe in pes))
    time.sleep(0.01)
    gdb.interrupt()


def bring_pe0_to(gdb, address):
    """The others go first, so that PE0 tends to complete each collective."""
    while gdb.register("pc") != address:
        run_a_while(gdb, 1, 2, 3)
        gdb.breakpoint(address)
        run_a_while(gdb, 0)
        gdb.breakpoint(address, enable=False)


def record_tour(pto):
    """Writes tour.tar: the states, and what each must go on to give."""
    numbers = itertools.count()
    text = re.sub(r"\bSTOP\b", lambda _: f"stop{next(numbers)}:", TOUR)
    elf = pto.assemble(text.replace("TRAPPED", ""))
    symbols = pto.symbols(elf)
    output, rules = finish(pto.start(elf, *MACHINE, "-S"))
    members = {"output": output, "rules": " ".join(sorted(rules)).encode()}

    machine = pto.debug(elf, *MACHINE)
    for number, stop in enumerate(re.findall(r"stop\d+|TRAPPED", text)):
        bring_pe0_to(machine.gdb,
                     symbols["in_handler" if stop == "TRAPPED" else stop])
        machine.save("state")
        machine.await_status("postmigrate")
        members[f"state-{number:02}"] = (pto.directory / "state").read_bytes()

    path = pto.directory / "tour.tar"
    with tarfile.open(path, "w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return path


def finish_each_state(pto, path):
    with tarfile.open(path) as archive:
        members = {member.name: archive.extractfile(member).read()
                   for member in archive}
    wanted_output = members.pop("output")
    wanted_rules = set(members.pop("rules").decode().split())
    assert len(members) > 20
    for name, state in members.items():
        (pto.directory / name).write_bytes(state)
        machine = pto.start(None, *MACHINE, "-S", "-incoming", f"file:{name}")
        machine.await_status("paused")
        output, rules = finish(machine)
        assert output == wanted_output and rules <= wanted_rules, name


def test_a_new_tour(pto, qemu_leaks):
    finish_each_state(pto, record_tour(pto))


@pytest.mark.parametrize("tour", TOURS, ids=[path.name for path in TOURS])
def test_the_tour_of_each_released_format(pto, tour):
    finish_each_state(pto, tour)
