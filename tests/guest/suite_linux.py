# SPDX-License-Identifier: GPL-2.0-or-later
"""Linux, as "ninja -C build linux" makes it, with BusyBox's shell."""

import hashlib
import random
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import PROJECT
from support.linux import PROGRAMS, TARGET, cases_of
from support.session import converse, functions
from support.workbench import Workbench

OWN_TESTS = PROJECT / "tests/guest/linux"
REFERENCE = PROJECT / "guest/examples/transformer.py"
# Our own programs, and those by which qemu-pto shows the same ABI, each with
# its cases that end with 0.
CASES = {path: cases_of(path, *others) for path, others in {
    OWN_TESTS / "protection.c": [], OWN_TESTS / "owners.c": [],
    PROGRAMS / "process.c": ["show", "execute"],
    PROGRAMS / "signals.c": ["unhandled_bundle", "unhandled_store", "aborts",
                             "stack_overflow", "fault_in_a_handler"],
    # These two count on a PE, or a core, of which qemu-pto has any number.
    PROGRAMS / "tiles.c": ["late_arrival", "children_have_no_tiles"]}.items()}
PROMPT = "~ # "
DATA = random.Random(0).randbytes(3 << 20)
DATA_SUM = hashlib.md5(DATA).hexdigest()
TROUBLE = re.compile(r"Oops|BUG|WARNING:|Kernel panic|detected stall")

each_size = pytest.mark.parametrize("pes", [1, 4, 8])


def e2fsprogs(*command):
    result = subprocess.run([f"/sbin/{command[0]}", *command[1:]],
                            capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def read_from(disk, path):
    return e2fsprogs("debugfs", "-R", f"cat {path}", disk)


def boot_options(pto, *options, pes=4, append="quiet"):
    guest = pto.build_dir / "guest"
    return ["-cpu", "max,mmu=on", "-smp", pes,
            "-bios", guest / "firmware/firmware.elf",
            "-initrd", guest / "linux/initramfs.cpio", "-append", append,
            *options]


def vmlinux(pto):
    return pto.build_dir / "guest/linux/vmlinux"


class Linux:
    """A machine, and the shell on its console."""

    def __init__(self, pto, *options, disk=None, **settings):
        drive = ["-drive", f"file={disk},format=raw"] if disk else []
        self.machine = pto.start(
            vmlinux(pto), *boot_options(pto, *drive, *options, **settings))
        if "-incoming" not in options:
            self.log = self.await_prompt()
            if disk:
                self.run("mount /dev/vda /mnt && cd /mnt")

    def await_prompt(self):
        log = self.machine.expect(PROMPT)
        self.run("stty -echo; PS1= PS2=")
        return log

    def run(self, command):
        """What a command prints. It must succeed, and the kernel stay well."""
        self.machine.type(f"{{ {command}\n}}; echo \"=$?\"end'='\n")
        output, status = self.machine.expect("end=\r\n").rsplit("=", 2)[:2]
        output = output.replace("\r\n", "\n")
        assert status == "0end", f"{command}\n{output}"
        assert not TROUBLE.search(output), output
        return output

    def power_off(self):
        assert not TROUBLE.search(log := self.run("dmesg")), log
        self.machine.type("cd; umount /mnt; poweroff -f\n")
        assert (self.machine.wait(), self.machine.stderr) == (0, "")


@pytest.fixture(scope="module")
def files(build_dir, tmp_path_factory):
    """What the disk starts with: test programs, data and a model."""
    bench = Workbench(build_dir, tmp_path_factory.mktemp("files"))
    selftests = build_dir / "src/linux/tools/testing/selftests"
    nolibc = selftests / "nolibc"
    # The futex tests name this header of glibc's, and use nothing of it.
    (bench.directory / "error.h").touch()
    programs = {
        **{path.stem: [path] for path in CASES},
        "nolibc": sorted(nolibc.glob("*.c")),
        **{path.stem: [path, "-D_GNU_SOURCE", "-include", "libgen.h",
                       "-I.", "-I", selftests,
                       "-I", selftests / "futex/include"]
           for path in selftests.glob("futex/functional/*.c")}}
    with ThreadPoolExecutor() as pool:
        for result in pool.map(
                lambda name: bench.tool("pto-cc", TARGET, "-O2", "-w",
                                        "-o", name, *programs[name]),
                programs):
            assert result.returncode == 0, result.stderr
    shutil.copy(selftests / "futex/functional/run.sh", bench.directory)
    (bench.directory / "data").write_bytes(DATA)
    assert bench.tool(REFERENCE, "make", "model").returncode == 0
    return bench.directory


@pytest.fixture
def disk(pto, files):
    path = pto.directory / "disk.img"
    e2fsprogs("mke2fs", "-q", "-t", "ext4", "-d", files, path, "64M")
    return path


@each_size
def test_the_shell_and_the_power(pto, pes):
    linux = Linux(pto, pes=pes, append="")
    assert "Linux version 6.12" in linux.log and not TROUBLE.search(linux.log)
    assert linux.run("uname -m; nproc; lua -e 'print(2^10)'").split() \
        == ["pto", str(pes), "1024.0"]
    linux.machine.type("touch /old; reboot\n")
    assert "Restarting system" in linux.await_prompt()
    assert linux.run("test ! -e /old && nproc") == f"{pes}\n"
    linux.machine.type("poweroff\n")
    assert "Power down" in linux.machine.rest()
    assert (linux.machine.wait(), linux.machine.stderr) == (0, "")


def test_commands_from_the_command_line_with_more_ram(pto):
    script = "dd if=/dev/zero of=/big bs=1M count=20 && cat /proc/meminfo"
    result = pto.run(vmlinux(pto), *boot_options(
        pto, "-m", "2G", pes=1, append=f'quiet run="{script}"'))
    assert (result.returncode, result.stderr) == (0, "")
    assert int(re.search(r"MemTotal: +(\d+)", result.stdout)[1]) > 2_000_000


def test_linux_asks_for_an_mmu_and_the_firmware(pto):
    for options in boot_options(pto)[2:], boot_options(pto)[:2], []:
        result = pto.run(vmlinux(pto), *options)
        assert result.returncode == 1 and "mmu=on, and -bios" in result.stdout


def test_the_console_interrupts_a_job_and_loses_no_input(pto):
    linux = Linux(pto, pes=1)
    linux.machine.type("sh -c 'echo started; sleep 1000'\n")
    linux.machine.expect("started")
    linux.machine.type("\x03")
    assert linux.run("echo awake").endswith("awake\n")

    # More than the kernel buffers, and at first nothing reads it.
    text = "".join(f"{number}\n" for number in range(50_000))
    linux.machine.type("echo ready; sleep 0.5; md5sum\n")
    linux.machine.expect("ready")
    linux.machine.type(text + "\x04")
    linux.machine.expect(hashlib.md5(text.encode()).hexdigest())


def test_kunit(pto):
    log = Linux(pto, append="kunit.enable=1 kunit.filter=speed>slow").log
    planned = int(re.search(r"\] 1\.\.(\d+)", log)[1])
    assert len(re.findall(r"\] ok \d+ \S+\r", log)) == planned >= 12
    assert "not ok" not in log and "atomic64_test: passed" in log


@each_size
def test_processes_and_their_tiles(pto, disk, pes):
    linux = Linux(pto, disk=disk, pes=pes)
    # Those of tiles.c are for four PEs.
    output = "".join(linux.run(f"./{path.stem} {case} || echo {case} FAILED")
                     for path, cases in CASES.items() for case in cases
                     if pes == 4 or path.name != "tiles.c")
    assert "FAILED" not in output, output
    linux.power_off()


def test_nolibc_selftests(pto, disk):
    output = Linux(pto, disk=disk).run("/mnt/nolibc")
    assert "Total number of errors: 0" in output
    assert output.count("[OK]") >= 150


@pytest.mark.parametrize("pes", [1, 4])
def test_futex_selftests(pto, disk, pes):
    """They give a thread 10 ms to start, so time must not be the host's."""
    linux = Linux(pto, "-icount", "shift=0,sleep=off", disk=disk, pes=pes)
    output = linux.run("USE_COLOR=0 sh run.sh")
    assert "not ok" not in output and "Bail out" not in output
    assert output.count("# Totals: ") == 29


@pytest.mark.parametrize("legacy", ["on", "off"])
def test_the_host_reads_what_was_written_to_ext4(pto, disk, legacy):
    linux = Linux(pto, "-global", f"virtio-mmio.force-legacy={legacy}",
                  disk=disk)
    linux.run("mkdir new && cat data data > new/twice && rm data && "
              "for n in $(seq 200); do echo $n > new/$n; done")
    linux.power_off()
    e2fsprogs("e2fsck", "-fn", disk)
    assert read_from(disk, "new/twice") == DATA * 2
    assert read_from(disk, "new/137") == b"137\n"


def test_entropy_comes_from_the_device(pto):
    source = pto.directory / "entropy"
    source.write_bytes(b"Z" * (1 << 20))
    linux = Linux(pto, "-object", f"rng-random,id=source,filename={source}",
                  "-device", "virtio-rng-device,rng=source", pes=1)
    assert linux.run("head -c 32 /dev/hwrng") == "Z" * 32
    assert "crng init done" in linux.run("head -c1 /dev/random >/a; dmesg")


def network(host):
    """Host 1 listens on a socket in the test's directory, for host 2."""
    return ["-netdev", f"stream,id=wire,server={'on' if host == 1 else 'off'},"
            "addr.type=unix,addr.path=wire", "-device",
            f"virtio-net-device,netdev=wire,mac=52:54:00:00:00:0{host}"]


def receiver(pto):
    linux = Linux(pto, *network(1), pes=1)
    linux.run("ifconfig eth0 10.0.0.1; "
              "nc -l -p 7000 < /dev/null | md5sum > /received &")
    linux.run("until grep -q :1B58 /proc/net/tcp; do :; done")
    return linux


def test_a_transfer_between_two_machines(pto, disk):
    first = receiver(pto)
    second = Linux(pto, *network(2), disk=disk)
    second.run("ifconfig eth0 10.0.0.2 && ping -c 1 10.0.0.1")
    second.run("nc 10.0.0.1 7000 < data")
    assert DATA_SUM in first.run("wait; cat /received")
    second.power_off()
    first.power_off()


def until_stopped(commands):
    return f"while {commands}; [ ! -e /stop ]; do :; done"


# They keep the PEs, the page cache and the disk busy.
OTHERS = "for n in 1 2; do {} > sums$n & done".format(
    until_stopped("cp data copy$n; sync; md5sum < copy$n"))


def sums_in(disk, path):
    return set(re.findall(r"\w{32}", read_from(disk, path).decode()))


def check_results(pto, files, disk):
    """The output is near NumPy's, and is what the bare board computes."""
    e2fsprogs("e2fsck", "-fn", disk)
    assert sums_in(disk, "sums1") == sums_in(disk, "sums2") == {DATA_SUM}
    output = read_from(disk, "output")
    (pto.directory / "output").write_bytes(output)
    verdict = pto.tool(REFERENCE, "check", files / "model", "output")
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr
    pto.run(pto.build_dir / "guest/transformer.elf", "-semihosting",
            "-append", f"{files / 'model'} bare")
    assert (pto.directory / "bare").read_bytes() == output
    return output


def test_transformer_beside_other_processes(pto, files, disk):
    linux = Linux(pto, disk=disk)
    linux.run(OTHERS)
    faults = linux.run("time -f %R transformer model output 2")
    linux.run("touch /stop; wait")
    linux.power_off()
    # No page of the model was there before it was first used.
    assert int(faults) > (files / "model").stat().st_size // 4096
    check_results(pto, files, disk)


def test_a_machine_saved_in_the_middle_of_everything(pto, files, disk):
    peer = receiver(pto)
    linux = Linux(pto, *network(2), disk=disk)
    linux.run(f"ifconfig eth0 10.0.0.2; {OTHERS}")
    linux.run("mkfifo /copy; md5sum < /copy > /sent & "
              f"{until_stopped('cat data')} | tee /copy | nc 10.0.0.1 7000 &")
    linux.run(until_stopped("transformer model output 10; md5sum < output")
              + " > outputs &")
    peer.run("until [ $(cat /sys/class/net/eth0/statistics/rx_bytes) "
             "-gt 100000 ]; do sleep 0.05; done")
    linux.run("until grep -qs Threads:.4 /proc/$(pidof transformer)/status; "
              "do :; done")
    linux.machine.qmp.execute("stop")
    state = linux.machine.save()
    linux.machine.process.terminate()
    linux.machine.wait()

    linux = Linux(pto, *network(2), "-incoming", state, disk=disk)
    linux.machine.await_status("paused")
    linux.machine.qmp.execute("cont")
    linux.run("touch /stop; wait")
    sent, _ = linux.run("cat /sent").split()[-2:]
    assert sent in peer.run("wait; cat /received")
    linux.power_off()
    output = check_results(pto, files, disk)
    assert sums_in(disk, "outputs") == {hashlib.md5(output).hexdigest()}


def test_a_breakpoint_in_a_system_call(pto):
    options = boot_options(pto, "-serial", "null", append="run=uname")
    _, stop, backtrace, _, number = converse(
        [pto.build_dir / "pto-gdb", f"--qemu={shlex.join(map(str, options))}",
         vmlinux(pto)],
        ["break sys_newuname", "continue", "backtrace",
         "frame function handle_trap", "print regs->a[7]"], pto.directory)
    assert "newuname" in stop and "down_read(&uts_sem);" in stop
    assert "newuname handle_syscall handle_trap trap_entry <signal" \
        in " ".join(functions(backtrace))
    for file in "kernel/sys.c", "syscall.c", "traps.c", "entry.S":
        assert re.search(rf" at \S*/{file}:\d+", backtrace)
    assert number.endswith("= 160\n")
