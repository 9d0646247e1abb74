#include "postproc/analysis/paths/branches.h"

#include "postproc/analysis/paths/times.h"
#include "postproc/analysis/run/groups.h"

/* A node of a tree under construction. The root is NULL. */
struct twig {
    struct hr_group_key key; /* Its parent's number, or 0, and its callee. */
    size_t number;
    struct twig *parent, *first_child, *next_sibling;
    struct hr_branch branch;
    bool is_under_user_code;
};

static double weight_s(const struct twig *twig) {
    return hr_call_weight_s(&twig->branch.time.inclusive);
}

static struct twig *twig_under(struct hr_groups *twigs, struct twig *parent,
                               const struct hr_call_node *node) {
    struct twig *twig = hr_group_row(
        twigs, (struct hr_group_key){.offset = parent ? parent->number : 0, .tag = node->callee});
    if (!twig->number) {
        twig->number = twigs->rows->len;
        twig->parent = parent;
        twig->is_under_user_code =
            parent && (parent->is_under_user_code || hr_is_user_node(parent->branch.node));
        twig->branch = (struct hr_branch){node, .depth = parent ? parent->branch.depth + 1 : 0};
    }
    return twig;
}

/* A parent comes before a child of the same weight. */
static int heavier_first(const void *left, const void *right) {
    const struct twig *a = *(void *const *)left, *b = *(void *const *)right;
    if (weight_s(a) != weight_s(b))
        return weight_s(a) > weight_s(b) ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static struct twig *link_heaviest(struct hr_groups *twigs, struct hr_pruning pruning) {
    GPtrArray *rows = twigs->rows;
    double all_s = 0;
    for (guint i = 0; i < rows->len; i++)
        all_s += ((struct twig *)rows->pdata[i])->parent ? 0 : weight_s(rows->pdata[i]);
    g_ptr_array_sort(rows, heavier_first);
    struct twig *first = NULL;
    for (size_t i = MIN(rows->len, pruning.most); i-- > 0;) {
        struct twig *twig = rows->pdata[i];
        struct twig **siblings = twig->parent ? &twig->parent->first_child : &first;
        if (weight_s(twig) >= pruning.least_share * all_s) {
            twig->next_sibling = *siblings;
            *siblings = twig;
        }
    }
    return first;
}

static GArray *list_in_preorder(struct hr_groups *twigs, struct hr_pruning pruning) {
    GArray *list = g_array_new(false, false, sizeof(struct hr_branch));
    double top_s = 0;
    for (struct twig *twig = link_heaviest(twigs, pruning); twig;) {
        top_s = twig->parent ? top_s : weight_s(twig);
        twig->branch.of_top = weight_s(twig) / top_s;
        g_array_append_val(list, twig->branch);
        if (twig->first_child) {
            twig = twig->first_child;
            continue;
        }
        while (twig && !twig->next_sibling)
            twig = twig->parent;
        twig = twig ? twig->next_sibling : NULL;
    }
    return list;
}

static void add_time(struct twig *twig, const struct hr_node_time *time) {
    hr_add_call_time(&twig->branch.time.self, &time->self);
    hr_add_call_time(&twig->branch.time.inclusive, &time->inclusive);
}

static bool starts_a_tree(const struct hr_call_node *node, const bool *chosen) {
    return chosen ? chosen[node->callee] : node->parent == HR_CALL_ROOT;
}

static bool *find_ways_to_user_code(const struct hr_call_tree *tree) {
    bool *leads_there = g_new0(bool, tree->node_count);
    for (size_t i = tree->node_count; i-- > 0;) {
        const struct hr_call_node *node = &tree->nodes[i];
        leads_there[i] |=
            hr_is_user_node(node) && !hr_callee_at(&tree->callees, node->callee)->is_stub;
        leads_there[node->parent] |= leads_there[i];
    }
    return leads_there;
}

static bool is_library_call(const struct twig *twig) {
    const struct hr_call_node *node = twig->branch.node;
    return (twig->is_under_user_code ||
            g_str_has_prefix(node->routine->library->name, "libc.so")) &&
           !hr_is_user_node(node) && !node->is_decorator;
}

/* What a language's library puts between a caller and the function that it means to call. */
static bool is_plumbing(const struct hr_call_node *node) {
    static const char *const prefixes[] = {"std::rt::lang_start",          "std::panicking::try",
                                           "std::panicking::catch_unwind", "std::sys::backtrace::",
                                           "std::sys_common::backtrace::", "core::ops::function::",
                                           "std::_Function_handler<",      "std::__invoke"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(node->routine->name, prefixes[i]))
            return true;
    return node->is_decorator;
}

/* It keeps its row if it has much time of its own, as when its callee is inlined. */
static bool is_passed_over(const struct hr_call_node *node, const struct hr_node_time *time) {
    return is_plumbing(node) &&
           hr_call_weight_s(&time->self) < 0.1 * hr_call_weight_s(&time->inclusive);
}

/* Without `chosen`, the trees start at the root's children. */
GArray *hr_callees_beneath(const struct hr_call_tree *tree, const struct hr_node_time *times,
                           const bool *chosen, struct hr_pruning pruning) {
    g_autoptr(hr_groups) twigs = hr_groups_new(sizeof(struct twig));
    g_autofree bool *leads_to_user_code = find_ways_to_user_code(tree);
    g_autofree struct twig **twig_of_node = g_new0(struct twig *, tree->node_count);
    for (size_t i = HR_CALL_ROOT + 1; i < tree->node_count; i++) {
        const struct hr_call_node *node = &tree->nodes[i];
        struct twig *parent = twig_of_node[node->parent];
        bool is_hidden =
            parent && pruning.hides_internals && is_library_call(parent) && !leads_to_user_code[i];
        if ((!parent && !starts_a_tree(node, chosen)) || is_hidden ||
            !(hr_call_weight_s(&times[i].inclusive) > 0))
            continue;
        if (parent && pruning.hides_internals && is_passed_over(node, &times[i])) {
            twig_of_node[i] = parent;
            continue;
        }
        twig_of_node[i] = twig_under(twigs, parent, node);
        add_time(twig_of_node[i], &times[i]);
    }
    return list_in_preorder(twigs, pruning);
}

GArray *hr_top_down(const struct hr_call_tree *tree, const struct hr_node_time *times,
                    struct hr_pruning pruning) {
    return hr_callees_beneath(tree, times, NULL, pruning);
}

GArray *hr_callers_beneath(const struct hr_call_tree *tree, const struct hr_node_time *times,
                           const bool *chosen, struct hr_pruning pruning) {
    g_autoptr(hr_groups) twigs = hr_groups_new(sizeof(struct twig));
    for (uint32_t i = HR_CALL_ROOT + 1; i < tree->node_count; i++) {
        if (!chosen[tree->nodes[i].callee] || tree->nodes[i].recurs ||
            !(hr_call_weight_s(&times[i].inclusive) > 0))
            continue;
        struct twig *twig = NULL;
        for (uint32_t node = i; node != HR_CALL_ROOT; node = tree->nodes[node].parent) {
            twig = twig_under(twigs, twig, &tree->nodes[node]);
            add_time(twig, &times[i]);
        }
    }
    return list_in_preorder(twigs, pruning);
}

bool *hr_top_shared_functions(const struct hr_call_tree *tree, const struct hr_node_time *times,
                              size_t count, double least_share) {
    size_t callees = tree->callees.all->len;
    g_autofree double *own_s = g_new0(double, callees);
    g_autofree size_t *paths = g_new0(size_t, callees);
    for (uint32_t i = HR_CALL_ROOT + 1; i < tree->node_count; i++) {
        const struct hr_call_node *node = &tree->nodes[i];
        if (times[i].self.useful_s > 0)
            own_s[tree->nodes[hr_library_entry(tree, i)].callee] += times[i].self.useful_s;
        paths[node->callee] +=
            node->kind == HR_CALLEE_CODE && !node->recurs && times[i].inclusive.useful_s > 0;
    }
    bool *chosen = g_new0(bool, callees);
    while (count-- > 0) {
        double most_s = least_share * times[HR_CALL_ROOT].inclusive.useful_s;
        bool *top = NULL;
        for (size_t id = 0; id < callees; id++)
            if (!chosen[id] && paths[id] > 1 && own_s[id] > most_s) {
                most_s = own_s[id];
                top = &chosen[id];
            }
        if (top)
            *top = true;
    }
    return chosen;
}

static uint32_t busiest_child(const struct hr_call_tree *tree, uint32_t parent) {
    uint32_t busiest = tree->nodes[parent].first_child;
    for (uint32_t node = busiest; node != HR_CALL_ROOT; node = tree->nodes[node].next_sibling)
        if (tree->times[node].inclusive.useful_s > tree->times[busiest].inclusive.useful_s)
            busiest = node;
    return busiest;
}

static bool is_mere_passage(const struct hr_call_node *node) {
    return *node->routine->parent || is_plumbing(node);
}

GArray *hr_hot_path(const struct hr_call_tree *tree) {
    static const double HOT = 0.1; /* Of all useful time. */
    GArray *path = g_array_new(false, false, sizeof(uint32_t));
    guint in_user_code = 0;
    for (uint32_t node = busiest_child(tree, HR_CALL_ROOT);
         node != HR_CALL_ROOT &&
         tree->times[node].inclusive.useful_s > HOT * tree->times[HR_CALL_ROOT].inclusive.useful_s;
         node = busiest_child(tree, node)) {
        if (is_mere_passage(&tree->nodes[node]))
            continue;
        g_array_append_val(path, node);
        if (hr_is_user_node(&tree->nodes[node]))
            in_user_code = path->len;
    }
    return in_user_code ? g_array_set_size(path, MIN(path->len, in_user_code + 1)) : path;
}
