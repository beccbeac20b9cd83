// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The context of a trap: making one, and showing one to its process
 */
#include <linux/string.h>
#include <asm/port.h>
#include <asm/sigcontext.h>
#include <asm/tiles.h>

/* Of struct sigcontext's ebarg[] */
#define EBARG_TO_QUEUES_SIZE (offsetofend(struct trap_context, queues) - \
			      offsetof(struct trap_context, control))
#define EBARG_LC 14

#define ACRC_LENGTH 4

/* Resume at a block's start, with nothing open or half done. */
void context_jump(struct pt_regs *regs, unsigned int ring, unsigned long tpc)
{
	memset(&regs->context, 0, offsetof(struct trap_context, header));
	regs->context.ecstate = ring;
	regs->context.control = CONTROL_VALID | ring;
	regs->context.tpc = tpc;
}

/* A trap at an ACRC resumes after it, unless this is done. */
void context_undo_request(struct pt_regs *regs)
{
	regs->context.tpc -= ACRC_LENGTH;
	regs->context.control &= ~CONTROL_REQUEST;
}

void context_export(struct sigcontext *to, const struct pt_regs *regs)
{
	const struct trap_context *context = &regs->context;

	memset(to, 0, sizeof(*to));
	memcpy(to->gpr, regs->gpr, sizeof(to->gpr));
	to->gpr[0] = 0;
	to->ecstate = context->ecstate;
	memcpy(to->ebarg, &context->control, EBARG_TO_QUEUES_SIZE);
	to->ebarg[EBARG_LC] = context->bytes_done;
	if (context->control & CONTROL_HEADER)
		memcpy(to->header, context->header, sizeof(to->header));
}

/* Only the ring needs care. ACRE faults the task if the rest is impossible. */
void context_import(struct pt_regs *regs, const struct sigcontext *from)
{
	struct trap_context *context = &regs->context;

	memcpy(regs->gpr, from->gpr, sizeof(regs->gpr));
	memcpy(&context->control, from->ebarg, EBARG_TO_QUEUES_SIZE);
	memcpy(context->header, from->header, sizeof(context->header));
	context->bytes_done = from->ebarg[EBARG_LC];
	context->ecstate = (from->ecstate & ~RING_MASK) | RING_USER;
	context->control = (context->control & ~RING_MASK) | CONTROL_VALID |
			   RING_USER;
}

/* The last step to ring 2, when the task can no longer move to another PE. */
void context_finish_user(struct pt_regs *regs)
{
	regs->econfig = ECONFIG_INTERRUPTS |
			(tiles_allowed() ? 0 : ECONFIG_DENY_TILES);
}
