/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reporting, for tests that also build where there is no GLib.
 */
#ifndef PTO_TESTS_EXPECT_H
#define PTO_TESTS_EXPECT_H

#define MAX_FAILURES 20

static uint64_t checks;
static unsigned failures;

/* The arguments after @condition are printf's, and say what went wrong. */
#define EXPECT(condition, ...)                  \
    do {                                        \
        checks++;                               \
        if (!(condition)) {                     \
            printf(__VA_ARGS__);                \
            printf("\n");                       \
            if (++failures == MAX_FAILURES) {   \
                exit(EXIT_FAILURE);             \
            }                                   \
        }                                       \
    } while (0)

/* What main() returns. */
static inline int test_status(void)
{
    printf("%" PRIu64 " checks, %u failures\n", checks, failures);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
