#include "postproc/analysis/run/place.h"

#include "postproc/util/paths.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

struct hr_source_place hr_source_place_of(const struct hr_profile *profile, uint64_t module,
                                          uint64_t offset) {
    struct hr_source_place place = {.offset = offset};
    HR_EACH(row, profile, modules)
        if (module && row->module == module)
            place.module = hr_file_name(row->path);
    const struct hr_location *location = hr_profile_location(profile, module, offset);
    if (!location)
        return place;
    if (*location->file) {
        place.file = location->file;
        place.line = location->line;
    }
    if (location->function >= 0) {
        const struct hr_function *function = &profile->functions.rows[location->function];
        if (!*function->parent)
            place.offset_in_function = offset - function->offset;
        if (*function->symbol || *function->parent)
            place.function = *function->parent ? function->parent : function->name;
    }
    return place;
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
    if (place->offset_in_function == 0)
        return g_strndup(function, (size_t)length);
    return g_strdup_printf("%.*s+0x%" PRIx64, length, function, place->offset_in_function);
}
