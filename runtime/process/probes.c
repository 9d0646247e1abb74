#include "runtime/process/probes.h"

#include "runtime/base/loader.h"
#include "runtime/probes/call_counts.h"
#include "runtime/probes/children.h"
#include "runtime/probes/code_names.h"
#include "runtime/probes/counters/counters.h"
#include "runtime/probes/memory/memory.h"
#include "runtime/probes/own_cost.h"
#include "runtime/probes/paths/paths.h"
#include "runtime/probes/phases/phases.h"
#include "runtime/probes/quota.h"
#include "runtime/probes/registers/registers.h"
#include "runtime/probes/sampler/lock_step.h"
#include "runtime/probes/sampler/sampler.h"
#include "runtime/probes/sampler/useful_cpu.h"
#include "runtime/probes/system/blocked.h"
#include "runtime/probes/system/files.h"
#include "runtime/probes/system/system_calls.h"
#include "runtime/probes/timeline.h"
#include "runtime/probes/unseen/calls.h"
#include "runtime/probes/unseen/threads.h"
#include "runtime/probes/unseen/work.h"
#include "runtime/probes/usage.h"
#include "runtime/process/start.h"
#include "runtime/process/thread_start.h"

/* A probe comes after those whose figures it reads. */
void hr_add_own_probes(void) {
    hr_add_probe(&hr_counters_probe);
    hr_add_probe(&hr_usage_probe);
    hr_add_probe(&hr_children_probe);
    hr_add_probe(&hr_quota_probe);
    hr_add_probe(&hr_lock_step_probe);
    hr_add_probe(&hr_sampler_probe);
    hr_add_probe(&hr_registers_probe);
    hr_add_probe(&hr_blocked_probe);
    hr_add_probe(&hr_paths_probe);
    hr_add_probe(&hr_code_names_probe);
    hr_add_probe(&hr_system_calls_probe);
    hr_add_probe(&hr_files_probe);
    hr_add_probe(&hr_useful_cpu_probe);
    hr_add_probe(&hr_timeline_probe);
    hr_add_probe(&hr_memory_probe);
    hr_add_probe(&hr_phases_probe);
    hr_add_probe(&hr_call_counts_probe);
    hr_add_probe(&hr_unseen_threads_probe);
    hr_add_probe(&hr_unseen_calls_probe);
    hr_add_probe(&hr_unseen_work_probe);
    hr_add_probe(&hr_own_cost_probe);
}

/* The program calls these itself, perhaps from a constructor that runs before ours. */

HR_EXPORT void __cyg_profile_func_enter(void *function, void *caller) {
    hr_count_call(hr_this_thread(), (uintptr_t)function);
    /* Another tool may be counting too. */
    HR_NEXT(__cyg_profile_func_enter)(function, caller);
}

HR_EXPORT void headroom_runtime_phase_begin(const char *name) {
    hr_begin_process();
    hr_cross_phase_edge(name, true);
}

HR_EXPORT void headroom_runtime_phase_end(const char *name) {
    hr_begin_process();
    hr_cross_phase_edge(name, false);
}
