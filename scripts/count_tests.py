# SPDX-License-Identifier: GPL-2.0-or-later
"""Add up the pytest reports of the last "meson test" in a build directory."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree


def count(report: Path) -> tuple[int, int]:
    """How many cases passed, and how many failed."""
    if not report.exists():
        return 0, 0
    outcomes = [{child.tag for child in case}
                for case in ElementTree.parse(report).iter("testcase")]
    failed = sum(bool(tags & {"failure", "error"}) for tags in outcomes)
    skipped = sum("skipped" in tags for tags in outcomes)
    return len(outcomes) - failed - skipped, failed


def sanitizer_reports(build: Path) -> list[str]:
    """Reports count even if no test noticed that the emulator died."""
    logs = (path.read_text(errors="replace")
            for path in build.glob("tests/sanitizer.*"))
    return [log for log in logs
            if "SUMMARY: " in log or "runtime error: " in log]


def main(build: Path) -> int:
    log = build / "meson-logs/testlog.json"
    total_passed = total_failed = 0
    for line in log.read_text().splitlines() if log.exists() else []:
        test = json.loads(line)
        name = test["name"].split()[-1]  # after that of its suite
        passed, failed = count(build / "tests" / f"{name}.xml")
        total_passed += passed
        # A file that crashed or timed out has no report of its own.
        total_failed += max(failed, test["result"] != "OK")
    for report in sanitizer_reports(build):
        print(report)
        total_failed += 1
    print(f"{total_passed} passed, {total_failed} failed")
    return 1 if total_failed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
