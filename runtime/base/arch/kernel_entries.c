#include "runtime/base/arch/kernel_entries.h"

enum { SYSCALL_BYTES = 2, MOVE_BYTES = 5, MOST_BYTES_BACK = 32 };

static bool is_syscall(const uint8_t *code) { return code[0] == 0x0f && code[1] == 0x05; }

/* The result has replaced the number in rax, so it is read from the instruction that put it there.
 */
static int number_before(uintptr_t address, hr_code_reader read) {
    enum { XOR = 0x31, EAX_EAX = 0xc0, MOVE_REGISTER = 0x89, MOVE_TO_EAX = 0xb8, HIGH_BYTE = 3 };
    uint8_t before[MOST_BYTES_BACK];
    const uint8_t *syscall = before + sizeof before;
    if (!read(address - sizeof before, before, sizeof before))
        return -1;
    if (syscall[-2] == XOR && syscall[-1] == EAX_EAX)
        return 0;
    if (syscall[-2] == MOVE_REGISTER && (syscall[-1] & 0xc7) == EAX_EAX)
        return -1;
    for (int at = MOST_BYTES_BACK - MOVE_BYTES; at >= 0; at--) {
        const uint8_t *code = before + at;
        if (is_syscall(code + MOVE_BYTES - SYSCALL_BYTES))
            break;
        if (code[0] == MOVE_TO_EAX && code[2] <= HIGH_BYTE && code[3] == 0 && code[4] == 0)
            return code[1] | code[2] << 8;
    }
    return -1;
}

bool hr_returns_from_call(const ucontext_t *context, hr_code_reader read,
                          struct hr_kernel_call *call) {
    const greg_t *registers = context->uc_mcontext.gregs;
    /* The instruction leaves its end in rcx. The kernel steps back if the call must start again. */
    uintptr_t end = (uintptr_t)registers[REG_RCX], pc = (uintptr_t)registers[REG_RIP];
    uintptr_t start = end - SYSCALL_BYTES;
    bool starts_again = pc == start;
    uint8_t code[SYSCALL_BYTES];
    if ((pc != end && !starts_again) || !read(start, code, sizeof code) || !is_syscall(code))
        return false;
    *call =
        (struct hr_kernel_call){starts_again ? (int)registers[REG_RAX] : number_before(start, read),
                                {(uintptr_t)registers[REG_RDI], (uintptr_t)registers[REG_RSI],
                                 (uintptr_t)registers[REG_RDX], (uintptr_t)registers[REG_R10]}};
    return true;
}

enum hr_retry hr_retry_of(const ucontext_t *context, hr_code_reader read) {
    enum { RESUME_FLAG = 1 << 16, REPEAT = 0xf3, PAGE = 4096, LINE = 64 };
    const greg_t *registers = context->uc_mcontext.gregs;
    if (!(registers[REG_EFL] & RESUME_FLAG))
        return HR_FIRST_TRY;
    uint8_t code[3];
    if (!read((uintptr_t)registers[REG_RIP], code, sizeof code) || code[0] != REPEAT)
        return HR_RETRIES;
    uint8_t opcode = code[1 + ((code[1] & 0xf0) == 0x40)];
    bool is_string = opcode >= 0xa4 && opcode <= 0xaf;
    bool enters_page = ((uintptr_t)registers[REG_RDI] + LINE / 2) % PAGE < LINE;
    return is_string && !enters_page ? HR_RESUMES_COPY : HR_RETRIES;
}
