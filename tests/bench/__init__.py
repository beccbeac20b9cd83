# SPDX-License-Identifier: GPL-2.0-or-later
"""The benchmarks of scripts/bench."""
