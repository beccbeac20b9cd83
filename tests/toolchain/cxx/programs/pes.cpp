/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What several PEs share, and what each has of its own
 */
#include <atomic>
#include <barrier>
#include <cassert>
#include <condition_variable>
#include <cstdio>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <pto/sys.h>

using namespace std;
using namespace chrono_literals;

constexpr int ROUNDS = 300;

static atomic<int> statics, locals, caught;

struct Slow {
    int value = 0;
    Slow()
    {
        statics++;
        this_thread::sleep_for(2ms);
        value = 42;
    }
};

struct Own {
    string name = "PE " + to_string(pto_pe_id());
    Own() { locals++; }
    ~Own() { printf("%s ends\n", name.c_str()); }
};

static thread_local Own own;
static const auto shared = make_shared<int>(5);
static mutex plain;
static recursive_mutex nested;
static timed_mutex timed;
static condition_variable changed;
static once_flag once;
static barrier<> meeting(4);
static int total, nested_total, turn, calls;

static void work(void *)
{
    int pe = pto_pe_id();

    meeting.arrive_and_wait();
    static Slow slow;
    assert(slow.value == 42);
    call_once(once, [] { calls += Slow().value; });

    for (int i = 0; i < ROUNDS; i++) {
        try {
            try {
                auto copy = shared;
                throw runtime_error(own.name);
            } catch (...) {
                /* Each PE now has an exception of its own in hand. */
                if (i % 100 == 0) {
                    pto_barrier();
                }
                throw;
            }
        } catch (const exception &error) {
            caught += error.what() == "PE " + to_string(pe);
        }
        lock_guard outer(nested), inner(nested);
        nested_total++;
    }
    for (int i = 0; i < ROUNDS; i++) {
        unique_lock lock(plain);
        changed.wait(lock, [&] { return turn == pe; });
        turn = (turn + 1) % 4;
        total += pe;
        changed.notify_all();
    }
    assert(!timed.try_lock_for(1ms));
}

int main()
{
    timed.lock();
    pto_run_on_all_pes(work, nullptr);
    timed.unlock();
    printf("%d statics, %d locals, %d caught, %d %d %d, %ld owner, %u PEs\n",
           statics.load(), locals.load(), caught.load(), total, nested_total,
           calls, shared.use_count(), thread::hardware_concurrency());
}
