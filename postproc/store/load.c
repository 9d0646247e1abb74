#include "postproc/store/load.h"

#include "postproc/store/liveness.h"
#include "postproc/store/recovery.h"
#include "postproc/store/spooled.h"
#include "postproc/symbols/resolve.h"
#include "runtime/format/hdf5/file.h"

/* About a spool beside a profile, unless that is only what the profile's own run left. */
static void note_other_run(struct hr_profile *profile, const char *folder) {
    struct hr_profile spooled = {0};
    struct hr_error ignored;
    if (hr_load_spool(folder, &spooled, NULL, &ignored) && !hr_supersedes(profile, &spooled)) {
        g_autofree char *quoted = g_shell_quote(folder);
        g_autofree char *text = g_strdup_printf(
            "Another run under this name is unfinished. To see it: headroom report %s", quoted);
        hr_profile_note(profile, HR_NOTE_EXPLAINS, "recovery", text);
    }
    hr_profile_free(&spooled);
}

static void note_spool(struct hr_profile *profile, const char *path, guint spools) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (spools > 1)
        g_string_printf(text, "This is the latest of %u unfinished runs under this name. ", spools);
    g_autofree char *quoted = g_shell_quote(path);
    enum hr_liveness liveness = hr_liveness(profile);
    if (liveness == HR_ENDED)
        g_string_append_printf(text,
                               "The job ended without writing its profile, so this is from "
                               "its spool. To keep it as a file: headroom recover %s",
                               quoted);
    else
        g_string_append_printf(text, "The job %s, and this is what it has saved so far.",
                               liveness == HR_RUNNING ? "is still running"
                                                      : "may still be running");
    hr_profile_note(profile, HR_NOTE_EXPLAINS, "recovery", text->str);
}

static uint64_t tables_to_skip(unsigned reads) {
    static const struct {
        enum hr_reading group;
        uint64_t tables;
    } groups[] = {
        {HR_READ_SAMPLES, HR_TABLE_BIT(samples)},
        {HR_READ_PLACEMENT, HR_TABLE_BIT(thread_pus)},
        {HR_READ_REGIONS, HR_TABLE_BIT(regions)},
        {HR_READ_TIMELINE, HR_TABLE_BIT(timeline)},
        {HR_READ_MEMORY, HR_TABLE_BIT(memory_bins)},
        {HR_READ_PATHS, HR_TABLE_BIT(contexts) | HR_TABLE_BIT(path_times) |
                            HR_TABLE_BIT(mpi_paths) | HR_TABLE_BIT(files)},
        {HR_READ_CODE, HR_TABLE_BIT(code) | HR_TABLE_BIT(code_lines) | HR_TABLE_BIT(code_tables) |
                           HR_TABLE_BIT(loop_samples) | HR_TABLE_BIT(loop_addresses)},
    };
    uint64_t skipped = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        if (!(reads & groups[i].group))
            skipped |= groups[i].tables;
    return skipped;
}

bool hr_load_small_tables(const char *path, struct hr_profile *profile, struct hr_error *error) {
    return hr_file_read_part(path, &(struct hr_left_out){.streamed = HR_STREAMED}, profile, error);
}

bool hr_load_profile(const char *path, unsigned reads, struct hr_profile *profile,
                     hr_packed *streamed[HR_TABLE_COUNT], struct hr_error *error) {
    g_autoptr(GPtrArray) spools = hr_find_spools(path);
    const char *newest = spools->len ? spools->pdata[spools->len - 1] : NULL;
    if (newest && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        if (!hr_load_spool(newest, profile, streamed, error))
            return false;
        hr_resolve_symbols(profile);
        note_spool(profile, path, spools->len);
        return true;
    }
    uint64_t skipped = tables_to_skip(reads);
    struct hr_intake intake = hr_start_intake(profile, skipped, streamed);
    bool loaded = hr_file_read_part(
        path, &(struct hr_left_out){skipped, HR_STREAMED, hr_take_rows, &intake}, profile, error);
    /* One that was skipped stays NULL, so that its use crashes, unless it is empty anyway. */
    for (int table = 0; table < HR_TABLE_COUNT; table++)
        if ((HR_STREAMED & skipped) >> table & 1 && profile->tables[table].count == 0)
            streamed[table] = hr_packed_new(hr_schema[table].row_size);
    if (loaded && newest)
        note_other_run(profile, newest);
    if (!loaded && newest)
        hr_fail(error, "%s. A spool lies beside it, which `headroom recover` can read",
                error->message);
    return loaded;
}
