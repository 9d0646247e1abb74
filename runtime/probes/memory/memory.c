/* Our thread reads the kernel's counters, which costs the program nothing. smaps would tell more,
 * but reading it walks the page tables and holds up the program's mmap meanwhile. Times are on the
 * wall clock, since memory also grows in a pause. Everything here is guarded by hr_slots_lock. */
#include "runtime/probes/memory/memory.h"

#include "runtime/base/clock.h"
#include "runtime/base/small_file.h"
#include "runtime/code/modules.h"
#include "runtime/probes/memory/limit.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { BINS = 49 };
/* Looks fall on the timeline's points, so that one wake-up serves both. */
static const int64_t FIRST_WIDTH_NS = 50000000, LONGEST_LOOK_INTERVAL_NS = 200000000;

struct look {
    int64_t resident, peak, shared, file; /* Resident bytes. */
    int64_t reserved, mapped;
    int64_t held; /* Not pages of files, which the kernel can drop. It includes swapped pages. */
    int64_t faults;
};

static struct hr_memory_bin bins[BINS];
static int bin_count;
static int64_t start_ns, width_ns, next_look_ns;
static struct look latest;

static bool limit_is_found;
static struct hr_memory_limit limit;
static struct hr_memory_use use;
static int64_t held_at_use, most_shared_bytes, kills;
static int64_t earlier_shared_bytes; /* On the node, before this process made any. */
static double kill_seen_s = NAN;
static double least_saved_room = 1; /* As a share of the limit. */
static bool save_is_wanted;

static bool take_look(struct look *look) {
    static char status[8192];
    /* Not /proc/self, which has no memory once the first thread has ended. */
    hr_read_file("/proc/thread-self/status", status, sizeof status);
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    *look = (struct look){.resident = hr_bytes_after(status, "VmRSS"),
                          .peak = hr_bytes_after(status, "VmHWM"),
                          .shared = hr_max(hr_bytes_after(status, "RssShmem"), 0),
                          .file = hr_max(hr_bytes_after(status, "RssFile"), 0),
                          .reserved = hr_max(hr_bytes_after(status, "VmData"), 0),
                          .mapped = hr_max(hr_bytes_after(status, "VmSize"), 0),
                          .faults = usage.ru_minflt + usage.ru_majflt};
    look->held =
        hr_max(look->resident - look->file, 0) + hr_max(hr_bytes_after(status, "VmSwap"), 0);
    return look->resident >= 0;
}

static void merge_into(struct hr_memory_bin *bin, const struct hr_memory_bin *later) {
    bin->end_s = later->end_s;
    bin->most_bytes = hr_max(bin->most_bytes, later->most_bytes);
    bin->least_bytes = hr_min(bin->least_bytes, later->least_bytes);
    bin->reserved_bytes = hr_min(bin->reserved_bytes, later->reserved_bytes);
    bin->shared_bytes = hr_max(bin->shared_bytes, later->shared_bytes);
    bin->file_bytes = hr_max(bin->file_bytes, later->file_bytes);
    bin->faults += later->faults;
}

/* The first bin stays as it is. */
static void halve_bins(void) {
    for (int bin = 1; bin < BINS; bin += 2) {
        merge_into(&bins[bin], &bins[bin + 1]);
        bins[bin / 2 + 1] = bins[bin];
    }
    bin_count = BINS / 2 + 1;
    width_ns *= 2;
}

static bool last_bin_is_full(void) {
    return bin_count < 2 ||
           bins[bin_count - 1].end_s - bins[bin_count - 2].end_s >= 0.9e-9 * (double)width_ns;
}

static void add_look(const struct look *look, int64_t now_ns) {
    /* A peak that came and went between two looks has raised the kernel's high-water mark. */
    struct hr_memory_bin seen = {.end_s = 1e-9 * (double)(now_ns - start_ns),
                                 .most_bytes =
                                     look->peak > latest.peak ? look->peak : look->resident,
                                 .least_bytes = look->held,
                                 .reserved_bytes = look->reserved,
                                 .shared_bytes = look->shared,
                                 .file_bytes = look->file,
                                 .faults = hr_max(look->faults - latest.faults, 0)};
    latest = *look;
    if (bin_count == BINS && last_bin_is_full())
        halve_bins();
    if (last_bin_is_full())
        bins[bin_count++] = seen;
    else
        merge_into(&bins[bin_count - 1], &seen);
}

static void read_use(void) {
    use = hr_memory_use_under(&limit);
    held_at_use = latest.held;
    /* Files in /dev/shm and other jobs would hide that ranks have the same pages. */
    if (limit.kind != HR_LIMIT_CGROUP && use.shared_bytes >= 0)
        use.shared_bytes = hr_max(use.shared_bytes - earlier_shared_bytes, 0);
    most_shared_bytes = hr_max(most_shared_bytes, use.shared_bytes);
}

static void find_limit_once(void) {
    if (limit_is_found)
        return;
    limit_is_found = true;
    limit = hr_find_memory_limit();
    most_shared_bytes = -1;
    kills = hr_memory_kills();
}

/* The columns on the limit that has the least room: the shared one, or the process's own. */
static struct hr_memory tightest_limit(void) {
    struct hr_ulimit own = hr_find_ulimit(latest.mapped, latest.reserved);
    int64_t shared_room = limit.bytes - hr_max(use.used_bytes, latest.held);
    if (own.bytes > 0 && (limit.bytes < 0 || own.bytes - own.used_bytes < shared_room))
        return (struct hr_memory){.limit_kind = HR_LIMIT_ULIMIT,
                                  .limit_id = (uint64_t)getpid(),
                                  .limit_bytes = own.bytes,
                                  .used_bytes = own.used_bytes};
    return (struct hr_memory){.limit_kind = (int32_t)limit.kind,
                              .limit_id = limit.id,
                              .limit_bytes = limit.bytes,
                              .used_bytes = use.used_bytes};
}

/* The kernel kills without warning, so a save is made each time that the room under the limit has
 * halved, which is at most five times in a run. The use of a whole cgroup or node is dear to read,
 * so that is done only after this process has grown. */
static void watch_room(void) {
    enum { GROWTH_PART = 32, LEAST_GROWTH_BYTES = 4 << 20, LAST_ROOM_PART = 32 };
    if (latest.held - held_at_use < hr_max(held_at_use / GROWTH_PART, LEAST_GROWTH_BYTES) ||
        least_saved_room * LAST_ROOM_PART <= 1)
        return;
    read_use();
    struct hr_memory tightest = tightest_limit();
    if (tightest.limit_bytes <= 0)
        return;
    double room =
        1 - (double)hr_max(tightest.used_bytes, latest.held) / (double)tightest.limit_bytes;
    if (room < least_saved_room / 2) {
        least_saved_room = room;
        HR_STORE(save_is_wanted, true);
    }
}

static int64_t tick(void) {
    hr_lock(&hr_slots_lock);
    int64_t now_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    /* A little early is better than another wake-up. */
    int64_t interval_ns = hr_clamp(width_ns, FIRST_WIDTH_NS, LONGEST_LOOK_INTERVAL_NS);
    if (now_ns >= next_look_ns - interval_ns / 16) {
        int64_t soonest_ns = now_ns + interval_ns / 2 - start_ns;
        next_look_ns = start_ns + (soonest_ns / interval_ns + 1) * interval_ns;
        struct look look;
        if (width_ns > 0 && take_look(&look)) {
            add_look(&look, now_ns);
            find_limit_once();
            watch_room();
        }
    }
    int64_t until_next = next_look_ns - now_ns;
    hr_unlock(&hr_slots_lock);
    return until_next;
}

static bool wants_save(void) {
    return __atomic_exchange_n(&save_is_wanted, false, __ATOMIC_RELAXED);
}

static void start(void) {
    const struct hr_memory_limit node = {.kind = HR_LIMIT_NODE};
    earlier_shared_bytes = hr_max(hr_memory_use_under(&node).shared_bytes, 0);
}

/* The first bin has no length, and holds what the window began with. */
static void reset(int64_t now) {
    (void)now;
    start_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    width_ns = FIRST_WIDTH_NS;
    next_look_ns = start_ns + width_ns;
    bin_count = 0;
    if (take_look(&latest))
        add_look(&latest, start_ns);
}

static void collect_limit(const struct hr_snapshot *snapshot, double now_s) {
    find_limit_once();
    read_use();
    int64_t kills_now = hr_memory_kills();
    if (kills >= 0 && kills_now > kills)
        kill_seen_s = now_s;
    kills = hr_max(kills, kills_now);
    struct hr_memory *row = HR_ADD(snapshot->profile, memory);
    if (!row)
        return;
    struct hr_place allocator = hr_known_place((uintptr_t)malloc);
    *row = tightest_limit();
    row->rank = snapshot->rank->rank;
    row->all_shared_bytes = most_shared_bytes;
    row->held_bytes = latest.held;
    row->page_bytes = getpagesize();
    row->kills = kills;
    row->kill_seen_s = kill_seen_s;
    row->malloc_module = allocator.module;
    row->malloc_offset = allocator.offset;
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    int64_t now_ns = hr_nanoseconds(CLOCK_MONOTONIC);
    struct look look;
    if (take_look(&look))
        add_look(&look, now_ns);
    if (bin_count == 0)
        return;
    for (int bin = 0; bin < bin_count; bin++) {
        struct hr_memory_bin *row = HR_ADD(snapshot->profile, memory_bins);
        if (!row)
            return;
        *row = bins[bin];
        row->rank = snapshot->rank->rank;
    }
    collect_limit(snapshot, 1e-9 * (double)(now_ns - start_ns));
}

struct hr_probe hr_memory_probe = {
    .start = start,
    .reset = reset,
    .tick = tick,
    .wants_save = wants_save,
    .collect_rank = collect_rank,
};
