# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-run, which runs a guest as a command of the host."""
