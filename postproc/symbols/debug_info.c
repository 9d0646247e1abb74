#include "postproc/symbols/debug_info.h"

#include "postproc/symbols/checksums.h"
#include "postproc/symbols/declared_names.h"
#include "postproc/symbols/names.h"
#include "postproc/symbols/source_fit.h"
#include "runtime/format/categories.h"

#include <dwarf.h>
#include <glib.h>

enum { MAX_SCOPE_DEPTH = 256 };

/* A range of the code of a unit, a function or an inlined call. */
struct scope {
    uint64_t start, end;
    Dwarf_Die die;
    /* For an inlined call, once it has been met. */
    bool is_described, is_from_system, is_outlined;
    struct hr_source_line site, definition;
};

struct hr_debug_info {
    GArray *units;     /* By address. clang writes no .debug_aranges, so libdw has no such index. */
    GHashTable *inner; /* Owns the inner scopes of each DIE, which all its ranges share. */
    GHashTable *paths; /* libdw's name for a file to its full path. */
    struct hr_declared_names *names;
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
        .paths = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .names = hr_declared_names_new()};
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
    hr_declared_names_free(info->names);
    g_free(info);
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

static const char *full_path(struct hr_debug_info *info, Dwarf_Die *unit, const char *file) {
    if (!file || !*file)
        return "";
    char *path = g_hash_table_lookup(info->paths, file);
    if (!path) {
        const char *folder = hr_die_text(unit, DW_AT_comp_dir);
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
    /* Under -flto, the unit of a declaration may have been compiled in another folder. */
    Dwarf_Die *compiled = dwarf_hasattr(&owner, DW_AT_comp_dir) ? &owner : &unit->die;
    return (struct hr_source_line){full_path(info, compiled, file), (int)number_of(die, line_name)};
}

/* All the functions of a unit, or the calls that are inlined directly in a function or call. */
static void add_descendants(GArray *scopes, Dwarf_Die *parent, int wanted_tag, int depth) {
    Dwarf_Die child;
    if (depth > MAX_SCOPE_DEPTH || dwarf_child(parent, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == wanted_tag)
            add_ranges(scopes, &child);
        bool is_block =
            tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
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
        g_array_sort(scopes, compare_scopes);
    }
    return scopes;
}

static struct scope *function_at(struct hr_debug_info *info, struct scope *unit, uint64_t address) {
    Dwarf_Die die = full_unit(unit);
    return scope_at(inner_scopes(info, &die, DW_TAG_subprogram), address);
}

/* The function at an address and then the calls inlined there, outermost first. */
static size_t scopes_at(struct hr_debug_info *info, struct scope *unit, uint64_t address,
                        struct scope *scopes[HR_MAX_DEBUG_FRAMES]) {
    size_t count = 0;
    for (struct scope *scope = unit ? function_at(info, unit, address) : NULL;
         scope && count < HR_MAX_DEBUG_FRAMES;
         scope = scope_at(inner_scopes(info, &scope->die, DW_TAG_inlined_subroutine), address))
        scopes[count++] = scope;
    return count;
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
        place.file = full_path(info, &unit->die, dwarf_linesrc(row, NULL, NULL));
    return place;
}

bool hr_debug_definition(struct hr_debug_info *info, uint64_t start, struct hr_definition *found) {
    struct scope *unit = scope_at(info->units, start);
    if (!unit)
        return false;
    Dwarf_Die die = full_unit(unit);
    *found = (struct hr_definition){.place = {"", 0},
                                    .unit_file = full_path(info, &unit->die, dwarf_diename(&die)),
                                    .producer = hr_die_text(&die, DW_AT_producer)};
    struct scope *function = function_at(info, unit, start);
    if (function)
        found->place = place_of(info, unit, &function->die, DW_AT_decl_file, DW_AT_decl_line);
    Dwarf_Addr row_address = 0;
    Dwarf_Line *row = found->place.line ? NULL : row_from(unit, start, &row_address);
    if (row && row_address == start) /* gcc gives outlined bodies no line of their own. */
        found->place = line_of(info, unit, row);
    if (!*found->unit_file || g_str_has_suffix(found->unit_file, "<artificial>")) /* -flto */
        found->unit_file = found->place.file;
    found->is_fortran = hr_declared_in_fortran(function ? &function->die : &die);
    if (function && found->is_fortran)
        found->contained_name = hr_contained_name(info->names, &function->die);
    return true;
}

static void describe_call(struct hr_debug_info *info, struct scope *unit, struct scope *call) {
    if (call->is_described)
        return;
    call->is_described = true;
    call->site = place_of(info, unit, &call->die, DW_AT_call_file, DW_AT_call_line);
    call->definition = place_of(info, unit, &call->die, DW_AT_decl_file, DW_AT_decl_line);
    call->is_from_system = hr_is_system_header(call->definition.file);
    const char *name = hr_die_text(&call->die, DW_AT_name);
    call->is_outlined = hr_is_outlined_body(name) ||
                        hr_is_outlined_body(hr_die_text(&call->die, DW_AT_linkage_name)) ||
                        (!*name && !dwarf_hasattr_integrate(&call->die, DW_AT_linkage_name));
}

static bool is_same_function(struct hr_debug_info *info, struct scope *a, struct scope *b) {
    return strcmp(hr_die_text(&a->die, DW_AT_name), hr_die_text(&b->die, DW_AT_name)) == 0 &&
           hr_declared_name(info->names, &a->die) == hr_declared_name(info->names, &b->die);
}

size_t hr_debug_frames(struct hr_debug_info *info, uint64_t address,
                       struct hr_debug_frame frames[HR_MAX_DEBUG_FRAMES]) {
    struct scope *unit = scope_at(info->units, address), *scopes[HR_MAX_DEBUG_FRAMES];
    struct hr_debug_frame *end = frames + HR_MAX_DEBUG_FRAMES, *first = end;
    struct hr_source_line place = {"", 0};
    if (unit)
        place = line_of(info, unit, dwarf_getsrc_die(&unit->die, address));
    for (size_t depth = scopes_at(info, unit, address, scopes); depth-- > 1;) {
        struct scope *call = scopes[depth];
        describe_call(info, unit, call);
        if (call->is_from_system || hr_is_system_header(place.file)) {
            place = call->site.line ? call->site : place;
        } else if (!call->is_outlined && !is_same_function(info, call, scopes[depth - 1])) {
            *--first = (struct hr_debug_frame){place, call->definition, call->die};
            place = call->site;
        }
    }
    *--first = (struct hr_debug_frame){.place = place, .definition = {"", 0}};
    memmove(frames, first, (size_t)(end - first) * sizeof *frames);
    return (size_t)(end - first);
}

const char *hr_debug_frame_name(struct hr_debug_info *info, const struct hr_debug_frame *frame) {
    Dwarf_Die die = frame->die;
    return hr_declared_name(info->names, &die);
}

struct hr_source_line hr_debug_line(struct hr_debug_info *info, uint64_t address) {
    struct hr_debug_frame frames[HR_MAX_DEBUG_FRAMES];
    return frames[hr_debug_frames(info, address, frames) - 1].place;
}

uint64_t hr_debug_next_row(struct hr_debug_info *info, uint64_t address) {
    struct scope *unit = scope_at(info->units, address);
    Dwarf_Addr next = 0;
    return unit && row_from(unit, address + 1, &next) ? next : UINT64_MAX;
}

const char *hr_debug_inlined_symbol(struct hr_debug_info *info, uint64_t address) {
    struct scope *scopes[HR_MAX_DEBUG_FRAMES];
    size_t count = scopes_at(info, scope_at(info->units, address), address, scopes);
    if (count < 2)
        return NULL;
    const char *symbol = hr_die_text(&scopes[count - 1]->die, DW_AT_linkage_name);
    return *symbol ? symbol : dwarf_diename(&scopes[count - 1]->die);
}

static void add_checksums(struct hr_debug_info *info, Dwarf_Die *unit, GHashTable *checksums) {
    g_autoptr(GPtrArray) listed = hr_unit_checksums(unit);
    Dwarf_Files *files = NULL;
    size_t count = 0;
    if (listed->len == 0 || dwarf_getsrcfiles(unit, &files, &count) != 0)
        return;
    for (size_t i = 0; i < MIN(count, listed->len); i++) {
        const char *file = full_path(info, unit, dwarf_filesrc(files, i, NULL, NULL));
        const char *known = g_hash_table_lookup(checksums, file), *md5 = listed->pdata[i];
        if (md5[strspn(md5, "0")]) /* The GNU assembler writes zeros for a file that has none. */
            g_hash_table_insert(checksums, (char *)file,
                                g_strdup(known && strcmp(known, md5) != 0 ? "" : md5));
    }
}

/* The first scope of each unit in which some address was looked up. */
static GPtrArray *units_looked_into(struct hr_debug_info *info) {
    GPtrArray *units = g_ptr_array_new();
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < info->units->len; i++) {
        struct scope *unit = &g_array_index(info->units, struct scope, i);
        if (g_hash_table_add(done, unit->die.addr) &&
            g_hash_table_contains(info->inner, full_unit(unit).addr))
            g_ptr_array_add(units, unit);
    }
    return units;
}

GHashTable *hr_debug_checksums(struct hr_debug_info *info) {
    GHashTable *checksums = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GPtrArray) units = units_looked_into(info);
    for (guint i = 0; i < units->len; i++)
        add_checksums(info, &((struct scope *)units->pdata[i])->die, checksums);
    return checksums;
}

/* gcc and clang give the column of a token. nvcc hands them a text of its own, and where gcc
 * writes the table without the assembler, each column comes one row late. */
static bool has_token_columns(const struct scope *unit) {
    Dwarf_Die die = full_unit(unit);
    const char *producer = hr_die_text(&die, DW_AT_producer);
    return (g_str_has_prefix(producer, "GNU") || strstr(producer, "clang")) &&
           !hr_declared_in_fortran(&die) && !strstr(hr_die_text(&die, DW_AT_name), ".cudafe") &&
           !strstr(producer, "-gno-as-loc-support");
}

static GArray *marks_of_file(GHashTable *marks, const char *file) {
    GArray *list = g_hash_table_lookup(marks, file);
    if (!list) {
        list = g_array_new(false, false, sizeof(struct hr_code_mark));
        g_hash_table_insert(marks, g_strdup(file), list);
    }
    return list;
}

static void add_marks(struct hr_debug_info *info, struct scope *unit, GHashTable *marks) {
    Dwarf_Lines *rows = NULL;
    size_t count = 0;
    if (dwarf_getsrclines(&unit->die, &rows, &count) != 0)
        return;
    bool has_columns = has_token_columns(unit);
    const char *file = NULL;
    GArray *list = NULL;
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, i);
        struct hr_source_line place = line_of(info, unit, row);
        if (place.line <= 0)
            continue;
        if (place.file != file)
            list = marks_of_file(marks, file = place.file);
        struct hr_code_mark mark = {place.line, 0};
        if (has_columns)
            dwarf_linecol(row, &mark.column);
        g_array_append_val(list, mark);
    }
}

GHashTable *hr_debug_marks(struct hr_debug_info *info) {
    GHashTable *marks =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GPtrArray) units = units_looked_into(info);
    for (guint i = 0; i < units->len; i++)
        add_marks(info, units->pdata[i], marks);
    return marks;
}
