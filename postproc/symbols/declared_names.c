#include "postproc/symbols/declared_names.h"

#include "postproc/symbols/names.h"

#include <dwarf.h>
#include <glib.h>

/* Of scopes and of types. It ends the circles that a damaged file may have. */
enum { MAX_DEPTH = 32 };

struct hr_declared_names {
    GHashTable *children; /* For each scope that was searched, an array of Dwarf_Die. */
    GHashTable *names;    /* By declaration. */
};

struct hr_declared_names *hr_declared_names_new(void) {
    struct hr_declared_names *names = g_new(struct hr_declared_names, 1);
    names->children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    names->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return names;
}

void hr_declared_names_free(struct hr_declared_names *names) {
    g_hash_table_unref(names->children);
    g_hash_table_unref(names->names);
    g_free(names);
}

const char *hr_die_text(Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute found;
    const char *text = dwarf_formstring(dwarf_attr_integrate(die, attribute, &found));
    return text ? text : "";
}

static bool follow(Dwarf_Die *die, unsigned reference) {
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_formref_die(dwarf_attr(die, reference, &attribute), &target))
        return false;
    *die = target;
    return true;
}

static Dwarf_Die declaration_of(Dwarf_Die die) {
    for (int depth = 0; depth < MAX_DEPTH; depth++)
        if (!follow(&die, DW_AT_abstract_origin) && !follow(&die, DW_AT_specification))
            break;
    return die;
}

/* The unit that tells a function's language. dwz, which distributions run on their debug files,
 * moves declarations to shared units that name none. */
static Dwarf_Die unit_of(Dwarf_Die *function) {
    Dwarf_Die declaration = declaration_of(*function), unit = {0};
    if (!dwarf_diecu(&declaration, &unit, NULL, NULL) || !dwarf_hasattr(&unit, DW_AT_language))
        dwarf_diecu(function, &unit, NULL, NULL);
    return unit;
}

bool hr_declared_in_fortran(Dwarf_Die *die) {
    Dwarf_Die unit = unit_of(die);
    int language = unit.addr ? dwarf_srclang(&unit) : -1;
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08 ||
           (unit.addr && strstr(hr_die_text(&unit, DW_AT_producer), "Fortran"));
}

static bool is_cplusplus(Dwarf_Die *function) {
    Dwarf_Die unit = unit_of(function);
    int language = unit.addr ? dwarf_srclang(&unit) : -1;
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

static GArray *children_of(struct hr_declared_names *names, Dwarf_Die *parent) {
    GArray *children = g_hash_table_lookup(names->children, parent->addr);
    if (children)
        return children;
    children = g_array_new(false, false, sizeof(Dwarf_Die));
    g_hash_table_insert(names->children, parent->addr, children);
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child))
        g_array_append_val(children, child);
    return children;
}

/* The namespace, type, module or function around a DIE. DIEs do not point to their parents, and
 * dwarf_getscopes_die reads the unit from its start each time. A DIE lies after its parent and
 * before that one's next sibling, so a binary search at each level finds it. */
static bool find_parent(struct hr_declared_names *names, Dwarf_Die *die, Dwarf_Die *scope) {
    Dwarf_Die parent;
    bool found = false;
    if (!dwarf_diecu(die, &parent, NULL, NULL))
        return false;
    for (int depth = 0; depth < MAX_DEPTH; depth++) {
        GArray *children = children_of(names, &parent);
        size_t low = 0, high = children->len;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (g_array_index(children, Dwarf_Die, middle).addr <= die->addr)
                low = middle + 1;
            else
                high = middle;
        }
        if (low == 0)
            break;
        parent = g_array_index(children, Dwarf_Die, low - 1);
        if (parent.addr == die->addr)
            return found;
        if (dwarf_tag(&parent) != DW_TAG_lexical_block) {
            *scope = parent;
            found = true;
        }
    }
    return false;
}

/* The declaration of that parent, which has its name and lies in its own scope. */
static bool find_scope(struct hr_declared_names *names, Dwarf_Die *die, Dwarf_Die *scope) {
    if (!find_parent(names, die, scope))
        return false;
    *scope = declaration_of(*scope);
    return true;
}

static bool is_outlined(Dwarf_Die *die) {
    return hr_is_outlined_body(hr_die_text(die, DW_AT_name));
}

static void append_qualified(struct hr_declared_names *names, Dwarf_Die *die, GString *name,
                             int depth) {
    Dwarf_Die scope;
    if (depth < MAX_DEPTH && find_scope(names, die, &scope)) {
        append_qualified(names, &scope, name, depth + 1);
        if (is_outlined(die))
            return;
        g_string_append(name, "::");
    }
    const char *own = hr_die_text(die, DW_AT_name);
    if (dwarf_hasattr(die, DW_AT_main_subprogram) && hr_declared_in_fortran(die))
        own = "MAIN";
    else if (!*own)
        own = dwarf_tag(die) == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}";
    g_string_append(name, own);
}

/* gcc's DWARF and the demangler spell these differently. */
static const char *base_type_name(const char *name) {
    static const char *const spellings[][2] = {
        {"long int", "long"},           {"long unsigned int", "unsigned long"},
        {"short int", "short"},         {"short unsigned int", "unsigned short"},
        {"long long int", "long long"}, {"long long unsigned int", "unsigned long long"}};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (strcmp(name, spellings[i][0]) == 0)
            return spellings[i][1];
    return name;
}

struct plain_type {
    Dwarf_Die die;
    int tag; /* 0 for void. */
    bool is_const, is_volatile;
};

/* The type of a DIE without typedefs and qualifiers. A type with no name goes by its typedef. */
static struct plain_type plain_type_of(Dwarf_Die die) {
    struct plain_type type = {0};
    for (int depth = 0; depth < MAX_DEPTH && follow(&die, DW_AT_type); depth++) {
        int tag = dwarf_tag(&die);
        type.is_const |= tag == DW_TAG_const_type;
        type.is_volatile |= tag == DW_TAG_volatile_type;
        if (tag == DW_TAG_typedef)
            type.die = die;
        if (tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
            tag == DW_TAG_restrict_type)
            continue;
        bool is_nameless = (tag == DW_TAG_structure_type || tag == DW_TAG_enumeration_type) &&
                           !dwarf_hasattr(&die, DW_AT_name);
        if (!is_nameless || !type.die.addr)
            type.die = die;
        type.tag = tag;
        break;
    }
    return type;
}

static void append_bounds(struct hr_declared_names *names, Dwarf_Die *array, GString *name) {
    GArray *ranges = children_of(names, array);
    for (guint i = 0; i < ranges->len; i++) {
        Dwarf_Attribute bound;
        Dwarf_Word last = 0;
        Dwarf_Die *range = &g_array_index(ranges, Dwarf_Die, i);
        if (dwarf_formudata(dwarf_attr(range, DW_AT_upper_bound, &bound), &last) == 0)
            g_string_append_printf(name, "[%" G_GUINT64_FORMAT "]", last + 1);
        else
            g_string_append(name, "[]");
    }
}

/* False for the rare kinds of type that it cannot spell, such as pointers to functions. */
static bool append_type(struct hr_declared_names *names, struct plain_type type, GString *name,
                        int depth) {
    const char *sign = type.tag == DW_TAG_pointer_type            ? "*"
                       : type.tag == DW_TAG_reference_type        ? "&"
                       : type.tag == DW_TAG_rvalue_reference_type ? "&&"
                                                                  : NULL;
    if (sign) {
        struct plain_type target = plain_type_of(type.die), element = target;
        if (target.tag == DW_TAG_array_type) {
            element = plain_type_of(target.die);
            element.is_const |= target.is_const;
        }
        if (depth == MAX_DEPTH || !append_type(names, element, name, depth + 1))
            return false;
        g_string_append_printf(name, target.tag == DW_TAG_array_type ? " (%s) " : "%s", sign);
        if (target.tag == DW_TAG_array_type)
            append_bounds(names, &target.die, name);
    } else if (type.tag == 0) {
        g_string_append(name, "void");
    } else if (type.tag == DW_TAG_base_type) {
        g_string_append(name, base_type_name(hr_die_text(&type.die, DW_AT_name)));
    } else if (type.tag == DW_TAG_structure_type || type.tag == DW_TAG_class_type ||
               type.tag == DW_TAG_union_type || type.tag == DW_TAG_enumeration_type) {
        append_qualified(names, &type.die, name, 0);
    } else {
        return false;
    }
    g_string_append(name, type.is_const ? " const" : "");
    g_string_append(name, type.is_volatile ? " volatile" : "");
    return true;
}

static void append_parameters(struct hr_declared_names *names, Dwarf_Die *function, GString *name) {
    g_autoptr(GString) list = g_string_new("");
    bool is_const = false;
    GArray *children = children_of(names, function);
    for (guint i = 0; i < children->len; i++) {
        Dwarf_Die *child = &g_array_index(children, Dwarf_Die, i);
        if (dwarf_tag(child) == DW_TAG_GNU_formal_parameter_pack)
            return;
        if (dwarf_tag(child) != DW_TAG_formal_parameter)
            continue;
        struct plain_type type = plain_type_of(*child);
        if (dwarf_hasattr(child, DW_AT_artificial)) { /* `this` */
            is_const |= type.tag == DW_TAG_pointer_type && plain_type_of(type.die).is_const;
            continue;
        }
        type.is_const = type.is_volatile = false; /* They are no part of a signature. */
        g_string_append(list, list->len ? ", " : "");
        if (!append_type(names, type, list, 0))
            return;
    }
    g_string_append_printf(name, "(%s)%s", list->str, is_const ? " const" : "");
}

static bool is_call_operator(Dwarf_Die *function) {
    return g_str_has_prefix(hr_die_text(function, DW_AT_name), "operator()");
}

/* The type of a lambda has no name, and an operator(). */
static bool is_closure(struct hr_declared_names *names, Dwarf_Die *type) {
    int tag = dwarf_tag(type);
    if ((tag != DW_TAG_structure_type && tag != DW_TAG_class_type) ||
        dwarf_hasattr(type, DW_AT_name))
        return false;
    GArray *members = children_of(names, type);
    for (guint i = 0; i < members->len; i++)
        if (is_call_operator(&g_array_index(members, Dwarf_Die, i)))
            return true;
    return false;
}

static int64_t position_of(Dwarf_Die *die) {
    int line = 0, column = 0;
    dwarf_decl_line(die, &line);
    dwarf_decl_column(die, &column);
    return (int64_t)line * G_MAXINT + column;
}

static int count_closures_before(struct hr_declared_names *names, Dwarf_Die *block,
                                 int64_t position, int depth) {
    GArray *children = children_of(names, block);
    int count = 0;
    for (guint i = 0; i < children->len; i++) {
        Dwarf_Die *child = &g_array_index(children, Dwarf_Die, i);
        if (dwarf_tag(child) == DW_TAG_lexical_block && depth < MAX_DEPTH)
            count += count_closures_before(names, child, position, depth + 1);
        else
            count += is_closure(names, child) && position_of(child) < position;
    }
    return count;
}

/* A lambda goes by its number in its function. Unlike its line, that outlasts an edit further up,
 * so that two builds can be compared. */
static bool append_lambda(struct hr_declared_names *names, Dwarf_Die *function, GString *name,
                          int depth) {
    Dwarf_Die closure, parent;
    if (!is_call_operator(function) || !find_scope(names, function, &closure) ||
        !is_closure(names, &closure))
        return false;
    if (find_parent(names, &closure, &parent)) {
        Dwarf_Die owner = declaration_of(parent);
        if (depth == MAX_DEPTH || !append_lambda(names, &owner, name, depth + 1))
            append_qualified(names, &owner, name, 0);
        g_string_append(name, "::");
    } else if (!dwarf_diecu(&closure, &parent, NULL, NULL)) {
        return false;
    }
    g_string_append_printf(name, "{lambda#%d}",
                           1 + count_closures_before(names, &parent, position_of(&closure), 0));
    return true;
}

static char *new_name(struct hr_declared_names *names, Dwarf_Die *function,
                      Dwarf_Die *declaration) {
    bool is_fortran = hr_declared_in_fortran(function);
    const char *symbol = hr_die_text(function, DW_AT_linkage_name);
    const char *own = hr_die_text(function, DW_AT_name);
    if (!*symbol)
        symbol = hr_die_text(function, DW_AT_MIPS_linkage_name); /* Before DWARF 4. */
    if (!*symbol && is_fortran && g_str_has_prefix(own, "master.") && !is_outlined(declaration))
        symbol = own; /* gfortran made it up, for a procedure with ENTRY statements. */
    if (*symbol)
        return hr_readable_name(symbol, is_fortran);
    /* A public function without a mangled name is main, or extern "C". */
    bool has_signature = is_cplusplus(function) && !dwarf_hasattr(declaration, DW_AT_external);
    if (!*own || is_outlined(declaration) || (!is_fortran && !is_cplusplus(function)))
        return g_strdup(own);
    GString *name = g_string_new("");
    if (!append_lambda(names, declaration, name, 0)) {
        append_qualified(names, declaration, name, 0);
        if (has_signature || (!is_fortran && strstr(name->str, "::")))
            append_parameters(names, declaration, name);
    }
    return g_string_free(name, false);
}

const char *hr_declared_name(struct hr_declared_names *names, Dwarf_Die *function) {
    Dwarf_Die declaration = declaration_of(*function);
    char *name = g_hash_table_lookup(names->names, declaration.addr);
    if (!name) {
        name = new_name(names, function, &declaration);
        g_hash_table_insert(names->names, declaration.addr, name);
    }
    return name;
}

const char *hr_contained_name(struct hr_declared_names *names, Dwarf_Die *function) {
    Dwarf_Die procedure = declaration_of(*function), host;
    for (int depth = 0; depth < MAX_DEPTH && find_scope(names, &procedure, &host); depth++) {
        if (!is_outlined(&procedure))
            return dwarf_tag(&host) == DW_TAG_subprogram ? hr_declared_name(names, &procedure)
                                                         : NULL;
        procedure = host;
    }
    return NULL;
}
