#include "pmpi/calls/call.h"

void *hr_real_functions[HR_ENTRY_COUNT];

void hr_switch_slowly(struct hr_record *self, enum hr_state next, int64_t now) {
    hr_switch(self, next, now);
}

bool hr_call_begin_outlined(struct hr_call *call, int function, bool is_poll,
                            const void *frame_address) {
    return hr_call_begin(call, function, is_poll, frame_address);
}

void hr_call_end_outlined(struct hr_call *call) { hr_call_end(call); }
