/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What TIMG2COL_GM unfolds, for the tile headers of C and of C++
 */
#ifndef PTO_TILE_WINDOW_H
#define PTO_TILE_WINDOW_H

/* A row of the result is one place of the kernel, and a column one term. */
typedef struct pto_window {
    unsigned short height, width, channels;
    unsigned char kernel_height, kernel_width;
    unsigned char pad_top, pad_left, pad_bottom, pad_right;
    /* From 1 to 31, and from 1 to 63. Zero stands for 1. */
    unsigned char row_dilation, column_dilation, row_stride, column_stride;
    /* Of the whole result, where the tile's part of it starts. */
    unsigned first_row, first_column;
} pto_window;

#define PTO__AT(shift, value) ((unsigned long)(value) << (shift))

/* One that is too large gives 0, which the operation refuses. */
static __inline__ unsigned long pto__step(unsigned value, int bits)
{
    return value >> bits ? 0 : value + !value;
}

static __inline__ long pto__window_word(pto_window w, int number)
{
    switch (number) {
    case 0:
        return w.height | PTO__AT(16, w.width) | PTO__AT(32, w.channels) |
               PTO__AT(48, w.kernel_height) | PTO__AT(56, w.kernel_width);
    case 1:
        return w.pad_top | PTO__AT(8, w.pad_left) | PTO__AT(16, w.pad_bottom) |
               PTO__AT(24, w.pad_right) | pto__step(w.row_dilation, 5) << 32 |
               pto__step(w.column_dilation, 5) << 37 |
               pto__step(w.row_stride, 6) << 42 |
               pto__step(w.column_stride, 6) << 48;
    default:
        return w.first_row | PTO__AT(32, w.first_column);
    }
}

#endif
