/* SPDX-License-Identifier: GPL-2.0-or-later */
#define NOINLINE __attribute__((noinline))

/* In main: the status is the line that failed. */
#define EXPECT(condition)    \
    do {                     \
        if (!(condition)) {  \
            return __LINE__; \
        }                    \
    } while (0)
