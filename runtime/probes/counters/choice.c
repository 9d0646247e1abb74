#include "runtime/probes/counters/choice.h"

#include "runtime/base/small_file.h"
#include "runtime/probes/counters/components.h"
#include "runtime/probes/counters/generic_events.h"
#include "runtime/probes/counters/precisions.h"
#include "runtime/probes/counters/seccomp.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* PAPI's own names and the events of a PMU are in capitals, and the PMU's name is not. */
static void spell_as_papi_does(char *name) {
    char *event = strstr(name, "::");
    bool preset = strncasecmp(name, "PAPI_", 5) == 0;
    if (!preset && strncasecmp(name, "perf::", 6) != 0)
        return;
    for (char *letter = name; *letter && *letter != '='; letter++) {
        bool capital = preset || letter > event;
        if (!preset && letter > event + 1 && *letter == ':')
            break;
        if (capital && *letter >= 'a' && *letter <= 'z')
            *letter = (char)(*letter - 'a' + 'A');
        else if (!capital && *letter >= 'A' && *letter <= 'Z')
            *letter = (char)(*letter - 'A' + 'a');
    }
}

/* Returns 0 or an errno. The kernel may accept events that it then has no counters for: EBUSY. */
static int try_events(const struct hr_perf_event *events, int count) {
    struct hr_group group;
    struct hr_group_reading reading;
    int failure = hr_group_open(&group, events, count);
    if (failure)
        return failure;
    bool runs = hr_group_read(&group, &reading) &&
                (reading.running_ns || !reading.enabled_ns || events->on_one_cpu);
    hr_group_close(&group);
    return runs ? 0 : EBUSY;
}

static int try_generic(const char *name) {
    struct hr_formula formula;
    return hr_generic_formula(name, &formula) ? try_events(formula.events, 1) : ENOENT;
}

static bool is_unsupported(int failure) {
    return failure == ENOENT || failure == ENODEV || failure == EOPNOTSUPP;
}

static bool explain_missing_pmu(struct hr_chosen_counter *counter) {
    if (!is_unsupported(try_generic("perf::CYCLES")))
        return false;
    HR_EXPLAIN(counter,
               "the kernel has no PMU (hardware counters) here, as in many virtual machines");
    return true;
}

/* Above 2, which some distributions add, it forbids all events. */
static void explain_ban(struct hr_chosen_counter *counter, int failure, bool counts_kernel) {
    char text[16];
    hr_read_line("/proc/sys/kernel/perf_event_paranoid", text, sizeof text);
    long paranoid = strtol(text, NULL, 10), most = counts_kernel ? 1 : 2;
    if (failure == EACCES && paranoid > most)
        HR_EXPLAIN(counter,
                   "forbidden by kernel.perf_event_paranoid, which is %ld; it takes %ld or less",
                   paranoid, most);
    else if (failure == ENOSYS && !*text)
        HR_EXPLAIN(counter, "the kernel has no perf_event_open, which PAPI needs too");
    else
        HR_EXPLAIN(counter,
                   "perf_event_open, which PAPI needs too, is forbidden by a seccomp filter or "
                   "security policy, as in many containers (%s)",
                   strerror(failure));
}

static void explain_refusal(struct hr_chosen_counter *counter, int failure, bool counts_kernel) {
    if (failure == EACCES || failure == EPERM || failure == ENOSYS)
        explain_ban(counter, failure, counts_kernel);
    else if (failure == EMFILE || failure == ENFILE)
        HR_EXPLAIN(counter, HR_TOO_FEW_DESCRIPTORS);
    else if (failure == EBUSY)
        HR_EXPLAIN(counter,
                   "too few of the CPU's counters are free: another tool or the kernel's NMI "
                   "watchdog holds some");
    else if (!is_unsupported(failure) || !explain_missing_pmu(counter))
        HR_EXPLAIN(counter, "the kernel does not count it on this CPU (%s)", strerror(failure));
}

static void explain_untranslated(struct hr_chosen_counter *counter,
                                 const struct hr_translation *translation) {
    bool is_preset = strncmp(counter->name, "PAPI_", strlen("PAPI_")) == 0;
    bool papi_failed = translation->outcome == HR_PAPI_FAILED;
    /* Without a PMU, another PAPI or CPU would not help. */
    if (is_preset && (papi_failed || translation->outcome == HR_CPU_LACKS_PRESET) &&
        explain_missing_pmu(counter))
        return;
    HR_EXPLAIN(counter, "%s%s",
               papi_failed ? "no such event among the kernel's generic ones, and " : "",
               translation->reason);
}

static bool is_same_event(const struct hr_perf_event *a, const struct hr_perf_event *b) {
    return a->type == b->type && a->config == b->config && a->config1 == b->config1 &&
           a->config2 == b->config2 && a->on_one_cpu == b->on_one_cpu && a->cpu == b->cpu &&
           a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel &&
           a->exclude_hv == b->exclude_hv && a->exclude_host == b->exclude_host &&
           a->exclude_guest == b->exclude_guest;
}

/* Adds the formula's events to the group, which counters share, if they all run together. */
static bool join_group(struct hr_counter_choice *choice, struct hr_chosen_counter *counter,
                       const struct hr_formula *formula) {
    int64_t weights[HR_MAX_GROUP_EVENTS] = {0};
    int count = choice->event_count;
    for (int term = 0; term < formula->term_count; term++) {
        int place = 0;
        while (place < count && !is_same_event(&choice->events[place], &formula->events[term]))
            place++;
        if (place == HR_MAX_GROUP_EVENTS)
            return false;
        if (place == count)
            choice->events[count++] = formula->events[term];
        weights[place] += formula->weights[term];
    }
    if (choice->event_count && try_events(choice->events, count) != 0)
        return false;
    choice->event_count = count;
    memcpy(counter->weights, weights, sizeof weights);
    counter->divisor = formula->divisor;
    return true;
}

/* Switches and migrations happen in the kernel, so without it their count would be a false zero. */
static bool happens_in_kernel(const struct hr_perf_event *event) {
    enum { CGROUP_SWITCHES = 11 }; /* Older headers lack it. */
    return event->type == PERF_TYPE_SOFTWARE &&
           (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            event->config == PERF_COUNT_SW_CPU_MIGRATIONS || event->config == CGROUP_SWITCHES);
}

/* Says why, if the formula does not work even alone. */
static bool works(struct hr_chosen_counter *counter, struct hr_formula *formula) {
    bool counts_kernel = false;
    for (int term = 0; term < formula->term_count; term++) {
        if (happens_in_kernel(&formula->events[term]))
            formula->events[term].exclude_kernel = false;
        counts_kernel |= !formula->events[term].exclude_kernel;
    }
    int failure = try_events(formula->events, formula->term_count);
    *counter->missing_because = '\0';
    if (failure)
        explain_refusal(counter, failure, counts_kernel);
    return !failure;
}

static void choose_one(struct hr_counter_choice *choice, struct hr_chosen_counter *counter,
                       struct hr_translation *translation) {
    struct hr_formula *formula = &translation->formula;
    bool found = translation->outcome == HR_TRANSLATED && works(counter, formula);
    if (!found && hr_generic_formula(counter->name, formula))
        found = counter->is_generic = works(counter, formula);
    else if (translation->outcome != HR_TRANSLATED)
        explain_untranslated(counter, translation);
    if (found && !join_group(choice, counter, formula))
        HR_EXPLAIN(counter, "it does not fit beside the counters before it; %s",
                   formula->events->on_one_cpu || choice->events->on_one_cpu
                       ? "give all the same cpu=, or ask for fewer"
                       : "ask for fewer");
}

/* The last of the default counters: PAPI_FP_OPS, PAPI_DP_OPS and PAPI_SP_OPS. */
enum { ANY_FLOPS, DOUBLES, SINGLES, FLOP_PRESETS };

/* Makes PAPI_FP_OPS from the events of the other two, in place of the group's from `kept` on. */
static bool merge_flops(struct hr_counter_choice *choice, int kept,
                        struct hr_chosen_counter *counter, const struct hr_translation *presets) {
    struct hr_formula sum;
    choice->event_count = kept;
    for (int way = 0; way < HR_WAYS_TO_MERGE; way++)
        if (hr_merge_precisions(&presets[DOUBLES].formula, &presets[SINGLES].formula, way, &sum) &&
            join_group(choice, counter, &sum))
            return true;
    return false;
}

/* Intel's CPUs have a preset for each precision, and AMD's one for both. Where a CPU has all three,
 * PAPI_FP_OPS may leave out vectors. */
static void choose_flops(struct hr_counter_choice *choice, struct hr_chosen_counter *flops,
                         struct hr_translation *presets) {
    int kept = choice->event_count;
    if (presets[DOUBLES].outcome != HR_TRANSLATED || presets[SINGLES].outcome != HR_TRANSLATED) {
        choose_one(choice, &flops[ANY_FLOPS], &presets[ANY_FLOPS]);
        return;
    }
    choose_one(choice, &flops[DOUBLES], &presets[DOUBLES]);
    choose_one(choice, &flops[SINGLES], &presets[SINGLES]);
    if (*flops[DOUBLES].missing_because || *flops[SINGLES].missing_because) {
        if (merge_flops(choice, kept, &flops[ANY_FLOPS], presets))
            return;
        choose_one(choice, &flops[DOUBLES], &presets[DOUBLES]);
        choose_one(choice, &flops[SINGLES], &presets[SINGLES]);
    }
    flops[ANY_FLOPS].is_left_out = true;
    flops[DOUBLES].is_left_out = flops[SINGLES].is_left_out = false;
}

/* Gives the stand-in counter a reason, if no event of the kernel's can be counted. */
static void try_kernel(struct hr_chosen_counter *any, const struct hr_options *options) {
    const char *danger = hr_try_seccomp_filters();
    /* The default presets are hardware events, unless a file of the user's redefines them. Without
     * a PMU, then, PAPI need not be started. */
    if (!danger && options->counters_are_default && !getenv("PAPI_CSV_EVENT_FILE") &&
        !getenv("PAPI_USER_EVENTS_FILE") && explain_missing_pmu(any))
        return;
    /* Every kernel that lets us count at all has this event. */
    int failure = danger ? 0 : try_generic("perf::TASK-CLOCK");
    if (danger)
        HR_EXPLAIN(any, "%s", danger);
    else if (failure)
        explain_refusal(any, failure, false);
}

/* An event of the uncore needs no component in its name, but does need a CPU. */
static bool may_be_uncore(const char *name, const struct hr_translation *translation) {
    return translation->outcome == HR_NO_SUCH_EVENT && strstr(name, ":cpu=") &&
           !strstr(name, ":::");
}

void hr_choose_counters(struct hr_counter_choice *choice, const struct hr_options *options) {
    static struct hr_translation translations[HR_MAX_COUNTERS]; /* Large for a thread's stack. */
    static struct hr_chosen_counter any;
    const char *names[HR_MAX_COUNTERS] = {0};
    int name_count = 0;
    choice->counter_count = options->counter_count;
    if (choice->counter_count == 0)
        return;
    for (int id = 0; id < choice->counter_count; id++) {
        char *name =
            memcpy(choice->counters[id].name, options->counters[id], HR_COUNTER_NAME_BYTES);
        spell_as_papi_does(name);
        if (!hr_names_component(name))
            names[name_count++] = name;
    }
    try_kernel(&any, options);
    if (name_count > 0 && !*any.missing_because)
        hr_translate(names, name_count, translations);
    int flops = options->counters_are_default ? choice->counter_count - FLOP_PRESETS : -1;
    if (flops >= 0)
        choice->counters[flops + DOUBLES].is_left_out =
            choice->counters[flops + SINGLES].is_left_out = true;
    for (int id = 0, next = 0; id < (flops < 0 ? choice->counter_count : flops + 1); id++) {
        struct hr_chosen_counter *counter = &choice->counters[id];
        struct hr_translation *translation =
            hr_names_component(counter->name) ? NULL : &translations[next++];
        if (!translation || may_be_uncore(counter->name, translation))
            hr_add_component_counter(counter);
        else if (*any.missing_because)
            HR_EXPLAIN(counter, "%s", any.missing_because);
        else if (id == flops)
            choose_flops(choice, counter, translation);
        else
            choose_one(choice, counter, translation);
    }
    hr_start_component_counters(any.missing_because);
}
