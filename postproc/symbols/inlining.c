#include "postproc/symbols/inlining.h"

#include <glib.h>

struct hr_inlining {
    struct hr_profile *profile;
    uint64_t module;
    struct hr_debug_info *info;
    GHashTable *functions; /* Name, file and line to 1 + row. */
    GHashTable *calls;     /* The id of a frame to 1 + row. */
};

struct hr_inlining *hr_inlining_new(struct hr_profile *profile, uint64_t module,
                                    struct hr_debug_info *info) {
    struct hr_inlining *inlining = g_new(struct hr_inlining, 1);
    *inlining = (struct hr_inlining){profile, module, info,
                                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                     g_hash_table_new(NULL, NULL)};
    return inlining;
}

void hr_inlining_free(struct hr_inlining *inlining) {
    g_hash_table_unref(inlining->functions);
    g_hash_table_unref(inlining->calls);
    g_free(inlining);
}

/* Both give -1 without memory. */

static int32_t function_row(struct hr_inlining *inlining, const struct hr_debug_frame *frame) {
    struct hr_profile *profile = inlining->profile;
    const char *name = hr_debug_frame_name(inlining->info, frame);
    g_autofree char *key =
        g_strdup_printf("%s\n%s\n%d", name, frame->definition.file, frame->definition.line);
    int32_t row = GPOINTER_TO_INT(g_hash_table_lookup(inlining->functions, key)) - 1;
    struct hr_inlined_function *function = row < 0 ? HR_ADD(profile, inlined_functions) : NULL;
    if (!function)
        return row;
    *function = (struct hr_inlined_function){inlining->module, hr_profile_text(profile, name),
                                             hr_profile_text(profile, frame->definition.file),
                                             frame->definition.line};
    g_hash_table_insert(inlining->functions, g_steal_pointer(&key),
                        GSIZE_TO_POINTER(profile->inlined_functions.count));
    return (int32_t)profile->inlined_functions.count - 1;
}

static int32_t call_row(struct hr_inlining *inlining, const struct hr_debug_frame *frame,
                        int32_t caller, struct hr_source_line site) {
    struct hr_profile *profile = inlining->profile;
    int32_t row = GPOINTER_TO_INT(g_hash_table_lookup(inlining->calls, frame->die.addr)) - 1;
    int32_t function = row < 0 ? function_row(inlining, frame) : -1;
    struct hr_inlined_call *call = function >= 0 ? HR_ADD(profile, inlined_calls) : NULL;
    if (!call)
        return row;
    *call =
        (struct hr_inlined_call){function, caller, hr_profile_text(profile, site.file), site.line};
    g_hash_table_insert(inlining->calls, frame->die.addr,
                        GSIZE_TO_POINTER(profile->inlined_calls.count));
    return (int32_t)profile->inlined_calls.count - 1;
}

int32_t hr_add_inlined_calls(struct hr_inlining *inlining, uint64_t address,
                             struct hr_source_line *place) {
    struct hr_debug_frame frames[HR_MAX_DEBUG_FRAMES];
    size_t count = hr_debug_frames(inlining->info, address, frames);
    int32_t row = -1;
    for (size_t i = 1; i < count; i++)
        row = call_row(inlining, &frames[i], row, frames[i - 1].place);
    *place = frames[count - 1].place;
    return row;
}
