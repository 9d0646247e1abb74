#include "postproc/analysis/run/place.h"

#include "postproc/util/paths.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

static bool is_header(const char *file) {
    static const char *const extensions[] = {".h", ".hh", ".hpp", ".hxx", ".H", ".tcc", ".ipp"};
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (g_str_has_suffix(file, extensions[i]))
            return true;
    return false;
}

/* Moves a location out of its inlined call, to the line that makes that. */
static void step_out(const struct hr_profile *profile, struct hr_location *location) {
    const struct hr_inlined_call *call = &profile->inlined_calls.rows[location->inlined_call];
    location->file = call->file;
    location->line = call->line;
    location->inlined_call = call->caller;
}

struct hr_location hr_outside_headers(const struct hr_profile *profile,
                                      const struct hr_location *location) {
    struct hr_location site = *location;
    while (site.inlined_call >= 0 && !site.sampled && is_header(site.file))
        step_out(profile, &site);
    return site;
}

const struct hr_inlined_function *hr_inlined_function_of(const struct hr_profile *profile,
                                                         int32_t call) {
    return call < 0 ? NULL
                    : &profile->inlined_functions.rows[profile->inlined_calls.rows[call].function];
}

static void describe(const struct hr_profile *profile, const struct hr_location *location,
                     struct hr_source_place *place) {
    if (*location->file) {
        place->file = location->file;
        place->line = location->line;
    }
    if (location->inlined_call >= 0) {
        place->function = hr_inlined_function_of(profile, location->inlined_call)->name;
    } else if (location->function >= 0) {
        const struct hr_function *function = &profile->functions.rows[location->function];
        place->offset_in_function = location->offset - function->offset;
        if (*function->parent && g_str_has_prefix(function->name, function->parent))
            place->body = function->name + strlen(function->parent);
        if (*function->symbol || *function->parent)
            place->function = *function->parent ? function->parent : function->name;
    }
}

struct hr_source_place hr_source_place_of(const struct hr_profile *profile, uint64_t module,
                                          uint64_t offset) {
    struct hr_source_place place = {.offset = offset};
    HR_EACH(row, profile, modules)
        if (module && row->module == module)
            place.module = hr_file_name(row->path);
    const struct hr_location *location = hr_profile_location(profile, module, offset);
    if (location) {
        struct hr_location site = hr_outside_headers(profile, location);
        describe(profile, &site, &place);
    }
    return place;
}

struct hr_source_place hr_inlined_at(const struct hr_profile *profile, uint64_t module,
                                     uint64_t offset) {
    struct hr_source_place place = {0};
    const struct hr_location *location = hr_profile_location(profile, module, offset);
    if (!location)
        return place;
    struct hr_location site = hr_outside_headers(profile, location);
    if (site.inlined_call < 0)
        return place;
    step_out(profile, &site);
    describe(profile, &site, &place);
    return place;
}

char *hr_inlined_at_text(const struct hr_profile *profile, uint64_t module, uint64_t offset) {
    struct hr_source_place place = hr_inlined_at(profile, module, offset);
    return place.function ? hr_source_place_text(&place) : NULL;
}

/* The length of a C++ name without its parameters, which a place does not need. */
static int without_parameters(const char *name) {
    size_t length = strlen(name), depth = 0;
    size_t end = g_str_has_suffix(name, ") const") ? length - strlen(" const") : length;
    if (end == 0 || name[end - 1] != ')')
        return (int)length;
    while (end-- > 1) {
        depth += name[end] == ')';
        if (name[end] == '(' && --depth == 0)
            return (int)end;
    }
    return (int)length;
}

char *hr_source_place_text(const struct hr_source_place *place) {
    const char *function = place->function;
    if (!function)
        return place->module ? g_strdup_printf("%s+0x%" PRIx64, place->module, place->offset)
                             : g_strdup("other");
    int length = without_parameters(function);
    if (place->file && place->line > 0)
        return g_strdup_printf("%.*s (%s:%d)", length, function, hr_file_name(place->file),
                               place->line);
    const char *body = place->body ? place->body : "";
    if (place->offset_in_function == 0)
        return g_strdup_printf("%.*s%s", length, function, body);
    return g_strdup_printf("%.*s%s+0x%" PRIx64, length, function, body, place->offset_in_function);
}

void hr_forget_inlining(struct hr_profile *profile) {
    HR_EACH(location, profile, locations) {
        *location = hr_outside_headers(profile, location);
        location->inlined_call = -1;
    }
    if (profile->code_lines.rows != HR_SKIPPED_ROWS)
        HR_EACH(line, profile, code_lines)
            line->inlined_call = -1;
    HR_EACH(allocation, profile, allocations)
        allocation->inlined_call = -1;
    profile->inlined_calls.count = profile->inlined_functions.count = 0;
}
