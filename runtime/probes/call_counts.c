#include "runtime/probes/call_counts.h"

#include "runtime/base/messages.h"
#include "runtime/code/places.h"
#include "runtime/format/sort.h"
#include "runtime/threads/escapes.h"

enum { FUNCTION_BITS = 15 };

struct counted_function {
    struct hr_place place;
    int64_t calls;
};

/* The frame that is counting, or 0. A signal handler of the program's may be instrumented too. */
static HR_THREAD_LOCAL uintptr_t counting_at;

static struct hr_places *table_of(const struct hr_slot *slot) {
    return hr_probe_data(&hr_call_counts_probe, slot);
}

static void on_jump(struct hr_record *self, uintptr_t target) {
    (void)self;
    if (hr_jump_leaves(target, counting_at))
        counting_at = 0;
}

static int count_unwound(int version, int actions) {
    (void)version;
    if (actions & HR_CLEANUP_PHASE)
        counting_at = 0;
    return HR_CONTINUE_UNWINDING;
}
HR_PERSONALITY(count_unwound);

void hr_count_call(struct hr_record *self, uintptr_t function) {
    HR_WHEN_UNWOUND(count_unwound);
    if (!self->listed || counting_at) {
        hr_note(HR_NOTE_EXPLAINS, "calls",
                "Calls were missed in signal handlers, or in threads that were not measured.");
        return;
    }
    counting_at = (uintptr_t)__builtin_frame_address(0);
    hr_keep_order();
    struct hr_places *table = table_of((struct hr_slot *)self);
    if (table->index ||
        hr_places_create(table, sizeof(struct counted_function), FUNCTION_BITS, 1)) {
        struct counted_function *row = hr_place_at(table, function, 0);
        HR_BUMP(row->calls, 1);
    } else {
        hr_note(HR_NOTE_EXPLAINS, "calls", "Calls were missed because memory ran out.");
    }
    hr_keep_order();
    counting_at = 0;
}

static int compare_functions(const void *left, const void *right, void *unused) {
    (void)unused;
    const struct hr_call_count *a = left, *b = right;
    if (a->module != b->module)
        return a->module < b->module ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void sum_over_threads(struct hr_profile *profile) {
    struct hr_call_count *rows = profile->calls.rows, *kept = rows;
    profile->out_of_memory |=
        !hr_sort(rows, profile->calls.count, sizeof *rows, compare_functions, NULL);
    for (size_t i = 1; i < profile->calls.count; i++) {
        if (compare_functions(kept, &rows[i], NULL) == 0)
            kept->calls += rows[i].calls;
        else
            *++kept = rows[i];
    }
    profile->calls.count = (size_t)(kept - rows) + 1;
}

static void collect_rank(const struct hr_snapshot *snapshot) {
    struct hr_profile *profile = snapshot->profile;
    HR_EACH_SLOT(slot) {
        const struct counted_function *function;
        for (size_t i = 0; (function = hr_places_row(table_of(slot), i)); i++) {
            struct hr_call_count *row = HR_ADD(profile, calls);
            if (row)
                *row = (struct hr_call_count){snapshot->rank->rank, function->place.module,
                                              function->place.offset, HR_LOAD(function->calls)};
        }
    }
    if (profile->calls.count)
        sum_over_threads(profile);
}

struct hr_probe hr_call_counts_probe = {
    .thread_bytes = sizeof(struct hr_places),
    .collect_rank = collect_rank,
    .jump = on_jump,
};
