# SPDX-License-Identifier: GPL-2.0-or-later
"""What the module pto is made of; pto.py is what programs import."""
