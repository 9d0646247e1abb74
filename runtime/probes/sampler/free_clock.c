#include "runtime/probes/sampler/free_clock.h"

#include "runtime/base/small_file.h"
#include "runtime/base/this_process.h"
#include "runtime/probes/counters/seccomp.h"
#include "runtime/threads/sample_signal.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel allows each user 129 such pages for each PU before they count as locked memory. */
enum { CLOCKS_PER_PU = 4, PAGE = 4096 };

static long room;
static bool are_forbidden;

bool hr_free_clocks_are_forbidden(void) { return HR_LOAD(are_forbidden); }

static bool raises_signal_in(int event, pid_t thread) {
    return fcntl(event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, thread}) == 0 &&
           fcntl(event, F_SETSIG, HR_SAMPLE_SIGNAL) == 0 && fcntl(event, F_SETFL, O_ASYNC) == 0 &&
           ioctl(event, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

/* With a period of 0 it never runs. */
static void *map_event(pid_t thread, int64_t period_ns) {
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = (uint64_t)period_ns,
                                         .disabled = true,
                                         .exclude_kernel = true,
                                         .exclude_hv = true};
    int event =
        (int)syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (event < 0) {
        if (errno != ESRCH && errno != EMFILE && errno != ENFILE && errno != ENOMEM)
            HR_STORE(are_forbidden, true);
        return NULL;
    }
    /* Not the C library's mmap and munmap, which MPI libraries hook and take locks in. */
    void *page = (void *)syscall(SYS_mmap, NULL, (long)PAGE, (long)PROT_READ, (long)MAP_SHARED,
                                 (long)event, 0L);
    if (page == MAP_FAILED && errno != ENOMEM) {
        HR_STORE(are_forbidden, true);
    } else if (page != MAP_FAILED && period_ns && !raises_signal_in(event, thread)) {
        syscall(SYS_munmap, page, (long)PAGE);
        page = MAP_FAILED;
    }
    syscall(SYS_close, event);
    return page == MAP_FAILED ? NULL : page;
}

bool hr_free_clock_may_open(void) {
    if (HR_LOAD(are_forbidden) || HR_LOAD(room) <= 0)
        return false;
    HR_STORE(are_forbidden, !hr_filters_are_harmless());
    return !HR_LOAD(are_forbidden);
}

void hr_free_clocks_prepare(void) {
    char is_real_time[4];
    /* Such a kernel raises the signal later, when the thread may have gone to sleep. */
    are_forbidden = *hr_read_line("/sys/kernel/realtime", is_real_time, sizeof is_real_time) == '1';
    room = CLOCKS_PER_PU * hr_max(1, sysconf(_SC_NPROCESSORS_ONLN));
}

void *hr_free_clock_open(pid_t thread, int64_t period_ns) {
    /* The kernel takes 20 ms over a node's first event, and again a second after its last. One that
     * never runs keeps it ready. */
    static void *lasting;
    if (!lasting)
        lasting = map_event(0, 0);
    void *clock = map_event(thread, period_ns);
    if (clock)
        __atomic_sub_fetch(&room, 1, __ATOMIC_RELAXED);
    return clock;
}

void hr_free_clock_close(void *clock) {
    /* A child may have something else at that address. */
    if (!clock || !hr_is_own_process())
        return;
    syscall(SYS_munmap, clock, (long)PAGE);
    __atomic_add_fetch(&room, 1, __ATOMIC_RELAXED);
}
