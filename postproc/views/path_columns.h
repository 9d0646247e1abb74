/* The columns that name a call path in a table of several runs. */
#ifndef HR_POSTPROC_VIEWS_PATH_COLUMNS_H
#define HR_POSTPROC_VIEWS_PATH_COLUMNS_H

#include "postproc/analysis/sets/paths.h"
#include "postproc/document/document.h"

/* As in HR_ADD_COLUMN, `paths` and `index` are evaluated for each `row`. */
#define HR_ADD_PATH_COLUMNS(table, paths, index)                                                   \
    do {                                                                                           \
        HR_ADD_COLUMN(table, "name", hr_path_at(paths, index)->part->name, "Function",             \
                      HR_KIND_TEXT, "Where the path ends", 0);                                     \
        HR_ADD_COLUMN(table, "called_from",                                                        \
                      hr_adopt_text((table)->document, hr_nearest_callers(paths, index)),          \
                      "Called from", HR_KIND_TEXT, "Its nearest callers, from the outside in", 0); \
        HR_ADD_COLUMN(table, "path",                                                               \
                      hr_adopt_text((table)->document, hr_whole_path(paths, index)), "Path",       \
                      HR_KIND_TEXT, "All its functions, joined by ;", HR_DETAIL);                  \
        HR_ADD_COLUMN(table, "is_wait", hr_path_at(paths, index)->part->is_waiting, "Wait",        \
                      HR_KIND_FLAG, "An MPI call, or a wait for other threads", HR_DETAIL);        \
    } while (0)

#endif
