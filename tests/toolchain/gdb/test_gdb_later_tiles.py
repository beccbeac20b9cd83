# SPDX-License-Identifier: GPL-2.0-or-later
"""The real GDB, on the kinds of tile that only release 0.59.1 has."""

import numpy

from support.session import debug

PROGRAM = """
        C.BSTART.STD; la data, ->s0; la scales, ->s1
        BSTART.TLOAD FP32; C.B.DIMI 3, ->lb0; C.B.DIMI 2, ->lb1
        B.IOT mask=1111, last, ->t<128B>; B.IOR [s0, zero]
        BSTART.TMOV FP32; C.B.DIMI 3, ->lb0; C.B.DIMI 2, ->lb1
        B.IOT t#1, mask=1000, last; B.IOS mask=1000, ->S63<128B>
        BSTART.TLOAD FP32; B.DATR ND2M32; C.B.DIMI 3, ->lb0
        B.IOT mask=1111, last, ->u<512B>; B.IOR [s0]
        BSTART.TCMPS FP32; B.DATR GT; C.B.DIMI 3, ->lb0
        B.IOT u#1.reuse, mask=1111, last, ->m<128B>
        BSTART.TMOV FP32; B.DATR CUBE_M32; C.B.DIMI 3, ->lb0
        B.IOT u#1.reuse, mask=1111, last, ->n<1KB>
        B.ASSEMBLE 1, 0, zero, 0, 512B
        BSTART.TLOAD E4M3; B.DATR E6M2; C.B.DIMI 2, ->lb0
        B.IOT mask=1111, last, ->u<128B>; B.IOR [s1]
        BSTART.TLOAD U8; B.IOS mask=1000, ->S1<256B>
        B.ASSEMBLE 1, 0, zero, 0, 128B; B.IOR [s0]
here:   C.BSTART.STD
        .data
        .balign 4
data:   .float 0, 1.5, -2
scales: .byte 0xc0, 0xc5"""


def test_each_kind_is_shown_and_saved(pto59):
    shown = {
        "t#1": ("FP32 2x3 in 10x3, 128 bytes, mask 1111, consumed", "? ? ?"),
        "S63": ("FP32 2x3 in 10x3, 128 bytes, mask 1000", "0 1.5 -2"),
        "u#2": ("FP32 1x3 M32 in 32x3, 512 bytes, mask 1111",
                "0 1.5 -2"),
        "m#1": ("predicate 1x3 M32 in 32x4, 128 bytes, mask 1111", "0 1 0"),
        "n#1": ("FP32 1x3 M32 in 32x8, 1024 bytes, mask 1111, being assembled",
                "? ? ?"),
        "u#1": ("E6M2 1x2 in 64x2, 128 bytes, mask 1111", "1 2.5"),
    }
    said = debug(pto59, PROGRAM, "break here", "continue", "pto tiles",
                 *(f"pto tile {name}{file}" for name in shown
                   for file in ["", f" {name}.npy"]), "pto tile Sx")
    assert "two pools; Local tiles hold 1792, Shared 384" in said[2]
    assert "S1   U8 1x1 in 256x1, 256 bytes, mask 1000, being ass" in said[2]
    for text, (name, (descriptor, row)) in zip(said[3::2], shown.items()):
        lines = text.splitlines()
        assert lines[0] == f"{name}  {descriptor}" and lines[0] in said[2]
        assert lines[1].split()[1:] == row.split()
        numpy.testing.assert_array_equal(
            numpy.load(pto59.directory / f"{name}.npy")[0],
            numpy.array(row.replace("?", "nan").split(), "float32"))
    assert "S0 to S63" in said[-1]
