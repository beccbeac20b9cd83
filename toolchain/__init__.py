# SPDX-License-Identifier: GPL-2.0-or-later
"""The PTO guest toolchain: compiler, assembler, linker and debugger."""
