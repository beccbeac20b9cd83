/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What -fsanitize=undefined calls. The names and the layouts are clang's.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include "runtime.h"

typedef struct Place {
    const char *file;
    unsigned line;
    atomic_uint column;
} Place;

#define REPORTED (~0u) /* for a column */

enum { INTEGER, FLOAT };

typedef struct Type {
    uint16_t kind;
    uint16_t info; /* the bits of a float; else 2 * log2(bits) + signed */
    char name[];
} Type;

/* The bits of a value, or their address if there are more than 64. */
typedef uintptr_t Value;

typedef struct Check {
    Place place;
    const Type *type, *other_type;
} Check;

typedef struct Text {
    char bytes[48];
} Text;

static unsigned width(const Type *type)
{
    return type->kind == FLOAT ? type->info : 1 << type->info / 2;
}

static __int128 integer(const Type *type, Value value)
{
    unsigned spare = 64 - width(type);

    if (width(type) > 64) {
        return *(const __int128 *)value;
    }
    return type->info & 1 ? (long)(value << spare) >> spare : (__int128)value;
}

static bool is_negative(const Type *type, Value value)
{
    return type->info & 1 && integer(type, value) < 0;
}

static Text show(const Type *type, Value value)
{
    union { Value bits; _Float16 half; float single; double twice; } as = {
        value
    };
    Text text = { "?" };

    if (type->kind == FLOAT) {
        sprintf(text.bytes, "%Lg", width(type) == 16 ? as.half :
                width(type) == 32 ? as.single : width(type) == 64 ? as.twice :
                *(const long double *)value);
    } else if (type->kind == INTEGER) {
        bool negative = is_negative(type, value);
        unsigned __int128 rest = integer(type, value);
        char digits[sizeof(text)] = "", *first = &digits[sizeof(digits) - 1];

        rest = negative ? -rest : rest;
        do {
            *--first = '0' + rest % 10;
        } while (rest /= 10);
        sprintf(text.bytes, "%s%s", negative ? "-" : "", first);
    }
    return text;
}

#define SHOW(type, value) show(type, value).bytes

/* Once for each place, as one line that no other PE can break. */
static __attribute__((format(printf, 2, 3)))
void report(Place *place, const char *format, ...)
{
    unsigned column = atomic_exchange(&place->column, REPORTED);
    int error = errno;
    va_list arguments;
    char cause[512];

    if (column == REPORTED) {
        return;
    }
    va_start(arguments, format);
    vsnprintf(cause, sizeof(cause), format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%u:%u: runtime error: %s\n", place->file ?: "<unknown>",
            place->line, column, cause);
    errno = error;
}

/* The second form is for -fno-sanitize-recover. */
#define DEFINE_HANDLER(name, Data)                                           \
    static void name(Data *data, Value a, Value b, Value c);                 \
                                                                             \
    REPLACEABLE void __ubsan_handle_##name(void *data, Value a, Value b,     \
                                           Value c)                          \
    {                                                                        \
        name(data, a, b, c);                                                 \
    }                                                                        \
                                                                             \
    REPLACEABLE void __ubsan_handle_##name##_abort(void *data, Value a,      \
                                                   Value b, Value c)         \
    {                                                                        \
        name(data, a, b, c);                                                 \
        _Exit(EXIT_FAILURE);                                                 \
    }                                                                        \
                                                                             \
    static void name(Data *data, Value a, Value b, Value c)

static void overflow(Check *data, Value a, char operation, Value b)
{
    report(&data->place,
           "%s integer overflow: %s %c %s cannot be represented in type %s",
           data->type->info & 1 ? "signed" : "unsigned", SHOW(data->type, a),
           operation, SHOW(data->type, b), data->type->name);
}

DEFINE_HANDLER(add_overflow, Check)
{
    overflow(data, a, '+', b);
}

DEFINE_HANDLER(sub_overflow, Check)
{
    overflow(data, a, '-', b);
}

DEFINE_HANDLER(mul_overflow, Check)
{
    overflow(data, a, '*', b);
}

DEFINE_HANDLER(negate_overflow, Check)
{
    report(&data->place, "negation of %s cannot be represented in type %s",
           SHOW(data->type, a), data->type->name);
}

DEFINE_HANDLER(divrem_overflow, Check)
{
    if (data->type->kind == INTEGER && integer(data->type, b)) {
        overflow(data, a, '/', b);
    } else {
        report(&data->place, "division by zero");
    }
}

DEFINE_HANDLER(shift_out_of_bounds, Check)
{
    const Type *type = data->type, *count = data->other_type;

    if (is_negative(count, b)) {
        report(&data->place, "shift exponent %s is negative", SHOW(count, b));
    } else if ((unsigned __int128)integer(count, b) >= width(type)) {
        report(&data->place, "shift exponent %s is too large for %u-bit type "
               "%s", SHOW(count, b), width(type), type->name);
    } else if (is_negative(type, a)) {
        report(&data->place, "left shift of negative value %s", SHOW(type, a));
    } else {
        report(&data->place, "left shift of %s by %s places cannot be "
               "represented in type %s", SHOW(type, a), SHOW(count, b),
               type->name);
    }
}

DEFINE_HANDLER(out_of_bounds, Check)
{
    report(&data->place, "index %s out of bounds for type %s",
           SHOW(data->other_type, a), data->type->name);
}

DEFINE_HANDLER(vla_bound_not_positive, Check)
{
    report(&data->place, "variable length array bound evaluates to "
           "non-positive value %s", SHOW(data->type, a));
}

DEFINE_HANDLER(float_cast_overflow, Check)
{
    report(&data->place, "%s is outside the range of representable values of "
           "type %s", SHOW(data->type, a), data->other_type->name);
}

DEFINE_HANDLER(load_invalid_value, Check)
{
    report(&data->place, "load of value %s, which is not a valid value for "
           "type %s", SHOW(data->type, a), data->type->name);
}

DEFINE_HANDLER(implicit_conversion, Check)
{
    report(&data->place, "implicit conversion from type %s of value %s to "
           "type %s changed the value to %s", data->type->name,
           SHOW(data->type, a), data->other_type->name,
           SHOW(data->other_type, b));
}

typedef struct Access {
    Place place;
    const Type *type;
    uint8_t log_alignment, kind;
} Access;

DEFINE_HANDLER(type_mismatch_v1, Access)
{
    static const char *const kinds[] = {
        "load of", "store to", "reference binding to", "member access within",
        "member call on", "constructor call on",
    };
    const char *kind = data->kind < ARRAY_SIZE(kinds) ? kinds[data->kind] :
                                                        "use of";
    size_t alignment = 1ul << data->log_alignment;

    if (!a) {
        report(&data->place, "%s null pointer of type %s", kind,
               data->type->name);
    } else if (a % alignment) {
        report(&data->place, "%s misaligned address %#lx for type %s, which "
               "requires %zu byte alignment", kind, a, data->type->name,
               alignment);
    } else {
        report(&data->place, "%s address %#lx with insufficient space for an "
               "object of type %s", kind, a, data->type->name);
    }
}

DEFINE_HANDLER(alignment_assumption, Place)
{
    report(data, "assumption of %lu byte alignment for address %#lx failed", b,
           a - c);
}

DEFINE_HANDLER(pointer_overflow, Place)
{
    if (a) {
        report(data, "pointer index expression with base %#lx overflowed to "
               "%#lx", a, b);
    } else {
        report(data, "applying offset %lu to null pointer", b);
    }
}

DEFINE_HANDLER(invalid_builtin, Place)
{
    report(data, "passing zero to ctz() or clz(), which is not a valid "
           "argument");
}

typedef struct Argument {
    Place place, declaration;
    int number;
} Argument;

DEFINE_HANDLER(nonnull_arg, Argument)
{
    report(&data->place, "null pointer passed as argument %d, which is "
           "declared to never be null", data->number);
}

DEFINE_HANDLER(nullability_arg, Argument)
{
    nonnull_arg(data, a, b, c);
}

DEFINE_HANDLER(nonnull_return_v1, Place)
{
    report((Place *)a, "null pointer returned from function declared to never "
           "return null");
}

DEFINE_HANDLER(nullability_return_v1, Place)
{
    nonnull_return_v1(data, a, b, c);
}

/* No code follows a call of these two. */
REPLACEABLE void __ubsan_handle_builtin_unreachable(Place *place)
{
    report(place, "execution reached an unreachable program point");
    _Exit(EXIT_FAILURE);
}

REPLACEABLE void __ubsan_handle_missing_return(Place *place)
{
    report(place, "execution reached the end of a value-returning function "
           "without returning a value");
    _Exit(EXIT_FAILURE);
}
