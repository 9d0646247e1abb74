#include "runtime/probes/system/system_calls.h"

#include "runtime/base/loader.h"
#include "runtime/code/eh_frame.h"
#include "runtime/code/modules.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define CALL(name, family, operand) [SYS_##name] = {#name, HR_CALL_##family, HR_##operand},

/* Not pointers, which the loader would have to relocate in every process. */
static const struct {
    char name[18];
    uint8_t family, operand;
} calls[] = {
    /* clang-format off */
    CALL(read, READ, DESCRIPTOR_AND_SIZE) CALL(pread64, READ, DESCRIPTOR_AND_SIZE)
    CALL(recvfrom, READ, DESCRIPTOR_AND_SIZE)
    CALL(readv, READ, DESCRIPTOR) CALL(preadv, READ, DESCRIPTOR) CALL(preadv2, READ, DESCRIPTOR)
    CALL(recvmsg, READ, DESCRIPTOR) CALL(recvmmsg, READ, DESCRIPTOR) CALL(splice, READ, DESCRIPTOR)
    CALL(copy_file_range, READ, DESCRIPTOR)
    CALL(write, WRITE, DESCRIPTOR_AND_SIZE) CALL(pwrite64, WRITE, DESCRIPTOR_AND_SIZE)
    CALL(sendto, WRITE, DESCRIPTOR_AND_SIZE)
    CALL(writev, WRITE, DESCRIPTOR) CALL(pwritev, WRITE, DESCRIPTOR)
    CALL(pwritev2, WRITE, DESCRIPTOR) CALL(sendmsg, WRITE, DESCRIPTOR)
    CALL(sendmmsg, WRITE, DESCRIPTOR) CALL(sendfile, WRITE, DESCRIPTOR)
    CALL(fsync, SYNC, DESCRIPTOR) CALL(fdatasync, SYNC, DESCRIPTOR)
    CALL(sync_file_range, SYNC, DESCRIPTOR) CALL(syncfs, SYNC, DESCRIPTOR)
    CALL(sync, SYNC, NO_FILE) CALL(msync, SYNC, NO_FILE)
    CALL(close, METADATA, DESCRIPTOR) CALL(fstat, METADATA, DESCRIPTOR)
    CALL(fstatfs, METADATA, DESCRIPTOR) CALL(ftruncate, METADATA, DESCRIPTOR)
    CALL(fchmod, METADATA, DESCRIPTOR) CALL(fchown, METADATA, DESCRIPTOR)
    CALL(getdents64, METADATA, DESCRIPTOR)
    CALL(open, METADATA, NAME) CALL(creat, METADATA, NAME) CALL(stat, METADATA, NAME)
    CALL(lstat, METADATA, NAME) CALL(statfs, METADATA, NAME) CALL(access, METADATA, NAME)
    CALL(mkdir, METADATA, NAME) CALL(rmdir, METADATA, NAME) CALL(unlink, METADATA, NAME)
    CALL(rename, METADATA, NAME) CALL(link, METADATA, NAME) CALL(readlink, METADATA, NAME)
    CALL(chmod, METADATA, NAME) CALL(chown, METADATA, NAME) CALL(truncate, METADATA, NAME)
    CALL(openat, METADATA, NAME_IN_FOLDER) CALL(newfstatat, METADATA, NAME_IN_FOLDER)
    CALL(statx, METADATA, NAME_IN_FOLDER) CALL(faccessat, METADATA, NAME_IN_FOLDER)
    CALL(mkdirat, METADATA, NAME_IN_FOLDER) CALL(unlinkat, METADATA, NAME_IN_FOLDER)
    CALL(renameat, METADATA, NAME_IN_FOLDER) CALL(renameat2, METADATA, NAME_IN_FOLDER)
    CALL(linkat, METADATA, NAME_IN_FOLDER) CALL(readlinkat, METADATA, NAME_IN_FOLDER)
    CALL(fchmodat, METADATA, NAME_IN_FOLDER) CALL(utimensat, METADATA, NAME_IN_FOLDER)
    CALL(lseek, OTHER, DESCRIPTOR) CALL(fcntl, OTHER, DESCRIPTOR) CALL(flock, OTHER, DESCRIPTOR)
    CALL(fallocate, OTHER, DESCRIPTOR) CALL(fadvise64, OTHER, DESCRIPTOR)
    CALL(ioctl, OTHER, DESCRIPTOR) CALL(accept, OTHER, DESCRIPTOR) CALL(accept4, OTHER, DESCRIPTOR)
    CALL(connect, OTHER, DESCRIPTOR)
    CALL(brk, MEMORY, NO_FILE) CALL(mmap, MEMORY, NO_FILE) CALL(munmap, MEMORY, NO_FILE)
    CALL(mremap, MEMORY, NO_FILE) CALL(mprotect, MEMORY, NO_FILE) CALL(madvise, MEMORY, NO_FILE)
    CALL(mlock, MEMORY, NO_FILE) CALL(mbind, MEMORY, NO_FILE)
    CALL(nanosleep, SLEEP, NO_FILE) CALL(clock_nanosleep, SLEEP, NO_FILE)
    CALL(pause, SLEEP, NO_FILE) CALL(rt_sigsuspend, SLEEP, NO_FILE)
    CALL(rt_sigtimedwait, SLEEP, NO_FILE)
    CALL(futex, FUTEX, NO_FILE)
    CALL(poll, POLL, NO_FILE) CALL(ppoll, POLL, NO_FILE) CALL(select, POLL, NO_FILE)
    CALL(pselect6, POLL, NO_FILE) CALL(epoll_wait, POLL, NO_FILE) CALL(epoll_pwait, POLL, NO_FILE)
    CALL(io_getevents, POLL, NO_FILE)
    CALL(wait4, CHILD, NO_FILE) CALL(waitid, CHILD, NO_FILE) CALL(vfork, CHILD, NO_FILE)
    CALL(clone, OTHER, NO_FILE) CALL(execve, OTHER, NO_FILE) CALL(sched_yield, OTHER, NO_FILE)
    CALL(sched_setaffinity, OTHER, NO_FILE) CALL(clock_gettime, OTHER, NO_FILE)
    CALL(getrusage, OTHER, NO_FILE) CALL(times, OTHER, NO_FILE) CALL(getpid, OTHER, NO_FILE)
    CALL(getppid, OTHER, NO_FILE) CALL(gettid, OTHER, NO_FILE) CALL(getrandom, OTHER, NO_FILE)
    CALL(rt_sigprocmask, OTHER, NO_FILE) CALL(semop, OTHER, NO_FILE)
    CALL(semtimedop, OTHER, NO_FILE) CALL(msgrcv, OTHER, NO_FILE)
    CALL(process_vm_readv, OTHER, NO_FILE) CALL(process_vm_writev, OTHER, NO_FILE)
    /* clang-format on */
};

struct hr_call_facts hr_call_facts(int number) {
    if (number < 0 || (size_t)number >= HR_LENGTH(calls) || !*calls[number].name)
        return (struct hr_call_facts){NULL, HR_CALL_OTHER, HR_NO_FILE};
    return (struct hr_call_facts){calls[number].name, calls[number].family, calls[number].operand};
}

static int call_of_function(uintptr_t start) {
    const struct {
        void *function;
        int number;
    } makers[] = {
        {HR_NEXT(read), SYS_read},     {HR_NEXT(write), SYS_write},
        {HR_NEXT(pread), SYS_pread64}, {HR_NEXT(pwrite), SYS_pwrite64},
        {HR_NEXT(readv), SYS_readv},   {HR_NEXT(writev), SYS_writev},
        {HR_NEXT(fsync), SYS_fsync},   {HR_NEXT(fdatasync), SYS_fdatasync},
        {HR_NEXT(open), SYS_openat},   {HR_NEXT(openat), SYS_openat},
        {HR_NEXT(close), SYS_close},
    };
    for (size_t i = 0; start && i < HR_LENGTH(makers); i++)
        if ((uintptr_t)makers[i].function == start)
            return makers[i].number;
    return -1;
}

int hr_call_made_by(const struct hr_frames *frames) {
    enum { MOST_FRAMES = 4 };
    if (!hr_modules_hold())
        return -1;
    int number = -1;
    for (size_t at = 0; number < 0 && at < frames->depth && at < MOST_FRAMES; at++)
        number = call_of_function(hr_function_start(frames->addresses[at]));
    hr_modules_release();
    return number;
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    bool listed[HR_LENGTH(calls)] = {0};
    HR_EACH(time, snapshot->profile, path_times) {
        struct hr_call_facts facts = hr_call_facts(time->system_call);
        if (!facts.name || listed[time->system_call])
            continue;
        listed[time->system_call] = true;
        struct hr_system_call *row = HR_ADD(snapshot->profile, system_calls);
        if (row)
            *row = (struct hr_system_call){time->system_call, facts.name, (int32_t)facts.family};
    }
}

struct hr_probe hr_system_calls_probe = {.collect_rank = collect_rank};
