/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The general queues (HL.Q*), which all PEs share. An address only names one.
 */
#include "qemu/osdep.h"
#include "qemu/lockable.h"
#include "cpu.h"
#include "tcg/gqm.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "migration/vmstate.h"
#include "pe/checker.h"
#include "system/reset.h"

#define QUEUES 256
#define CAPACITY_BITS 10
#define MAX_CAPACITY (BIT(CAPACITY_BITS) - 1)

FIELD(RESULT, STATUS, 62, 2)

typedef enum { DONE, NOT_NOW, NO_QUEUE } Status;

typedef struct Queue {
    uint64_t address;
    uint16_t capacity, count, head;
    bool suspended;
    uint64_t entries[MAX_CAPACITY];
} Queue;

typedef struct Queues {
    QemuMutex lock;
    int32_t used;
    Queue queue[QUEUES];
} Queues;

static Queues gqm;

static uint64_t result(uint64_t value, Status status)
{
    return FIELD_DP64(value, RESULT, STATUS, status);
}

static Queue *find(uint64_t address)
{
    for (int i = 0; i < gqm.used; i++) {
        if (gqm.queue[i].address == address) {
            return &gqm.queue[i];
        }
    }
    return NULL;
}

/* False if there is no room for another queue. */
static bool manage(uint64_t address, uint16_t capacity, unsigned actions,
                   uint64_t *outcome)
{
    Queue *queue;

    QEMU_LOCK_GUARD(&gqm.lock);
    queue = find(address);
    if (actions & PTO_QMT_INIT) {
        if (!queue && gqm.used == QUEUES) {
            return false;
        }
        queue = queue ? queue : &gqm.queue[gqm.used++];
        *queue = (Queue) { .address = address, .capacity = capacity };
        *outcome = result(capacity * sizeof(uint64_t), DONE);
    } else if (queue) {
        *outcome = result(queue->capacity - queue->count, DONE);
    } else {
        *outcome = result(0, NOT_NOW);
        return true;
    }
    if (actions & (PTO_QMT_SUSPEND | PTO_QMT_RESTORE)) {
        queue->suspended = actions & PTO_QMT_SUSPEND;
    }
    return true;
}

uint64_t helper_qmt(CPUPTOState *env, uint64_t address, uint64_t capacity,
                    uint32_t actions)
{
    uint64_t outcome;

    if (!manage(address, capacity & MAX_CAPACITY, actions, &outcome)) {
        pto_raise_here(env, PTO_TRAP_ILLEGAL_INST, GETPC(),
                       "all %d general queues are in use", QUEUES);
    }
    return outcome;
}

uint64_t helper_qpush(uint64_t address, uint64_t value, uint32_t at_head)
{
    uint64_t *entry;
    Queue *queue;

    QEMU_LOCK_GUARD(&gqm.lock);
    queue = find(address);
    if (!queue) {
        return result(0, NO_QUEUE);
    }
    if (queue->suspended || queue->count == queue->capacity) {
        return result(queue->capacity - queue->count, NOT_NOW);
    }
    if (at_head) {
        queue->head = (queue->head + queue->capacity - 1) % queue->capacity;
        entry = &queue->entries[queue->head];
    } else {
        entry = &queue->entries[(queue->head + queue->count) % queue->capacity];
    }
    *entry = value;
    if (unlikely(pto_checking)) {
        pto_checker_send(cpu_env(current_cpu), entry);
    }
    queue->count++;
    return result(queue->capacity - queue->count, DONE);
}

/* The entry in the low half, the result in the high. */
Int128 helper_qpop(uint64_t address)
{
    Queue *queue;
    uint64_t value;

    QEMU_LOCK_GUARD(&gqm.lock);
    queue = find(address);
    if (!queue || !queue->count) {
        return int128_make128(0, result(0, queue ? NOT_NOW : NO_QUEUE));
    }
    value = queue->entries[queue->head];
    if (unlikely(pto_checking)) {
        pto_checker_receive(cpu_env(current_cpu), &queue->entries[queue->head]);
    }
    queue->head = (queue->head + 1) % queue->capacity;
    queue->count--;
    return int128_make128(value, result(queue->count, DONE));
}

#ifndef CONFIG_USER_ONLY

static bool queue_valid(void *opaque, int version)
{
    const Queue *queue = opaque;

    return queue->capacity <= MAX_CAPACITY && queue->count <= queue->capacity &&
           queue->head < MAX(queue->capacity, 1);
}

static const VMStateDescription vmstate_queue = {
    .name = "pto-gqm/queue",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(address, Queue),
        VMSTATE_UINT16(capacity, Queue),
        VMSTATE_UINT16(count, Queue),
        VMSTATE_UINT16(head, Queue),
        VMSTATE_BOOL(suspended, Queue),
        VMSTATE_VALIDATE("queue fits its capacity", queue_valid),
        VMSTATE_UINT64_ARRAY(entries, Queue, MAX_CAPACITY),
        VMSTATE_END_OF_LIST()
    },
};

static bool count_valid(void *opaque, int version)
{
    const Queues *queues = opaque;

    return queues->used >= 0 && queues->used <= QUEUES;
}

static const VMStateDescription vmstate_gqm = {
    .name = "pto-gqm",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_INT32(used, Queues),
        VMSTATE_VALIDATE("number of queues", count_valid),
        VMSTATE_STRUCT_VARRAY_INT32(queue, Queues, used, 1, vmstate_queue,
                                    Queue),
        VMSTATE_END_OF_LIST()
    },
};

static void reset(void *opaque)
{
    gqm.used = 0;
}

#endif

void pto_gqm_init(void)
{
    qemu_mutex_init(&gqm.lock);
#ifndef CONFIG_USER_ONLY
    qemu_register_reset(reset, NULL);
    vmstate_register(NULL, 0, &vmstate_gqm, &gqm);
#endif
}
