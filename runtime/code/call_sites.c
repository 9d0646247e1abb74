#include "runtime/code/call_sites.h"

#include "runtime/base/peek.h"
#include "runtime/base/readable.h"
#include "runtime/code/eh_frame.h"
#include "runtime/code/modules.h"

static bool is_in_module(uintptr_t address) {
    return hr_unwind_index_at(address) || hr_module_at(address);
}

/* Nothing keeps another thread from unmapping generated code, or what a stray word points to. */
static bool read_code(uintptr_t address, void *into, size_t size) {
    return is_in_module(address) && is_in_module(address + size - 1)
               ? hr_read_bytes(address, into, size)
               : hr_peek_once(address, into, size);
}

struct hr_call_instruction hr_call_before(uintptr_t return_address) {
    return hr_decode_call_before(return_address, read_code);
}

bool hr_hands_over_to(uintptr_t callee, uintptr_t function) {
    enum { LARGEST_SEARCHED = 2048 };
    size_t size = hr_function_start(callee) == callee ? hr_function_size(callee) : 0;
    return size <= LARGEST_SEARCHED && hr_decode_jump_to(function, callee, size, read_code);
}
