#include "postproc/analysis/paths/names.h"

#include "postproc/analysis/run/place.h"

const char *hr_body_label(const struct hr_routine *routine) {
    return *routine->parent ? g_strrstr(routine->name, "[OpenMP ") : NULL;
}

char *hr_short_name(const struct hr_routine *routine) {
    const char *label = hr_body_label(routine);
    g_autofree char *name = hr_source_place_text(
        &(struct hr_source_place){.function = label ? routine->parent : routine->name});
    return g_strjoin(" ", name, label, NULL);
}
