/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Saved state between the stream and the machine
 *
 * These structures hold fields and encodings as the ISA has them, and names
 * for what it does not encode; never a row number of our tables.  Every
 * version of the format is loaded into them, and they take effect only if a
 * guest could have made them.  Their descriptions are of version 0, the only
 * one that VMSTATE_WITH_TMP loads.
 */
#ifndef PTO_SYSTEM_SAVED_H
#define PTO_SYSTEM_SAVED_H

#include "cpu.h"
#include "system/machine.h"
#include "tcg/saved-header.h"
#include "tile/state.h"

/* More fields of the same structure, which several versions have alike. */
#define VMSTATE_PTO_PART(description, state)                               \
    { .name = "part", .vmsd = &(description), .size = sizeof(state),       \
      .flags = VMS_STRUCT }

typedef struct SavedText {
    char text[UINT8_MAX + 1];
} SavedText;

extern const VMStateInfo vmstate_info_pto_text;
#define VMSTATE_PTO_TEXT(field, state) \
    VMSTATE_SINGLE(field, state, 0, vmstate_info_pto_text, SavedText)

static inline void pto_save_text(SavedText *saved, const char *text)
{
    g_strlcpy(saved->text, text, sizeof(saved->text));
}

/* The number that has this name, or -1.  Past the last, @name_of gives NULL. */
int pto_saved_number(const SavedText *name, const char *(*name_of)(unsigned));

/* machine-header.c */

extern const VMStateDescription vmstate_pto_header;
extern const VMStateDescription vmstate_pto_header_commands;
extern const VMStateDescription vmstate_pto_shared_binding;
extern const VMStateDescription vmstate_pto_tile_binding;

/* machine.c */

typedef struct SavedBlock {
    uint16_t control; /* as in EBARG0 */
    bool condition_set, target_set, request;
    bool committed; /* by the instruction at TPC, which has yet to finish */
    bool jumped;    /* to TPC, so that an interrupt may come */
    uint8_t pushed[PTO_QUEUES];
    uint64_t bpc;
    uint64_t bpcn; /* if committed, the target that an indirect start takes */
    uint16_t dimension[PTO_DIMENSIONS];
    bool has_header;
    SavedHeader header;
    PTOFrame frame;
    PTOCopy copy, fill;
} SavedBlock;

typedef struct SavedRegister {
    uint16_t address; /* in ring 0 */
    uint64_t value;
} SavedRegister;

typedef struct SavedRing {
    uint8_t count;
    SavedRegister registers[UINT8_MAX]; /* those that are not 0 */
    bool saved, made;
    SavedBlock block;
} SavedRing;

typedef struct SavedPE {
    PTOCPU *parent;
    SavedBlock block;
    SavedText wait;
    SavedRing rings[PTO_RINGS];
} SavedPE;

extern const VMStateDescription vmstate_pto_frame;
extern const VMStateDescription vmstate_pto_copy;
extern const VMStateDescription vmstate_pto_system_registers;

int pto_pe_pre_load(void *opaque);
int pto_pe_post_load(void *opaque, int version);

/*
 * machine-descriptor.c.  A saved descriptor's layout is the Layout code of
 * B.DATR that converts ND to it.
 */

extern const VMStateDescription vmstate_pto_descriptor;

void pto_save_tile(PTOTile *saved, const PTOTile *tile);

/* Makes a saved descriptor a tile's.  False if there can be no such tile. */
bool pto_restore_tile(const PTOTileRelease *release, PTOTile *tile,
                      unsigned size_code);

/* How many bytes of a tile's buffer are saved. */
size_t pto_saved_bytes(const PTOTile *tile);

/* machine-tiles.c */

typedef struct SavedFault {
    SavedText rule, values;
    bool illegal;
    uint64_t address;
} SavedFault;

typedef struct SavedAssembly {
    uint8_t cells[PTO_LOCAL_CELLS / 8]; /* a bit for each that is written */
    uint16_t lines; /* how many valid rows or columns the parts have had */
} SavedAssembly;

typedef struct SavedFile {
    PTOTileFile *parent;
    PTOTile tiles[PTO_LOCAL_TILES];
    uint8_t newest[PTO_HANDS]; /* 0 since version 2 */
    uint16_t peak_count;
    uint32_t peaks[PTO_MAX_PEAKS];
    SavedText meeting;
    SavedHeader header; /* if the PE is waiting */
    SavedFault fault;   /* if it has yet to take a collective's fault */
    SavedAssembly assemblies[PTO_LOCAL_TILES]; /* of the open tiles */
} SavedFile;

/* Of a PTOTileFile.  It must follow env->wait in the stream. */
extern const VMStateDescription vmstate_pto_tiles;

extern const VMStateInfo vmstate_info_pto_local_elements;

#define VMSTATE_PTO_LOCAL_ELEMENTS()                  \
    VMSTATE_BUFFER_UNSAFE_INFO(tiles, PTOTileFile, 0, \
                               vmstate_info_pto_local_elements, 0)

bool pto_file_is_waiting(void *opaque, int version);
bool pto_file_has_faulted(void *opaque, int version);
int pto_file_pre_load(void *opaque);
int pto_file_post_load(void *opaque, int version);

/* machine-shared.c */

typedef struct SavedCore {
    PTOCoreTiles *parent;
    PTOSharedTile shared[PTO_SHARED_TILES];
} SavedCore;

extern const VMStateDescription vmstate_pto_shared;
extern const VMStateInfo vmstate_info_pto_shared_elements;

#define VMSTATE_PTO_SHARED_ELEMENTS()                   \
    VMSTATE_BUFFER_UNSAFE_INFO(shared, PTOCoreTiles, 0, \
                               vmstate_info_pto_shared_elements, 0)
#define VMSTATE_PTO_CAPACITY()                   \
    VMSTATE_UINT32_EQUAL(capacity, PTOCoreTiles, \
                         "The state was saved with another tile-capacity")

int pto_core_pre_load(void *opaque);
int pto_core_post_load(void *opaque, int version);

/* machine-v1.c */
extern const VMStateDescription vmstate_pto_pe_v1;
extern const VMStateDescription vmstate_pto_tiles_v1;

#endif
