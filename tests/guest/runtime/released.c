/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Uses what the C library's headers fix in an object: macros, inline functions
 * and the layouts of types. released.o.xz is this file as the first release's
 * "pto-cc -O2 -c" compiled it, against newlib 3.3. Do not change either.
 */
#define _GNU_SOURCE
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <locale.h>
#include <math.h>
#include <reent.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <pto/sys.h>

static volatile double huge = 1e300;
static volatile int letter = 'q';
static _Thread_local int own = 5;

static void streams(void)
{
    FILE *file = fopen("file", "w+");
    struct stat status;
    fpos_t place;

    for (int i = 0; i < 5000; i++) {
        __sputc_r(_REENT, 'a' + i % 26, file);
    }
    rewind(file);
    assert(__sgetc_r(_REENT, file) == 'a' && !fgetpos(file, &place));
    while (__sgetc_r(_REENT, file) != EOF) {
        assert(!feof(file) && !ferror(file));
    }
    assert(feof(file) && __sfileno(file) == fileno(file));
    clearerr(file);
    assert(!feof(file) && !fsetpos(file, &place) && getc(file) == 'b');
    assert(!fstat(fileno(file), &status) && S_ISREG(status.st_mode));
    assert(status.st_size == 5000 && status.st_mtime > 1000000000);
    assert(open("file", O_CREAT | O_EXCL, 0600) < 0 && errno == EEXIST);
    assert(fileno(stdin) == 0 && fileno(stderr) == 2 && !fclose(file));
}

static void state(void)
{
    struct _reent other;

    _REENT_INIT_PTR(&other);
    assert(_strtol_r(&other, "99999999999999999999", NULL, 10) > 0);
    assert(other._errno == ERANGE && errno != ERANGE);
    _fprintf_r(&other, _stdout_r(&other), "%.2f ", 1.0 / 3);
    assert(_GLOBAL_REENT == _impure_ptr && _REENT == _impure_ptr);
    srand(77);
    assert(_REENT_RAND_NEXT(_REENT) == 77);
    assert(lgamma(-0.5) > 1 && signgam == -1);
    assert(_REENT_SIGNGAM(_REENT) == -1);
}

static void text(void)
{
    locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);
    time_t moment = 86400 * 365;
    mbstate_t shift = { 0 };
    wchar_t wide;

    assert(isalpha(letter) && !isdigit(letter) && toupper(letter) == 'Q');
    assert(islower_l(letter, locale) && !isupper_l(letter, locale));
    assert(setlocale(LC_ALL, "C.UTF-8") && MB_CUR_MAX > 1);
    assert(mbrtowc(&wide, "\xc3\xa9", 2, &shift) == 2 && wide == 0xe9);
    assert(!strcmp(localeconv()->decimal_point, "."));
    assert(gmtime(&moment)->tm_year == 71);
}

static jmp_buf back;

static void jump(int number)
{
    longjmp(back, number);
}

static void on_each_pe(void *count)
{
    errno = own += pto_pe_id();
    pto_barrier();
    assert(errno == 5 + pto_pe_id());
    putc('+', stdout);
}

int main(void)
{
    uint32_t number;

    streams();
    state();
    text();
    assert(fpclassify(exp(huge)) == FP_INFINITE && errno == ERANGE);
    assert(fetestexcept(FE_OVERFLOW) && _LIB_VERSION == _POSIX_);
    signal(SIGUSR1, jump);
    number = setjmp(back);
    if (!number) {
        raise(SIGUSR1);
    }
    assert(number == SIGUSR1);
    pto_run_on_all_pes(on_each_pe, NULL);
    printf(" %Lg\n", strtod("2.5", NULL) * 1.0L);
}
