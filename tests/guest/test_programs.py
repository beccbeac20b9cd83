# SPDX-License-Identifier: GPL-2.0-or-later
"""Lua, zlib and SQLite from Debian's sources, against their host builds."""

import gzip
import random
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support import PROJECT

INPUTS = PROJECT / "tests/guest/programs"


def built(build_dir, machine, program):
    return Path(subprocess.check_output(
        [PROJECT / "scripts/build-program", build_dir, machine, program],
        text=True).rstrip("\n"))


@pytest.fixture(params=[[], ["-M", "check=on", "-smp", "4"]],
                ids=["plain", "checked"])
def on_pto(pto, request):
    """These programs are right, so the checker has nothing to say."""
    def run(elf, *arguments):
        result = pto.run(elf, "-semihosting", *request.param,
                         "-append", shlex.join(arguments))
        assert result.stderr == ""
        return result
    return run


def output(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def lua(build_dir):
    return {machine: built(build_dir, machine, "lua") / "src/lua"
            for machine in ("pto", "host")}


@pytest.mark.parametrize("script, status", [
    ("strings.lua", 0), ("floats.lua", 0), ("coroutines.lua", 0),
    ("errors.lua", 3), ("collector.lua", 0)])
def test_lua_script(pto, on_pto, lua, script, status):
    shutil.copy(INPUTS / "lua" / script, pto.directory)
    host = pto.tool(lua["host"], script)
    assert (host.returncode, host.stderr) == (status, "")
    ours = on_pto(lua["pto"], script)
    assert (ours.stdout, ours.returncode) == (host.stdout, status)


def test_lua_on_the_console(pto, lua):
    machine = pto.start(lua["pto"])
    assert machine.expect("> ").startswith("Lua 5.4")
    for typed, shown in [
            ("6 * 8\x7f7\r", "6 * 8\b \b7\n42\n> "),
            ("function f(n)\r", "function f(n)\n>> "),
            ("return n / 4 end\r", "return n / 4 end\n> "),
            ("f(1)\r", "f(1)\n0.25\n> ")]:
        machine.type(typed)
        assert machine.expect("> ") == shown
    machine.type("f()\r")
    assert "arithmetic on a nil value" in machine.expect("\n> ")
    machine.type("\x04")
    assert machine.wait() == 0


@pytest.fixture(scope="module")
def zlib(build_dir):
    return {machine: built(build_dir, machine, "zlib")
            for machine in ("pto", "host")}


@pytest.mark.parametrize("level", ["-1", "-6", "-9"])
def test_zlib_both_ways(pto, on_pto, zlib, level):
    generator = random.Random(level)
    words = [generator.randbytes(generator.randrange(1, 20))
             for _ in range(2000)]
    data = b"".join(generator.choices(words, k=150000))[:1 << 20]
    assert len(data) == 1 << 20
    ours, theirs = pto.directory / "ours", pto.directory / "theirs"
    ours.write_bytes(data)
    theirs.write_bytes(data)

    output(on_pto(zlib["pto"] / "minigzip", level, "ours"))
    output(pto.tool(zlib["host"] / "minigzip", level, "theirs"))
    packed = ours.with_suffix(".gz").read_bytes()
    assert packed == theirs.with_suffix(".gz").read_bytes()
    assert len(packed) < len(data) // 2 and gzip.decompress(packed) == data

    assert not theirs.exists()
    output(on_pto(zlib["pto"] / "minigzip", "-d", "theirs.gz"))
    assert theirs.read_bytes() == data


def test_zlib_passes_its_own_test(pto, on_pto, zlib):
    assert (output(on_pto(zlib["pto"] / "example"))
            == output(pto.tool(zlib["host"] / "example")))


def test_sqlite_shares_a_database_with_the_host(pto, on_pto, build_dir):
    directory = built(build_dir, "pto", "sqlite")
    elf = pto.directory / "sql.elf"
    output(pto.tool("pto-cc", "-O2", "-o", elf, "-I", directory,
                    INPUTS / "sql.c", directory / "sqlite3.o", timeout=600))

    def on_host(database, statements):
        return output(pto.tool(shutil.which("sqlite3"), "-init", "/dev/null",
                               database, input=statements))

    script = (INPUTS / "orders.sql").read_text()
    assert (output(on_pto(elf, "ours.db", script))
            == on_host("theirs.db", script))
    assert on_host("ours.db", "PRAGMA integrity_check;") == "ok\n"
    assert on_host("ours.db", ".dump") == on_host("theirs.db", ".dump")

    query = "PRAGMA integrity_check; SELECT * FROM orders WHERE id % 500 = 0;"
    assert (output(on_pto(elf, "theirs.db", query))
            == on_host("ours.db", query))
