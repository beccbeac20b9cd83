/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * <__external_threading>, on the runtime's events
 */
#include <__chrono/convert_to_timespec.h>
#include <atomic>
#include <thread>
#include <utility>
#include <pto/sys.h>

/* runtime.h, whose Event this mirrors, is C alone. */
extern "C" void __pto_wait_while(std::__libcpp_event *event, unsigned value);
extern "C" void __pto_wake(std::__libcpp_event *event);

_LIBCPP_BEGIN_NAMESPACE_STD

namespace {

/* A PE sleeps on an event or until a time, so it polls to wait for both. */
constexpr timespec POLL_INTERVAL = { 0, 100'000 };

constexpr int YIELD_BITS = 8; /* of the number of turns */

constexpr unsigned MAX_KEYS = 8;
atomic<unsigned> keys;
thread_local void *values[MAX_KEYS];

atomic_ref<unsigned> value_of(__libcpp_event *event)
{
    return atomic_ref(event->__value);
}

/* A mutex holds the id of its owner, or 0. Gives that, or 0 if it is taken. */
unsigned take(__libcpp_mutex_t *mutex)
{
    unsigned owner = 0;

    value_of(mutex).compare_exchange_strong(owner,
                                            __libcpp_thread_get_current_id());
    return owner;
}

bool take_again(__libcpp_recursive_mutex_t *mutex)
{
    if (value_of(&mutex->__mutex) != __libcpp_thread_get_current_id()) {
        return false;
    }
    mutex->__further_locks++;
    return true;
}

bool has_come(const timespec &time)
{
    timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return pair(now.tv_sec, now.tv_nsec) >= pair(time.tv_sec, time.tv_nsec);
}

}

int __libcpp_mutex_lock(__libcpp_mutex_t *mutex) noexcept
{
    while (unsigned owner = take(mutex)) {
        if (owner == __libcpp_thread_get_current_id()) {
            return EDEADLK;
        }
        __pto_wait_while(mutex, owner);
    }
    return 0;
}

bool __libcpp_mutex_trylock(__libcpp_mutex_t *mutex) noexcept
{
    return !take(mutex);
}

int __libcpp_mutex_unlock(__libcpp_mutex_t *mutex) noexcept
{
    value_of(mutex) = 0;
    __pto_wake(mutex);
    return 0;
}

int __libcpp_recursive_mutex_init(__libcpp_recursive_mutex_t *mutex)
{
    *mutex = {};
    return 0;
}

int __libcpp_recursive_mutex_lock(__libcpp_recursive_mutex_t *mutex)
{
    return take_again(mutex) ? 0 : __libcpp_mutex_lock(&mutex->__mutex);
}

bool __libcpp_recursive_mutex_trylock(__libcpp_recursive_mutex_t *mutex)
{
    return take_again(mutex) || __libcpp_mutex_trylock(&mutex->__mutex);
}

int __libcpp_recursive_mutex_unlock(__libcpp_recursive_mutex_t *mutex)
{
    if (!mutex->__further_locks) {
        return __libcpp_mutex_unlock(&mutex->__mutex);
    }
    mutex->__further_locks--;
    return 0;
}

/* A condition counts its signals. */
int __libcpp_condvar_broadcast(__libcpp_condvar_t *condition)
{
    value_of(condition)++;
    __pto_wake(condition);
    return 0;
}

int __libcpp_condvar_wait(__libcpp_condvar_t *condition,
                          __libcpp_mutex_t *mutex)
{
    unsigned signals = value_of(condition);

    __libcpp_mutex_unlock(mutex);
    __pto_wait_while(condition, signals);
    return __libcpp_mutex_lock(mutex);
}

int __libcpp_condvar_timedwait(__libcpp_condvar_t *condition,
                               __libcpp_mutex_t *mutex, timespec *end)
{
    unsigned signals = value_of(condition);
    bool is_late = false;

    __libcpp_mutex_unlock(mutex);
    while (value_of(condition) == signals && !(is_late = has_come(*end))) {
        nanosleep(&POLL_INTERVAL, nullptr);
    }
    __libcpp_mutex_lock(mutex);
    return is_late ? ETIMEDOUT : 0;
}

__libcpp_thread_id __libcpp_thread_get_current_id()
{
    return pto_pe_id() + 1;
}

/*
 * PEs that give way to each other in step, as in std::lock(), would do so for
 * ever. So each pauses for a while of its own, the same in every run.
 */
void __libcpp_thread_yield()
{
    static thread_local unsigned seed;

    seed = seed * 69069 + __libcpp_thread_get_current_id() * 0x9e3779b9;
    for (unsigned turns = seed >> (32 - YIELD_BITS); turns; turns--) {
        asm volatile("");
    }
}

void __libcpp_thread_sleep_for(const chrono::nanoseconds &time)
{
    timespec length = __convert_to_timespec<timespec>(time);

    nanosleep(&length, nullptr);
}

/* No PE ever ends, so there is no time to call the destructor. */
int __libcpp_tls_create(__libcpp_tls_key *key, void (*)(void *))
{
    *key = keys++;
    return *key < MAX_KEYS ? 0 : EAGAIN;
}

void *__libcpp_tls_get(__libcpp_tls_key key)
{
    return values[key];
}

int __libcpp_tls_set(__libcpp_tls_key key, void *value)
{
    values[key] = value;
    return 0;
}

_LIBCPP_END_NAMESPACE_STD
