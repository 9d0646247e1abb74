#include "runtime/probes/code_names.h"

#include "runtime/base/own_stack.h"
#include "runtime/base/peek.h"
#include "runtime/code/generated.h"
#include "runtime/code/perf_map.h"
#include "runtime/code/python/frames.h"
#include "runtime/code/python/interpreter.h"

/* Until the next look at the map, new code that takes the address of old code has the old name. */
enum { INTERVAL_NS = 1000000000, INTERVAL_WITH_MAP_NS = 20000000 };

static int64_t tick(void) {
    hr_allow_peeking_if_wanted();
    hr_python_frames_prepare();
    hr_generated_code_catch_up();
    return hr_perf_map_exists() ? INTERVAL_WITH_MAP_NS : INTERVAL_NS;
}

static void catch_up(void *unused) {
    (void)unused;
    hr_generated_code_catch_up();
}

static void flush(void) { hr_call_uninterrupted(catch_up, NULL); }

static void collect_rank(const struct hr_snapshot *snapshot) {
    hr_replace_stand_ins(snapshot->profile);
    const char *trouble = hr_python_trouble();
    if (trouble)
        hr_profile_note(snapshot->profile, HR_NOTE_EXPLAINS, "python", trouble);
}

struct hr_probe hr_code_names_probe = {.tick = tick, .flush = flush, .collect_rank = collect_rank};
