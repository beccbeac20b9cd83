/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Switching to a task and back, and the tasks. */

        .macro  label name
        .globl  \name
\name:
        .endm

label switch_to
        FENTRY  [ra ~ s8], sp!, 80
        C.BSTART.SYS
        hl.ssrset sp, ETEMP0_ACR1
        mov     a0, ->sp
        FEXIT   [a0 ~ x3], sp!, 176
        C.BSTART.SYS
        hl.ssrset sp, ETEMP_ACR1
        ldi     [sp, 0], ->sp
        acre    0
label vector
        C.BSTART.SYS
        hl.ssrget ETEMP_ACR1, ->t
        sdi     sp, [t#1, 0]
        mov     t#1, ->sp
        FENTRY  [a0 ~ x3], sp!, 176
        C.BSTART.SYS
        hl.ssrget ETEMP0_ACR1, ->sp
        FRET.STK [ra ~ s8], sp!, 80

        .macro  get register, slot
        hl.ssrget \register, ->t
        sdi     t#1, [a0, 8 * (\slot)]
        .endm
        .macro  put register, slot
        ldi     [a0, 8 * (\slot)], ->t
        hl.ssrset t#1, \register
        .endm
        .macro  each move, first, slot, count
        .set    n, 0
        .rept   \count
        \move   (\first+n), (\slot+n)
        .set    n, n + 1
        .endr
        .endm
        .macro  context move
        C.BSTART.SYS
        each    \move, 0x1f40, 1, 15
        \move   0x1f00, 0
        BSTART  COND, 1f
        ldi     [a0, 8], ->t
        bxu     t#1, 15, 1, ->t
        setc.eq t#1, zero
        C.BSTART.SYS
        each    \move, 0x1fc0, 16, 64
1:      ret
        .endm

label save_context
        context get
label load_context
        context put

        .macro  task name
label \name
        C.BSTART.SYS
        .endm
        .macro  done
        C.BSTART.SYS
        ebreak  0
        C.BSTOP
        .endm
#define SIMPLE(name, ...) task name; __VA_ARGS__; done

        /* Four rows of 32 bytes, a2 apart. */
        .macro  shape
        C.B.DIMI 8, ->lb0
        C.B.DIMI 4, ->lb1
        C.B.DIMI 8, ->lb2
        .endm
        .macro  tload base
        BSTART.TLOAD U32
        shape
        B.IOT   mask=1111, last, ->t<128B>
        B.IOR   [\base, a2]
        .endm
        .macro  tstore base
        BSTART.TSTORE U32
        shape
        B.IOT   t#1.reuse, mask=1111, last
        B.IOR   [\base, a2]
        .endm
        .macro  indices
        C.BSTART.STD
        la      offsets, ->a3
        tload   a3
        .endm

/* Accesses to a0. The other side is at a1, and a2 is a length or a stride. */
SIMPLE(load, ldi [a0, 0], ->a3)
SIMPLE(store, sdi a1, [a0, 0])
SIMPLE(load_pair, hl.ldip [a0, 0], ->a3, a4)
SIMPLE(store_pair, hl.sdip a1, a2, [a0, 0])
SIMPLE(reserve, lr.d [a0], ->a3)
SIMPLE(swap, swapd [a0], a1, ->a3)
SIMPLE(dma_from, dma [a0], a1)
SIMPLE(dma_to, dma [a1], a0)
SIMPLE(copy_from, MCOPY [a1, a0, a2])
SIMPLE(copy_to, MCOPY [a0, a1, a2])
SIMPLE(fill, MSET [a0, a2, a2])
task jump
        mov     a0, ->ra
        ret
task save_frame
        addi    a0, 176, ->sp
        FENTRY  [a0 ~ x3], sp!, 176
        done
task load_frame
        mov     a0, ->sp
        FEXIT   [a0 ~ x3], sp!, 176
        done
task return_frame
        mov     a0, ->sp
        la      ended, ->ra
        FRET.RA [a0 ~ x3], sp!, 176
task tile_from
        tload   a0
        tstore  a1
        done
task tile_to
        tload   a1
        tstore  a0
        done
task gather
        indices
        BSTART.MGATHER U32
        shape
        B.IOT   t#1.reuse, mask=1111, last, ->t<128B>
        B.IOR   [a0]
        tstore  a1
        done
task tile_swap                          /* which finds what it expects */
        tload   a1
        tload   a0
        indices
        BSTART.MGATHER.CAS U32
        shape
        B.IOT   t#1.reuse, t#2.reuse, mask=1111
        B.IOT   t#3.reuse, mask=1111, last, ->t<128B>
        B.IOR   [a0]
        done
task scatter
        tload   a1
        indices
        BSTART.MSCATTER U32
        shape
        B.IOT   t#2.reuse, t#1.reuse, mask=1111, last
        B.IOR   [a0]
label ended
        done
label ended_end

/* Leaves another queue, header and half-done copy behind, and no new tile. */
task disturb
        .rept   4
        li      -2, ->t
        li      -4, ->u
        .endr
        MCOPY   [a0, a1, a2]
task disturb_header
        BSTART.TLOAD U8
        C.B.DIMI 128, ->lb0
        B.IOT   mask=1111, last, ->n<128B>
        B.IOR   [a0, zero]
        C.BSTOP

/* Every kind of state that a block has, from any address. From a1 to a0. */
task medley
        li      3, ->s0
        li      0, ->s1
1:      C.BSTART.STD
        li      8, ->s2
        BSTART.TLOAD U32
        B.DIM   s2, 0, ->lb0
        C.B.DIMI 4, ->lb1
        C.B.DIMI 8, ->lb2
        B.IOT   mask=1111, last, ->t<128B>
        B.IOR   [a1, a2]
        addi    s2, 5, ->s2             /* a body, which comes too late for LB0 */
        add     s1, s2, ->s1
        BSTART.TADD U32
        B.CATR  aq
        shape
        B.IOT   t#1.reuse, t#1.reuse, mask=1111, last, ->t<128B>
        tstore  a0
        BSTART  COND, 1b
        subi    s0, 1, ->u
        setc.ne u#1, zero
        addi    a0, 128, ->t
        mov     u#1, ->s0
        mov     t#1, ->a0
        add     s1, u#1, ->s1
#if __PTO_RELEASE__ >= 5901
        BSTART.TLOAD U32
        B.DATR  ND2M32, DTYPE_NONE, Zero
        C.B.DIMI 4, ->lb0
        B.IOT   mask=1111, last, ->t<512B>
        B.IOR   [a1]
        li      2, ->s2
        BSTART.TSTORE U32
        B.DATR  M322ND, DTYPE_NONE, Zero
        C.B.DIMI 2, ->lb0
        B.IOT   t#1, mask=1111, last
        B.SUBVIEW 0, s2, 0, 256B
        B.IOR   [a0]
        li      0, ->s2
#endif
        done
label medley_end

/* Runs the medley's kind of work a3 times, and sums up what it has seen. */
task churn
1:      tload   a1
        tstore  a0
        FENTRY  [a0 ~ s1], sp!, 96
        MSET    [a0, a3, a2]
        FEXIT   [a0 ~ s1], sp!, 96
        BSTART  COND, 1b
        subi    a3, 1, ->a3
        setc.ne a3, zero
        ldi     [a0, 0], ->t
        j       2f
2:      ldi     [a0, 32], ->t
        add     s0, s0<<3, ->u
        xor     t#1, t#2, ->t
        add     u#1, t#1, ->s0
        done

label spin_in_bundle
        tload   a0
1:      j       1b
task keep_reservation
        lr.d    [a0], ->a3
        acrc    1
        C.BSTART.STD
        sc.d    a1, [a0], ->a3
        done
task empty_queue
        mov     t#1, ->a0
        done

task raise_ring
        ssrset  zero, CORE_STATE
        done
SIMPLE(sleep, bwi zero)
SIMPLE(call_firmware, acrc 0)
SIMPLE(call_host, acrc 1)
SIMPLE(call_other, acrc 2)
SIMPLE(leave, acre 0)
SIMPLE(flush, tlb.iall)
SIMPLE(pop_queue, hl.qpop a0, ->a1, a2)
SIMPLE(push_queue, hl.qpush a0, a1, ->a2)
SIMPLE(make_queue, hl.qmt a0, ->a1)
SIMPLE(set_features, ssrset zero, CORE_FEATURE_ENABLE)
SIMPLE(set_root, hl.ssrset zero, TTBR0_ACR1)
SIMPLE(get_header, hl.ssrget 0x1fc0, ->a0)
SIMPLE(get_temporary, hl.ssrget ETEMP_ACR1, ->a0)
SIMPLE(release, hl.ssrset a0, 0x1f17)
SIMPLE(set_pointer, ssrset a0, THREAD_PTR)

task tile_in
        tload   a0
        done
task tile_out
        tstore  a0
        done
label matrix
        BSTART.TMATMUL FP32
        done

/* Four rows of 128 bytes, one for each PE. */
        .macro  shared_shape
        C.B.DIMI 32, ->lb0
        C.B.DIMI 4, ->lb1
        C.B.DIMI 32, ->lb2
        .endm
#if __PTO_RELEASE__ >= 5901
#define LOADERS 1000
#else
#define LOADERS 1111
#endif
label shared_in
        BSTART.TLOAD U32
        shared_shape
        B.IOS   mask=LOADERS, ->S3<512B>
        B.IOR   [a0, a2]
        done
label shared_out
        BSTART.TSTORE U32
        shared_shape
        B.IOS   S3.reuse, mask=1111
        B.IOR   [a0, a2]
        done

/* Meets a3 times. Each meeting shifts a hand, so none may be lost or doubled. */
label meet_often
        tload   a0
1:      BSTART.GMOV U32
        B.IOT   t#1.reuse, mask=1111, last, ->t<128B>
        B.IOR   [a1]
        BSTART  COND, 1b
        subi    a3, 1, ->a3
        setc.ne a3, zero
        tstore  a0
        done

#if __PTO_RELEASE__ >= 5901
/* Adds 1 to the count at a0 a3 times, and sums what it is after a barrier. */
label count_in_step
1:      C.BSTART.STD
        li      1, ->t
        ld.add  [a0], t#1, ->t
        BSTART.SYS FALL
        sync.core
        BSTOP
        C.BSTART.STD
        ldi     [a0, 0], ->t
        add     a1, t#1, ->a1
        BSTART.SYS FALL
        sync.core
        BSTOP
        BSTART  COND, 1b
        subi    a3, 1, ->a3
        setc.ne a3, zero
        done
#endif

        .data
        .balign 8
offsets:
        .set    n, 0
        .rept   32
        .word   4 * n
        .set    n, n + 1
        .endr
