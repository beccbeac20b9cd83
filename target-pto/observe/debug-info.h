/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the guest's ELF files say about its code. For any thread.
 */
#ifndef PTO_OBSERVE_DEBUG_INFO_H
#define PTO_OBSERVE_DEBUG_INFO_H

#include "isa/scalar.h"
#include "pe/code.h"

/* The most calls inlined in each other that are told apart. */
#define PTO_MAX_INLINED 32

/* The strings last for ever. What is not known is NULL. */
typedef struct PTOSourceLine {
    const char *function, *file;
    unsigned line;
    const char *symbol; /* of a function of C++ */
} PTOSourceLine;

typedef struct PTOSaved {
    enum {
        PTO_SAVED_NOWHERE, /* the register still has its value */
        PTO_SAVED_IN_FRAME,
        PTO_SAVED_IN_GPR,
        PTO_SAVED_LOST,
    } how;
    int64_t where; /* an offset from the top of the frame, or a GPR */
} PTOSaved;

/* Where the caller's registers are, at one instruction of a function. */
typedef struct PTOFrameRule {
    /* The top of the frame, which is the caller's sp, is GPR + offset. */
    unsigned base;
    int64_t offset;
    PTOSaved saved[PTO_GPRS];
    bool ignores_epilogues; /* as the LLVM fork's information does */
    bool is_signal; /* then sp is saved too, and TPC in the place of zero */
} PTOFrameRule;

/* Before the guest runs. Its DWARF is not read until it is needed. */
void pto_debug_info_add(const char *path);
/* The same for a process, whose descriptors are all the guest's. */
void pto_debug_info_map(int fd);

/* Whether there is any file that says where its code lies. */
bool pto_code_is_known(void);
bool pto_is_entry_point(uint64_t address);

/*
 * The line of @address, then that of each inlined call that led to it. Returns
 * how many there are, at least one.
 */
unsigned pto_source_lines(uint64_t address,
                          PTOSourceLine lines[PTO_MAX_INLINED]);

/* False if there is no call-frame information for @address. */
bool pto_frame_rule(uint64_t address, PTOFrameRule *rule);

/* Calls @visit for each file that has DWARF, under the lock of libdw. */
struct Dwarf;
void pto_for_each_dwarf(void (*visit)(struct Dwarf *, void *), void *opaque);

#endif
