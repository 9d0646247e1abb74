#include "runtime/probes/usage.h"

#include "runtime/base/clock.h"
#include "runtime/base/small_file.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { FILE_BYTES = 4096 };

enum usage_kind {
    CPU_NS,
    SYSTEM_NS,
    RUNNABLE_NS,
    VOLUNTARY_SWITCHES,
    INVOLUNTARY_SWITCHES,
    MINOR_FAULTS,
    MAJOR_FAULTS,
    READ_BYTES,
    WRITTEN_BYTES,
    READ_CALLS,
    WRITE_CALLS,
    MIGRATIONS,
    USAGE_KINDS
};

/* Room for 4096 PUs. */
struct binding {
    cpu_set_t sets[4];
};

struct usage {
    int64_t last[USAGE_KINDS], total[USAGE_KINDS];
    bool known[USAGE_KINDS];
    int last_pu;
    struct binding binding;
};

static struct usage *usage_of(const struct hr_slot *slot) {
    return hr_probe_data(&hr_usage_probe, slot);
}

int64_t hr_usage_cpu_ns(const struct hr_slot *slot) { return usage_of(slot)->last[CPU_NS]; }
int hr_usage_last_pu(const struct hr_slot *slot) { return usage_of(slot)->last_pu; }

static const char *task_file(pid_t tid, const char *name, char text[FILE_BYTES]) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/%s", tid, name);
    hr_read_file(path, text, FILE_BYTES);
    return text;
}

int64_t hr_turns_on_cpu(pid_t tid) {
    char text[FILE_BYTES];
    return hr_field_after(task_file(tid, "schedstat", text), 2);
}

static int64_t read_migrations(pid_t tid, char text[FILE_BYTES]) {
    return hr_number_after(task_file(tid, "sched", text), "se.nr_migrations");
}

/* Every thread reads itself as it ends, so that way avoids the two slowest files. */
static int read_own_scheduling(int64_t now[USAGE_KINDS]) {
    struct rusage own = {0};
    getrusage(RUSAGE_THREAD, &own);
    now[VOLUNTARY_SWITCHES] = own.ru_nvcsw;
    now[INVOLUNTARY_SWITCHES] = own.ru_nivcsw;
    now[MINOR_FAULTS] = own.ru_minflt;
    now[MAJOR_FAULTS] = own.ru_majflt;
    now[SYSTEM_NS] = 1000 * (1000000 * own.ru_stime.tv_sec + own.ru_stime.tv_usec);
    return sched_getcpu();
}

static int read_other_scheduling(pid_t tid, int64_t now[USAGE_KINDS], char text[FILE_BYTES]) {
    /* `status` is the slowest of these files, and is needed only where the kernel lacks `sched`. */
    now[MIGRATIONS] = read_migrations(tid, text);
    now[VOLUNTARY_SWITCHES] = hr_number_after(text, "\nnr_voluntary_switches");
    now[INVOLUNTARY_SWITCHES] = hr_number_after(text, "\nnr_involuntary_switches");
    if (now[INVOLUNTARY_SWITCHES] < 0) {
        task_file(tid, "status", text);
        now[VOLUNTARY_SWITCHES] = hr_number_after(text, "\nvoluntary_ctxt_switches");
        now[INVOLUNTARY_SWITCHES] = hr_number_after(text, "\nnonvoluntary_ctxt_switches");
    }
    /* proc(5) numbers the fields; the second is the name, which may hold spaces. */
    const char *name_end = strrchr(task_file(tid, "stat", text), ')');
    now[MINOR_FAULTS] = hr_field_after(name_end, 10 - 2);
    now[MAJOR_FAULTS] = hr_field_after(name_end, 12 - 2);
    now[SYSTEM_NS] = hr_field_after(name_end, 15 - 2) * (1000000000 / sysconf(_SC_CLK_TCK));
    return (int)hr_field_after(name_end, 39 - 2);
}

static void begin_thread(struct hr_slot *slot) {
    memset(usage_of(slot)->last, 0, sizeof usage_of(slot)->last);
}

static void account(struct hr_slot *slot, bool counts) {
    struct usage *usage = usage_of(slot);
    pid_t tid = slot->tid;
    int64_t now[USAGE_KINDS];
    char text[FILE_BYTES];
    now[CPU_NS] = hr_nanoseconds(slot->cpu_clock);
    if (now[CPU_NS] < 0)
        return;
    usage->binding = (struct binding){0};
    sched_getaffinity(tid, sizeof usage->binding, usage->binding.sets);
    /* The rest cannot change while the thread does not run. */
    if (now[CPU_NS] > 0 && now[CPU_NS] == usage->last[CPU_NS])
        return;
    bool is_own = tid == gettid();
    usage->last_pu = is_own ? read_own_scheduling(now) : read_other_scheduling(tid, now, text);
    if (now[VOLUNTARY_SWITCHES] + now[INVOLUNTARY_SWITCHES] == 0) {
        /* It never left its CPU. That is usual for a short thread, which these files would slow. */
        now[RUNNABLE_NS] = now[MIGRATIONS] = 0;
    } else {
        now[RUNNABLE_NS] = hr_field_after(task_file(tid, "schedstat", text), 1);
        if (is_own)
            now[MIGRATIONS] = read_migrations(tid, text);
    }
    int64_t ours = HR_LOAD(*slot->own_bytes_read);
    now[READ_BYTES] = hr_number_after(task_file(tid, "io", text), "rchar") - ours;
    now[WRITTEN_BYTES] = hr_number_after(text, "wchar");
    now[READ_CALLS] = hr_number_after(text, "syscr");
    now[WRITE_CALLS] = hr_number_after(text, "syscw");
    for (int kind = 0; kind < USAGE_KINDS; kind++) {
        if (now[kind] < 0)
            continue;
        usage->known[kind] = true;
        usage->total[kind] += counts ? hr_max(0, now[kind] - usage->last[kind]) : 0;
        usage->last[kind] = now[kind];
    }
}

static void reset(int64_t now) {
    (void)now;
    HR_EACH_SLOT(slot)
        memset(usage_of(slot)->total, 0, sizeof usage_of(slot)->total);
}

static int64_t count_of(const struct usage *usage, enum usage_kind kind) {
    return usage->known[kind] ? usage->total[kind] : -1;
}

/* As in 0-3,8. The profile owns the text. */
static const char *binding_text(const struct binding *binding, struct hr_profile *profile) {
    enum { LONGEST_RANGE = 16 };
    char text[HR_MAX_TEXT] = "";
    int length = 0;
    size_t left = (size_t)CPU_COUNT_S(sizeof *binding, binding->sets);
    for (size_t pu = 0; left > 0 && length < HR_MAX_TEXT - LONGEST_RANGE; pu++) {
        if (!CPU_ISSET_S(pu, sizeof *binding, binding->sets))
            continue;
        size_t first = pu;
        while (CPU_ISSET_S(pu + 1, sizeof *binding, binding->sets))
            pu++;
        left -= pu - first + 1;
        length += snprintf(text + length, LONGEST_RANGE, length ? ",%zu" : "%zu", first);
        if (pu > first)
            length += snprintf(text + length, LONGEST_RANGE / 2, "-%u", (unsigned short)pu);
    }
    return hr_profile_text(profile, text);
}

static void collect_thread(const struct hr_snapshot *snapshot, struct hr_slot *slot,
                           struct hr_thread *row) {
    const struct usage *usage = usage_of(slot);
    row->cpu_s = 1e-9 * (double)usage->total[CPU_NS];
    row->system_s = usage->known[SYSTEM_NS] ? 1e-9 * (double)usage->total[SYSTEM_NS] : NAN;
    row->runnable_s = usage->known[RUNNABLE_NS] ? 1e-9 * (double)usage->total[RUNNABLE_NS] : NAN;
    row->voluntary_switches = count_of(usage, VOLUNTARY_SWITCHES);
    row->involuntary_switches = count_of(usage, INVOLUNTARY_SWITCHES);
    row->minor_faults = count_of(usage, MINOR_FAULTS);
    row->major_faults = count_of(usage, MAJOR_FAULTS);
    row->read_bytes = count_of(usage, READ_BYTES);
    row->written_bytes = count_of(usage, WRITTEN_BYTES);
    row->read_calls = count_of(usage, READ_CALLS);
    row->write_calls = count_of(usage, WRITE_CALLS);
    row->migrations = count_of(usage, MIGRATIONS);
    row->binding = binding_text(&usage->binding, snapshot->profile);
}

/* A rank's binding is that of all the program's threads together. */
static void collect_rank(const struct hr_snapshot *snapshot) {
    struct binding all = {0};
    for (size_t i = 0; i < snapshot->profile->threads.count; i++)
        if (snapshot->slots[i]->role != HR_ROLE_MPI)
            CPU_OR_S(sizeof all, all.sets, all.sets, usage_of(snapshot->slots[i])->binding.sets);
    snapshot->rank->binding = binding_text(&all, snapshot->profile);
}

struct hr_probe hr_usage_probe = {
    .thread_bytes = sizeof(struct usage),
    .begin_thread = begin_thread,
    .account = account,
    .reset = reset,
    .collect_thread = collect_thread,
    .collect_rank = collect_rank,
};
