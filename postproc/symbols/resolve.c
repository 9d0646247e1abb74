#include "postproc/symbols/resolve.h"

#include "postproc/registers/reduce.h"
#include "postproc/symbols/allocations.h"
#include "postproc/symbols/blas_names.h"
#include "postproc/symbols/debug_info.h"
#include "postproc/symbols/extents.h"
#include "postproc/symbols/forks.h"
#include "postproc/symbols/inlining.h"
#include "postproc/symbols/instructions.h"
#include "postproc/symbols/named_code.h"
#include "postproc/symbols/names.h"
#include "postproc/symbols/source_files.h"
#include "postproc/symbols/switch_tables.h"
#include "runtime/format/categories.h"

#include <glib.h>
#include <inttypes.h>

/* Of OpenMP constructs inside one another, when looking for the function that holds them all. */
enum { MAX_NESTING = 8 };

/* One module being resolved. */
struct lookup {
    struct hr_profile *profile;
    struct hr_image image;
    struct hr_extents *extents;
    struct hr_debug_info *debug_info; /* NULL if there is none, or it is not user code. */
    struct hr_inlining *inlining;
    struct hr_forks *forks;
    bool is_user_code;
    GHashTable *functions; /* Start address to 1 + row. */
    GHashTable *sources;   /* File and producer to 1 + row. */
};

static void *add_rows(struct hr_profile *profile, enum hr_table_id table, size_t count) {
    void *rows = hr_profile_add(profile, table, count);
    if (!rows)
        g_error("out of memory while resolving symbols");
    return rows;
}

static int32_t source_row(struct lookup *lookup, const char *file, const char *producer) {
    struct hr_profile *profile = lookup->profile;
    g_autofree char *key = g_strconcat(file, "\n", producer, NULL);
    int32_t row = GPOINTER_TO_INT(g_hash_table_lookup(lookup->sources, key)) - 1;
    if (row >= 0)
        return row;
    struct hr_source *source = add_rows(profile, HR_TABLE_sources, 1);
    *source = (struct hr_source){lookup->image.module->module, hr_profile_text(profile, file),
                                 hr_profile_text(profile, producer)};
    row = (int32_t)profile->sources.count - 1;
    g_hash_table_insert(lookup->sources, g_steal_pointer(&key), GINT_TO_POINTER(row + 1));
    return row;
}

/* clang before 17 does not name a body's parent: it is the function that uses the body. */
static char *user_of_body(struct lookup *lookup, uint64_t body) {
    for (int depth = 0; depth < MAX_NESTING; depth++) {
        uint64_t reference = hr_nearest_reference(&lookup->image, body);
        struct hr_extent user;
        if (!reference || !hr_extent_at(lookup->extents, reference, &user))
            break;
        const char *inlined =
            lookup->debug_info ? hr_debug_inlined_symbol(lookup->debug_info, reference) : NULL;
        const char *symbol = inlined ? inlined : user.symbol;
        g_autofree char *parent = NULL;
        g_autofree char *label = hr_outlined_body(symbol, &parent);
        if (!label || *parent)
            return g_strdup(label ? parent : symbol);
        body = user.start;
    }
    return g_strdup("");
}

static char *name_or_offset(const struct lookup *lookup, const char *symbol, uint64_t start,
                            bool is_fortran) {
    if (*symbol)
        return hr_readable_name(symbol, is_fortran);
    g_autofree char *file = g_path_get_basename(lookup->image.module->path);
    char *python_tag = strstr(file, ".cpython-"); /* Which is longer than most names. */
    if (python_tag && g_str_has_suffix(python_tag, ".so"))
        g_stpcpy(python_tag, ".so");
    return g_strdup_printf("%s+0x%" PRIx64, file, start);
}

static void name_body(struct lookup *lookup, struct hr_function *function, const char *parent,
                      const char *label) {
    g_autofree char *name = g_strdup_printf("%s%s[%s]", parent, *parent ? " " : "", label);
    function->parent = hr_profile_text(lookup->profile, parent);
    function->name = hr_profile_text(lookup->profile, name);
}

static void name_function(struct lookup *lookup, struct hr_function *function,
                          const struct hr_definition *definition) {
    bool is_fortran = definition->is_fortran;
    g_autofree char *parent_symbol = NULL;
    g_autofree char *label = hr_outlined_body(function->symbol, &parent_symbol);
    if (label && definition->contained_name) {
        name_body(lookup, function, definition->contained_name, label);
    } else if (definition->contained_name) {
        function->name = hr_profile_text(lookup->profile, definition->contained_name);
    } else if (label) {
        g_autofree char *found = *parent_symbol ? NULL : user_of_body(lookup, function->offset);
        g_autofree char *parent = hr_readable_name(found ? found : parent_symbol, is_fortran);
        name_body(lookup, function, parent, label);
    } else {
        g_autofree char *name =
            name_or_offset(lookup, function->symbol, function->offset, is_fortran);
        function->name = hr_profile_text(lookup->profile, name);
    }
}

/* The search is slow, so it is only for a function whose first address is listed, as that of a
 * region under libgomp is. */
static void name_if_stripped_body(struct lookup *lookup, const struct hr_location *location) {
    struct hr_function *function = &lookup->profile->functions.rows[location->function];
    struct hr_extent user;
    if (*function->symbol || function->offset != location->offset ||
        !hr_find_forker(lookup->forks, function->offset, &user))
        return;
    g_autofree char *parent = name_or_offset(lookup, user.symbol, user.start, false);
    g_autofree char *label = g_strdup_printf("OpenMP body +0x%" PRIx64, function->offset);
    name_body(lookup, function, parent, label);
}

static void add_function(struct lookup *lookup, const struct hr_extent *extent) {
    struct hr_profile *profile = lookup->profile;
    struct hr_definition definition = {.place = {extent->file, 0}};
    int32_t source = -1;
    if (lookup->debug_info && hr_debug_definition(lookup->debug_info, extent->start, &definition)) {
        source = source_row(lookup, definition.unit_file, definition.producer);
    } else if (lookup->is_user_code && !g_str_has_suffix(extent->symbol, "@plt")) {
        g_autofree char *compiler = hr_image_compiler(&lookup->image);
        source = source_row(lookup, "", compiler);
    }
    g_autofree char *blas =
        *extent->symbol || !lookup->is_user_code ? NULL : hr_blas_symbol_in(&lookup->image, extent);
    struct hr_function *function = add_rows(profile, HR_TABLE_functions, 1);
    *function =
        (struct hr_function){.module = lookup->image.module->module,
                             .offset = extent->start,
                             .size_bytes = (int64_t)extent->size,
                             .symbol = hr_profile_text(profile, blas ? blas : extent->symbol),
                             .parent = "",
                             .file = hr_profile_text(profile, definition.place.file),
                             .line = definition.place.line,
                             .source = source,
                             .code_start = -1};
    name_function(lookup, function, &definition);
}

static int32_t function_row(struct lookup *lookup, uint64_t address) {
    struct hr_extent extent;
    if (!hr_extent_at(lookup->extents, address, &extent))
        return -1;
    void *key = GSIZE_TO_POINTER(extent.start);
    if (!g_hash_table_contains(lookup->functions, key)) {
        add_function(lookup, &extent);
        g_hash_table_insert(lookup->functions, key,
                            GSIZE_TO_POINTER(lookup->profile->functions.count));
    }
    return GPOINTER_TO_INT(g_hash_table_lookup(lookup->functions, key)) - 1;
}

/* It is missing from a call path if it ended in a tail call. */
static int32_t callee_row(struct lookup *lookup, uint64_t call) {
    uint64_t target = hr_target_of_call_ending(&lookup->image, call);
    struct hr_extent callee;
    return target && hr_extent_at(lookup->extents, target, &callee) && callee.start == target
               ? function_row(lookup, target)
               : -1;
}

static void resolve_location(struct lookup *lookup, struct hr_location *location) {
    location->function = function_row(lookup, location->offset);
    if (!location->sampled)
        location->callee = callee_row(lookup, location->offset);
    if (location->function >= 0 && lookup->is_user_code)
        name_if_stripped_body(lookup, location);
    if (!lookup->debug_info)
        return;
    const struct hr_function *function =
        location->function >= 0 ? &lookup->profile->functions.rows[location->function] : NULL;
    struct hr_source_line place;
    /* A region or thread that is known by its function belongs where that is defined. */
    if (function && function->offset == location->offset && function->line)
        place = (struct hr_source_line){function->file, function->line};
    else
        location->inlined_call = hr_add_inlined_calls(lookup->inlining, location->offset, &place);
    location->file = hr_profile_text(lookup->profile, place.file);
    location->line = place.line;
}

static void keep_line_table(struct lookup *lookup, const struct hr_function *function) {
    struct hr_source_line previous = {NULL, 0};
    int32_t previous_call = -1;
    uint64_t end = function->offset + function->size_bytes;
    for (uint64_t at = function->offset; at < end; at = hr_debug_next_row(lookup->debug_info, at)) {
        struct hr_source_line place;
        int32_t call = hr_add_inlined_calls(lookup->inlining, at, &place);
        if (place.line == previous.line && place.file == previous.file && call == previous_call)
            continue;
        struct hr_code_line *row = add_rows(lookup->profile, HR_TABLE_code_lines, 1);
        *row = (struct hr_code_line){function->module, at, place.line,
                                     hr_profile_text(lookup->profile, place.file), call};
        previous = place;
        previous_call = call;
    }
}

static void keep_code(struct lookup *lookup, struct hr_function *function) {
    struct hr_profile *profile = lookup->profile;
    size_t size = function->size_bytes;
    const uint8_t *bytes = hr_image_bytes(&lookup->image, function->offset, size);
    if (!bytes || size > HR_MAX_CODE_BYTES - profile->code.count)
        return;
    function->code_start = (int64_t)profile->code.count;
    memcpy(add_rows(profile, HR_TABLE_code, size), bytes, size);
    if (lookup->is_user_code)
        hr_keep_switch_tables(&lookup->image, function, profile);
    if (lookup->debug_info)
        keep_line_table(lookup, function);
}

struct heat {
    int32_t function, sampled_addresses;
};

static int compare_heat(const void *left, const void *right) {
    const struct heat *a = left, *b = right;
    return b->sampled_addresses - a->sampled_addresses;
}

/* No process knows all the samples, so the number of sampled addresses stands for their weight. */
static void keep_hot_code(struct lookup *lookup, const struct hr_location *first, size_t count) {
    g_autoptr(GArray) hot = g_array_new(false, false, sizeof(struct heat));
    for (const struct hr_location *location = first; location < first + count; location++) {
        if (!location->sampled || location->function < 0)
            continue;
        if (!hot->len ||
            g_array_index(hot, struct heat, hot->len - 1).function != location->function)
            g_array_append_vals(hot, &(struct heat){location->function, 0}, 1);
        g_array_index(hot, struct heat, hot->len - 1).sampled_addresses++;
    }
    g_array_sort(hot, compare_heat);
    for (unsigned i = 0; i < hot->len; i++) {
        struct hr_function *function =
            &lookup->profile->functions.rows[g_array_index(hot, struct heat, i).function];
        if (function->code_start < 0)
            keep_code(lookup, function);
    }
}

static void keep_allocations(struct lookup *lookup) {
    struct hr_profile *profile = lookup->profile;
    g_autoptr(GArray) calls = hr_find_allocator_calls(&lookup->image, lookup->extents, profile);
    for (unsigned i = 0; i < calls->len; i++) {
        struct hr_allocator_call call = g_array_index(calls, struct hr_allocator_call, i);
        struct hr_source_line place;
        int32_t inlined_call = hr_add_inlined_calls(lookup->inlining, call.address, &place);
        struct hr_allocation *row = add_rows(profile, HR_TABLE_allocations, 1);
        *row = (struct hr_allocation){call.function, place.line,
                                      hr_profile_text(profile, place.file), inlined_call};
    }
}

static void keep_checksum(struct lookup *lookup, GHashTable *checksums, const char *file) {
    const char *md5 = g_hash_table_lookup(checksums, file);
    if (!md5)
        return;
    struct hr_source_file *row = add_rows(lookup->profile, HR_TABLE_source_files, 1);
    *row = (struct hr_source_file){lookup->image.module->module, file,
                                   hr_profile_text(lookup->profile, md5),
                                   *md5 ? HR_SOURCE_BY_COMPILER : HR_SOURCE_MISFIT};
    g_hash_table_remove(checksums, file);
}

static void keep_checksums(struct lookup *lookup, const struct hr_location *first, size_t count) {
    const struct hr_profile *profile = lookup->profile;
    g_autoptr(GHashTable) checksums = hr_debug_checksums(lookup->debug_info);
    for (const struct hr_location *location = first; location < first + count; location++)
        keep_checksum(lookup, checksums, location->file);
    HR_EACH(call, profile, inlined_calls)
        if (profile->inlined_functions.rows[call->function].module == first->module)
            keep_checksum(lookup, checksums, call->file);
}

static void resolve_module(struct hr_profile *profile, const struct hr_module *module,
                           enum hr_category category, struct hr_location *first, size_t count,
                           GHashTable *marks) {
    struct lookup lookup = {.profile = profile, .is_user_code = category == HR_CATEGORY_USER};
    struct hr_error error;
    if (!hr_image_open(&lookup.image, module, &error)) {
        g_autofree char *note = g_strdup_printf(
            "Functions of %s have no names, because %s. Leave it in place until the profile is "
            "written.",
            module->path, error.message);
        hr_profile_note(profile, HR_NOTE_EXPLAINS, "symbols", note);
        hr_image_close(&lookup.image);
        return;
    }
    lookup.extents = hr_extents_new(&lookup.image);
    /* Inflating the C library's debug sections alone would take longer than all the rest. */
    lookup.debug_info = lookup.is_user_code ? hr_debug_info_new(&lookup.image) : NULL;
    lookup.inlining = hr_inlining_new(profile, module->module, lookup.debug_info);
    lookup.forks = hr_forks_new(&lookup.image, lookup.extents);
    lookup.functions = g_hash_table_new(NULL, NULL);
    lookup.sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++)
        resolve_location(&lookup, &first[i]);
    if (category != HR_CATEGORY_OTHER)
        keep_hot_code(&lookup, first, count);
    if (lookup.debug_info) {
        keep_checksums(&lookup, first, count);
        keep_allocations(&lookup);
    }
    if (lookup.debug_info && marks)
        g_hash_table_insert(marks, g_memdup2(&module->module, sizeof module->module),
                            hr_debug_marks(lookup.debug_info));
    hr_forks_free(lookup.forks);
    hr_inlining_free(lookup.inlining);
    g_hash_table_unref(lookup.sources);
    g_hash_table_unref(lookup.functions);
    hr_debug_info_free(lookup.debug_info);
    hr_extents_free(lookup.extents);
    hr_image_close(&lookup.image);
}

/* Resolves either the modules of user code or the rest. Both tables are sorted by module. */
static void resolve_modules(struct hr_profile *profile, bool user_code, GHashTable *marks) {
    const char *patterns = "";
    HR_EACH(setting, profile, settings)
        if (strcmp(setting->name, "HEADROOM_USER_CODE") == 0)
            patterns = setting->value;
    struct hr_location *locations = profile->locations.rows;
    size_t end = 0;
    HR_EACH(module, profile, modules) {
        while (end < profile->locations.count && locations[end].module < module->module)
            end++;
        size_t begin = end;
        while (end < profile->locations.count && locations[end].module == module->module)
            end++;
        if (begin == end || hr_is_named_module(profile, module->module))
            continue;
        enum hr_category category = hr_module_category(module->path, module->is_program, patterns);
        if ((category == HR_CATEGORY_USER) == user_code)
            resolve_module(profile, module, category, locations + begin, end - begin, marks);
    }
}

static int compare_code_lines(const void *left, const void *right) {
    const struct hr_code_line *a = left, *b = right;
    if (a->module != b->module)
        return a->module < b->module ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void resolve(struct hr_profile *profile, GHashTable *marks) {
    profile->functions.count = profile->sources.count = profile->source_files.count = 0;
    profile->inlined_functions.count = profile->inlined_calls.count = profile->allocations.count =
        0;
    profile->code.count = profile->code_lines.count = profile->code_tables.count = 0;
    HR_EACH(location, profile, locations)
        *location = (struct hr_location){location->module,
                                         location->offset,
                                         .function = -1,
                                         .file = "",
                                         .sampled = location->sampled,
                                         .inlined_call = -1,
                                         .callee = -1};
    hr_profile_distinct(profile);
    resolve_modules(profile, true, marks); /* First, so that it has the room in /code. */
    resolve_modules(profile, false, marks);
    hr_resolve_named_code(profile);
    hr_reduce_registers(profile);
    if (profile->code_lines.count)
        qsort(profile->code_lines.rows, profile->code_lines.count, sizeof(struct hr_code_line),
              compare_code_lines);
}

void hr_resolve_symbols(struct hr_profile *profile) { resolve(profile, NULL); }

void hr_resolve_own_job(struct hr_profile *profile) {
    g_autoptr(GHashTable) marks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                                        (GDestroyNotify)g_hash_table_unref);
    resolve(profile, marks);
    hr_record_source_files(profile, marks);
}
