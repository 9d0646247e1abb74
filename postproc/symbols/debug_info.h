/* Source files, lines and compiler flags from a module's DWARF. */
#ifndef HR_POSTPROC_SYMBOLS_DEBUG_INFO_H
#define HR_POSTPROC_SYMBOLS_DEBUG_INFO_H

#include "postproc/symbols/image.h"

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
};

/* Describes the function that starts at an address. False if no compilation unit holds it. */
bool hr_debug_definition(struct hr_debug_info *info, uint64_t start, struct hr_definition *found);

/* Code inlined from these is given the line that called it. */
enum hr_skipped_headers { HR_SYSTEM_HEADERS, HR_ALL_HEADERS };

struct hr_source_line hr_debug_line(struct hr_debug_info *info, uint64_t address,
                                    enum hr_skipped_headers skipped);

/* The next address at which the line table has a row, or UINT64_MAX. */
uint64_t hr_debug_next_row(struct hr_debug_info *info, uint64_t address);

/* The symbol of the innermost function inlined at an address, or NULL. */
const char *hr_debug_inlined_symbol(struct hr_debug_info *info, uint64_t address);

#endif
