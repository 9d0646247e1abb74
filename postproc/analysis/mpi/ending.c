#include "postproc/analysis/mpi/ending.h"

#include "postproc/util/words.h"

#include <math.h>
#include <string.h>

enum { NAMED_RANGES = 6, NAMED_ENDINGS = 4 };
/* Being in one call for this long, and this share of the run, looks like a hang. */
static const double STUCK_S = 2, STUCK_SHARE = 0.05;

char *hr_name_ranks(const GArray *ranks) {
    g_autofree char *list = hr_show_ranges((const int32_t *)ranks->data, ranks->len, NAMED_RANGES);
    if (g_str_has_suffix(list, "…"))
        return g_strdup_printf("%s (%s)", hr_show_count(ranks->len, "rank").text, list);
    return g_strdup_printf("rank%s %s", ranks->len == 1 ? "" : "s", list);
}

char *hr_last_call_text(const struct hr_last_call *call) {
    if (call->whereabouts == HR_AT_THE_END)
        return g_strdup("at the normal end");
    if (call->whereabouts == HR_INSIDE_CALL)
        return g_strdup_printf("in %s", call->function ? call->function : "MPI");
    const char *doing = call->state == HR_USEFUL ? "in the program's code"
                        : call->state == HR_LOCK ? "waiting for a lock"
                                                 : "waiting for threads";
    return call->function ? g_strdup_printf("%s after %s", doing, call->function) : g_strdup(doing);
}

static void place_thread(const struct hr_run_model *run, struct hr_groups *last_calls,
                         const struct hr_run_thread *thread) {
    struct hr_thread row = hr_row_of(thread);
    const struct hr_mpi_function *function = hr_run_mpi_function(run, row.last_call);
    struct hr_last_call seen = {.whereabouts = HR_AT_THE_END, .longest_s = NAN};
    if (!thread->rank->row->complete) {
        seen.whereabouts = row.last_state == HR_MPI ? HR_INSIDE_CALL
                           : function               ? HR_AFTER_CALL
                                                    : HR_BEFORE_ANY_CALL;
        seen.function = function ? function->name : NULL;
        seen.state = row.last_state;
        seen.key =
            (struct hr_group_key){row.last_call_module, row.last_call_offset,
                                  ((int64_t)row.last_call + 2) * HR_STATE_COUNT + seen.state};
    }
    struct hr_last_call *call = hr_group_row(last_calls, seen.key);
    if (!call->ranks) {
        *call = seen;
        call->ranks = g_array_new(FALSE, FALSE, sizeof(int32_t));
    }
    if (call->ranks->len == 0 ||
        g_array_index(call->ranks, int32_t, call->ranks->len - 1) != row.rank)
        g_array_append_val(call->ranks, row.rank);
    if (seen.whereabouts != HR_AT_THE_END)
        call->longest_s = fmax(call->longest_s, row.last_state_s);
}

/* A rank is where any of the program's threads is inside MPI, or else where its main thread is. */
static void place_rank(const struct hr_run_model *run, struct hr_groups *last_calls,
                       const struct hr_run_rank *rank) {
    bool placed = false;
    for (size_t slot = 0; slot < rank->thread_count; slot++)
        if (hr_row_of(&rank->threads[slot]).last_state == HR_MPI &&
            hr_row_of(&rank->threads[slot]).role != HR_ROLE_MPI) {
            place_thread(run, last_calls, &rank->threads[slot]);
            placed = true;
        }
    if (!placed)
        place_thread(run, last_calls, &rank->threads[0]);
}

static int smaller_group_first(const void *left, const void *right) {
    guint a = (*(struct hr_last_call *const *)left)->ranks->len;
    guint b = (*(struct hr_last_call *const *)right)->ranks->len;
    return (a > b) - (a < b);
}

static char *describe_endings(const struct hr_run_model *run) {
    struct {
        const char *text;
        GArray *ranks;
    } endings[NAMED_ENDINGS] = {0};
    HR_EACH(rank, &run->profile, ranks) {
        size_t i = 0;
        while (i < NAMED_ENDINGS && endings[i].text && strcmp(endings[i].text, rank->ending) != 0)
            i++;
        if (!*rank->ending || rank->complete || i == NAMED_ENDINGS)
            continue;
        endings[i].text = rank->ending;
        if (!endings[i].ranks)
            endings[i].ranks = g_array_new(FALSE, FALSE, sizeof(int32_t));
        g_array_append_val(endings[i].ranks, rank->rank);
    }
    GString *text = g_string_new("");
    for (size_t i = 0; i < NAMED_ENDINGS && endings[i].text; i++) {
        g_autoptr(GArray) ranks = endings[i].ranks;
        g_autofree char *who = hr_name_ranks(ranks);
        g_string_append_printf(text, "%s%s%s%s", i ? "; " : "", endings[i].text,
                               run->uses_mpi ? " on " : "", run->uses_mpi ? who : "");
    }
    return g_string_free(text, text->len == 0);
}

/* Walks the gaps, since a damaged profile may claim billions of ranks. */
static char *list_missing(const struct hr_run_model *run) {
    GString *text = g_string_new("");
    int64_t next = 0;
    for (size_t i = 0; i <= run->rank_count; i++) {
        int64_t present = i < run->rank_count ? run->ranks[i].row->rank : run->info->ranks;
        if (present > next)
            g_string_append_printf(text, "%s%d", text->len ? "," : "", (int)next);
        if (present > next + 1)
            g_string_append_printf(text, "-%d", (int)(present - 1));
        next = present + 1;
    }
    return g_string_free(text, text->len == 0);
}

static void *find_ending(const struct hr_run_model *run) {
    struct hr_run_ending *ending = g_new0(struct hr_run_ending, 1);
    ending->last_calls = hr_groups_new(sizeof(struct hr_last_call));
    if (run->complete)
        return ending;
    for (size_t i = 0; i < run->rank_count; i++)
        place_rank(run, ending->last_calls, &run->ranks[i]);
    g_ptr_array_sort(ending->last_calls->rows, smaller_group_first);
    ending->how = describe_endings(run);
    ending->missing_ranks = list_missing(run);
    ending->missing_count = ending->missing_ranks ? (size_t)run->info->ranks - run->rank_count : 0;
    return ending;
}

static void free_ending(void *pointer) {
    struct hr_run_ending *ending = pointer;
    for (size_t i = 0; i < ending->last_calls->rows->len; i++)
        g_array_unref(((struct hr_last_call *)ending->last_calls->rows->pdata[i])->ranks);
    hr_groups_free(ending->last_calls);
    g_free(ending->how);
    g_free(ending->missing_ranks);
    g_free(ending);
}

const struct hr_run_ending *hr_ending_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "ending", find_ending, free_ending);
}

/* Some ranks wait, and no group has moved for long. A master beside busy workers is no hang. */
bool hr_looks_hung(const struct hr_run_model *run) {
    const GPtrArray *calls = hr_ending_of(run)->last_calls->rows;
    bool waiting = false;
    for (size_t i = 0; i < calls->len; i++) {
        const struct hr_last_call *call = calls->pdata[i];
        if (call->longest_s < fmax(STUCK_S, STUCK_SHARE * run->elapsed_s))
            return false;
        waiting |= call->state != HR_USEFUL && !isnan(call->longest_s);
    }
    return waiting;
}

char *hr_incomplete_title(const struct hr_run_model *run) {
    if (!run->cut_short)
        return g_strdup_printf("The profile has only %zu of %d ranks", run->rank_count,
                               run->info->ranks);
    return g_strconcat("The run did not finish", hr_looks_hung(run) ? ", and may have hung" : "",
                       NULL);
}
