/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The guest's symbols, for reports and logs
 */
#ifndef PTO_SYMBOLS_H
#define PTO_SYMBOLS_H

/*
 * Before the guest runs. The symbol reaches to the next one, or to @limit.
 * Of two at one address, the later is used.
 */
void pto_symbol_add(const char *name, uint64_t address, uint64_t limit);

/* Of the symbol that @address lies in. Without one, "" and false. */
const char *pto_symbol_name(uint64_t address);
bool pto_symbol_start(uint64_t address, uint64_t *start);

/* "K<1>::go" for a symbol of C++, or NULL. */
char *pto_demangle(const char *symbol, bool with_parameters);

/* Appends "0x1234 <main+0x14>", or as much of it as is known. */
void pto_append_address(GString *text, uint64_t address);

#endif
