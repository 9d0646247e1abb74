/* Assembler macros for entry points that must leave their arguments untouched. */

    .section .note.GNU-stack, "", @progbits
    .text

/* Exports `name`, which jumps to slots[index], or while that is null to the filler. It needs no
 * prototype, so it also suits a library with other argument types than those we were built for. */
.macro HR_FORWARDER name, slots, index
    .globl \name
    .type \name, @function
    .balign 16
\name:
    .cfi_startproc
    movq \slots + 8 * (\index)(%rip), %r11
    testq %r11, %r11
    jz 1f
    jmp *%r11
1:  movl $(\index), %r11d
    jmp fill_slot
    .cfi_endproc
    .size \name, . - \name
.endm

/* The filler jumps to what `void *find(int index, const void *caller)` returns. It saves only the
 * integer arguments. */
.macro HR_SLOT_FILLER find
    .type fill_slot, @function
fill_slot:
    .cfi_startproc
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    pushq %\register
    .cfi_adjust_cfa_offset 8
    .endr
    movl %r11d, %edi
    movq 56(%rsp), %rsi
    call \find
    movq %rax, %r11
    .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
    popq %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%r11
    .cfi_endproc
    .size fill_slot, . - fill_slot
.endm

/* Exports `name`, a function of two arguments. It jumps to the function that `choose` returns for
 * those, which so gets the return address of the program's call. */
.macro HR_DIVERTER name, choose
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    .irp register, rdi, rsi, rax
    pushq %\register
    .cfi_adjust_cfa_offset 8
    .endr
    call \choose
    .irp register, rsi, rsi, rdi
    popq %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%rax
    .cfi_endproc
    .size \name, . - \name
.endm

/* `count` functions of up to two arguments. The i-th goes on as target(first, second, i). */
.macro HR_NUMBERED_STUBS name, count, target
    .globl \name
    .hidden \name
    .type \name, @function
    .balign 16
\name:
    .cfi_startproc
    .set stub_number, 0
    .rept \count
    .balign 16
    movl $stub_number, %edx
    jmp \target
    .set stub_number, stub_number + 1
    .endr
    .cfi_endproc
    .size \name, . - \name
.endm

/* Exports `name`, a function of two arguments, which jumps to what `choose(first, second, caller)`
 * returns. That function then has the same return address. */
.macro HR_SWITCH name, choose
    .globl \name
    .type \name, @function
    .balign 16
\name:
    .cfi_startproc
    movq (%rsp), %rdx
    .irp register, rdi, rsi, rdx
    pushq %\register
    .cfi_adjust_cfa_offset 8
    .endr
    call \choose
    .irp register, rdx, rsi, rdi
    popq %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%rax
    .cfi_endproc
    .size \name, . - \name
.endm
