/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Types and lifetimes across two sources: this one, and this one with OTHER.
 * The host's build prints the same.
 */
#include <stdio.h>
#include <typeinfo>

struct Noisy {
    const char *name;
    Noisy(const char *name) : name(name) { printf("+%s\n", name); }
    ~Noisy() { printf("-%s\n", name); }
};

struct Base {
    int base = 1;
    virtual ~Base() {}
    virtual int id() const { return base; }
};
struct Left : virtual Base {
    int left = 2;
};
struct Right : virtual Base {
    int right = 3;
    virtual int side(int) const { return right; }
};
struct Both : Left, Right {
    int both = 4;
    int id() const override { return both; }
    int side(int n) const override { return n * left; }
};

inline Noisy once("inline");

template <class T> __attribute__((noinline)) int count()
{
    static Noisy noisy("local");
    static int calls;

    printf("call %d\n", calls);
    return ++calls;
}

inline int retried()
{
    static int tries;
    static int value = ++tries < 3 ? throw tries : 10 * tries;

    return value;
}

Base *make();
int (*other_count())();
void throw_both();
extern thread_local int seven;

#ifdef OTHER

Noisy early __attribute__((init_priority(200)))("early");
Noisy other("other");
thread_local int seven = printf("seven!\n");

Base *make() { return new Both; }
int (*other_count())() { return count<char>; }
void throw_both() { throw Both(); }

#else

Noisy first("first");

int main()
{
    Base *base = make();
    Right *right = dynamic_cast<Right *>(dynamic_cast<Left *>(base));
    int (Right::*volatile side)(int) const = &Right::side;
    Left left;

    printf("%s %d %d %d\n", typeid(*base).name(), typeid(*base) == typeid(Both),
           base->id(), (right->*side)(21));
    delete base;
    try {
        printf("%d\n", dynamic_cast<Right &>((Base &)left).right);
    } catch (const std::bad_cast &error) {
        puts(error.what());
    }
    try {
        throw_both();
    } catch (const Right &caught) {
        printf("%d %d\n", caught.right, caught.id());
    }

    count<char>();
    other_count()();
    printf("%d %d\n", other_count() == count<char>, seven);
    for (int i = 0; i < 4; i++) {
        try {
            printf("%d\n", retried());
        } catch (int tries) {
            printf("try %d failed\n", tries);
        }
    }
}

#endif
