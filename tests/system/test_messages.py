# SPDX-License-Identifier: GPL-2.0-or-later
"""The message buffer of release 0.59.1."""

import pytest

from support.board import EXIT, EXIT_GROUP, SCHEDULERS, host_call
from support.cases import check

ILLEGAL = "ILLEGAL_INST"
(OK, DUPLICATE, EMPTY, BUSY, NO_CLAIM, _, TOKEN_MISMATCH, STALE_EPOCH,
 BAD_TOKEN, NOT_READ, _, BAD_COMMAND) = range(1, 13)
VALID = OWNED = 0x100
ACKED = 0x200


def put(register, value):
    return f"li {value}, ->a1; ssrset a1, MSGB{register};"


def get(register):
    return f"ssrget MSGB{register}, ->a0;"


def config(receive_epoch, send_epoch):
    return put("CFG", send_epoch << 32 | receive_epoch << 16 | 1)


def send(endpoint, words):
    return f"li {words << 32 | endpoint}, ->a1; bse a1;" + get("TXSTAT")


def token(claim, epoch=3):
    return epoch << 48 | claim


def ack(value):
    return put("ACK", value) + get("ACKSTAT")


def release(value):
    return put("RXRELEASE", value) + get("RXSTATE")


CLAIM = put("RXCLAIM", 1) + get("RXSTATE")
ENABLE = put("DOMAIN", 9) + config(3, 7)


def test_a_messages_life(pto59):
    holds_two = OWNED | 2 << 12
    check(pto59, [
        (ENABLE + get("TXSTAT"), 0),
        (CLAIM, EMPTY),
        (get("D1"), ILLEGAL),
        (get("RXCONTROL"), ILLEGAL),
        (put("D1", 11) + put("D2", 22) + send(0, 2), VALID | OK),
        (get("CR"), 2 << 32),
        (get("TXID_HI"), 7),
        (put("D1", 33) + send(0, 1), VALID | BUSY),
        (get("TXID_LO"), 1),
        (put("RXCLAIM", 2) + get("RXSTATE"), BAD_COMMAND),
        (put("RXCLAIM", 0) + get("RXSTATE"), BAD_COMMAND),
        (ack(token(1)), VALID | NO_CLAIM),
        (CLAIM, holds_two | OK),
        (CLAIM, holds_two | BUSY),
        (get("RXTOKEN"), token(1)),
        (get("D1"), 11),
        (get("D3"), ILLEGAL),
        (put("CFG", 0), ILLEGAL),
        (ack(token(1)), VALID | NOT_READ),
        # A release leaves the message, and the next claim has a new token.
        (release(token(1)), OK),
        (CLAIM + get("D2"), 22),
        (ack(token(2)), VALID | NOT_READ),
        (get("D1") + ack(token(1)), VALID | TOKEN_MISMATCH),
        (ack(token(0)), VALID | BAD_TOKEN),
        (ack(token(2, epoch=2)), VALID | STALE_EPOCH),
        (ack(token(2)), VALID | OK),
        (get("ACKID"), token(2)),
        (get("RXSTATE"), holds_two | ACKED | OK),
        # There is room again, and the claim still shows the old one.
        (send(0, 1), VALID | OK),
        (get("D1"), 11),
        (get("RXMSGID_LO"), 1),
        (release(token(2)), OK),
        (release(token(2)), NO_CLAIM),
        (CLAIM + ack(token(2)), VALID | DUPLICATE),
        (get("RXMSGID_LO"), 2),
        (get("D1"), 33),
        (ack(token(3)) + release(token(3)) + CLAIM, EMPTY),
        # New epochs start the counts afresh.
        (config(4, 8) + get("ACKSTAT"), OK),
        (ack(token(3)), VALID | STALE_EPOCH),
        (send(0, 0) + CLAIM + get("RXTOKEN"), token(1, epoch=4)),
        (get("RXMSGID_HI"), 8),
        (get("RXMSGID_LO"), 1),
    ])


def test_configuring_and_misuse(pto59):
    check(pto59, [
        ("li 5, ->a0; bse a0", 5),
        (get("ENDPOINT"), ILLEGAL),
        (put("D1", 1), ILLEGAL),
        (config(1, 1), ILLEGAL),
        (put("CFGSEL", 16), ILLEGAL),
        (put("DOMAIN", 9) + put("DOMAIN", 9) + get("DOMAIN"), 9),
        (put("DOMAIN", 8), ILLEGAL),
        (config(0, 1), ILLEGAL),
        (put("CFG", 1 << 32 | 1 << 16 | 3), ILLEGAL),
        (config(0xffff, 7) + get("CFG"), 7 << 32 | 0xffff0001),
        (put("DOMAIN", 9), ILLEGAL),
        (config(1, 8), ILLEGAL),
        (config(0xffff, 8), ILLEGAL),
        (put("CFG", 0) + get("CFG"), 7 << 32 | 0xffff0000),
        (config(0xffff, 7) + get("ENDPOINT"), 0),
        ("ssrswap a0, MSGBD1, ->a0", ILLEGAL),
        (get("ACK"), ILLEGAL),
        (put("CR", 0), ILLEGAL),
        ("C.BSTART.SYS; B.CATR far;" + get("CR"), "BUNDLE_TRAP"),
        ("C.BSTART.SYS; B.CATR atomic; bse zero", "BUNDLE_TRAP"),
        ("C.BSTART.SYS; B.CATR aq;" + get("CR"), 0),
        (send(0, 11), VALID | BAD_COMMAND),
        (send(0, 16), VALID | BAD_COMMAND),
        (send(16, 0), VALID | BAD_COMMAND),
        (send(0xffffffff, 0), VALID | BAD_COMMAND),
        (send(1, 0), VALID | BAD_COMMAND),
        (put("CFGSEL", 1) + put("DOMAIN", 8) + config(1, 1) + send(1, 0),
         VALID | BAD_COMMAND),
        (put("CFGSEL", 2) + ENABLE + send(2, 1), VALID | OK),
        ("li 2, ->a1; ssrset a1, CORE_STATE;" + CLAIM + get("ENDPOINT")
         + "ssrset zero, CORE_STATE", 2),
    ])


def test_with_an_mmu_a_task_has_no_registers(pto59):
    """Not even if its ring is enabled: the next task would find its words."""
    def in_ring(ring, text):
        return f"li {ring}, ->a1; ssrset a1, CORE_STATE;" + text

    for ring, text, said in [(1, get("ENDPOINT") + host_call(EXIT, "=a0"), ""),
                             (2, get("ENDPOINT"), "not read MSGBENDPOINT"),
                             (2, put("D1", 1), "not write MSGBD1")]:
        result = pto59.run("C.BSTART.SYS;" + put("CFGSEL", ring) + ENABLE
                           + in_ring(ring, text), "-cpu", "max,mmu=on")
        assert result.returncode == 1 and bool(result.stderr) == bool(said)
        assert said in result.stderr


def test_the_first_release_names_what_it_lacks(pto):
    result = pto.run("C.BSTART.SYS; ssrget 0x848, ->a0")
    assert "another release's MSGBENDPOINT" in result.stderr


def relay(laps):
    """Eight PEs pass a sum round; each adds the number of its sender."""
    return f"""
        C.BSTART.SYS; mov a0, ->s0; {ENABLE}
        addi s0, 1, ->t; andi t#1, 3, ->u; andi t#1, 4, ->t
        add u#1, t#1<<1, ->t; li 1 << 32, ->u; add u#1, t#1<<4, ->s1
        C.BSTART COND, receive; setc.ne s0, zero
    send:
        C.BSTART.SYS; ssrset s2, MSGBD1; bse s1; {get("TXSTAT")}
        C.BSTART COND, send; setc.nei a0, {VALID | OK}
        C.BSTART COND, receive; addi s3, 1, ->s3; setc.nei s3, {laps}
        C.BSTART COND, receive; setc.eq s0, zero
        {host_call(EXIT, 0)}
    receive:
        C.BSTART.SYS; {CLAIM}
        C.BSTART COND, receive; setc.eqi a0, {EMPTY}
        C.BSTART.SYS
    claimed:
        {get("RXMSGID_HI")} srli a0, 36, ->s2; {get("D1")} add s2, a0, ->s2
        {get("RXTOKEN")} ssrset a0, MSGBACK; ssrset a0, MSGBRXRELEASE
        C.BSTART COND, send; setc.nei s3, {laps}
        {host_call(EXIT_GROUP, "=s2")}
    """


LAP = sum([0, 1, 2, 3, 8, 9, 10, 11])


@pytest.mark.parametrize("options", [
    SCHEDULERS["mttcg"], ["-M", "virt,schedule=lockstep"]],
    ids=["mttcg", "lockstep"])
def test_messages_pass_between_cores(pto59, options):
    result = pto59.run(relay(2), "-smp", 8, *options)
    assert (result.returncode, result.stderr) == (2 * LAP, "")


def test_the_debugger_and_saved_state_have_the_buffer(pto59):
    elf = pto59.assemble(relay(2))
    options = ["-smp", 8, "-m", 32, "-M", "virt,schedule=lockstep"]
    machine = pto59.debug(elf, *options)
    machine.gdb.run_to(pto59.symbols(elf)["claimed"])
    assert [machine.gdb.register(name, 1) for name in (
        "msgbendpoint", "msgbrxstate", "msgbrxtoken", "msgbd2")] == [
            16, OWNED | 1 << 12 | OK, token(1), 0]
    result = pto59.run(elf, *options, "-incoming", machine.save())
    assert (result.returncode, result.stderr) == (2 * LAP, "")
