# SPDX-License-Identifier: GPL-2.0-or-later
"""Each module here adds its list ROWS to the table."""
