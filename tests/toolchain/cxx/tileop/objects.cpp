/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tiles wherever a C++ program may keep an object. */
#include "check.hpp"
#include <utility>
#include <vector>

using Block = decltype(blank<int, 4, 6>());

static volatile int three = 3;
static Block global = blank<int, 4, 6>();

struct Accumulator {
    char tag = 0;
    Block sum = blank<int, 4, 6>();

    Accumulator()
    {
        TEXPANDS(sum, 0);
    }

    virtual NOINLINE void add(const Block &more)
    {
        TADD(sum, sum, more);
    }
};

static NOINLINE Block doubled(Block tile)
{
    TADD(tile, tile, tile);
    return tile;
}

static NOINLINE void show_sum(const char *name, const Block &a, const Block &b)
{
    Block sum = blank<int, 4, 6>();

    TADD(sum, a, b);
    show(name, sum);
}

static NOINLINE void power(Block &d, const Block &a, int n)
{
    Block less = a;

    if (n == 1) {
        d = a;
    } else {
        power(less, a, n - 1);
        TMUL(d, less, a);
    }
}

static NOINLINE void exchange(Block &a, Block &b)
{
    std::swap(a, b);
}

static NOINLINE void throw_at(int n)
{
    if (n == three) {
        throw n;
    }
}

static void unwinding()
{
    Block count = given<int, 4, 6>(0), kept = given<int, 4, 6>(1);

    try {
        for (int n = 0;; n++) {
            throw_at(n);
            TADDS(count, count, 10);
            throw_at(-n);
        }
    } catch (int) {
        TSUB(count, count, kept);
    }
    show("caught", count);
}

int main()
{
    Block a = given<int, 4, 6>(0), b = given<int, 4, 6>(1), array[5];
    Accumulator *volatile accumulator = new Accumulator;
    std::vector<Block> vector;

    for (int n = 0; n < three + 2; n++) {
        array[n] = given<int, 4, 6>(n);
        vector.push_back(doubled(array[n]));
        accumulator->add(vector.back());
    }
    show("member", accumulator->sum);
    show("array", array[three]);
    show("vector", vector[three - 2]);
    power(global, a, three);
    show("recursion", global);
    exchange(a, b);
    show("swapped", a);
    [&](auto &d) { TSUB(d, a, b); }(three ? a : b);
    show("chosen", a);
    show_sum("passed", a, b);
    unwinding();
}
