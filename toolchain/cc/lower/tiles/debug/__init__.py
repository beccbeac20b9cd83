# SPDX-License-Identifier: GPL-2.0-or-later
"""With -g: where each tile variable is, at each address. It changes no code.

    metadata        the tiles in a variable's type, and the scopes of a line
    assignments     what each instruction does to the variables
    recorder        points between the actions, which the back end passes on
    places          the places of each variable at each point
    rows            and at each address of the back end's assembly
"""
