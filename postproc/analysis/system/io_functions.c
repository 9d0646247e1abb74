#include "postproc/analysis/system/io_functions.h"

/* Of C, C++, Fortran (GNU, Intel, LLVM), HDF5 and NetCDF. The first match counts. */
static const struct {
    enum hr_io_role role;
    const char *names;
} patterns[] = {
    {HR_FLUSHES, "^(_IO_)?fflush|^std::.*\\b(flush|endl)\\b|^_gfortran_(st_)?flush|^for_flush|"
                 "^H5[DF]flush|^nc_sync"},
    {HR_OPENS_OR_CLOSES,
     "^(_IO_|_IO_new_|__)?f(open|close)|^(__)?(open|close)dir|"
     "^std::.*basic_(filebuf|[io]?fstream)<.*>::(open|close|~?basic_[io]?fstream)\\(|"
     "^_gfortran_st_(open|close)|^for_(open|close)|^H5F(open|create|close)|"
     "^nc_(open|create|close)"},
    {HR_FORMATS, "^_*(isoc\\d+_)?v?f?(printf|scanf)|^std::.*stream.*::(_M_insert|_M_extract)<|"
                 "^std::.*stream.*::operator(<<|>>)|^_gfortran_transfer_(real|integer|complex)|"
                 "^for_(read|write)_seq_(fmt|lis)|^_FortranAio(In|Out)put(Real|Integer)"},
};

static void *find_roles(const struct hr_run_model *run) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    enum hr_io_role *roles = g_new0(enum hr_io_role, tree->callees.all->len + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        g_autoptr(GRegex) names = g_regex_new(patterns[i].names, G_REGEX_RAW, 0, NULL);
        g_autofree bool *is_tried = g_new0(bool, tree->callees.all->len + 1);
        for (size_t at = HR_CALL_ROOT + 1; at < tree->node_count; at++) {
            const struct hr_call_node *node = &tree->nodes[at];
            if (is_tried[node->callee] || roles[node->callee] || hr_is_user_node(node))
                continue;
            is_tried[node->callee] = true;
            if (g_regex_match(names, node->routine->name, 0, NULL))
                roles[node->callee] = patterns[i].role;
        }
    }
    return roles;
}

struct hr_io_function hr_io_function_of(const struct hr_run_model *run,
                                        const struct hr_path_time *row) {
    const struct hr_call_tree *tree = hr_call_tree_of(run);
    const enum hr_io_role *roles = hr_run_cached(run, "I/O roles", find_roles, g_free);
    uint32_t node = hr_library_entry(tree, hr_place_of_time(tree, row).node);
    return (struct hr_io_function){node, node == HR_CALL_ROOT ? HR_ROLE_UNKNOWN
                                                              : roles[tree->nodes[node].callee]};
}
