#include "postproc/analysis/findings/python.h"

#include "postproc/analysis/findings/stay_words.h"
#include "postproc/util/paths.h"

static const double LEAST_SHARE = 0.05;

static bool runs_under_interpreter(const struct hr_routine *routine) {
    return (routine->function && routine->function->size_bytes == 0 && routine->line > 0 &&
            !routine->only_inlined) ||
           strstr(routine->library->name, ".cpython-");
}

/* The interpreter's frames are not in the path. But of all its locks, only the GIL has a condition
 * variable, on which it waits with a timeout. */
static bool waits_for_gil(const struct hr_call_tree *tree, uint32_t node) {
    for (; node != HR_CALL_ROOT; node = tree->nodes[node].parent)
        if (strstr(tree->nodes[node].routine->name, "pthread_cond_timedwait") &&
            runs_under_interpreter(tree->nodes[tree->nodes[node].parent].routine))
            return true;
    return false;
}

bool hr_advise_on_gil(const struct hr_run_model *run, struct hr_finding *finding) {
    if (run->profile.named_code.count == 0)
        return false;
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    g_autofree double *node_s = g_new0(double, tree->node_count);
    struct hr_stay worst = {0};
    double locks_s = 0, gil_s = 0, worst_s = 0, other_s = 0;
    HR_EACH_STAY(stay, run) {
        if (!stay->counted || !hr_is_blocked(stay) || stay->row.state != HR_LOCK)
            continue;
        locks_s += stay->time_s;
        uint32_t node = hr_place_of_time(tree, &stay->row).node;
        if (!waits_for_gil(tree, node)) {
            /* The main thread mostly waits for the others to end, whatever holds them up. */
            other_s += stay->row.thread == 0 ? 0 : stay->time_s;
            continue;
        }
        gil_s += stay->time_s;
        node_s[node] += stay->time_s;
        if (node_s[node] > worst_s) {
            worst_s = node_s[node];
            worst = *stay;
        }
    }
    if (!worst.rank || gil_s < other_s || gil_s < LEAST_SHARE * locks_s)
        return false;
    g_string_assign(finding->title, "Threads queue for Python's global interpreter lock");
    hr_add_sentence(finding->evidence,
                    "%s of the waits that were seen are for the interpreter's lock.",
                    HR_PERCENT(gil_s / locks_s));
    const struct hr_routine *user = hr_place_of_stay(run, &worst).user;
    if (user) {
        g_autofree char *place = hr_locate_finding_in(finding, user);
        hr_add_sentence(finding->evidence, "Most of them are in %s.", place);
    }
    hr_add_sentence(finding->advice,
                    "Only one thread runs Python at a time: use ranks or processes in place of "
                    "threads, or move the work into calls that release the lock, as NumPy's do.");
    return true;
}

bool hr_advise_on_serial_python(const struct hr_routine *routine, struct hr_finding *finding) {
    if (!hr_is_python_file(routine->library->name))
        return false;
    hr_add_sentence(finding->advice,
                    "Only one thread runs Python at a time: divide that work among ranks or "
                    "processes, or give it to a library that uses the threads. Or run with fewer "
                    "threads, as with OMP_NUM_THREADS=1.");
    return true;
}
