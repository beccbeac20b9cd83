/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Raising a fault, in any kind of emulation
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "tcg/trap.h"
#include "exec/helper-proto.h"

/* The reason is on the stack, since nothing would free it. */
#define FORMAT_REASON(buffer, format)                      \
    do {                                                   \
        va_list args;                                      \
        va_start(args, format);                            \
        g_vsnprintf(buffer, sizeof(buffer), format, args); \
        va_end(args);                                      \
    } while (0)

void pto_raise(CPUPTOState *env, PTOTrap trap, uint64_t argument, uintptr_t ra,
               const char *reason, ...)
{
    char text[PTO_REASON_MAX];

    FORMAT_REASON(text, reason);
    pto_unwind(env, ra);
    pto_take_fault(env, trap, 0, argument, text);
}

void pto_raise_for(CPUPTOState *env, PTOTrap trap, uint32_t cause,
                   uint64_t argument, uintptr_t ra, const char *reason, ...)
{
    char text[PTO_REASON_MAX];

    FORMAT_REASON(text, reason);
    pto_unwind(env, ra);
    pto_take_fault(env, trap, cause, argument, text);
}

void pto_raise_here(CPUPTOState *env, PTOTrap trap, uintptr_t ra,
                    const char *reason, ...)
{
    char text[PTO_REASON_MAX];

    FORMAT_REASON(text, reason);
    pto_unwind(env, ra);
    pto_take_fault(env, trap, 0, env->pc, text);
}

void pto_raise_refusal(CPUPTOState *env, PTORefusal refusal, uint64_t argument)
{
    static const struct {
        PTOTrap trap;
        const char *sentence;
    } refusals[] = {
#define REFUSAL(name, trap, sentence) \
        [PTO_REFUSE_##name] = { PTO_TRAP_##trap, sentence },
#include "isa/refusals.def"
#undef REFUSAL
    };

    if (refusal == PTO_REFUSE_ODD_TARGET) {
        pto_raise(env, refusals[refusal].trap, argument, 0, "%s: 0x%" PRIx64,
                  refusals[refusal].sentence, argument);
    }
    pto_take_fault(env, refusals[refusal].trap, 0, argument,
                   refusals[refusal].sentence);
}

/* For the helpers below, env is up to date. */

void helper_refuse(CPUPTOState *env, uint32_t refusal, uint64_t argument)
{
    pto_raise_refusal(env, refusal, argument);
}

void helper_ebreak(CPUPTOState *env, uint32_t tag)
{
    pto_take_fault(env, PTO_TRAP_SW_BREAKPOINT, tag, env->pc,
                   "the program asked for a breakpoint");
}
