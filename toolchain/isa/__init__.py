# SPDX-License-Identifier: GPL-2.0-or-later
"""The emulator's tables and its disassembler, as Python sees them."""
