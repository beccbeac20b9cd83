// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * TIME counts nanoseconds, and each PE has a timer that compares with it
 */
#include <linux/clockchips.h>
#include <linux/clocksource.h>
#include <linux/delay.h>
#include <linux/sched_clock.h>
#include <asm/port.h>

#define TIMER_LINE	3
#define SHORTEST_WAIT	NSEC_PER_USEC

static u64 notrace read_time(void)
{
	return get_cycles();
}

static u64 read_clocksource(struct clocksource *source)
{
	return get_cycles();
}

static struct clocksource time_register = {
	.name = "pto",
	.rating = 400,
	.read = read_clocksource,
	.mask = CLOCKSOURCE_MASK(64),
	.flags = CLOCK_SOURCE_IS_CONTINUOUS,
};

static int arm_timer(unsigned long wait, struct clock_event_device *timer)
{
	sysreg_write(TIMER_TIMECMP_ACR1, get_cycles() + wait);
	return 0;
}

static int disarm_timer(struct clock_event_device *timer)
{
	sysreg_write(TIMER_TIMECMP_ACR1, 0);
	return 0;
}

static DEFINE_PER_CPU(struct clock_event_device, timers) = {
	.name = "pto",
	.rating = 400,
	.features = CLOCK_EVT_FEAT_ONESHOT,
	.set_next_event = arm_timer,
	.set_state_shutdown = disarm_timer,
	.set_state_oneshot_stopped = disarm_timer,
};

static irqreturn_t timer_interrupt(int irq, void *data)
{
	struct clock_event_device *timer = data;

	disarm_timer(timer);
	timer->event_handler(timer);
	return IRQ_HANDLED;
}

void start_pe_timer(void)
{
	struct clock_event_device *timer = this_cpu_ptr(&timers);

	timer->cpumask = cpumask_of(smp_processor_id());
	clockevents_config_and_register(timer, NSEC_PER_SEC, SHORTEST_WAIT,
					LONG_MAX);
	enable_pe_irq(TIMER_LINE);
}

void __init time_init(void)
{
	clocksource_register_hz(&time_register, NSEC_PER_SEC);
	sched_clock_register(read_time, 64, NSEC_PER_SEC);
	request_pe_irq(TIMER_LINE, timer_interrupt, "timer", &timers);
	start_pe_timer();
}

void calibrate_delay(void)
{
	loops_per_jiffy = NSEC_PER_SEC / HZ;
}

void __delay(unsigned long nanoseconds)
{
	cycles_t start = get_cycles();

	while (get_cycles() - start < nanoseconds)
		cpu_relax();
}
