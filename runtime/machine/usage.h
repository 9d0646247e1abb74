/* What the kernel counts for a thread, summed over the lives of its slot. */
#ifndef HR_USAGE_H
#define HR_USAGE_H

#include "runtime/core/base.h"
#include "runtime/profile/profile.h"

#include <sched.h>
#include <sys/types.h>

enum hr_usage_kind {
    HR_CPU_NS,
    HR_RUNNABLE_NS,
    HR_VOLUNTARY_SWITCHES,
    HR_INVOLUNTARY_SWITCHES,
    HR_MINOR_FAULTS,
    HR_MAJOR_FAULTS,
    HR_READ_BYTES,
    HR_WRITTEN_BYTES,
    HR_MIGRATIONS,
    HR_USAGE_KINDS
};

/* Room for 4096 PUs. */
struct hr_binding {
    cpu_set_t sets[4];
};

struct hr_usage {
    int64_t last[HR_USAGE_KINDS], total[HR_USAGE_KINDS];
    bool known[HR_USAGE_KINDS];
    const int64_t *own_bytes_read; /* The thread's hr_own_bytes_read. */
    int last_pu;
    struct hr_binding binding;
};

/* Called by the new thread. */
void hr_usage_begin_life(struct hr_usage *usage);

/* Reads a live thread's figures, and adds what they rose by if `counts`. */
void hr_usage_account(struct hr_usage *usage, pid_t tid, clockid_t cpu_clock, bool counts);

void hr_usage_describe(const struct hr_usage *usage, struct hr_profile *profile,
                       struct hr_thread *row);

/* Adds the PUs that a thread is allowed on. */
void hr_binding_add_thread(struct hr_binding *binding, pid_t tid);
void hr_binding_add(struct hr_binding *binding, const struct hr_binding *more);

/* As in 0-3,8. The profile owns the text. */
const char *hr_binding_text(const struct hr_binding *binding, struct hr_profile *profile);

#endif
