/* Names of functions, for a sentence or a narrow box. */
#ifndef HR_POSTPROC_UTIL_NAMES_H
#define HR_POSTPROC_UTIL_NAMES_H

/* Without return type, parameters, template arguments and outer namespaces: "Grid::sweep" for
 * "void mesh::Grid<double>::sweep(int) const". Two functions may get the same. The caller frees it.
 */
char *hr_brief_name(const char *name);

#endif
