/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A signal's context. The numbers of signals and flags, which are Linux's
 * generic ones, are added to this file when it is installed.
 */
#if defined(_XOPEN_SOURCE) || defined(_GNU_SOURCE) || defined(_BSD_SOURCE)
#define MINSIGSTKSZ 2048
#define SIGSTKSZ 8192
#endif

#if defined(_GNU_SOURCE) || defined(_BSD_SOURCE)
typedef unsigned long greg_t, gregset_t[24];

struct sigcontext {
    gregset_t gpr;
    unsigned long ecstate, ebarg[18], reserved[21], header[64];
} __attribute__((__aligned__(16)));

/* Indices of gpr[] */
#define REG_SP 1
#define REG_A0 2
#define REG_RA 10
#define REG_S0 11
#define REG_X0 20

/* Indices of ebarg[] */
#define REG_BPC 1
#define REG_TPC 3
#endif

#if defined(_POSIX_SOURCE) || defined(_POSIX_C_SOURCE) || \
    defined(_XOPEN_SOURCE) || defined(_GNU_SOURCE) || defined(_BSD_SOURCE)

#if defined(_GNU_SOURCE) || defined(_BSD_SOURCE)
typedef struct sigcontext mcontext_t;
#else
typedef struct {
    unsigned long __registers[128];
} __attribute__((__aligned__(16))) mcontext_t;
#endif

struct sigaltstack {
    void *ss_sp;
    int ss_flags;
    size_t ss_size;
};

typedef struct __ucontext {
    unsigned long uc_flags;
    struct __ucontext *uc_link;
    stack_t uc_stack;
    sigset_t uc_sigmask;
    mcontext_t uc_mcontext;
} ucontext_t;

#define SA_RESTORER 0x04000000

#endif
