/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Commands that start tasks
 */
#include <pto/tile.h>
#include "user.h"

#define PLAYERS 3
#define ROUNDS 2
#define TASKS_A_PE 2

/* Start some tasks on every PE, and wait for them all. */
static long run_everywhere(int (*function)(long))
{
    long tasks[TASKS_A_PE * MAX_PES];
    long count = call(CALL_PE_COUNT, 0, 0, 0) * TASKS_A_PE;
    long result = 0;

    for (long n = 0; n < count; n++) {
        tasks[n] = spawn(function, n, n / TASKS_A_PE);
    }
    for (long n = 0; n < count; n++) {
        if (wait_for(tasks[n])) {
            result = -EIO;
        }
    }
    return result;
}

static atomic_long turn;

/* Nothing here gives up the PE, so only the timer lets the next one play. */
static int player(long number)
{
    for (int round = 0; round < ROUNDS; round++) {
        while (turn % PLAYERS != number) {
            continue;
        }
        print("turn %ld: task %c\n", turn + 1, (int)('A' + number));
        turn++;
    }
    return 0;
}

long take_turns(unsigned long number, const char *text)
{
    long tasks[PLAYERS];

    turn = 0;
    for (int n = 0; n < PLAYERS; n++) {
        tasks[n] = spawn(player, n, 0);
    }
    for (int n = 0; n < PLAYERS; n++) {
        wait_for(tasks[n]);
    }
    return 0;
}

static struct {
    unsigned long limit;
    atomic_ulong next, found, preemptions;
} primes;

static bool is_prime(unsigned long n)
{
    for (unsigned long divisor = 2; divisor * divisor <= n; divisor++) {
        if (n % divisor == 0) {
            return false;
        }
    }
    return n > 1;
}

static int prime_finder(long number)
{
    for (unsigned long n; (n = primes.next++) < primes.limit;) {
        primes.found += is_prime(n);
    }
    primes.preemptions += call(CALL_PREEMPTIONS, 0, 0, 0);
    return 0;
}

long count_primes(unsigned long number, const char *text)
{
    long result;

    primes.limit = number;
    primes.next = primes.found = primes.preemptions = 0;
    result = run_everywhere(prime_finder);
    print("%lu primes below %lu, after %lu preemptions\n", primes.found,
          primes.limit, primes.preemptions);
    return result;
}

static int load_word(long address)
{
    return *(volatile int *)address;
}

static int move_trap_vector(long address)
{
    pto_sysreg_write(PTO_SR_OF_RING(PTO_SR_EVBASE, KERNEL_RING), address);
    return 0;
}

static int print_from(long address)
{
    return -call(CALL_WRITE, address, 1, 0);
}

static int ask_firmware(long request)
{
    return -firmware_request(request, 0, 0, 0);
}

long make_faults(unsigned long number, const char *text)
{
    static const long nowhere = 1L << 40;
    static const struct {
        const char *deed;
        int (*function)(long);
        long argument;
    } offenders[] = {
        { "loads from nowhere", load_word, nowhere },
        { "loads from an odd address", load_word, 1 },
        { "starts nowhere", (int (*)(long))nowhere, 0 },
        { "moves the trap vector", move_trap_vector, 0 },
        { "prints from nowhere", print_from, nowhere },
        { "tells the firmware to power off", ask_firmware, FIRMWARE_POWER_OFF },
        { NULL },
    };
    long pes = call(CALL_PE_COUNT, 0, 0, 0);

    for (int n = 0; offenders[n].deed; n++) {
        long task = spawn(offenders[n].function, offenders[n].argument,
                          n % pes);

        print("a task that %s ends with %ld\n", offenders[n].deed,
              wait_for(task));
    }
    return 0;
}

static atomic_int contest[MAX_PES];

enum { OPEN, RIVAL_REFUSED, OWNER_DONE };

/* Keep a sum in a tile while another task comes and goes on this PE. */
static int keep_sum(atomic_int *state)
{
    uint32_t step[4][8], sum[4][8];
    PTO_TILE(U32, 4, 8) addend, total;
    uint32_t steps = 1;

    for (unsigned i = 0; i < 32; i++) {
        step[i / 8][i % 8] = pto_pe_id() * 100 + i;
    }
    TLOAD(addend, step, sizeof(step[0]));
    TLOAD(total, step, sizeof(step[0]));
    for (; *state == OPEN || call(CALL_PREEMPTIONS, 0, 0, 0) < 3; steps++) {
        TADD(total, total, addend);
    }
    TSTORE(sum, sizeof(sum[0]), total);
    *state = OWNER_DONE;

    for (unsigned i = 0; i < 32; i++) {
        if (sum[i / 8][i % 8] != step[i / 8][i % 8] * steps) {
            return 1;
        }
    }
    print("PE%u: one task was refused the tiles, and the other's sum is "
          "right\n", pto_pe_id());
    return 0;
}

static int tile_contestant(long number)
{
    atomic_int *state = &contest[pto_pe_id()];

    if (!call(CALL_CLAIM_TILES, 0, 0, 0)) {
        return keep_sum(state);
    }
    *state = RIVAL_REFUSED;
    while (*state != OWNER_DONE) {
        continue;
    }
    return 0;
}

long use_tiles(unsigned long number, const char *text)
{
    for (int pe = 0; pe < MAX_PES; pe++) {
        contest[pe] = OPEN;
    }
    return run_everywhere(tile_contestant);
}
