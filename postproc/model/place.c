#include "postproc/model/place.h"

#include <inttypes.h>
#include <string.h>

const char *hr_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct hr_place hr_place_of(const struct hr_profile *profile, uint64_t module, uint64_t offset) {
    struct hr_place place = {.module_id = module, .offset = offset};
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
        if (*function->symbol || *function->parent)
            place.function = *function->parent ? function->parent : function->name;
    }
    return place;
}

char *hr_place_text(const struct hr_place *place) {
    if (place->function && place->file && place->line > 0)
        return g_strdup_printf("%s (%s:%d)", place->function, hr_file_name(place->file),
                               place->line);
    if (!place->module)
        return g_strdup(place->function ? place->function : "other");
    if (place->function)
        return g_strdup_printf("%s (+0x%" PRIx64 ")", place->function, place->offset);
    return g_strdup_printf("%s+0x%" PRIx64, place->module, place->offset);
}
