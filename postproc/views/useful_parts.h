/* The parts of useful time, as every view names them. */
#ifndef HR_POSTPROC_VIEWS_USEFUL_PARTS_H
#define HR_POSTPROC_VIEWS_USEFUL_PARTS_H

#include "postproc/analysis/threads/split.h"
#include "postproc/document/document.h"

extern const struct hr_field hr_part_fields[HR_PART_COUNT];
extern const struct hr_field hr_file_io_field, hr_futex_field, hr_polling_field;

#endif
