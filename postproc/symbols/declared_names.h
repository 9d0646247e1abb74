/* Names functions from their DWARF declarations. An inlined function has no symbol, and gcc records
 * no mangled name for one that is private to its file. */
#ifndef HR_POSTPROC_SYMBOLS_DECLARED_NAMES_H
#define HR_POSTPROC_SYMBOLS_DECLARED_NAMES_H

#include <elfutils/libdw.h>
#include <stdbool.h>

/* It owns the names, and must not outlive the DIEs. */
struct hr_declared_names;

struct hr_declared_names *hr_declared_names_new(void);
void hr_declared_names_free(struct hr_declared_names *names);

/* For a function or an inlined call: as far as possible, what hr_readable_name would make of its
 * symbol, so that it joins a copy that was not inlined. "" if it has no name. */
const char *hr_declared_name(struct hr_declared_names *names, Dwarf_Die *function);

/* For a procedure that another contains, or an OpenMP body in one: `host::procedure`. Else NULL. */
const char *hr_contained_name(struct hr_declared_names *names, Dwarf_Die *function);

/* Whether the unit that declares it is in Fortran. Under -flto that is not the unit of its code. */
bool hr_declared_in_fortran(Dwarf_Die *die);

/* A text attribute of a DIE or of what it is a copy of, or "". */
const char *hr_die_text(Dwarf_Die *die, unsigned attribute);

#endif
