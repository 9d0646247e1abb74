#include "runtime/base/peek.h"

#include "runtime/base/helper.h"

#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* What a helper found when it peeked under the seccomp filter of our own thread. */
static enum { NOT_TRIED, WANTED, SURVIVED, UNSAFE } trial;

static bool has_filter(void) {
    long mode = syscall(SYS_prctl, (long)PR_GET_SECCOMP, 0L, 0L, 0L, 0L);
    return mode > 0 || (mode < 0 && errno != EINVAL); /* EINVAL: the kernel has no seccomp. */
}

static bool is_safe(void) {
    if (HR_LOAD(trial) == SURVIVED || !has_filter())
        return true;
    __typeof__(trial) not_tried = NOT_TRIED;
    __atomic_compare_exchange_n(&trial, &not_tried, WANTED, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return false;
}

/* It names a thread, since the process's id stops working when its first thread ends. */
static bool copy(pid_t thread, uintptr_t address, void *into, size_t size) {
    struct iovec here = {into, size}, there = {(void *)address, size};
    return syscall(SYS_process_vm_readv, (long)thread, &here, 1L, &there, 1L, 0L) == (long)size;
}

bool hr_peek_once(uintptr_t address, void *into, size_t size) {
    int saved = errno;
    bool is_there = is_safe() && copy(gettid(), address, into, size);
    errno = saved;
    return is_there;
}

bool hr_peek_begin(struct hr_peeker *peeker) {
    if (!is_safe())
        return false;
    peeker->thread = gettid();
    peeker->reads = 0;
    memset(peeker->addresses, 0, sizeof peeker->addresses);
    memset(peeker->last_used, 0, sizeof peeker->last_used);
    return true;
}

void hr_peek_begin_directly(struct hr_peeker *peeker) { peeker->thread = 0; }

static const char *page_at(struct hr_peeker *peeker, uintptr_t address) {
    int oldest = 0;
    for (int i = 0; i < HR_PEEK_PAGES; i++) {
        if (peeker->addresses[i] == address) {
            peeker->last_used[i] = ++peeker->reads;
            return peeker->pages[i];
        }
        oldest = peeker->last_used[i] < peeker->last_used[oldest] ? i : oldest;
    }
    bool is_there = copy(peeker->thread, address, peeker->pages[oldest], HR_PEEK_PAGE);
    peeker->addresses[oldest] = is_there ? address : 0;
    peeker->last_used[oldest] = is_there ? ++peeker->reads : 0;
    return is_there ? peeker->pages[oldest] : NULL;
}

bool hr_peek(struct hr_peeker *peeker, uintptr_t address, void *into, size_t size) {
    if (address < HR_PEEK_PAGE || address + size < address)
        return false;
    if (!peeker->thread) {
        memcpy(into, (const void *)address, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        size_t within = (address + done) % HR_PEEK_PAGE;
        size_t part = (size_t)hr_min((int64_t)(size - done), (int64_t)(HR_PEEK_PAGE - within));
        const char *page = page_at(peeker, address + done - within);
        if (!page)
            return false;
        memcpy((char *)into + done, page + within, part);
        done += part;
    }
    return true;
}

uintptr_t hr_peek_word(struct hr_peeker *peeker, uintptr_t address) {
    uintptr_t word;
    return hr_peek(peeker, address, &word, sizeof word) ? word : 0;
}

static void try_under_filter(void) {
    struct hr_error error;
    /* A helper inherits the filter of this thread, so it says nothing about another thread's. */
    bool survived = has_filter() &&
                    hr_helper_run((const char *[]){"headroom/headroom-peek", NULL}, -1, -1, &error);
    HR_STORE(trial, survived ? SURVIVED : UNSAFE);
}

bool hr_allow_peeking(void) {
    if (HR_LOAD(trial) <= WANTED)
        try_under_filter();
    char from = 0, to;
    return hr_peek_once((uintptr_t)&from, &to, 1);
}

void hr_allow_peeking_if_wanted(void) {
    if (HR_LOAD(trial) == WANTED)
        try_under_filter();
}
