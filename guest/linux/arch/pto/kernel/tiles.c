// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Who has which tiles
 *
 * Tiles cannot be saved, and the PEs of a core share some. So a core's tiles
 * belong to one process at a time, and each of its threads that uses them has
 * one PE there. Other tasks still run on those PEs, but are denied bundles.
 *
 * A thread's affinity keeps it on its PE, but protects nothing: anywhere else
 * it is denied bundles too, and its next one brings it back.
 */
#include <linux/sched/signal.h>
#include <linux/syscalls.h>
#include <linux/wait.h>
#include <asm/port.h>
#include <asm/tiles.h>

#define TILE_RELEASE	0x1f17
#define RELEASE_PE	1
#define RELEASE_CORE	2

/* In place of a core's or a PE's number, for a thread that did not ask. */
#define ANY		(-1)

struct tile_core {
	struct mm_struct *owner;
	int number;			/* what the owner calls it, or ANY */
	unsigned long taken_pes;
};

static struct tile_core cores[DIV_ROUND_UP(NR_CPUS, PES_PER_CORE)];
static DEFINE_SPINLOCK(cores_lock);
static DECLARE_WAIT_QUEUE_HEAD(waiting_for_tiles);

static unsigned int first_cpu_of(const struct tile_core *core)
{
	return (core - cores) * PES_PER_CORE;
}

static unsigned long online_pes(const struct tile_core *core)
{
	return bitmap_read(cpumask_bits(cpu_online_mask), first_cpu_of(core),
			   PES_PER_CORE);
}

static bool is_whole(const struct tile_core *core)
{
	return online_pes(core) == GENMASK(PES_PER_CORE - 1, 0);
}

static unsigned long free_pes(const struct tile_core *core)
{
	return online_pes(core) & ~core->taken_pes;
}

#define for_each_core(core) \
	for (struct tile_core *core = cores; core < cores + ARRAY_SIZE(cores); core++)

/* One that the process has already, or else a free one. */
static struct tile_core *find_core(int number)
{
	for_each_core(core)
		if (core->owner == current->mm && core->number == number &&
		    (number != ANY || free_pes(core)))
			return core;
	for_each_core(core)
		if (!core->owner && (number == ANY ? free_pes(core) : is_whole(core)))
			return core;
	return NULL;
}

/* Gives -EAGAIN if the thread has to wait. */
static int try_to_claim(int number, int pe)
{
	struct tile_core *core;

	guard(spinlock_irqsave)(&cores_lock);
	core = find_core(number);
	if (!core)
		return -EAGAIN;
	if (pe == ANY)
		pe = __ffs(free_pes(core));
	if (__test_and_set_bit(pe, &core->taken_pes))
		return -EBUSY;
	core->owner = current->mm;
	core->number = number;
	current->thread.tile_core = core;
	current->thread.tile_cpu = first_cpu_of(core) + pe;
	return 0;
}

static int go_to_own_pe(void)
{
	struct thread_struct *thread = &current->thread;

	if (!thread->unbound_cpus)
		thread->unbound_cpus = *cpumask_bits(&current->cpus_mask);
	return set_cpus_allowed_ptr(current, cpumask_of(thread->tile_cpu));
}

void tiles_unbind(void)
{
	unsigned long cpus = current->thread.unbound_cpus;

	current->thread.unbound_cpus = 0;
	if (cpus)
		set_cpus_allowed_ptr(current, to_cpumask(&cpus));
}

static int claim(int number, int pe)
{
	int error;

	if (wait_event_interruptible(waiting_for_tiles,
				     (error = try_to_claim(number, pe)) != -EAGAIN))
		return -ERESTARTSYS;
	if (error)
		return error;

	/* The process's other threads may be waiting for this same core. */
	wake_up_all(&waiting_for_tiles);
	return go_to_own_pe();
}

void tiles_first_use(void)
{
	int error = current->thread.tile_core ? go_to_own_pe() : claim(ANY, ANY);

	if (error && error != -ERESTARTSYS)
		force_sig(SIGILL);
}

bool tiles_allowed(void)
{
	return current->thread.tile_core &&
	       current->thread.tile_cpu == smp_processor_id();
}

/* The child has no tiles, and gets the affinity that its parent once had. */
void tiles_copy_thread(struct task_struct *child)
{
	child->thread.tile_core = NULL;
}

/* On the PE whose tiles they are. */
static void release(void *data)
{
	struct tile_core *core = data;

	guard(spinlock_irqsave)(&cores_lock);
	__clear_bit(smp_processor_id() % PES_PER_CORE, &core->taken_pes);
	sysreg_write(TILE_RELEASE, core->taken_pes ? RELEASE_PE : RELEASE_CORE);
	if (!core->taken_pes)
		core->owner = NULL;
}

void tiles_leave(void)
{
	struct thread_struct *thread = &current->thread;

	if (!thread->tile_core)
		return;
	smp_call_function_single(thread->tile_cpu, release, thread->tile_core, true);
	thread->tile_core = NULL;
	wake_up_all(&waiting_for_tiles);
	tiles_unbind();
}

SYSCALL_DEFINE0(pto_cores)
{
	unsigned int count = 0;

	for_each_core(core)
		count += is_whole(core);
	return count;
}

static void release_local_tiles(void *unused)
{
	sysreg_write(TILE_RELEASE, RELEASE_PE);
}

SYSCALL_DEFINE2(pto_join, unsigned long, number, unsigned long, pe)
{
	struct thread_struct *thread = &current->thread;

	if (pe >= PES_PER_CORE || number >= sys_pto_cores())
		return -EINVAL;

	if (thread->tile_core && thread->tile_core->number == number &&
	    thread->tile_cpu % PES_PER_CORE == pe) {
		smp_call_function_single(thread->tile_cpu, release_local_tiles,
					 NULL, true);
		return go_to_own_pe();
	}
	tiles_leave();
	return claim(number, pe);
}

SYSCALL_DEFINE0(pto_leave)
{
	tiles_leave();
	return 0;
}
