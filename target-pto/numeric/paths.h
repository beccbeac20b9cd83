/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The files in vector/ are compiled once for each vector path of the host,
 * with PTO_VECTOR_PATH defined as its name.
 */
#ifndef PTO_NUMERIC_PATHS_H
#define PTO_NUMERIC_PATHS_H

/* X(name, PTOKernelPath), widest first.  A host with one has all after it. */
#if defined(__x86_64__)
#define PTO_VECTOR_PATHS(X) \
    X(avx512, PTO_PATH_AVX512) X(avx2, PTO_PATH_AVX2) X(sse2, PTO_PATH_SSE2)
#elif defined(__AARCH64EL__)
#define PTO_VECTOR_PATHS(X) X(neon, PTO_PATH_NEON)
#else
#define PTO_VECTOR_PATHS(X)
#endif

#define PTO_MAX_VECTOR_PATHS 3
#define PTO_MAX_VECTOR_BYTES 64

/* For a scratch buffer, which QEMU's build would clear on every call. */
#if __has_attribute(uninitialized)
#define PTO_UNINITIALIZED __attribute__((uninitialized))
#else
#define PTO_UNINITIALIZED
#endif

/* In vector/, what the file exports: @name, an underscore and the path. */
#define PTO_PATH_SYMBOL(name) glue(name##_, PTO_VECTOR_PATH)

#endif
