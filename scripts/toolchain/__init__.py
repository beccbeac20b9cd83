# SPDX-License-Identifier: GPL-2.0-or-later
"""The PTO guest toolchain: assembler, linker driver and debugger start-up."""
