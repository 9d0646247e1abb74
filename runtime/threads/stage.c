#include "runtime/threads/stage.h"

#include "runtime/base/clock.h"
#include "runtime/base/options.h"

static enum hr_stage stage;

enum hr_stage hr_stage(void) { return HR_LOAD(stage); }

bool hr_may_measure(void) { return hr_stage() < HR_OVER && !hr_options()->disabled; }

bool hr_change_stage(enum hr_transition transition) {
    static const struct {
        enum hr_stage from_first, from_last, to;
    } transitions[] = {
        [HR_START] = {HR_DORMANT, HR_DORMANT, HR_PAUSED},
        [HR_RESUME] = {HR_PAUSED, HR_PAUSED, HR_RUNNING},
        [HR_PAUSE] = {HR_RUNNING, HR_RUNNING, HR_PAUSED},
        [HR_CLOSE] = {HR_PAUSED, HR_RUNNING, HR_CLOSED},
        [HR_END] = {HR_DORMANT, HR_CLOSED, HR_OVER},
        [HR_ABANDON] = {HR_DORMANT, HR_OVER, HR_ABANDONED},
    };
    enum hr_stage from = hr_stage(), to = transitions[transition].to;
    do {
        if (from < transitions[transition].from_first || from > transitions[transition].from_last)
            return false;
    } while (
        !__atomic_compare_exchange_n(&stage, &from, to, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    if (from == HR_RUNNING || to == HR_RUNNING)
        hr_clock_run(to == HR_RUNNING);
    return true;
}
