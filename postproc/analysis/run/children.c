#include "postproc/analysis/run/children.h"

#include <math.h>

/* Less than this is a library that asks a small program about the system. */
static const double NOTICEABLE_S = 0.05, NOTICEABLE_SHARE = 0.05;

struct hr_children hr_children_of(const struct hr_run_model *run) {
    struct hr_children children = {.cpu_s = run->timed ? 0 : NAN};
    double own_s = 0;
    for (const struct hr_run_rank *rank = run->ranks; rank < run->ranks + run->rank_count; rank++) {
        children.cpu_s += rank->row->children_cpu_s;
        if (rank->row->children_cpu_s > children.most_cpu_s) {
            children.most_cpu_s = rank->row->children_cpu_s;
            children.busiest = rank;
        }
    }
    for (size_t i = 0; i < run->thread_count; i++)
        own_s += hr_row_of(&run->threads[i]).cpu_s;
    children.share = children.cpu_s == 0 ? 0 : children.cpu_s / (children.cpu_s + own_s);
    children.too_low_because = hr_run_note(run, "children");
    children.matter = run->timed && (children.too_low_because ||
                                     children.most_cpu_s >=
                                         fmax(NOTICEABLE_S, NOTICEABLE_SHARE * run->elapsed_s));
    return children;
}
