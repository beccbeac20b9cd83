/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A disk and a source of random bytes on virtio-mmio, legacy or version 1.
 * Each serves one task at a time.
 */
#include <stdatomic.h>
#include "kernel.h"

#define QUEUE_SIZE 4
#define PAGE_SIZE 4096

/* The registers, as indices of 32-bit words. */
enum {
    VERSION = 0x04 / 4,
    DEVICE_ID = 0x08 / 4,
    DRIVER_FEATURES = 0x20 / 4,
    DRIVER_FEATURES_SELECT = 0x24 / 4,
    LEGACY_PAGE_SIZE = 0x28 / 4,
    QUEUE_NUM = 0x38 / 4,
    LEGACY_QUEUE_PAGE = 0x40 / 4,
    QUEUE_READY = 0x44 / 4,
    QUEUE_NOTIFY = 0x50 / 4,
    INTERRUPT_STATUS = 0x60 / 4,
    INTERRUPT_ACK = 0x64 / 4,
    STATUS = 0x70 / 4,
    QUEUE_DESCRIPTORS = 0x80 / 4,
    QUEUE_AVAILABLE = 0x90 / 4,
    QUEUE_USED = 0xa0 / 4,
    DISK_SECTORS = 0x100 / 4,
};

enum { LEGACY = 1 };
enum { ID_DISK = 2, ID_RANDOM = 4 };
enum { ACKNOWLEDGE = 1, DRIVER = 2, DRIVER_OK = 4, FEATURES_OK = 8 };
enum { HAS_NEXT = 1, DEVICE_WRITES = 2 };

typedef struct Descriptor {
    const void *address;
    uint32_t size;
    uint16_t flags, next;
} Descriptor;

typedef struct Device {
    /* In the legacy layout. A request always starts at descriptor 0. */
    _Alignas(PAGE_SIZE) Descriptor descriptors[QUEUE_SIZE];
    struct {
        uint16_t flags;
        _Atomic uint16_t count;
        uint16_t ring[QUEUE_SIZE];
    } available;
    _Alignas(PAGE_SIZE) struct {
        uint16_t flags;
        _Atomic uint16_t count;
        struct {
            uint32_t first, size;
        } ring[QUEUE_SIZE];
    } used;

    volatile uint32_t *registers;
    unsigned interrupt;
    Task *user;
} Device;

static Device disk, random_source;

static void start(Device *device, volatile uint32_t *registers, unsigned slot)
{
    device->registers = registers;
    device->interrupt = board_number("virtio_mmio", slot, "interrupts", 1);

    registers[STATUS] = ACKNOWLEDGE | DRIVER;
    if (registers[VERSION] == LEGACY) {
        registers[LEGACY_PAGE_SIZE] = PAGE_SIZE;
        registers[QUEUE_NUM] = QUEUE_SIZE;
        registers[LEGACY_QUEUE_PAGE] = (uintptr_t)device / PAGE_SIZE;
    } else {
        /* Feature 32 is version 1 itself. */
        registers[DRIVER_FEATURES_SELECT] = 1;
        registers[DRIVER_FEATURES] = 1;
        registers[STATUS] |= FEATURES_OK;
        registers[QUEUE_NUM] = QUEUE_SIZE;
        registers[QUEUE_DESCRIPTORS] = (uintptr_t)device->descriptors;
        registers[QUEUE_AVAILABLE] = (uintptr_t)&device->available;
        registers[QUEUE_USED] = (uintptr_t)&device->used;
        registers[QUEUE_READY] = 1;
    }
    registers[STATUS] |= DRIVER_OK;
}

void virtio_init(void)
{
    for (unsigned slot = 0;; slot++) {
        volatile uint32_t *registers =
            (void *)board_number("virtio_mmio", slot, "reg", 2);

        if (!registers) {
            return;
        }
        if (registers[DEVICE_ID] == ID_DISK && !disk.registers) {
            start(&disk, registers, slot);
            report("a disk of %lu sectors\n", registers[DISK_SECTORS] |
                   (uint64_t)registers[DISK_SECTORS + 1] << 32);
        } else if (registers[DEVICE_ID] == ID_RANDOM &&
                   !random_source.registers) {
            start(&random_source, registers, slot);
            report("a source of random bytes\n");
        }
    }
}

static void acknowledge(Device *device, uint64_t pending)
{
    if (device->registers && pending >> device->interrupt & 1) {
        device->registers[INTERRUPT_ACK] = device->registers[INTERRUPT_STATUS];
        task_wake_all(device);
    }
}

void virtio_interrupt(uint64_t pending)
{
    acknowledge(&disk, pending);
    acknowledge(&random_source, pending);
}

/*
 * Send a request if the device is free. Gives the bytes that the device wrote,
 * once the task that sent it comes back and finds it done.
 */
static long request(Device *device, const Descriptor *parts, unsigned count)
{
    if (!device->registers) {
        return -ENODEV;
    }
    if (!device->user) {
        device->user = current_task();
        for (unsigned i = 0; i < count; i++) {
            device->descriptors[i] = parts[i];
            device->descriptors[i].flags |= i + 1 < count ? HAS_NEXT : 0;
            device->descriptors[i].next = i + 1;
        }
        device->available.count++;
        device->registers[QUEUE_NOTIFY] = 0;
    }
    if (device->user != current_task() ||
        device->used.count != device->available.count) {
        return task_block(device);
    }
    device->user = NULL;
    task_wake_all(device);
    return device->used.ring[(device->used.count - 1u) % QUEUE_SIZE].size;
}

long disk_transfer(void *buffer, uint64_t sector, bool write)
{
    static struct {
        uint32_t write, reserved;
        uint64_t sector;
    } header;
    static uint8_t failed;
    const Descriptor parts[] = {
        { .address = &header, .size = sizeof(header) },
        { .address = buffer, .size = SECTOR_SIZE,
          .flags = write ? 0 : DEVICE_WRITES },
        { .address = &failed, .size = 1, .flags = DEVICE_WRITES },
    };
    long result;

    if (!disk.user) {
        header.write = write;
        header.sector = sector;
    }
    result = request(&disk, parts, 3);
    return result < 0 ? result : failed ? -EIO : 0;
}

long random_fill(void *buffer, size_t size)
{
    const Descriptor part = {
        .address = buffer, .size = size, .flags = DEVICE_WRITES,
    };

    return size ? request(&random_source, &part, 1) : 0;
}
