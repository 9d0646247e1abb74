#include "postproc/symbols/source_files.h"

#include "postproc/symbols/source_fit.h"

/* The job waits meanwhile. */
enum { MAX_READING_US = 1000000 };

/* A reference-counted box. The reader and the one who waits for it each hold one reference. */
struct reading {
    char *path;
    struct hr_source_text *text;
    GAsyncQueue *done;
};

static void clear_reading(void *data) {
    struct reading *reading = data;
    g_free(reading->path);
    g_clear_pointer(&reading->text, hr_source_text_free);
    g_async_queue_unref(reading->done);
}

static void *read_file(void *data) {
    struct reading *reading = data;
    reading->text = hr_source_text_read(reading->path, NULL);
    g_async_queue_push(reading->done, reading);
    g_atomic_rc_box_release_full(reading, clear_reading);
    return NULL;
}

/* The job itself never touched its sources, so they may lie on a server that does not answer this
 * node. A thread reads them, and is left behind at the deadline. */
static struct hr_source_text *read_before(const char *path, gint64 deadline_us) {
    gint64 left_us = deadline_us - g_get_monotonic_time();
    if (left_us <= 0)
        return NULL;
    struct reading *reading = g_atomic_rc_box_new(struct reading);
    *reading = (struct reading){g_strdup(path), NULL, g_async_queue_new()};
    GThread *reader = g_thread_try_new("source", read_file, g_atomic_rc_box_acquire(reading), NULL);
    struct hr_source_text *text = NULL;
    if (!reader) {
        g_atomic_rc_box_release(reading);
    } else if (g_async_queue_timeout_pop(reading->done, (guint64)left_us)) {
        g_thread_join(reader);
        text = g_steal_pointer(&reading->text);
    } else {
        g_thread_unref(reader);
    }
    g_atomic_rc_box_release_full(reading, clear_reading);
    return text;
}

struct recording {
    struct hr_profile *profile;
    GHashTable *marks;
    GHashTable *listed; /* Module and file. */
    gint64 deadline_us;
};

static bool is_new(struct recording *recording, uint64_t module, const char *file) {
    return *file && g_hash_table_add(recording->listed,
                                     g_strdup_printf("%" G_GUINT64_FORMAT " %s", module, file));
}

static void record(struct recording *recording, uint64_t module, const char *file) {
    struct hr_profile *profile = recording->profile;
    struct hr_source_file *row =
        is_new(recording, module, file) ? HR_ADD(profile, source_files) : NULL;
    if (!row)
        return;
    *row = (struct hr_source_file){module, file, "", HR_SOURCE_UNREAD};
    g_autoptr(hr_source_text) text =
        *file == '/' ? read_before(file, recording->deadline_us) : NULL;
    if (!text)
        return;
    GHashTable *of_module = g_hash_table_lookup(recording->marks, &module);
    GArray *marks = of_module ? g_hash_table_lookup(of_module, file) : NULL;
    bool confirmed = false;
    row->evidence = (int32_t)hr_judge_source(profile, module, file, text, marks, &confirmed);
    if (row->evidence == HR_SOURCE_AS_FOUND) {
        g_autofree char *md5 = hr_source_text_md5(text);
        row->md5 = hr_profile_text(profile, md5);
    }
}

void hr_record_source_files(struct hr_profile *profile, GHashTable *marks) {
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct recording recording = {profile, marks, listed, g_get_monotonic_time() + MAX_READING_US};
    HR_EACH(row, profile, source_files)
        is_new(&recording, row->module, row->file);
    HR_EACH(location, profile, locations) /* These first, in case time runs out. */
        if (location->sampled && location->line > 0)
            record(&recording, location->module, location->file);
    HR_EACH(location, profile, locations)
        if (location->line > 0)
            record(&recording, location->module, location->file);
    HR_EACH(call, profile, inlined_calls)
        record(&recording, profile->inlined_functions.rows[call->function].module, call->file);
}
