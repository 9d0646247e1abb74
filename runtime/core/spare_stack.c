#include "runtime/core/spare_stack.h"

#include "runtime/core/memory.h"

#include <ucontext.h>
#include <unistd.h>

struct spare {
    char stack[1 << 20];
    ucontext_t ours, programs;
};

void hr_call_with_room(void (*function)(int), int argument) {
    struct spare *volatile spare = gettid() == getpid() ? NULL : hr_allocate(sizeof *spare);
    if (!spare) {
        function(argument);
        return;
    }
    getcontext(&spare->ours);
    spare->ours.uc_stack = (stack_t){.ss_sp = spare->stack, .ss_size = sizeof spare->stack};
    spare->ours.uc_link = &spare->programs;
    makecontext(&spare->ours, (void (*)(void))function, 1, argument);
    swapcontext(&spare->programs, &spare->ours);
    hr_deallocate(spare, sizeof *spare);
}
