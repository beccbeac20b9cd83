# SPDX-License-Identifier: GPL-2.0-or-later
"""From object files to an executable."""
