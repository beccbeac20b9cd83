// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Copying and filling. MCOPY and MSET are quicker for all but a few words.
 */
#include <linux/align.h>
#include <linux/string.h>

#define FEW_WORDS	(8 * sizeof(long))
#define FEW_BYTES	16

static bool are_words(const void *to, const void *from, size_t size)
{
	return IS_ALIGNED((uintptr_t)to | (uintptr_t)from | size, sizeof(long));
}

static __always_inline void copy_upwards(char *to, const char *from, size_t size)
{
	if (are_words(to, from, size))
		for (size_t i = 0; i < size; i += sizeof(long))
			*(long *)(to + i) = *(const long *)(from + i);
	else
		for (size_t i = 0; i < size; i++)
			to[i] = from[i];
}

void *memcpy(void *to, const void *from, size_t size)
{
	/* MCOPY refuses overlap, and a structure may be assigned to itself. */
	if (size <= (are_words(to, from, size) ? FEW_WORDS : FEW_BYTES))
		copy_upwards(to, from, size);
	else if (to != from)
		asm volatile("MCOPY [%0, %1, %2]"
			     : : "r" (to), "r" (from), "r" (size) : "memory");
	return to;
}

void *memmove(void *to, const void *from, size_t size)
{
	if (to + size <= from || from + size <= to)
		memcpy(to, from, size);
	else if (to < from)
		copy_upwards(to, from, size);
	else
		while (size--)
			((char *)to)[size] = ((const char *)from)[size];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	if (size <= FEW_WORDS && are_words(to, to, size))
		for (size_t i = 0; i < size; i += sizeof(long))
			*(long *)(to + i) = (u8)byte * (ULONG_MAX / 0xff);
	else
		asm volatile("MSET [%0, %1, %2]"
			     : : "r" (to), "r" (byte), "r" (size) : "memory");
	return to;
}
