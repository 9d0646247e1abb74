#include "postproc/symbols/debug_info.h"

#include <dwarf.h>
#include <glib.h>

enum { MAX_SCOPE_DEPTH = 256 };

/* A range of the code of a unit, a function or an inlined call. */
struct scope {
    uint64_t start, end;
    Dwarf_Die die;
};

struct hr_debug_info {
    GArray *units;     /* By address. clang writes no .debug_aranges, so libdw has no such index. */
    GHashTable *inner; /* Owns the inner scopes of each DIE, which all its ranges share. */
    GHashTable *paths; /* libdw's name for a file to its full path. */
};

static GArray *new_scopes(void) { return g_array_new(false, false, sizeof(struct scope)); }

static void add_ranges(GArray *scopes, Dwarf_Die *die) {
    struct scope scope = {.die = *die};
    Dwarf_Addr base = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &scope.start, &scope.end)) > 0;)
        if (scope.start > 1 && scope.start < scope.end) /* Discarded code is moved to 0 or 1. */
            g_array_append_val(scopes, scope);
}

static int compare_scopes(const void *left, const void *right) {
    const struct scope *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static struct scope *scope_at(GArray *sorted, uint64_t address) {
    size_t low = 0, high = sorted->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (g_array_index(sorted, struct scope, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    struct scope *scope = low ? &g_array_index(sorted, struct scope, low - 1) : NULL;
    return scope && address < scope->end ? scope : NULL;
}

struct hr_debug_info *hr_debug_info_new(const struct hr_image *image) {
    Dwarf_Addr bias = 0;
    Dwarf *dwarf = dwfl_module_getdwarf(image->contents, &bias);
    if (!dwarf || bias != 0)
        return NULL;
    struct hr_debug_info *info = g_new(struct hr_debug_info, 1);
    *info = (struct hr_debug_info){
        .units = new_scopes(),
        .inner = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .paths = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        if (die.addr)
            add_ranges(info->units, &die);
    g_array_sort(info->units, compare_scopes);
    return info;
}

void hr_debug_info_free(struct hr_debug_info *info) {
    if (!info)
        return;
    g_array_unref(info->units);
    g_hash_table_unref(info->inner);
    g_hash_table_unref(info->paths);
    g_free(info);
}

static const char *text_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
    return text ? text : "";
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number);
    return number;
}

/* With -gsplit-dwarf, the unit in the program only points to the one in a .dwo file. */
static Dwarf_Die full_unit(const struct scope *unit) {
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    return split.addr ? split : unit->die;
}

static const char *full_path(struct hr_debug_info *info, struct scope *unit, const char *file) {
    if (!file || !*file)
        return "";
    char *path = g_hash_table_lookup(info->paths, file);
    if (!path) {
        const char *folder = text_of(&unit->die, DW_AT_comp_dir);
        path = *folder == '/' ? g_canonicalize_filename(file, folder) : g_strdup(file);
        g_hash_table_insert(info->paths, (char *)file, path);
    }
    return path;
}

/* libdw's dwarf_decl_file refuses file 0, which clang uses for the unit's own file in DWARF 5. */
static struct hr_source_line place_of(struct hr_debug_info *info, struct scope *unit,
                                      Dwarf_Die *die, unsigned file_name, unsigned line_name) {
    Dwarf_Attribute attribute;
    Dwarf_Die owner;
    Dwarf_Files *files = NULL;
    if (!dwarf_attr_integrate(die, file_name, &attribute) ||
        !dwarf_cu_die(attribute.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&owner, &files, NULL) != 0)
        return (struct hr_source_line){"", 0};
    const char *file = dwarf_filesrc(files, number_of(die, file_name), NULL, NULL);
    return (struct hr_source_line){full_path(info, unit, file), (int)number_of(die, line_name)};
}

/* Outer scopes come before those inside them. */
static void add_descendants(GArray *scopes, Dwarf_Die *parent, int wanted_tag, int depth) {
    Dwarf_Die child;
    if (depth > MAX_SCOPE_DEPTH || dwarf_child(parent, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == wanted_tag)
            add_ranges(scopes, &child);
        bool is_block = tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine;
        /* gcc defines lambdas and methods of local classes inside their type. */
        bool is_local_type = (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) &&
                             dwarf_tag(parent) != DW_TAG_namespace && depth > 0;
        bool holds_functions =
            tag == DW_TAG_namespace || tag == DW_TAG_module || is_local_type ||
            (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration));
        if (is_block || (wanted_tag == DW_TAG_subprogram && holds_functions))
            add_descendants(scopes, &child, wanted_tag, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

static GArray *inner_scopes(struct hr_debug_info *info, Dwarf_Die *die, int tag) {
    GArray *scopes = g_hash_table_lookup(info->inner, die->addr);
    if (!scopes) {
        g_hash_table_insert(info->inner, die->addr, scopes = new_scopes());
        add_descendants(scopes, die, tag, 0);
        if (tag == DW_TAG_subprogram)
            g_array_sort(scopes, compare_scopes);
    }
    return scopes;
}

static struct scope *function_at(struct hr_debug_info *info, struct scope *unit, uint64_t address) {
    Dwarf_Die die = full_unit(unit);
    return scope_at(inner_scopes(info, &die, DW_TAG_subprogram), address);
}

/* The innermost inlined call around an address, or with `inside` the next one further out. */
static struct scope *inlined_call_at(struct hr_debug_info *info, struct scope *unit,
                                     uint64_t address, struct scope *inside) {
    struct scope *function = function_at(info, unit, address);
    GArray *calls = function ? inner_scopes(info, &function->die, DW_TAG_inlined_subroutine) : NULL;
    if (!calls || calls->len == 0)
        return NULL;
    struct scope *first = &g_array_index(calls, struct scope, 0);
    for (size_t i = inside ? (size_t)(inside - first) : calls->len; i-- > 0;)
        if (first[i].start <= address && address < first[i].end)
            return &first[i];
    return NULL;
}

/* The first row of the unit's line table at or after an address that does not end a sequence. */
static Dwarf_Line *row_from(struct scope *unit, uint64_t address, Dwarf_Addr *found) {
    Dwarf_Lines *rows = NULL;
    size_t low = 0, high = 0;
    if (dwarf_getsrclines(&unit->die, &rows, &high) != 0)
        return NULL;
    while (low < high) {
        size_t middle = (low + high) / 2;
        dwarf_lineaddr(dwarf_onesrcline(rows, middle), found);
        if (*found < address)
            low = middle + 1;
        else
            high = middle;
    }
    bool ends_sequence = false;
    Dwarf_Line *row = NULL;
    do
        row = dwarf_onesrcline(rows, low++);
    while (dwarf_lineendsequence(row, &ends_sequence) == 0 && ends_sequence);
    return dwarf_lineaddr(row, found) == 0 ? row : NULL;
}

static struct hr_source_line line_of(struct hr_debug_info *info, struct scope *unit,
                                     Dwarf_Line *row) {
    struct hr_source_line place = {"", 0};
    if (dwarf_lineno(row, &place.line) == 0)
        place.file = full_path(info, unit, dwarf_linesrc(row, NULL, NULL));
    return place;
}

bool hr_debug_definition(struct hr_debug_info *info, uint64_t start, struct hr_definition *found) {
    struct scope *unit = scope_at(info->units, start);
    if (!unit)
        return false;
    Dwarf_Die die = full_unit(unit);
    *found = (struct hr_definition){.place = {"", 0},
                                    .unit_file = full_path(info, unit, dwarf_diename(&die)),
                                    .producer = text_of(&die, DW_AT_producer)};
    struct scope *function = function_at(info, unit, start);
    if (function)
        found->place = place_of(info, unit, &function->die, DW_AT_decl_file, DW_AT_decl_line);
    Dwarf_Addr row_address = 0;
    Dwarf_Line *row = found->place.line ? NULL : row_from(unit, start, &row_address);
    if (row && row_address == start) /* gcc gives outlined bodies no line of their own. */
        found->place = line_of(info, unit, row);
    if (!*found->unit_file || g_str_has_suffix(found->unit_file, "<artificial>")) /* -flto */
        found->unit_file = found->place.file;
    int language = dwarf_srclang(&die);
    found->is_fortran = language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
                        language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
                        language == DW_LANG_Fortran08 || strstr(found->producer, "Fortran");
    return true;
}

static bool is_skipped(const char *file, enum hr_skipped_headers skipped) {
    static const char *const folders[] = {"/usr/include/", "/include/c++/", "/lib/gcc/",
                                          "/lib/clang/",   "/openmpi/",     "/include/boost/"};
    static const char *const extensions[] = {".h", ".hh", ".hpp", ".hxx", ".H", ".tcc", ".ipp"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (strstr(file, folders[i]))
            return true;
    for (size_t i = 0; skipped == HR_ALL_HEADERS && i < G_N_ELEMENTS(extensions); i++)
        if (g_str_has_suffix(file, extensions[i]))
            return true;
    return false;
}

struct hr_source_line hr_debug_line(struct hr_debug_info *info, uint64_t address,
                                    enum hr_skipped_headers skipped) {
    struct scope *unit = scope_at(info->units, address), *call = NULL;
    if (!unit)
        return (struct hr_source_line){"", 0};
    struct hr_source_line place = line_of(info, unit, dwarf_getsrc_die(&unit->die, address));
    while (is_skipped(place.file, skipped) && (call = inlined_call_at(info, unit, address, call))) {
        struct hr_source_line caller =
            place_of(info, unit, &call->die, DW_AT_call_file, DW_AT_call_line);
        if (caller.line)
            place = caller;
    }
    return place;
}

uint64_t hr_debug_next_row(struct hr_debug_info *info, uint64_t address) {
    struct scope *unit = scope_at(info->units, address);
    Dwarf_Addr next = 0;
    return unit && row_from(unit, address + 1, &next) ? next : UINT64_MAX;
}

const char *hr_debug_inlined_symbol(struct hr_debug_info *info, uint64_t address) {
    struct scope *unit = scope_at(info->units, address);
    struct scope *call = unit ? inlined_call_at(info, unit, address, NULL) : NULL;
    if (!call)
        return NULL;
    const char *symbol = text_of(&call->die, DW_AT_linkage_name);
    return *symbol ? symbol : dwarf_diename(&call->die);
}
