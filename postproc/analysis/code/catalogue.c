#include "postproc/analysis/code/catalogue.h"

#include "postproc/util/paths.h"
#include "postproc/util/sums.h"

static guint hash_address(const void *key) {
    const struct hr_location *location = key;
    return (guint)(location->module + location->offset);
}

static gboolean is_same_address(const void *left, const void *right) {
    const struct hr_location *a = left, *b = right;
    return a->module == b->module && a->offset == b->offset;
}

static int compare_module_ids(const void *id, const void *row) {
    uint64_t a = *(const uint64_t *)id, b = ((const struct hr_module *)row)->module;
    return (a > b) - (a < b);
}

/* Also the index of the routine for that library's unknown code. */
static size_t library_index(const struct hr_profile *profile, uint64_t id) {
    const struct hr_module *module =
        id && profile->modules.count ? bsearch(&id, profile->modules.rows, profile->modules.count,
                                               sizeof *module, compare_module_ids)
                                     : NULL;
    return module ? (size_t)(module - profile->modules.rows) : profile->modules.count;
}

static void list_libraries(struct hr_catalogue *catalogue) {
    struct hr_library *library = catalogue->libraries;
    HR_EACH(module, catalogue->profile, modules) {
        *library++ = (struct hr_library){
            hr_file_name(module->path), module->path, module->is_program, module->code_bytes,
            hr_module_category(module->path, module->is_program, catalogue->user_code)};
    }
    *library = (struct hr_library){"[other]", "", false, -1, HR_CATEGORY_OTHER};
    for (size_t i = 0; i < catalogue->library_count; i++) {
        library = &catalogue->libraries[i];
        catalogue->routines[catalogue->routine_count++] =
            (struct hr_routine){NULL,
                                library,
                                *library->path ? "[unknown]" : "[other]",
                                "",
                                "",
                                0,
                                -1,
                                library->category,
                                false};
    }
}

static bool is_copy(const struct hr_function *function) {
    static const char *const suffixes[] = {".cold",      ".part.", ".isra.",       ".constprop.",
                                           ".lto_priv.", ".llvm.", ".specialized."};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++)
        if (strstr(function->symbol, suffixes[i]))
            return true;
    return false;
}

static char *routine_key(const struct hr_function *function, const char *file) {
    return g_strdup_printf("%" G_GUINT64_FORMAT "\n%s\n%s", function->module, function->name, file);
}

/* Two static functions may share a name, so only a known file or a copy's suffix joins two rows.
 * Without debug information, only the local copy of a global function has a file. */
static struct hr_routine *routine_to_join(GHashTable *known, const struct hr_function *function) {
    if (!*function->file && !is_copy(function))
        return NULL;
    g_autofree char *key = routine_key(function, function->file);
    struct hr_routine *routine = g_hash_table_lookup(known, key);
    if (routine && (is_copy(function) || routine->line == function->line))
        return routine;
    g_autofree char *global_key = routine_key(function, "");
    return is_copy(function) ? g_hash_table_lookup(known, global_key) : NULL;
}

static void list_function(struct hr_catalogue *catalogue, GHashTable *known,
                          const struct hr_function *function) {
    const struct hr_profile *profile = catalogue->profile;
    struct hr_routine *routine = routine_to_join(known, function);
    if (!routine) {
        const struct hr_library *library = hr_library_at(catalogue, function->module);
        routine = &catalogue->routines[catalogue->routine_count++];
        *routine = (struct hr_routine){function,
                                       library,
                                       function->name,
                                       function->parent,
                                       function->file,
                                       function->line,
                                       0,
                                       hr_function_category(library->category, function->symbol),
                                       false};
        g_hash_table_insert(known, routine_key(function, function->file), routine);
    }
    routine->size_bytes = hr_saturating_add(MAX(routine->size_bytes, 0), function->size_bytes);
    /* It is Python's or generated, so its name is none of the C library's. */
    if (routine->size_bytes == 0) {
        routine->size_bytes = -1;
        routine->category = routine->library->category;
    }
    catalogue->routine_of_function[function - profile->functions.rows] =
        (uint32_t)(routine - catalogue->routines);
}

static void list_inlined(struct hr_catalogue *catalogue, GHashTable *known,
                         const struct hr_inlined_function *inlined) {
    size_t row = (size_t)(inlined - catalogue->profile->inlined_functions.rows);
    struct hr_function *function = &catalogue->stand_ins[row];
    *function = (struct hr_function){.module = inlined->module,
                                     .symbol = "",
                                     .name = inlined->name,
                                     .parent = "",
                                     .file = inlined->file,
                                     .line = inlined->line,
                                     .source = -1,
                                     .code_start = -1};
    struct hr_routine *routine = routine_to_join(known, function);
    if (!routine) {
        const struct hr_library *library = hr_library_at(catalogue, inlined->module);
        routine = &catalogue->routines[catalogue->routine_count++];
        *routine = (struct hr_routine){.function = function,
                                       .library = library,
                                       .name = inlined->name,
                                       .parent = "",
                                       .file = inlined->file,
                                       .line = inlined->line,
                                       .size_bytes = -1,
                                       .category = library->category,
                                       .only_inlined = true};
    }
    catalogue->routine_of_inlined[row] = (uint32_t)(routine - catalogue->routines);
}

static void *new_catalogue(const struct hr_run_model *run) {
    const struct hr_profile *profile = &run->profile;
    const char *recorded = hr_run_setting(run, "HEADROOM_USER_CODE");
    size_t libraries = profile->modules.count + 1, inlined = profile->inlined_functions.count;
    struct hr_catalogue *catalogue = g_new(struct hr_catalogue, 1);
    *catalogue = (struct hr_catalogue){
        .profile = profile,
        .user_code = g_strjoin(",", recorded ? recorded : "", run->user_code, NULL),
        .libraries = g_new(struct hr_library, libraries),
        .library_count = libraries,
        .routines = g_new(struct hr_routine, libraries + profile->functions.count + inlined),
        .routine_of_function = g_new(uint32_t, profile->functions.count),
        .routine_of_inlined = g_new(uint32_t, inlined),
        .stand_ins = g_new(struct hr_function, inlined),
        .locations = g_hash_table_new(hash_address, is_same_address)};
    list_libraries(catalogue);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int copies = 0; copies <= 1; copies++)
        HR_EACH(function, profile, functions)
            if (is_copy(function) == copies)
                list_function(catalogue, known, function);
    HR_EACH(function, profile, inlined_functions)
        list_inlined(catalogue, known, function);
    HR_EACH(location, profile, locations)
        g_hash_table_add(catalogue->locations, location);
    return catalogue;
}

static void free_catalogue(void *data) {
    struct hr_catalogue *catalogue = data;
    g_free(catalogue->user_code);
    g_free(catalogue->libraries);
    g_free(catalogue->routines);
    g_free(catalogue->routine_of_function);
    g_free(catalogue->routine_of_inlined);
    g_free(catalogue->stand_ins);
    g_hash_table_unref(catalogue->locations);
    g_free(catalogue);
}

const struct hr_catalogue *hr_catalogue_of(const struct hr_run_model *run) {
    return hr_run_cached(run, "catalogue", new_catalogue, free_catalogue);
}

const struct hr_location *hr_catalogue_location(const struct hr_catalogue *catalogue,
                                                uint64_t module, uint64_t offset) {
    return g_hash_table_lookup(catalogue->locations,
                               &(struct hr_location){.module = module, .offset = offset});
}

const struct hr_library *hr_library_at(const struct hr_catalogue *catalogue, uint64_t module) {
    return &catalogue->libraries[library_index(catalogue->profile, module)];
}

const struct hr_routine *hr_compiled_routine_of(const struct hr_catalogue *catalogue,
                                                uint64_t module,
                                                const struct hr_location *location) {
    return &catalogue->routines[location && location->function >= 0
                                    ? catalogue->routine_of_function[location->function]
                                    : library_index(catalogue->profile, module)];
}

const struct hr_routine *hr_inlined_routine(const struct hr_catalogue *catalogue, int32_t call) {
    int32_t function = catalogue->profile->inlined_calls.rows[call].function;
    return &catalogue->routines[catalogue->routine_of_inlined[function]];
}

const struct hr_routine *hr_routine_of(const struct hr_catalogue *catalogue, uint64_t module,
                                       const struct hr_location *location) {
    return location && location->inlined_call >= 0
               ? hr_inlined_routine(catalogue, location->inlined_call)
               : hr_compiled_routine_of(catalogue, module, location);
}

const struct hr_routine *hr_routine_at(const struct hr_catalogue *catalogue, uint64_t module,
                                       uint64_t offset) {
    return hr_routine_of(catalogue, module, hr_catalogue_location(catalogue, module, offset));
}

const struct hr_routine *hr_compiled_routine_at(const struct hr_catalogue *catalogue,
                                                uint64_t module, uint64_t offset) {
    return hr_compiled_routine_of(catalogue, module,
                                  hr_catalogue_location(catalogue, module, offset));
}

size_t hr_source_frames_of(const struct hr_catalogue *catalogue, uint64_t module,
                           const struct hr_location *location,
                           struct hr_source_frame frames[HR_MAX_SOURCE_FRAMES]) {
    struct hr_source_frame *end = frames + HR_MAX_SOURCE_FRAMES, *first = end;
    const char *file = location ? location->file : "";
    int line = location ? location->line : 0;
    for (int32_t row = location ? location->inlined_call : -1; row >= 0;) {
        const struct hr_inlined_call *call = &catalogue->profile->inlined_calls.rows[row];
        if (first > frames + 1) /* A longer chain loses its outer inlined frames. */
            *--first = (struct hr_source_frame){hr_inlined_routine(catalogue, row), file, line};
        file = call->file;
        line = call->line;
        row = call->caller;
    }
    *--first =
        (struct hr_source_frame){hr_compiled_routine_of(catalogue, module, location), file, line};
    memmove(frames, first, (size_t)(end - first) * sizeof *frames);
    return (size_t)(end - first);
}
