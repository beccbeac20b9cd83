/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Cases in which only the C++ library orders the PEs. With no argument it
 * lists them.
 */
#include <atomic>
#include <barrier>
#include <cstdio>
#include <future>
#include <latch>
#include <map>
#include <memory>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <string>
#include <vector>
#include <pto/sys.h>

using namespace std;

constexpr int PES = 4, ROUNDS = 50;

static map<string, void (*)(int)> cases;
static int datum;
static thread_local volatile int seen;

#define CASE(name)                                                \
    static void name(int);                                        \
    static bool has_##name = cases.emplace(#name, name).second;   \
    static void name(int pe)

/* A PE that comes late finds all done, and so takes the short way. */
static void come_in_turn(int pe)
{
    for (int n = 0; n < pe * 200000; n++) {
        seen = n;
    }
}

static const auto once = make_unique<once_flag>();

CASE(called_once)
{
    come_in_turn(pe);
    call_once(*once, [] { datum = 1; });
    seen = datum;
}

CASE(called_again_after_a_throw)
{
    come_in_turn(pe);
    try {
        call_once(*once, [] { seen = ++datum < 2 ? throw 1 : 0; });
        seen = datum;
    } catch (int) {
    }
}

/* The one that is wrong: the function is the program's own code. */
CASE(race_in_what_is_called_once)
{
    static once_flag each[PES];

    call_once(each[pe], [] { datum = seen; });
}

CASE(local_static)
{
    come_in_turn(pe);
    static const vector<int> numbers(100, pe);
    seen = numbers[5];
}

struct Parts {
    int of[PES];
    ~Parts() { datum = of[0] + of[1] + of[2] + of[3]; }
};

static vector owners(PES, make_shared<Parts>());

CASE(last_owner)
{
    come_in_turn(pe);
    owners[pe]->of[pe] = 1;
    owners[pe].reset();
}

static promise<int> promised;
static const auto awaited = promised.get_future().share();

CASE(future_value)
{
    come_in_turn(pe);
    if (pe == 1) {
        datum = 1;
        promised.set_value(1);
    }
    seen = awaited.get();
    seen = datum;
}

CASE(latch_and_barrier)
{
    static latch opening(1);
    static barrier meeting(PES, []() noexcept { datum++; });

    if (!pe) {
        datum = 1;
        opening.count_down();
    }
    opening.wait();
    for (int n = 0; n < ROUNDS; n++) {
        seen = datum;
        meeting.arrive_and_wait();
    }
}

CASE(semaphore)
{
    static binary_semaphore turn(1);

    for (int n = 0; n < ROUNDS; n++) {
        turn.acquire();
        datum++;
        turn.release();
    }
}

CASE(waiting_on_an_atomic)
{
    static atomic<long> ready;

    come_in_turn(pe);
    if (pe == 1) {
        datum = 1;
        ready = 1;
        ready.notify_all();
    }
    ready.wait(0);
    seen = datum;
}

/* Once it is inlined, only -g could tell. */
#ifndef __OPTIMIZE__
CASE(one_look_through_a_reference)
{
    static int word;

    come_in_turn(pe);
    if (!pe) {
        datum = 1;
        atomic_ref(word).store(1);
    } else if (atomic_ref(word).load()) {
        seen = datum;
    }
}
#endif

CASE(readers_and_writers)
{
    static shared_mutex guard;

    for (int n = 0; n < ROUNDS; n++) {
        if (n % 5) {
            shared_lock reading(guard);
            seen = datum;
        } else {
            unique_lock writing(guard);
            datum++;
        }
    }
}

/* In lockstep this ends only if PEs give way for different times. */
CASE(locks_in_either_order)
{
    static mutex both[2];

    for (int n = 0; n < ROUNDS; n++) {
        scoped_lock lock(both[pe % 2], both[1 - pe % 2]);
        datum++;
    }
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        pto_run_on_all_pes(
            [](void *name) { cases.at((char *)name)(pto_pe_id()); }, argv[1]);
        return 0;
    }
    for (const auto &each : cases) {
        puts(each.first.c_str());
    }
}
