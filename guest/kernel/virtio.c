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
    MAGIC = 0x00 / 4,
    VERSION = 0x04 / 4,
    DEVICE_ID = 0x08 / 4,
    DEVICE_FEATURES = 0x10 / 4,
    DEVICE_FEATURES_SELECT = 0x14 / 4,
    DRIVER_FEATURES = 0x20 / 4,
    DRIVER_FEATURES_SELECT = 0x24 / 4,
    LEGACY_PAGE_SIZE = 0x28 / 4,
    QUEUE_SELECT = 0x30 / 4,
    QUEUE_NUM_MAX = 0x34 / 4,
    QUEUE_NUM = 0x38 / 4,
    LEGACY_QUEUE_ALIGN = 0x3c / 4,
    LEGACY_QUEUE_PAGE = 0x40 / 4,
    QUEUE_READY = 0x44 / 4,
    QUEUE_NOTIFY = 0x50 / 4,
    INTERRUPT_STATUS = 0x60 / 4,
    INTERRUPT_ACK = 0x64 / 4,
    STATUS = 0x70 / 4,
    QUEUE_DESCRIPTORS = 0x80 / 4,
    QUEUE_AVAILABLE = 0x90 / 4,
    QUEUE_USED = 0xa0 / 4,
    CONFIG_GENERATION = 0xfc / 4,
    DISK_SECTORS = 0x100 / 4,
};

#define VIRT 0x74726976

enum { LEGACY = 1, MODERN = 2 };
enum { ID_DISK = 2, ID_RANDOM = 4 };
enum {
    ACKNOWLEDGE = 1, DRIVER = 2, DRIVER_OK = 4, FEATURES_OK = 8,
    NEEDS_RESET = 64, FAILED = 128,
};
enum { BUFFER_USED = 1, CONFIG_CHANGED = 2 };
enum { HAS_NEXT = 1, DEVICE_WRITES = 2 };
enum { NO_NOTIFY = 1 };

#define DISK_READ_ONLY (1ull << 5)
#define VERSION_1 (1ull << 32)
/* The board has no IOMMU, and the rings' counts are atomic, so both are met. */
#define ACCESS_PLATFORM (1ull << 33)
#define ORDER_PLATFORM (1ull << 36)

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
        _Atomic uint16_t flags, count;
        struct {
            uint32_t first, size;
        } ring[QUEUE_SIZE];
    } used;

    volatile uint32_t *registers;
    bool legacy;
    uint64_t features;
    unsigned interrupt;
    Task *user;
} Device;

static Device disk, random_source;

/* Accepts what is offered of @understood. False if the device wants more. */
static bool negotiate(Device *device, uint64_t understood)
{
    volatile uint32_t *registers = device->registers;
    unsigned words = device->legacy ? 1 : 2;

    device->features = 0;
    for (unsigned n = 0; n < words; n++) {
        registers[DEVICE_FEATURES_SELECT] = n;
        device->features |= (uint64_t)registers[DEVICE_FEATURES] << 32 * n;
    }
    device->features &= understood;
    for (unsigned n = 0; n < words; n++) {
        registers[DRIVER_FEATURES_SELECT] = n;
        registers[DRIVER_FEATURES] = device->features >> 32 * n;
    }
    if (device->legacy) {
        return true;
    }
    if (!(device->features & VERSION_1)) {
        return false;
    }
    registers[STATUS] |= FEATURES_OK;
    return registers[STATUS] & FEATURES_OK;
}

static void write_address(volatile uint32_t *pair, const void *address)
{
    pair[0] = (uintptr_t)address;
    pair[1] = (uintptr_t)address >> 32;
}

static bool set_up_queue(Device *device)
{
    volatile uint32_t *registers = device->registers;

    if (device->legacy) {
        registers[LEGACY_PAGE_SIZE] = PAGE_SIZE;
    }
    registers[QUEUE_SELECT] = 0;
    if (registers[device->legacy ? LEGACY_QUEUE_PAGE : QUEUE_READY] ||
        registers[QUEUE_NUM_MAX] < QUEUE_SIZE) {
        return false;
    }
    registers[QUEUE_NUM] = QUEUE_SIZE;
    if (device->legacy) {
        registers[LEGACY_QUEUE_ALIGN] = PAGE_SIZE;
        registers[LEGACY_QUEUE_PAGE] = (uintptr_t)device / PAGE_SIZE;
    } else {
        write_address(&registers[QUEUE_DESCRIPTORS], device->descriptors);
        write_address(&registers[QUEUE_AVAILABLE], &device->available);
        write_address(&registers[QUEUE_USED], &device->used);
        registers[QUEUE_READY] = 1;
    }
    return true;
}

/* The steps of "Device Initialization" in the specification. */
static bool start(Device *device, volatile uint32_t *registers, unsigned slot,
                  uint64_t features)
{
    device->registers = registers;
    device->legacy = registers[VERSION] == LEGACY;
    device->interrupt = board_number("virtio_mmio", slot, "interrupts", 1);

    registers[STATUS] = 0;
    while (registers[STATUS]) {
        continue;
    }
    registers[STATUS] |= ACKNOWLEDGE;
    registers[STATUS] |= DRIVER;
    features |= VERSION_1 | ACCESS_PLATFORM | ORDER_PLATFORM;
    if (!negotiate(device, features) || !set_up_queue(device)) {
        registers[STATUS] |= FAILED;
        device->registers = NULL;
        report("the virtio device in slot %u cannot be used\n", slot);
        return false;
    }
    registers[STATUS] |= DRIVER_OK;
    return true;
}

/* The disk may be resized at any time, even between the two words. */
static uint64_t disk_sectors(void)
{
    volatile uint32_t *registers = disk.registers;
    uint64_t sectors = UINT64_MAX, before;

    do {
        before = disk.legacy ? sectors : registers[CONFIG_GENERATION];
        sectors = registers[DISK_SECTORS];
        sectors |= (uint64_t)registers[DISK_SECTORS + 1] << 32;
    } while (before != (disk.legacy ? sectors : registers[CONFIG_GENERATION]));
    return sectors;
}

static void probe(volatile uint32_t *registers, unsigned slot)
{
    uint32_t id;

    if (registers[MAGIC] != VIRT ||
        (registers[VERSION] != LEGACY && registers[VERSION] != MODERN)) {
        return;
    }
    id = registers[DEVICE_ID];
    if (id == ID_DISK && !disk.registers &&
        start(&disk, registers, slot, DISK_READ_ONLY)) {
        report("a disk of %lu sectors\n", disk_sectors());
    } else if (id == ID_RANDOM && !random_source.registers &&
               start(&random_source, registers, slot, 0)) {
        report("a source of random bytes\n");
    }
}

void virtio_init(void)
{
    uintptr_t base;

    for (unsigned slot = 0;
         (base = board_number("virtio_mmio", slot, "reg", 2)); slot++) {
        probe((void *)base, slot);
    }
}

static void acknowledge(Device *device, uint64_t pending)
{
    if (device->registers && pending >> device->interrupt & 1) {
        device->registers[INTERRUPT_ACK] = device->registers[INTERRUPT_STATUS] &
                                           (BUFFER_USED | CONFIG_CHANGED);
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
    if (device->registers[STATUS] & NEEDS_RESET) {
        return -EIO;
    }
    if (!device->user) {
        device->user = current_task();
        for (unsigned i = 0; i < count; i++) {
            device->descriptors[i] = parts[i];
            device->descriptors[i].flags |= i + 1 < count ? HAS_NEXT : 0;
            device->descriptors[i].next = i + 1;
        }
        device->available.count++;
        if (!(device->used.flags & NO_NOTIFY)) {
            device->registers[QUEUE_NOTIFY] = 0;
        }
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

    if (disk.registers && !disk.user) {
        /* The specification forbids a driver to send either. */
        if (sector >= disk_sectors()) {
            return -EIO;
        }
        if (write && (disk.features & DISK_READ_ONLY)) {
            return -EROFS;
        }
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
