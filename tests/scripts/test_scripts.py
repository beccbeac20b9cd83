# SPDX-License-Identifier: GPL-2.0-or-later
"""The scripts that set up, count and measure. None of this uses a network."""

import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from support import PATIENCE, PROJECT
from tests.bench.lab import BenchError, Sample
from tests.bench.main import table
from tests.bench.row import Mean, Row, measure, summarize

COMMANDS = sorted(path.name for path in PROJECT.glob("scripts/*")
                  if path.is_file() and os.access(path, os.X_OK))


def run(*command):
    return subprocess.run(command, capture_output=True, text=True,
                          timeout=PATIENCE)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_and_version(name):
    script = PROJECT / "scripts" / name
    assert run(script, "--help").stdout.lower().startswith(f"usage: {name}")
    assert run(script, "--version").stdout.startswith(
        f"{name} (qemu-system-pto) {(PROJECT / 'VERSION').read_text()}")


@pytest.fixture
def checkout(tmp_path):
    """The scripts in a path with a space, with a package in their cache."""
    top = tmp_path / "a checkout"
    shutil.copytree(PROJECT / "scripts", top / "scripts")
    shutil.copytree(PROJECT / "subprojects/packagefiles",
                    top / "subprojects/packagefiles")
    cache = top / "subprojects/packagecache"
    cache.mkdir()
    for name in "README", "src/a.c", "doc/src/b.c":
        (tmp_path / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "tree" / name).write_text(name)
    with tarfile.open(cache / "sample_1.0.orig.tar.gz", "w:gz") as tarball:
        tarball.add(tmp_path / "tree", "sample-1.0")
    return top


def files_in(directory):
    return sorted(str(path.relative_to(directory))
                  for path in directory.glob("**/[!.]*") if path.is_file())


def test_fetching_recovers_and_does_its_work_once(checkout):
    fetch = [checkout / "scripts/fetch-debian", "sample", checkout / "out"]
    (checkout / "out.partial").mkdir()
    (checkout / "out.partial/half").touch()
    assert run(*fetch).returncode == 0
    assert files_in(checkout / "out") == ["README", "doc/src/b.c", "src/a.c"]
    assert run(*fetch).stderr == ""
    assert run(*fetch, "src").returncode == 0
    assert files_in(checkout / "out") == ["src/a.c"]


def test_fetching_replaces_nothing_of_the_users(checkout):
    result = run(checkout / "scripts/fetch-debian", "sample",
                 checkout / "scripts")
    assert result.returncode == 1 and "in the way" in result.stderr


def test_only_a_damaged_download_is_dropped(checkout):
    fetch = [checkout / "scripts/fetch-debian", "sample", checkout / "out"]
    [tarball] = checkout.glob("subprojects/packagecache/*")
    assert run(*fetch, "absent").returncode == 1 and tarball.exists()
    os.truncate(tarball, 100)
    result = run(*fetch)
    assert result.returncode == 1 and "run again" in result.stderr
    assert not tarball.exists() and not (checkout / "out").exists()


def test_a_wrong_qemu_source_is_named(checkout, tmp_path):
    def complaint(source):
        result = run(checkout / "scripts/fetch-qemu", tmp_path / "qemu",
                     source)
        assert result.returncode == 1 and str(source) in result.stderr
        return result.stderr

    tree = tmp_path / "tree"
    assert "no such file" in complaint(tmp_path / "absent")
    assert "not a QEMU tree" in complaint(tree / "README")
    assert "no VERSION" in complaint(tree)
    (tree / "VERSION").write_text("9.2.0\n")
    assert "QEMU 9.2.0, but 10.0" in complaint(tree)


def test_the_count_misses_no_kind_of_failure(tmp_path):
    (tmp_path / "meson-logs").mkdir()
    (tmp_path / "tests").mkdir()
    (tmp_path / "meson-logs/testlog.json").write_text("".join(
        json.dumps({"name": name, "result": result}) + "\n"
        for name, result in [("p:a / mixed", "FAIL"), ("hung", "TIMEOUT")]))
    (tmp_path / "tests/mixed.xml").write_text("<suite>" + "".join(
        f"<testcase>{inside}</testcase>" for inside in
        ["", "", "<skipped/>", "<failure/>", "<error/>"]) + "</suite>")
    (tmp_path / "tests/sanitizer.1").write_text("WARNING: about swapcontext")
    (tmp_path / "tests/sanitizer.2").write_text("a.c:1: runtime error: shift")
    result = run(sys.executable, PROJECT / "scripts/count_tests.py", tmp_path)
    assert result.returncode == 1
    assert result.stdout.splitlines()[-1] == "2 passed, 4 failed"


def fixed_row(ours, peer, log, **options):
    def side(name, samples):
        samples = iter(samples)
        return lambda: log.append(name) or next(samples)
    return Row("work", "ns", "other", 3,
               lambda lab: (side("ours", ours), side("peer", peer)), **options)


@pytest.mark.parametrize("rate, ratio", [(False, 4), (True, 0.25)])
def test_a_row_is_the_turn_with_the_median_ratio(rate, ratio):
    log = []
    row = fixed_row(map(Sample, [90, 1, 2]), map(Sample, [5, 4, 50]), log,
                    rate=rate)
    result = measure(row, None, 3)
    assert (result.ours, result.peer, result.ratio) == (1, 4, ratio)
    assert log == ["ours", "peer"] * 3
    assert table([result], {"work": "other"}).splitlines()[1].split() == [
        "work", "1.00", "4.00", "ns", f"{ratio:.2f}", "other"]
    assert summarize(Mean("all", 1, [row]), [result]).ratio == ratio


def test_a_row_that_is_short_of_time_takes_three_runs():
    log = []
    measure(fixed_row([Sample(1)] * 9, [Sample(1)] * 9, log), None, 9, -1)
    assert len(log) == 6


def test_a_wrong_result_gives_no_figure():
    row = fixed_row([Sample(1, b"a")], [Sample(1, b"b")], [])
    with pytest.raises(BenchError, match="not the peer's"):
        measure(row, None, 1)


def test_rows_are_chosen_by_name():
    bench = PROJECT / "scripts/bench"
    names = run(bench, "--list").stdout.splitlines()
    assert len(set(names)) == len(names)
    assert run(bench, "--list", "START TO EXIT").stdout.splitlines() == [
        "start to exit, time", "start to exit, memory"]
    assert "no row" in run(bench, "--list", "nothing such").stderr


@pytest.mark.parametrize("name", ["plain", "a space"])
def test_kbuild_works_where_there_is_no_space(tmp_path, name):
    build, away = tmp_path / name, tmp_path / "away"
    build.mkdir()
    away.mkdir()
    (build / "qemu").symlink_to(away)
    script = '. "${0%/*}/common.sh"; kbuild_dir "$1" programs/box box'

    printed = subprocess.check_output(
        ["sh", "-c", script, PROJECT / "scripts/build-program", build],
        text=True).removesuffix("\n")
    assert " " not in printed
    assert printed == str((build / "programs/box").resolve())
