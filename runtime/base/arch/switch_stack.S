#include "runtime/base/arch/stubs.inc"

/* See arch.h. The frame pointer leads debuggers and unwinders back to the old stack. */
    .globl hr_call_on_stack
    .hidden hr_call_on_stack
    .type hr_call_on_stack, @function
hr_call_on_stack:
    .cfi_startproc
    pushq %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbp, -16
    movq %rsp, %rbp
    .cfi_def_cfa_register %rbp
    movq %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret
    .cfi_endproc
    .size hr_call_on_stack, . - hr_call_on_stack
