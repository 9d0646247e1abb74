/* Source files, lines and compiler flags from a module's DWARF. */
#ifndef HR_POSTPROC_SYMBOLS_DEBUG_INFO_H
#define HR_POSTPROC_SYMBOLS_DEBUG_INFO_H

#include "postproc/symbols/image.h"

#include <glib.h>

/* It owns all the text that these functions give. */
struct hr_debug_info;

/* NULL if the module has none. The image must outlive the result. */
struct hr_debug_info *hr_debug_info_new(const struct hr_image *image);
void hr_debug_info_free(struct hr_debug_info *info);

struct hr_source_line {
    const char *file; /* "" if unknown. */
    int line;         /* 0 if unknown. */
};

struct hr_definition {
    struct hr_source_line place;
    const char *unit_file, *producer;
    bool is_fortran;
    /* `host::procedure` for a contained procedure or an OpenMP body in one, as no symbol says. */
    const char *contained_name;
};

/* Describes the function that starts at an address. False if no compilation unit holds it. */
bool hr_debug_definition(struct hr_debug_info *info, uint64_t start, struct hr_definition *found);

/* The compiled function at an address, or one that is inlined there. */
struct hr_debug_frame {
    struct hr_source_line place;      /* Of its call of the next frame, or else of the address. */
    struct hr_source_line definition; /* This and `die` are only for an inlined one. */
    Dwarf_Die die;
};

enum { HR_MAX_DEBUG_FRAMES = 128 };

/* Outermost first, and at least one. Code from a system header counts for the line that called it.
 * A function that is inlined into itself, as gcc's parts are, has one frame; so has an OpenMP body
 * with the wrappers that clang puts around it. */
size_t hr_debug_frames(struct hr_debug_info *info, uint64_t address,
                       struct hr_debug_frame frames[HR_MAX_DEBUG_FRAMES]);
const char *hr_debug_frame_name(struct hr_debug_info *info, const struct hr_debug_frame *frame);

/* The place in the innermost of those frames. */
struct hr_source_line hr_debug_line(struct hr_debug_info *info, uint64_t address);

/* The next address at which the line table has a row, or UINT64_MAX. */
uint64_t hr_debug_next_row(struct hr_debug_info *info, uint64_t address);

/* The symbol of the innermost function inlined at an address, or NULL. */
const char *hr_debug_inlined_symbol(struct hr_debug_info *info, uint64_t address);

/* From path to the compiler's MD5, for the files of the units that were looked into so far. It is
 * "" where two units saw different texts. The caller frees the table. */
GHashTable *hr_debug_checksums(struct hr_debug_info *info);

/* From path to an array of struct hr_code_mark, for all rows of those units' line tables. The
 * caller frees the table, which may outlive `info`. */
GHashTable *hr_debug_marks(struct hr_debug_info *info);

#endif
