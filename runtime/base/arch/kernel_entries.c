#include "runtime/base/arch/kernel_entries.h"

#include "runtime/base/readable.h"

enum { SYSCALL_BYTES = 2, MOVE_BYTES = 5, MOST_BYTES_BACK = 32 };

static bool is_syscall(const uint8_t *code) { return code[0] == 0x0f && code[1] == 0x05; }

/* The result has replaced the number in rax, so it is read from the instruction that put it there.
 */
static int number_before(struct hr_readable *known, const uint8_t *syscall) {
    enum { XOR = 0x31, EAX_EAX = 0xc0, MOVE_REGISTER = 0x89, MOVE_TO_EAX = 0xb8, HIGH_BYTE = 3 };
    if (!hr_can_read(known, (uintptr_t)syscall - MOST_BYTES_BACK, MOST_BYTES_BACK))
        return -1;
    if (syscall[-2] == XOR && syscall[-1] == EAX_EAX)
        return 0;
    if (syscall[-2] == MOVE_REGISTER && (syscall[-1] & 0xc7) == EAX_EAX)
        return -1;
    for (const uint8_t *code = syscall - MOVE_BYTES; code >= syscall - MOST_BYTES_BACK; code--) {
        if (is_syscall(code + MOVE_BYTES - SYSCALL_BYTES))
            break;
        if (code[0] == MOVE_TO_EAX && code[2] <= HIGH_BYTE && code[3] == 0 && code[4] == 0)
            return code[1] | code[2] << 8;
    }
    return -1;
}

bool hr_returns_from_call(const ucontext_t *context, struct hr_kernel_call *call) {
    const greg_t *registers = context->uc_mcontext.gregs;
    /* The instruction leaves its end in rcx. The kernel steps back if the call must start again. */
    uintptr_t end = (uintptr_t)registers[REG_RCX], pc = (uintptr_t)registers[REG_RIP];
    const uint8_t *syscall = (const uint8_t *)(end - SYSCALL_BYTES);
    bool starts_again = pc == end - SYSCALL_BYTES;
    struct hr_readable known = {0};
    if ((pc != end && !starts_again) || !hr_can_read(&known, (uintptr_t)syscall, SYSCALL_BYTES) ||
        !is_syscall(syscall))
        return false;
    *call = (struct hr_kernel_call){starts_again ? (int)registers[REG_RAX]
                                                 : number_before(&known, syscall),
                                    {(uintptr_t)registers[REG_RDI], (uintptr_t)registers[REG_RSI],
                                     (uintptr_t)registers[REG_RDX], (uintptr_t)registers[REG_R10]}};
    return true;
}

enum hr_retry hr_retry_of(const ucontext_t *context) {
    enum { RESUME_FLAG = 1 << 16, REPEAT = 0xf3, PAGE = 4096, LINE = 64 };
    const greg_t *registers = context->uc_mcontext.gregs;
    if (!(registers[REG_EFL] & RESUME_FLAG))
        return HR_FIRST_TRY;
    const uint8_t *code = (const uint8_t *)registers[REG_RIP];
    if (!hr_can_read(&(struct hr_readable){0}, (uintptr_t)code, 3) || code[0] != REPEAT)
        return HR_RETRIES;
    uint8_t opcode = code[1 + ((code[1] & 0xf0) == 0x40)];
    bool is_string = opcode >= 0xa4 && opcode <= 0xaf;
    bool enters_page = ((uintptr_t)registers[REG_RDI] + LINE / 2) % PAGE < LINE;
    return is_string && !enters_page ? HR_RESUMES_COPY : HR_RETRIES;
}
