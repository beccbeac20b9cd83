# SPDX-License-Identifier: GPL-2.0-or-later
"""Each way from one PE to another orders what came before it, and no more."""

import pytest

from support.board import EXIT, host_call

ENABLE = """
    li 9, ->a1; ssrset a1, MSGBDOMAIN
    li 0x100010001, ->a1; ssrset a1, MSGBCFG"""
DOORBELL = "li 0x1000a004, ->a1; li 1, ->a2; swi a2, [a1, 0]"


def until(code, condition):
    return (f"1: C.BSTART.SYS; {code}; C.BSTART COND, 1b; {condition}; "
            "C.BSTART.SYS")


def shared(operation, operand):
    return (f"la tile, ->a1; li 32, ->a2; BSTART.{operation} S32; "
            "C.B.DIMI 8, ->lb0; C.B.DIMI 4, ->lb1; C.B.DIMI 8, ->lb2; "
            f"B.IOS {operand}; B.IOR [a1, a2]; C.BSTART.SYS")


# What PE0 does to send, and PE1 to receive.
WAYS = {
    "doorbell and BWI": (DOORBELL, "bwi zero; C.BSTART.SYS"),
    "doorbell and IPENDING": (
        DOORBELL, until("ssrget IPENDING, ->a1", "setc.eq a1, zero")),
    "message": (
        ENABLE + "\n" + until(
            "li 16, ->a1; bse a1; ssrget MSGBTXSTAT, ->a1",
            "setc.nei a1, 257"),
        ENABLE + "\n" + until(
            "li 1, ->a1; ssrset a1, MSGBRXCLAIM; ssrget MSGBRXTOKEN, ->a1",
            "setc.eq a1, zero")),
    "queue": (
        "li 4, ->a1; hl.qmt.i zero, a1, ->a2; hl.qpush zero, a1, ->a2",
        until("hl.qpop zero, ->a1, a2", "setc.eq a1, zero")),
    "Shared tile": (shared("TLOAD", "mask=1000, ->S1<128B>"),
                    shared("TSTORE", "S1, mask=0100")),
}
STORE = "la data, ->a1; swi a1, [a1, 0]"


@pytest.mark.parametrize("too_early", [False, True])
@pytest.mark.parametrize("way", WAYS)
def test_a_way(pto59, way, too_early):
    send, receive = WAYS[way]
    first, second = (send, STORE) if too_early else (STORE, send)
    leave = host_call(EXIT, 0)
    result = pto59.run(f"""
        C.BSTART.SYS; ssrset zero, ECONFIG
        BSTART.SYS; sync.core; BSTOP
        C.BSTART COND, receiver; setc.eqi a0, 1
        C.BSTART COND, done; setc.ne a0, zero
        C.BSTART.SYS
        {first}
        {second}
done:   {leave}
receiver:
        C.BSTART.SYS
        {receive}
        la data, ->a1; lwi [a1, 0], ->a1
        {leave}
        .bss
        .balign 8
tile:   .skip 128
data:   .skip 4""", "-smp", 4, "-M", "check=on")
    assert result.returncode == too_early, result.stderr
    assert result.stderr.count("in a data race") == too_early


# As when the last PE to a barrier is so slow that another is at the next one.
LATE_WAKE = """\
#include <pto/sys.h>
struct { volatile unsigned value; volatile long sleepers; } event;
void __pto_wait_while(void *event, unsigned value), __pto_wake(void *event);
volatile int data;
void work(void *unused)
{
    if (pto_pe_id() == 1) {
        data = 1;
        __pto_wait_while(&event, 0);
    } else if (pto_pe_id() == 0) {
        for (volatile int turn = 0; turn < 1000000; turn++) { }
        __pto_wake(&event);
        data = 2;
        event.value = 1;
        __pto_wake(&event);
    }
}
int main(void) { pto_run_on_all_pes(work, 0); }"""


def test_waking_a_sleeper_orders_nothing(pto):
    result = pto.tool("pto-run", "--check", "--pes=4",
                      "--qemu=-M schedule=lockstep",
                      pto.compile(LATE_WAKE, "-O2", "-g"))
    assert result.stderr.count("in a data race") == 1
    assert "of data (4 bytes" in result.stderr


REPEATS = """\
#include <stdlib.h>
#include <pto/sys.h>
#include <pto/tile.h>
int fixed[4][32], copy[4][32], (*volatile rows)[32];
volatile int flag[1][8];
/* A scalar store would begin a new tick. */
static void linger(int turns)
{
    for (int turn = 0; turn < turns * 2000000; turn++) {
        __asm__ volatile("");
    }
}
void work(void *unused)
{
    PTO_TILE(S32, 4, 8) part;
    PTO_TILE(S32, 1, 8) ones;

    TEXPANDS(part, 1);
    TEXPANDS(ones, 1);
#pragma clang loop unroll(disable)
    for (int n = pto_pe_id() ? 2 : 0; n < 2; n++) {
        if (!POLLS) {
            free(rows);
            if (malloc(sizeof(fixed)) != rows) {
                abort();
            }
        }
        TSTORE(rows, sizeof(rows[0]), part);
        TSTORE((int *)flag, 32, ones);
        linger(2 * POLLS);
    }
    if (pto_pe_id() == 1) {
        linger(1);
        while (POLLS && !flag[0][0]) { }
        TLOAD(part, rows, sizeof(rows[0]));
        TSTORE(copy, sizeof(copy[0]), part);
    }
}
int main(void)
{
    rows = POLLS ? fixed : malloc(sizeof(fixed));
    pto_run_on_all_pes(work, 0);
}"""


@pytest.mark.parametrize("polls", [0, 1], ids=["new block", "after a poll"])
def test_a_transfer_that_repeats_may_race_anew(pto, polls):
    result = pto.tool("pto-run", "--check", "--pes=4",
                      "--qemu=-M schedule=lockstep",
                      pto.compile(REPEATS, "-O2", "-g", "-fno-builtin",
                                  f"-DPOLLS={polls}"))
    assert ("TSTORE writes byte 0 of fixed" if polls else
            "TLOAD reads byte 0 of") in result.stderr


CXX = """\
#include <atomic>
#include <cstdio>
#include <mutex>
#include <pto/sys.h>
#include <common/pto_tileop.hpp>
std::mutex lock;
std::atomic<int> *ready;
int total, data, rows[4][8];
int compute() { return data + 1; }
void work(void *)
{
    if (pto_pe_id() == 0) {
        data = 1;
        ready->store(1, std::memory_order_release);
    }
    while (!ready->load(std::memory_order_acquire)) {}
    static int once = compute();
    std::lock_guard guard(lock);
    total += once;
}
int main()
{
    ready = new std::atomic<int>;
    pto_run_on_all_pes(work, nullptr);
    Tile<Location::Vec, int, 4, 8> a(0);
    int *block = new int[31];
    global_tensor<int, RowMajor<4, 8>> whole(block), copy(rows[0]);
    TLOAD(a, whole);
    TSTORE(copy, a);
    delete[] block;
    TLOAD(a, whole);
    TSTORE(copy, a);
    pto_run_on_all_pes([](void *) {
        Tile<Location::Vec, int, 4, 8> b(0);
        global_tensor<int, RowMajor<4, 8>> all(rows[0]);
        if (pto_pe_id() == 0) TSTORE(all, b);
        if (pto_pe_id() == 1) TSTORE(all, b);
    }, nullptr);
}"""


def test_cxx(pto):
    (pto.directory / "a.cpp").write_text(CXX)
    built = pto.tool("pto-c++", "-g", "-o", "a.elf", "a.cpp")
    assert built.returncode == 0, built.stderr
    report = pto.tool("pto-run", "--check", "--pes=4", "a.elf").stderr
    nothing, overrun, freed, race = report.split("check: ")
    assert "past the end" in overrun and "main at a.cpp:28\n" in overrun
    assert "allocated in main at a.cpp:26" in overrun
    assert "freed memory" in freed and "freed in main at a.cpp:30" in freed
    assert "a.cpp:36\n" in race and "a.cpp:37\n" in race


@pytest.mark.parametrize("left_behind", (0, 1))
def test_a_write_between_lr_and_sc(pto, left_behind):
    """An SC that finds its value again comes after whoever put it back."""
    def pause(turns):
        return (f"li {turns}, ->a3; 1: C.BSTART COND, 1b; subi a3, 1, ->a3; "
                "setc.ne a3, zero; C.BSTART.SYS")

    result = pto.run(f"""
        C.BSTART COND, other; setc.ne a0, zero
        C.BSTART.SYS; la lock, ->a2; lr.w [a2], ->a4
        {pause(3000000)}
        sc.w a2, [a2], ->a4
        {STORE}
        C.BSTART DIRECT, done
other:  C.BSTART COND, done; setc.nei a0, 1
        C.BSTART.SYS
        {pause(300000)}
        {STORE}
        la lock, ->a2; li {left_behind}, ->a4; swi a4, [a2, 0]
done:   {host_call(EXIT, 0)}
        .bss
        .balign 8
lock:   .skip 4
data:   .skip 4""", "-smp", 4, "-M", "check=on,schedule=lockstep")
    assert result.returncode == left_behind, result.stderr
    assert ("data race" in result.stderr) == left_behind


def test_the_firmware_and_kernel_are_clean(pto):
    guest = pto.build_dir / "guest"
    result = pto.run(guest / "kernel/kernel.elf", "-smp", 4, "-M", "check=on",
                     "-bios", guest / "firmware/firmware.elf",
                     "-append", "turns; primes 2000; tiles; exit")
    assert (result.returncode, result.stderr) == (0, "")
