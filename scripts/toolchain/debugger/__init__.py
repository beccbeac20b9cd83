# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-gdb.  The launcher runs first; the other modules run inside GDB."""
