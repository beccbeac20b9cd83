# SPDX-License-Identifier: GPL-2.0-or-later
"""What clang leaves to its own assembler, and GNU as needs spelled out."""

import re

# GNU as takes no .uleb128 of a length that is still to come.
_TABLE_LENGTH = r'\t\.uleb128 (\.L(?:ttbase|cst_end)\d+-\.L\w+)'
_FOUR_BYTE_ULEB = '\t.byte\t' + ','.join(
    rf'(((\1)>>{7 * n})&127)|{128 * (n < 3)}' for n in range(4))
# It does not know this type of section, which C++ has even when it is empty.
_NO_LINKER_OPTIONS = (
    r'\t\.section\t"\.linker-options".*\n(?!\t\.ascii)')
# No relocation of ours would tell it that another source's symbol is TLS.
_THREAD_LOCAL = r'%tprel_hi\(("[^"\n]+"|[^-+)\n]+)'


def for_gnu_as(text: str) -> str:
    if '.uleb128 .L' in text:
        text = re.sub(_TABLE_LENGTH, _FOUR_BYTE_ULEB, text)
    if '.linker-options' in text:
        text = re.sub(_NO_LINKER_OPTIONS, '', text)
    if '%tprel_hi' in text:
        text += ''.join(f'\t.type\t{name},@tls_object\n' for name
                        in sorted(set(re.findall(_THREAD_LOCAL, text))))
    return text
