/* The names of the entry points. */
#ifndef HR_PMPI_NAMES_H
#define HR_PMPI_NAMES_H

#include "pmpi/entries.h"

const char *hr_entry_name(int entry);

/* Or -1. */
int hr_entry_named(const char *name);

static inline int hr_pmpi_entry(int function) { return 2 * function + HR_NAMED_PMPI; }

#endif
