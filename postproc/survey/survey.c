#include "postproc/survey/survey.h"

#include "postproc/survey/index.h"
#include "postproc/survey/index_file.h"
#include "postproc/survey/readers.h"
#include "postproc/survey/shelf.h"
#include "postproc/util/words.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PROGRESS_US = 1000000 };

struct survey {
    const struct hr_survey_options *options;
    struct hr_job_set *set;
    struct hr_index *index;
    struct hr_shelf *shelf;
    struct hr_readers *readers;
    int64_t progress_at_us;
    bool shows_progress;
};

/* Takes over the answer's job. */
static void use_answer(struct survey *survey, const struct hr_found *found,
                       const struct hr_answer *answer) {
    struct hr_job_set *set = survey->set;
    if (!answer->job) {
        hr_omit(set, found->name, answer->kind, answer->reason);
    } else if (hr_selects(&set->selection, answer->job)) {
        hr_add_job(set, answer->job, found->name);
    } else {
        set->unselected++;
        set->unselectable += hr_cannot_select(&set->selection, answer->job);
        hr_shelf_put_job(survey->shelf, answer->job, found->name);
        g_free(answer->job);
    }
}

static void show_progress(struct survey *survey) {
    if (g_get_monotonic_time() - survey->progress_at_us < PROGRESS_US || !isatty(STDERR_FILENO))
        return;
    survey->progress_at_us = g_get_monotonic_time();
    survey->shows_progress = true;
    fprintf(stderr, "\rRead %s", hr_show_count(survey->set->files_read, "new profile").text);
}

static void deliver(void *context, const struct hr_found *found, const GByteArray *bytes) {
    struct survey *survey = context;
    struct hr_answer answer;
    hr_parse_answer(bytes->data, bytes->len, &answer);
    survey->set->files_read++;
    if (answer.validity != HR_HOLDS_FOR_NOW)
        hr_index_add(survey->index, found, bytes);
    use_answer(survey, found, &answer);
    show_progress(survey);
}

static void take(void *context, const struct hr_found *found) {
    struct survey *survey = context;
    if (!hr_shelf_note_path(survey->shelf, found->path))
        return;
    const GByteArray *bytes = hr_index_find(survey->index, found);
    struct hr_answer answer;
    if (bytes && hr_parse_answer(bytes->data, bytes->len, &answer) &&
        (answer.job || answer.validity == HR_HOLDS || survey->options->limit_s == 0)) {
        survey->set->files_indexed++;
        use_answer(survey, found, &answer);
        return;
    }
    hr_index_unlock(survey->index);
    hr_readers_give(survey->readers, found);
}

static void omit(void *context, const struct hr_found *found, enum hr_omission kind,
                 const char *reason) {
    struct survey *survey = context;
    if (hr_shelf_note_path(survey->shelf, found->path))
        hr_omit(survey->set, found->name, kind, reason);
}

static bool was_seen(void *shelf, const char *path) { return hr_shelf_has_path(shelf, path); }

bool hr_survey(char **roots, const struct hr_survey_options *options, struct hr_job_set *set,
               struct hr_error *error) {
    struct stat status;
    for (char **root = roots; *root; root++)
        if (lstat(*root, &status) != 0 && errno != EACCES)
            return hr_fail(error, "cannot read %s: %s", *root, g_strerror(errno));
    g_autofree char *path = options->index ? g_strdup(options->index) : hr_default_index_path();
    struct survey survey = {.options = options,
                            .set = set,
                            .index = options->without_index ? NULL : hr_index_open(path),
                            .shelf = hr_shelf_new(),
                            .progress_at_us = g_get_monotonic_time()};
    survey.readers = hr_readers_new(
        (struct hr_reader_options){options->readers, options->limit_s, deliver, &survey});
    for (char **root = roots; *root; root++)
        hr_walk(*root, &(struct hr_visitor){take, omit, &survey});
    hr_index_unlock(survey.index);
    hr_readers_finish(survey.readers);
    if (survey.shows_progress)
        fputs("\r\033[K", stderr);
    for (char **root = roots; *root; root++) {
        g_autofree char *folder =
            g_file_test(*root, G_FILE_TEST_IS_DIR) ? realpath(*root, NULL) : NULL;
        if (folder)
            hr_index_prune(survey.index, folder, was_seen, survey.shelf);
    }
    hr_index_close(survey.index);
    if (!hr_shelf_finish(survey.shelf, set, error))
        return false;
    return set->jobs->len + set->unselected + set->omitted->len > 0 ||
           hr_fail(error, "%s holds no profiles%s", *roots, roots[1] ? ", nor do the others" : "");
}
