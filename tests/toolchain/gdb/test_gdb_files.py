# SPDX-License-Identifier: GPL-2.0-or-later
"""Going back through a program's calls on the host's files."""

from support.session import debug, status

PROGRAM = """#include <stdio.h>
int main(void)
{
    FILE *in = fopen("in", "r"), *log = fopen("log", "a");
    int total = 0, number;
    setbuf(in, NULL);
    while (fscanf(in, "%d", &number) == 1)
        total += number;
    fputs("ran", log);
    return remove("in") + getchar() - EOF + total;
}"""


def test_reverse_with_files(pto):
    (pto.directory / "in").write_text("3 4 5\n")
    said = debug(pto, pto.compile(PROGRAM, "-g"), "tbreak 10", "continue",
                 "break 8", *["reverse-continue", "print number"] * 3,
                 "delete", "continue",
                 options=["--reverse"])
    assert said.values() == [5, 4, 3]
    assert status(said[-1]) == 12
    assert (pto.directory / "log").read_text() == "ran"
