# SPDX-License-Identifier: GPL-2.0-or-later
"""The commands that the documentation shows, and its links.

Each page runs from top to bottom in a directory of its own. A fence opened
with "file=NAME" is written to that file. In a "console" fence each line after
"$ " is a command that must succeed and print the lines below it, in which
"..." stands for anything.
"""

import os
import re
import subprocess
import textwrap

import pytest

from support import PATIENCE, PROJECT
from support.manual import FENCE, check_links

PAGES = [*PROJECT.glob("README.md"), *sorted(PROJECT.glob("docs/*.md"))]
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)


def pages_with(text):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if text in page.read_text()],
        ids=lambda page: page.name)


def tidy(text):
    return "\n".join(line.rstrip() for line in text.rstrip().splitlines())


def matches(shown, output):
    """A line that is only "..." may stand for no line at all."""
    pieces = re.split(r"(?m)^ *\.\.\.\n|\.\.\.", tidy(shown) + "\n")
    return re.fullmatch(".*".join(map(re.escape, pieces)), tidy(output) + "\n",
                        re.DOTALL)


def run_session(session, directory):
    _, *parts = COMMAND.split(session)
    assert parts, f"a console fence has no command:\n{session}"
    path = f"{directory / 'build'}:{os.environ['PATH']}"
    for command, shown in zip(parts[::2], parts[1::2]):
        result = subprocess.run(
            command, shell=True, cwd=directory, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
            env={**os.environ, "PATH": path}, timeout=5 * PATIENCE)
        transcript = f"$ {command}\n{result.stdout}"
        assert result.returncode == 0, transcript
        assert matches(shown, result.stdout), f"{transcript}\nshown:\n{shown}"


@pages_with("```console")
def test_commands(page, build_dir, tmp_path):
    (tmp_path / "build").symlink_to(build_dir)
    for name in "guest", "scripts", "tests":
        (tmp_path / name).symlink_to(PROJECT / name)
    for _, info, body in FENCE.findall(page.read_text()):
        if name := re.search(r"\bfile=(\S+)", info):
            (tmp_path / name[1]).write_text(textwrap.dedent(body))
        elif info == "console":
            run_session(textwrap.dedent(body), tmp_path)


@pages_with("](")
def test_links(page):
    check_links(page)


@pytest.mark.parametrize("shown, output, expected", [
    ("a\n", "a  \r\n", True), ("", "", True), ("", "a\n", False),
    ("a\n...\nd\n", "a\nb\nc\nd\n", True), ("a\n...\nb\n", "a\nb\n", True),
    ("a ... c\n", "a b c\n", True), ("a\n...\n", "b\na\n", False),
    ("a.c\n", "abc\n", False), ("a\n", "a\nb\n", False)])
def test_how_output_is_compared(shown, output, expected):
    assert bool(matches(shown, output)) == expected
