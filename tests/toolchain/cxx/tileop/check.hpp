/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Inputs that test_tileop.py knows too, and results printed for it. With
 * RAGGED, every valid region is dynamic, in a larger tile.
 */
#include <common/pto_tileop.hpp>

#define NOINLINE __attribute__((noinline))

constexpr int PITCH = 256;

template <class E> using Grid = global_tensor<E, RowMajor<80, PITCH>>;

template <class E, int R, int C, Location Where = Location::Vec> auto blank()
{
#ifdef RAGGED
    static volatile int rows = R, columns = C;
    constexpr int room = C == 256 ? C : C + 2;

    return Tile<Where, E, R + 1, room, BLayout::RowMajor, -1, -1>(rows,
                                                                  columns);
#else
    return Tile<Where, E, R, 2 * C, BLayout::RowMajor, R, C>();
#endif
}

/* From 1 to 13, less the offset. */
template <class E> NOINLINE E *numbers(int seed, int offset = 0, int rows = 80)
{
    static E grid[80 * PITCH];

    for (int i = 0; i < rows * 80; i++) {
        int r = i / 80, c = i % 80;

        grid[r * PITCH + c] =
            E((r * 7 + c * 5 + r * c + seed * 3) % 13 + 1 - offset);
    }
    return grid;
}

template <class E, int R, int C, Location Where = Location::Vec>
auto given(int seed, int offset = 0)
{
    auto tile = blank<E, R, C, Where>();

    TLOAD(tile, Grid<E>(numbers<E>(seed, offset, R)));
    return tile;
}

template <class E>
NOINLINE void print(const char *name, const E *grid, int rows, int columns)
{
    printf("%s %d %d", name, rows, columns);
    for (int i = 0; i < rows * columns; i++) {
        printf(" %.9g", double(grid[i / columns * PITCH + i % columns]));
    }
    puts("");
}

template <class T> void show(const char *name, const T &tile)
{
    static typename T::DType grid[80 * PITCH];

    TSTORE(Grid<typename T::DType>(grid), tile);
    print(name, grid, tile.GetValidRow(), tile.GetValidCol());
}
