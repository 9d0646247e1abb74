#include "postproc/analysis/system/call_sums.h"

#include "postproc/util/sums.h"

struct hr_groups *hr_new_stay_sums(void) {
    return hr_groups_new(sizeof(struct hr_stay_sum));
}

/* One line may hold several calls, and be inlined in several places. */
static struct hr_group_key key_of(const struct hr_stay *stay, const struct hr_path_place *place) {
    uint64_t file = stay->name ? stay->name->index + 1 : 0;
    uint64_t kind = (uint64_t)stay->row.state << 1 | stay->counted;
    return (struct hr_group_key){(uintptr_t)place->user, file << 32 | (uint32_t)place->line,
                                 (int64_t)(kind << 32 | (uint32_t)stay->row.system_call)};
}

void hr_add_stay(const struct hr_run_model *run, struct hr_groups *sums, const struct hr_stay *stay,
                 double seconds) {
    struct hr_path_place place = hr_place_of_stay(run, stay);
    struct hr_stay_sum *sum = hr_group_row(sums, key_of(stay, &place));
    if (!sum->longest.rank || seconds > sum->longest_s) {
        sum->longest = *stay;
        sum->longest_s = seconds;
        sum->place = place;
    }
    sum->time_s += seconds;
    sum->samples = hr_saturating_add(sum->samples, stay->row.samples);
    hr_rank_peak_add(&sum->peak, stay->row.rank, seconds);
}

const struct hr_stay_sum *hr_largest_stay_sum(const struct hr_groups *sums) {
    return hr_groups_largest(sums, offsetof(struct hr_stay_sum, time_s));
}

static int compare_sums(const void *left, const void *right) {
    const struct hr_stay_sum *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->longest.counted != b->longest.counted)
        return a->longest.counted ? -1 : 1;
    return (a->time_s < b->time_s) - (a->time_s > b->time_s);
}

static struct hr_groups *sum_up(const struct hr_run_model *run, bool blocked) {
    struct hr_groups *sums = hr_new_stay_sums();
    HR_EACH_STAY(stay, run)
    if (hr_is_blocked(stay) == blocked)
        hr_add_stay(run, sums, stay, stay->time_s);
    g_ptr_array_sort(sums->rows, compare_sums);
    return sums;
}

static void *sum_blocked(const struct hr_run_model *run) { return sum_up(run, true); }
static void *sum_on_cpu(const struct hr_run_model *run) { return sum_up(run, false); }

const struct hr_groups *hr_blocked_sums_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "blocked sums", sum_blocked, (GDestroyNotify)hr_groups_free);
}

const struct hr_groups *hr_system_call_sums_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "system call sums", sum_on_cpu, (GDestroyNotify)hr_groups_free);
}

const char *hr_call_name(const struct hr_stay *stay) {
    if (stay->call)
        return g_intern_string(stay->call->name);
    if (stay->row.system_call < 0)
        return hr_waits_for_page(stay) ? "page fault" : NULL;
    g_autofree char *name = g_strdup_printf("system call %d", stay->row.system_call);
    return g_intern_string(name);
}

struct hr_source_place hr_source_place_at(const struct hr_run_model *run,
                                          const struct hr_path_place *place) {
    const struct hr_routine *user = place->user;
    if (!user)
        return (struct hr_source_place){0};
    struct hr_source_place source = {.module = user->library->name};
    if (place->location)
        source =
            hr_source_place_of(&run->profile, place->location->module, place->location->offset);
    source.function = *user->parent ? user->parent : user->name;
    source.file = *place->file ? place->file : NULL;
    source.line = place->line;
    return source;
}

char *hr_stay_sum_text(const struct hr_run_model *run, const struct hr_stay_sum *sum) {
    const char *call = hr_call_name(&sum->longest);
    GString *text = g_string_new(call ? call : "a system call");
    if (sum->longest.name)
        g_string_append_printf(text, " on %s", hr_file_name_text(sum->longest.name));
    if (sum->place.user) {
        struct hr_source_place place = hr_source_place_at(run, &sum->place);
        g_autofree char *where = hr_source_place_text(&place);
        g_string_append_printf(text, ", from %s", where);
    }
    return g_string_free(text, false);
}
