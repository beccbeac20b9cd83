# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-gdb.  The launcher runs first; the other modules run inside GDB.

Debian's type stubs describe GDB 12, so what GDB 13 added is exempt from mypy.
"""
