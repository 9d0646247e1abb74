/* The MD5 checksums of source files that a compiler left in DWARF 5 line tables, as clang does.
 * libdw reads past them. */
#ifndef HR_POSTPROC_SYMBOLS_CHECKSUMS_H
#define HR_POSTPROC_SYMBOLS_CHECKSUMS_H

#include <elfutils/libdw.h>
#include <glib.h>

/* One in hexadecimal for each file of the unit, numbered as by dwarf_filesrc; or none at all. The
 * caller frees the array. */
GPtrArray *hr_unit_checksums(Dwarf_Die *unit);

#endif
