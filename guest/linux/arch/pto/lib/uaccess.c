// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reading and writing a process's memory, which may fail
 */
#include <linux/minmax.h>
#include <linux/mm.h>
#include <linux/uaccess.h>
#include <asm/futex.h>

/* An instruction that goes to the label "fault" if its fault is not repaired. */
#define MAY_FAULT(instruction)						\
	"1: " instruction "\n"						\
	".pushsection __ex_table, \"a\"\n"				\
	".balign 8\n"							\
	".quad 1b, %l[fault]\n"						\
	".popsection"

#define MOVE_ONE(load, store)						\
	asm goto(MAY_FAULT(load " [%1, 0], ->t") "\n"			\
		 MAY_FAULT(store " t#1, [%0, 0]")			\
		 : : "r" (to), "r" (from) : "memory" : fault)

static size_t rest_of_page(const void *address)
{
	return PAGE_SIZE - offset_in_page(address);
}

/* Within one page on each side, so all of it is done or none. */
static __always_inline bool copy_piece(void *to, const void *from, size_t size)
{
	bool is_aligned = IS_ALIGNED((uintptr_t)to | (uintptr_t)from, size);

	if (size == 8 && is_aligned)
		MOVE_ONE("ldi", "sdi");
	else if (size == 4 && is_aligned)
		MOVE_ONE("lwi", "swi");
	else if (size == 1)
		MOVE_ONE("lbi", "sbi");
	else
		asm goto(MAY_FAULT("MCOPY [%0, %1, %2]")
			 : : "r" (to), "r" (from), "r" (size) : "memory" : fault);
	return true;
fault:
	return false;
}

static size_t copy(void *to, const void *from, size_t size)
{
	while (size) {
		size_t piece = min3(size, rest_of_page(to), rest_of_page(from));

		if (!copy_piece(to, from, piece))
			break;
		to += piece;
		from += piece;
		size -= piece;
	}
	return size;
}

unsigned long raw_copy_from_user(void *to, const void __user *from,
				 unsigned long size)
{
	return copy(to, (const void __force *)from, size);
}

unsigned long raw_copy_to_user(void __user *to, const void *from,
			       unsigned long size)
{
	return copy((void __force *)to, from, size);
}

unsigned long __clear_user(void __user *to, unsigned long size)
{
	while (size) {
		size_t piece = min(size, rest_of_page((void __force *)to));

		asm goto(MAY_FAULT("MSET [%0, %1, %2]")
			 : : "r" (to), "r" (0), "r" (piece) : "memory" : fault);
		to += piece;
		size -= piece;
	}
fault:
	return size;
}

int futex_atomic_cmpxchg_inatomic(u32 *seen, u32 __user *word, u32 old, u32 new)
{
	if (!access_ok(word, sizeof(*word)))
		return -EFAULT;
	asm goto(MAY_FAULT("casw.aqrl [%1], %2, %3, ->t") "\n"
		 "swi t#1, [%0, 0]"
		 : : "r" (seen), "r" (word), "r" (old), "r" (new) : "memory" : fault);
	return 0;
fault:
	return -EFAULT;
}

int arch_futex_atomic_op_inuser(int op, u32 operand, int *old, u32 __user *word)
{
	u32 expected, seen = 0, new;

	do {
		expected = seen;
		switch (op) {
		case FUTEX_OP_SET:
			new = operand;
			break;
		case FUTEX_OP_ADD:
			new = expected + operand;
			break;
		case FUTEX_OP_OR:
			new = expected | operand;
			break;
		case FUTEX_OP_ANDN:
			new = expected & ~operand;
			break;
		case FUTEX_OP_XOR:
			new = expected ^ operand;
			break;
		default:
			return -ENOSYS;
		}
		if (futex_atomic_cmpxchg_inatomic(&seen, word, expected, new))
			return -EFAULT;
	} while (seen != expected);

	*old = seen;
	return 0;
}
