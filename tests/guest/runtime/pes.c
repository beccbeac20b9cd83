/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * All PEs at once in the barrier, stdio, malloc and their own variables
 */
#include <assert.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <pto/sys.h>

#define TURNS 20
#define BLOCKS 30

static _Thread_local int turn = -1;
static _Thread_local _Alignas(64) char zeros[100];

static char *blocks[PTO_MAX_PES][BLOCKS];

static size_t size_of(unsigned pe, int block)
{
    return 1 + (pe * 131 + block * 37 + turn) % 500;
}

static void work(void *calls)
{
    unsigned self = pto_pe_id(), next = (self + 1) % pto_pe_count();

    assert((uintptr_t)zeros % 64 == 0 && zeros[99] == ++turn);
    zeros[99]++;
    atomic_fetch_add((atomic_uint *)calls, 1);
    printf("PE %u is thread %u of core %u, turn %.0f\n", self, pto_thread_id(),
           pto_core_id(), (double)turn);
    for (int i = 0; i < BLOCKS; i++) {
        blocks[self][i] = memset(malloc(size_of(self, i)), self,
                                 size_of(self, i));
    }
    errno = self;

    pto_barrier();
    assert(errno == self);
    assert(*(atomic_uint *)calls == (turn + 1) * pto_pe_count());
    for (int i = 0; i < BLOCKS; i++) {
        char *block = blocks[next][i];

        assert(block[0] == next && block[size_of(next, i) - 1] == next);
        free(block);
    }
}

int main(void)
{
    atomic_uint calls = 0;

    pto_barrier();
    for (int i = 0; i < TURNS; i++) {
        pto_run_on_all_pes(work, &calls);
    }
    printf("%u PEs\n", calls / TURNS);
}
