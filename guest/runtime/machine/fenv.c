/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * <fenv.h>
 */
#include <fenv.h>
#include <pto/sys.h>

#define FENV_SHIFT 32
#define ROUNDING 0xe0
#define WHOLE (FE_ALL_EXCEPT | ROUNDING)

const fenv_t __pto_default_fenv = FE_TONEAREST;

static fenv_t get_bits(fenv_t mask)
{
    return pto_sysreg_read(PTO_SR_CORE_STATE) >> FENV_SHIFT & mask;
}

static int set_bits(fenv_t mask, fenv_t bits)
{
    uint64_t change = get_bits(mask) ^ (bits & mask);

    pto_sysreg_write(PTO_SR_CORE_STATE,
                     pto_sysreg_read(PTO_SR_CORE_STATE) ^ change << FENV_SHIFT);
    return 0;
}

int fetestexcept(int flags)
{
    return get_bits(flags & FE_ALL_EXCEPT);
}

int feclearexcept(int flags)
{
    return set_bits(flags & FE_ALL_EXCEPT, 0);
}

int feraiseexcept(int flags)
{
    return set_bits(flags & FE_ALL_EXCEPT, flags);
}

int fegetexceptflag(fexcept_t *saved, int flags)
{
    *saved = fetestexcept(flags);
    return 0;
}

int fesetexceptflag(const fexcept_t *saved, int flags)
{
    return set_bits(flags & FE_ALL_EXCEPT, *saved);
}

int fegetround(void)
{
    return get_bits(ROUNDING);
}

int fesetround(int mode)
{
    /* The last mode has the bits of all the others. */
    return mode & ~FE_TOWARDZERO ? -1 : set_bits(ROUNDING, mode);
}

int fegetenv(fenv_t *saved)
{
    *saved = get_bits(WHOLE);
    return 0;
}

int fesetenv(const fenv_t *saved)
{
    return set_bits(WHOLE, *saved);
}

int feholdexcept(fenv_t *saved)
{
    fegetenv(saved);
    return feclearexcept(FE_ALL_EXCEPT);
}

int feupdateenv(const fenv_t *saved)
{
    return set_bits(WHOLE, *saved | fetestexcept(FE_ALL_EXCEPT));
}
