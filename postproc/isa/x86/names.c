/* What x86-64 and its registers are called, in profiles and by LLVM. */
#include "postproc/isa/isa.h"

const char hr_isa_architecture[] = "x86_64";
const char hr_isa_triple[] = "x86_64-unknown-linux-gnu";
const char hr_isa_preamble[] = ".intel_syntax noprefix\n";

const int8_t hr_isa_stack_pointer = 4;
const int8_t hr_isa_sampled_registers[] = {0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15};
