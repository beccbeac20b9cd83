/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * System calls
 */

#define __SYSCALL_LL_E(value) (value)
#define __SYSCALL_LL_O(value) (value)
#define IPC_64 0

#define IN_REGISTER(name, value) register long name __asm__(#name) = (value)

/* The arguments are in their registers, and the first is a0. */
#define REQUEST(number, ...) __extension__({                            \
    IN_REGISTER(a7, number);                                            \
    __asm__ volatile("acrc 1" : "+r"(a0) : "r"(a7), ##__VA_ARGS__       \
                     : "memory");                                       \
    a0;                                                                 \
})

static inline long __syscall1(long number, long a)
{
    IN_REGISTER(a0, a);
    return REQUEST(number);
}

static inline long __syscall0(long number)
{
    return __syscall1(number, 0);
}

static inline long __syscall2(long number, long a, long b)
{
    IN_REGISTER(a0, a);
    IN_REGISTER(a1, b);
    return REQUEST(number, "r"(a1));
}

static inline long __syscall3(long number, long a, long b, long c)
{
    IN_REGISTER(a0, a);
    IN_REGISTER(a1, b);
    IN_REGISTER(a2, c);
    return REQUEST(number, "r"(a1), "r"(a2));
}

static inline long __syscall6(long number, long a, long b, long c, long d,
                              long e, long f)
{
    IN_REGISTER(a0, a);
    IN_REGISTER(a1, b);
    IN_REGISTER(a2, c);
    IN_REGISTER(a3, d);
    IN_REGISTER(a4, e);
    IN_REGISTER(a5, f);
    return REQUEST(number, "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5));
}

static inline long __syscall4(long number, long a, long b, long c, long d)
{
    return __syscall6(number, a, b, c, d, 0, 0);
}

static inline long __syscall5(long number, long a, long b, long c, long d,
                              long e)
{
    return __syscall6(number, a, b, c, d, e, 0);
}

#undef IN_REGISTER
#undef REQUEST
