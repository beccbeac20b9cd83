/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "pthread_impl.h"

int __set_thread_area(void *pointer)
{
    __asm__ volatile("ssrset %0, THREAD_PTR" : : "r"(pointer) : "memory");
    return 0;
}
