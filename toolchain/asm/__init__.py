# SPDX-License-Identifier: GPL-2.0-or-later
"""pto-as and pto-objdump."""
