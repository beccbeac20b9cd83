# SPDX-License-Identifier: GPL-2.0-or-later
"""BusyBox, Lua, SQLite and pigz from Debian's sources, under qemu-pto."""

import gzip
import os
import random
import re
import shlex
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support import PROJECT
from support.linux import succeeds

INPUTS = PROJECT / "tests/guest/programs"
LONG = 900

# These would ask a name server, or mount file systems.
APPLETS_LEFT_OUT = {"hostname", "mount"}
if 0 not in os.sched_getaffinity(0):
    # Its test moves to the host's first processor.
    APPLETS_LEFT_OUT.add("taskset")
# musl has no %z in strptime(), and no REG_STARTEND.
APPLET_FAILURES = {"date-timezone", "awk gsub erroneous word start match"}
SHELL_FAILURES = {
    # These fail on the host too, with musl.
    "heredoc_backslash1", "heredoc_bkslash_newline2", "quoted_punct",
    # This finds the interpreter's name where Linux has the script's.
    "comm",
}
# Shell tests that sleep have nothing else to order their processes, and so
# fail now and then on a busy host, under any shell.
TRIES_OF_RACES = 6
# The suite's own checks need not be emulated.
WRAPPER = """#!/bin/sh
case "${{0##*/}} $*" in
"cmp expected actual" | "rm -f input expected actual")
    exec "/usr/bin/${{0##*/}}" "$@" ;;
esac
exec {qemu} -0 "$0" {program} "$@"
"""


def built_for_host(build_dir, name):
    return Path(subprocess.check_output(
        [PROJECT / "scripts/build-program", build_dir, "host", name],
        text=True).rstrip("\n"))


@pytest.fixture(scope="module")
def programs(build_dir):
    names = ("sqlite", "busybox", "lua", "pigz")
    subprocess.run(["ninja", "-C", build_dir,
                    *(f"{name}-linux.path" for name in names)], check=True)
    return {name: Path((build_dir / f"{name}-linux.path").read_text()[:-1])
            for name in names}


def run_suite(pto, busybox, folder, names, prepare):
    """In two halves, each in a session that none of its signals leave."""
    def run(half):
        top = Path(tempfile.mkdtemp(dir=pto.directory))
        for part in folder, "scripts":
            shutil.copytree(busybox / part, top / part, symlinks=True)
        shutil.copy(busybox / ".config", top)
        with (top / "log").open("w") as log:
            # Under nohup, a test that waits for SIGHUP would never end.
            subprocess.run(["env", "--default-signal", *prepare(top),
                            *names[half::2]], cwd=top / folder,
                           stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                           start_new_session=True, timeout=LONG)
        return (top / "log").read_text(errors="replace")

    with ThreadPoolExecutor() as pool:
        output = "".join(pool.map(run, range(min(len(names), 2))))
    print(output)
    return output


def test_busybox_applets(pto, programs):
    program = programs["busybox"] / "busybox"

    def prepare(top):
        (top / "busybox").write_text(WRAPPER.format(
            qemu=shlex.quote(str(pto.build_dir / "qemu-pto")),
            program=shlex.quote(str(program))))
        (top / "busybox").chmod(0o755)
        # These two tests take minutes.
        tests = top / "testsuite/bc.tests"
        tests.write_text(re.sub(r'testing "bc (parsing|printing) of numbers"',
                                ":", tests.read_text()))
        return ["SHELL=/bin/sh", "SKIP_KNOWN_BUGS=1", "./runtest"]

    listed = succeeds(pto.tool("qemu-pto", program, "--list")).split()
    applets = sorted({"busybox", *listed} - APPLETS_LEFT_OUT)
    output = run_suite(pto, program.parent, "testsuite", applets, prepare)
    assert set(re.findall(r"(?m)^FAIL: (.*)", output)) <= APPLET_FAILURES
    assert len(re.findall(r"(?m)^PASS: ", output)) > 900


def test_busybox_shell(pto, programs):
    """The shell runs the suite too, and so executes itself."""
    busybox, folder = programs["busybox"], "shell/ash_test"
    suite = busybox / folder
    # ash-z_slow is one test, which forks some 30,000 times.
    tests = {path.relative_to(suite) for path in suite.glob("ash-*/*.tests")
             if path.parent.name != "ash-z_slow"}

    def passed(chosen):
        def prepare(top):
            for name in "ash", "busybox":
                (top / folder / name).symlink_to(busybox / "busybox")
            for test in tests - chosen:
                # run-all passes over a test that has no expected output.
                (top / folder / test).with_suffix(".right").unlink(
                    missing_ok=True)
            return [pto.build_dir / "qemu-pto", "./ash", "run-all"]

        groups = sorted({test.parent for test in chosen})
        output = run_suite(pto, busybox, folder, groups, prepare)
        return {Path(test): result == "ok" for test, result in
                re.findall(r"(\S+\.tests): (ok|fail)", output)}

    results = passed(tests)
    for _ in range(TRIES_OF_RACES - 1):
        results |= passed({test for test, ok in results.items() if not ok
                           and b"sleep" in (suite / test).read_bytes()})
    failures = {test.stem for test, ok in results.items() if not ok}
    assert failures <= SHELL_FAILURES
    assert sum(results.values()) > 330


@pytest.mark.parametrize("script", sorted(
    path.name for path in (INPUTS / "lua").glob("*.lua")))
def test_lua_script(pto, programs, script):
    shutil.copy(INPUTS / "lua" / script, pto.directory)
    host = pto.tool(built_for_host(pto.build_dir, "lua") / "src/lua", script)
    ours = pto.tool("qemu-pto", programs["lua"] / "src/lua", script)
    assert host.stdout
    assert (ours.stdout, ours.returncode) == (host.stdout, host.returncode)


def test_lua_runs_commands(pto, programs):
    assert succeeds(pto.tool(
        "qemu-pto", programs["lua"] / "src/lua", "-e",
        "print(io.popen('echo a'):read(), os.execute('kill $$'))"
    )) == "a\tnil\tsignal\t15\n"


def test_sqlite_shell(pto, programs):
    def shell(*command):
        return lambda database, statements: succeeds(pto.tool(
            *command, "-init", "/dev/null", database, input=statements))

    ours = shell("qemu-pto", programs["sqlite"] / "sqlite3")
    theirs = shell(shutil.which("sqlite3"))
    script = ("PRAGMA journal_mode = WAL; PRAGMA mmap_size = 10000000;\n"
              "PRAGMA threads = 4;\n" + (INPUTS / "orders.sql").read_text())
    assert ours("ours.db", script) == theirs("theirs.db", script)
    assert theirs("ours.db", "PRAGMA integrity_check;") == "ok\n"
    assert theirs("theirs.db", ".dump") == theirs("ours.db", ".dump")
    # Our own dump has other last digits, as long double is wider than x86's.
    query = ".mode box\nSELECT * FROM orders WHERE id % 500 = 0;"
    assert ours("theirs.db", query) == theirs("ours.db", query)


def test_sqlite_shells_lock_each_other_out(pto, programs):
    command = ["qemu-pto", programs["sqlite"] / "sqlite3", "-cmd",
               ".timeout 60000", "db"]
    succeeds(pto.tool(*command, "CREATE TABLE t(n); INSERT INTO t VALUES(0);"))
    steps = "PRAGMA synchronous = OFF;\n" + "UPDATE t SET n = n + 1;\n" * 50
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: succeeds(pto.tool(*command, input=steps)),
                      range(3)))
    assert succeeds(pto.tool(*command, "SELECT n FROM t;")) == "150\n"


@pytest.mark.parametrize("threads", [1, 4, 16])
def test_pigz(pto, programs, threads):
    generator = random.Random(threads)
    words = [generator.randbytes(generator.randrange(1, 20))
             for _ in range(2000)]
    data = b"".join(generator.choices(words, k=400000))
    ours, theirs = pto.directory / "ours", pto.directory / "theirs"
    ours.write_bytes(data)
    theirs.write_bytes(data)

    pigz = programs["pigz"] / "pigz"
    options = ["-n", "-b", 32, "-p", threads]
    succeeds(pto.tool("qemu-pto", pigz, *options, "ours"))
    succeeds(pto.tool(built_for_host(pto.build_dir, "pigz") / "pigz", *options,
                      "theirs"))
    packed = ours.with_suffix(".gz").read_bytes()
    assert packed == theirs.with_suffix(".gz").read_bytes()
    assert gzip.decompress(packed) == data
    succeeds(pto.tool("qemu-pto", pigz, "-d", "theirs.gz"))
    assert theirs.read_bytes() == data
