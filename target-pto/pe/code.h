/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where the guest's ELF files have their code. Only reports depend on it.
 */
#ifndef PTO_PE_CODE_H
#define PTO_PE_CODE_H

bool pto_is_code(uint64_t address);

#endif
