/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Exceptions through each kind of frame. The host's build prints the same.
 */
#include <alloca.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <exception>
#include <new>

#define APART __attribute__((noinline))

volatile long one = 1;
volatile long sink;

struct Noisy {
    const char *name;
    long value;
    ~Noisy()
    {
        printf("~%s %ld, %d under way\n", name, value,
               std::uncaught_exceptions());
    }
};

/* Uses every register that a call keeps, so each has to be restored. */
APART long fail(long n)
{
    long a = one, b = one, c = one, d = one, e = one, f = one, g = one;
    long h = one, i = one, j = one;

    sink = rand();
    sink = a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + i * j;
    if (n > 0) {
        throw n;
    }
    return n;
}

APART void use(void *data)
{
    asm volatile("" : : "r"(data) : "memory");
}

/* Values that only the handler reads. */
APART long live_in_the_handler(long n)
{
    long a = one * 3, b = one * 5, c = one * 7, d = one * 11, e = one * 13;
    long f = one * 17, g = one * 19, h = one * 23, i = one * 29, j = one * 31;
    double x = one * 0.5;

    try {
        return fail(n);
    } catch (long) {
        printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %g\n", a, b, c, d, e, f,
               g, h, i, j, x);
        throw;
    }
}

/* A register whose constant depends on which call threw. */
APART long constants(long n)
{
    long stage = 100;

    try {
        fail(n - 2);
        stage = 200;
        fail(n - 1);
        stage = 70000;
        fail(n);
    } catch (long thrown) {
        return thrown * one < stage ? stage + one : 0;
    }
    return -1;
}

/* clang has a way of moving the stack pointer for each range of sizes. */
template <int SIZE> APART long large(long n)
{
    char room[SIZE];
    Noisy noisy { "large", n };

    use(room);
    return fail(n) + one;
}

APART long variable(long n)
{
    Noisy noisy { "variable", n };

    use(alloca(n * 100 + 16));
    return fail(n) + one;
}

APART long aligned(long n)
{
    alignas(256) Noisy noisy { "aligned", n };

    use(&noisy);
    use(alloca(n * 48 + 16));
    return fail(n) + one;
}

APART long sum(int count, ...)
{
    Noisy noisy { "variadic", 0 };
    va_list list;

    va_start(list, count);
    while (count--) {
        noisy.value += va_arg(list, long);
    }
    va_end(list);
    return fail(noisy.value) + one;
}

APART long variadic(long n)
{
    return sum(10, n, n, n, n, n, n, n, n, n, n);
}

/* The frame is made late, and is left by several ways. */
APART long late_frame(long n)
{
    if (one > 5) {
        return 4;
    }
    if (one > 4) {
        abort();
    }
    long first = fail(n - 2);
    if (__builtin_expect(first == -1, 0)) {
        return fail(n) + first;
    }
    return first ? first : fail(n);
}

APART long cases(long n)
{
    Noisy noisy { "cases", n };

    for (long i = 0;; i++) {
        try {
            switch (i) {
            case 0: noisy.value += fail(n); break;
            case 1: noisy.value *= 3; continue;
            case 2: noisy.value -= fail(n - 1); break;
            case 3: noisy.value ^= 9; break;
            case 4: noisy.value += variable(n); break;
            default: return noisy.value;
            }
        } catch (long thrown) {
            noisy.value += 10 * thrown + i;
        }
    }
}

APART long deep(long n)
{
    struct Walk {
        static APART long down(long depth, long n)
        {
            return depth ? down(depth - 1, n) * one - depth : fail(n);
        }
    };
    return Walk::down(200, n);
}

APART long through_c(long n)
{
    long values[] = { n, n, n };

    qsort(values, 3, sizeof(long), [](const void *a, const void *) {
        return (int)fail(*(const long *)a);
    });
    return 0;
}

APART long while_unwinding(long n)
{
    struct Catcher {
        ~Catcher() { printf("inner %ld\n", constants(1)); }
    } catcher;

    return fail(n);
}

APART long half_built(long n)
{
    static long next;
    struct Part {
        Noisy noisy { "part", next++ };
        Part() { fail(noisy.value - 1); }
    };

    next = n - 1;
    delete[] new Part[2];
    return 0;
}

APART long kept_for_later(long n)
{
    std::exception_ptr kept;

    try {
        fail(n);
    } catch (...) {
        kept = std::current_exception();
    }
    if (kept) {
        std::rethrow_exception(kept);
    }
    return 0;
}

APART long no_memory(long n)
{
    try {
        use(new char[n << 60]);
    } catch (const std::bad_alloc &) {
        throw -n;
    }
    return 0;
}

int main()
{
    long (*const frames[])(long) = {
        live_in_the_handler, constants, large<5000>, large<9000>, large<70000>,
        variable, aligned, variadic, late_frame, cases, deep, while_unwinding,
        half_built, kept_for_later, no_memory, through_c,
    };
    long a = one, b = one * 2, c = one * 3, d = one * 4, e = one * 5;

    for (auto frame : frames) {
        for (long n = 0; n < 4; n++) {
            try {
                printf("returned %ld\n", frame(n));
            } catch (int) {
                abort();
            } catch (long thrown) {
                a += thrown, b += a, c ^= b, d -= c, e += d;
                printf("caught %ld: %ld %ld %ld %ld %ld\n", thrown, a, b, c, d,
                       e);
            }
        }
    }
}
