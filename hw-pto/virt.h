/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The PTO virt board
 */
#ifndef HW_PTO_VIRT_H
#define HW_PTO_VIRT_H

#include "qemu/units.h"
#include "hw/boards.h"
#include "host/host.h"
#include "loader/image.h"
#include "loader/sizes.h"
#include "isa/isa.h"

#define TYPE_PTO_VIRT_MACHINE MACHINE_TYPE_NAME("virt")
OBJECT_DECLARE_SIMPLE_TYPE(PTOVirtState, PTO_VIRT_MACHINE)

#define VIRT_MAX_CPUS PTO_MAX_PES
#define VIRT_VIRTIO_SLOTS 4
#define VIRT_VIRTIO_STRIDE 0x200

/* In the order of their addresses. */
enum {
    VIRT_CONSOLE,
    VIRT_FINISHER,
    VIRT_DOORBELL,
    VIRT_ROM,
    VIRT_VIRTIO,
    VIRT_DEVICES
};

enum {
    VIRT_CONSOLE_IRQ = 4,
    VIRT_DOORBELL_IRQ = 5,
    VIRT_VIRTIO_IRQ = 8,
};

enum { VIRT_FIRMWARE, VIRT_KERNEL, VIRT_INITRD, VIRT_IMAGES };

/* The pages that each device takes from RAM. */
extern const MemMapEntry pto_virt_memmap[VIRT_DEVICES];

/* Where the images and stacks were put. A size of 0 means none. */
typedef struct PTOBootInfo {
    uint64_t reset_pc;
    uint64_t kernel_entry;
    MemMapEntry stacks;
    MemMapEntry initrd;
    GArray *zero_filled, *free_ram; /* MemMapEntry */
} PTOBootInfo;

struct PTOVirtState {
    MachineState parent_obj;

    MemoryRegion rom;
    GArray *usable_ram; /* MemMapEntry: RAM less the devices, ascending */
    PTOImage *images[VIRT_IMAGES];
    PTOIsa isa;
    PTOBootInfo boot;
    PTOHostOptions host;
    Notifier machine_done;

    uint32_t tile_capacity;
    unsigned syscall_register;
    uint64_t stack_size; /* or 0 */
    bool isa_check;
    bool lockstep;
    bool has_virtio; /* none can be plugged in later */
};

/* defaults.c: open the images, and follow them where nothing is @given. */
bool pto_virt_choose_defaults(MachineState *ms, const QDict *given,
                              Error **errp);
uint64_t pto_virt_stack_size(PTOVirtState *s);
/* Whether -kernel is a program of another compiler's, with Linux's ABI. */
bool pto_virt_runs_process(PTOVirtState *s);

/* boot.c: load the images and the ROM, and start the PEs at each reset. */
bool pto_virt_boot(PTOVirtState *s, Error **errp);
bool pto_virt_is_ram(PTOVirtState *s, hwaddr base, uint64_t size);
/* Leaves alone the pages that are zero, so that they cost the host nothing. */
void pto_virt_clear_ram(hwaddr base, uint64_t size);

/* fdt.c: describe the board and s->boot in at most @limit bytes. */
void *pto_virt_fdt(PTOVirtState *s, size_t limit, Error **errp);

#endif
