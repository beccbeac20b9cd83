# SPDX-License-Identifier: GPL-2.0-or-later
"""Assembly that the tests of the debugger and of reports share."""

EXIT = """
        C.BSTART.SYS
        li      93, ->a7
        acrc    1
        C.BSTOP
"""

# Loads two 2x8 matrices, adds them, stores the sum and exits with its last
# element, 116.
TILE_SUM = """
        .macro  shape
        C.B.DIMI 8, ->lb0
        C.B.DIMI 2, ->lb1
        .endm
        C.BSTART.STD
        la      left, ->s0
        la      right, ->s1
        la      sum, ->s2
        li      32, ->s3
load:   BSTART.TLOAD S32
        shape
        B.IOT   mask=1000, last, ->t<128B>
        B.IOR   [s0, s3]
        BSTART.TLOAD S32
        shape
        B.IOT   mask=1000, last, ->u<128B>
        B.IOR   [s1, s3]
plus:   BSTART.VEC TADD, S32
        shape
        B.IOT   t#1, u#1, mask=1000, last, ->t<128B>
store:  BSTART.TSTORE S32
        B.IOT   t#1, mask=1000, last
        B.IOR   [s2, s3]
done:   C.BSTART.STD
        lwi     [s2, 60], ->a0
""" + EXIT + """
        .data
        .balign 64
left:   .word   1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16
right:  .fill   16, 4, 100
sum:    .skip   64
"""

# PE0 is held back until `go` is set; the others wait for it at `met`.
MEETING = """
        C.BSTART COND, meet
        la      data, ->s0
        mov     a0, ->s2
        setc.ne a0, zero
hold:   C.BSTART COND, hold
        la      go, ->t
        lwi     [t#1, 0], ->t
        setc.eq t#1, zero
meet:   BSTART.TLOAD S32
        C.B.DIMI 32, ->lb0
        C.B.DIMI 4, ->lb1
        B.IOS   mask=1111, ->S3<512B>
        B.IOR   [s0, zero]
met:    C.BSTOP
after:  C.BSTART.STD
        li      7, ->a0
""" + EXIT + """
        .data
go:     .word   0
data:   .fill   32, 4, 5
"""

SET_HANDLER = """
        C.BSTART.SYS
        la      handler, ->t
        ssrset  t#1, EVBASE
"""

# In C. work() faults, and then so does its handler, which has its own stack.
TRAPPING = r"""char stack[1024] __attribute__((aligned(16)));
void vector(void);
int *volatile odd = (int *)1;
__asm__("vector: C.BSTART.SYS; la stack + 1024, ->sp; call serve; C.BSTOP");
static inline void set_handler(void (*handler)(void))
{
    __asm__ volatile("ssrset %0, EVBASE" :: "r"(handler));
}
void serve(void)
{
    set_handler(0);
    *odd = 0;
}
__attribute__((noinline)) int work(int n)
{
    volatile int twice = 2 * n;
    return *odd + twice;
}
int main(void)
{
    set_handler(vector);
    return work(21) + 1;
}"""
