#include "postproc/launch/count/module.h"

#include "postproc/isa/isa.h"
#include "postproc/symbols/debug_info.h"
#include "postproc/symbols/extents.h"
#include "runtime/format/categories.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct hr_counted_module {
    struct hr_profile *profile;
    struct hr_module row;
    struct hr_image image;
    struct hr_extents *extents;
    GArray *functions;                /* Of struct hr_extent, sorted. */
    struct hr_debug_info *debug_info; /* NULL if it has none, or is not user code. */
    bool is_user_code, all_listed;
    struct hr_events *total;
};

static void describe_file(struct hr_profile *profile, struct hr_module *row) {
    int descriptor = open(row->path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0)
        return;
    if (fstat(descriptor, &status) == 0) {
        row->file_bytes = status.st_size;
        row->file_time_ns = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
    }
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    const void *id = NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    for (ssize_t i = 0, size = elf ? dwelf_elf_gnu_build_id(elf, &id) : 0; i < size; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)id)[i]);
    row->build_id = hr_profile_text(profile, text->str);
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++)
        row->code_bytes +=
            header.p_type == PT_LOAD && (header.p_flags & PF_X) ? (int64_t)header.p_memsz : 0;
    elf_end(elf);
    close(descriptor);
}

/* Valgrind gives only the section .text to a file, so nothing is known of the rest.
 * Walking it also finds the functions that have no symbol. */
static GArray *list_functions(const struct hr_counted_module *module) {
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct hr_extent));
    GElf_Shdr text;
    if (!hr_image_section(&module->image, ".text", &text))
        return functions;
    struct hr_extent function;
    for (uint64_t at = text.sh_addr; at < text.sh_addr + text.sh_size; at++)
        if (hr_extent_at(module->extents, at, &function) && function.start == at && function.size) {
            g_array_append_val(functions, function);
            at += function.size - 1;
        }
    return functions;
}

struct hr_counted_module *hr_counted_module_new(struct hr_profile *profile, const char *path,
                                                bool is_program, const char *user_code) {
    struct hr_counted_module *module = g_new0(struct hr_counted_module, 1);
    struct hr_module *row = &module->row;
    *row = (struct hr_module){
        .path = hr_profile_text(profile, path), .build_id = "", .is_program = is_program};
    describe_file(profile, row);
    row->module =
        hr_hash(hr_hash(HR_HASH_START, path, strlen(path)), row->build_id, strlen(row->build_id));
    struct hr_error error;
    if (!hr_image_open(&module->image, row, &error)) {
        g_autofree char *note =
            g_strdup_printf("%s has no counts, because %s.", path, error.message);
        hr_profile_note(profile, HR_NOTE_EXPLAINS, "symbols", note);
        hr_image_close(&module->image);
        g_free(module);
        return NULL;
    }
    struct hr_module *added = HR_ADD(profile, modules);
    if (added)
        *added = *row;
    module->profile = profile;
    module->extents = hr_extents_new(&module->image);
    module->functions = list_functions(module);
    module->is_user_code = hr_module_category(path, is_program, user_code) == HR_CATEGORY_USER;
    module->debug_info = module->is_user_code ? hr_debug_info_new(&module->image) : NULL;
    module->total = hr_events_new();
    return module;
}

void hr_counted_module_free(struct hr_counted_module *module) {
    if (!module)
        return;
    hr_events_free(module->total);
    g_array_unref(module->functions);
    hr_debug_info_free(module->debug_info);
    hr_extents_free(module->extents);
    hr_image_close(&module->image);
    g_free(module);
}

static struct hr_instruction instruction_at(const struct hr_counted_module *module,
                                            uint64_t offset) {
    struct hr_segment segment;
    struct hr_instruction instruction = {.offset = offset, .length = 1, .transfer = HR_STOPS};
    if (hr_image_segment(&module->image, offset, &segment))
        hr_isa_decode(segment.bytes + (offset - segment.start),
                      segment.size - (offset - segment.start), offset, &instruction);
    return instruction;
}

/* The sorted events in a range of offsets. */
struct span {
    struct hr_event *begin, *end;
};

static struct span events_in(GArray *sorted, uint64_t start, uint64_t size) {
    if (sorted->len == 0)
        return (struct span){NULL, NULL};
    struct hr_event *events = (struct hr_event *)sorted->data;
    return (struct span){events + hr_first_event(sorted, start),
                         events + hr_first_event(sorted, start + size)};
}

/* Callgrind takes a jump to a function's start for a call, even in a loop that begins there, and
 * misses tail calls in stripped code. The runs of the first instruction are right in both cases,
 * less the jumps to it from within. */
static int64_t calls_of(const struct hr_counted_module *module, const struct hr_extent *function,
                        const struct hr_events *events) {
    struct span first = events_in(events->instructions, function->start, 1);
    if (first.begin == first.end)
        return 0;
    int64_t calls = first.begin->times;
    struct span transfers = events_in(events->transfers, function->start, function->size);
    for (const struct hr_event *transfer = transfers.begin; transfer != transfers.end; transfer++)
        if (transfer->target == function->start &&
            instruction_at(module, transfer->offset).transfer != HR_CALLS)
            calls -= transfer->times;
    return MAX(calls, 0);
}

/* gcc splits f into a head and f.part.0, and inlines the head into some callers. A call that goes
 * through both is one call of f. */
static int64_t calls_from_head(const struct hr_counted_module *module, const struct hr_extent *part,
                               const struct hr_events *events) {
    size_t length = (size_t)(strstr(part->symbol, ".part.") - part->symbol);
    int64_t calls = 0;
    for (guint i = 0; i < module->functions->len; i++) {
        const struct hr_extent *head = &g_array_index(module->functions, struct hr_extent, i);
        if (strncmp(head->symbol, part->symbol, length) != 0 || head->symbol[length])
            continue;
        struct span all = events_in(events->transfers, head->start, head->size);
        for (const struct hr_event *transfer = all.begin; transfer != all.end; transfer++)
            calls += transfer->target == part->start ? transfer->times : 0;
    }
    return calls;
}

void hr_counted_module_add_rank(struct hr_counted_module *module, int32_t rank,
                                const struct hr_events *events, bool ran_much) {
    bool lists_all = module->is_user_code && !module->all_listed &&
                     (module->row.is_program || module->debug_info || ran_much);
    module->all_listed |= lists_all;
    for (guint i = 0; i < module->functions->len; i++) {
        const struct hr_extent *function = &g_array_index(module->functions, struct hr_extent, i);
        /* A function's cold part is jumped to, never called. */
        int64_t calls = strstr(function->symbol, ".cold") ? 0 : calls_of(module, function, events);
        if (calls && strstr(function->symbol, ".part."))
            calls = MAX(calls - calls_from_head(module, function, events), 0);
        struct hr_call_count *row = calls || lists_all ? HR_ADD(module->profile, calls) : NULL;
        if (row)
            *row = (struct hr_call_count){rank, module->row.module, function->start, calls};
    }
    hr_events_add(module->total, events);
}

/* Callgrind counts each repetition of a string instruction, as a jump to itself. */
static void forget_repetitions(const struct hr_counted_module *module) {
    struct span all = events_in(module->total->transfers, 0, UINT64_MAX);
    for (const struct hr_event *transfer = all.begin; transfer != all.end; transfer++) {
        if (transfer->target != transfer->offset ||
            instruction_at(module, transfer->offset).transfer != HR_GOES_ON)
            continue;
        struct span runs = events_in(module->total->instructions, transfer->offset, 1);
        if (runs.begin != runs.end)
            runs.begin->times = MAX(runs.begin->times - transfer->times, 1);
    }
}

static void add_executions(const struct hr_counted_module *module,
                           const struct hr_extent *function) {
    struct span runs = events_in(module->total->instructions, function->start, function->size);
    struct hr_execution *row = NULL;
    for (const struct hr_event *run = runs.begin; run != runs.end; run++) {
        if (!row || row->offset + row->size_bytes != run->offset || row->times != run->times) {
            row = HR_ADD(module->profile, executions);
            if (!row)
                return;
            *row = (struct hr_execution){module->row.module, run->offset, .times = run->times};
        }
        struct hr_instruction instruction = instruction_at(module, run->offset);
        row->size_bytes += instruction.length;
        row->instructions++;
        row->flops += instruction.flops;
    }
}

/* A function's code is kept if one of its jumps went back, as those of a loop must. */
static void add_jumps(const struct hr_counted_module *module, const struct hr_extent *function) {
    struct span all = events_in(module->total->transfers, function->start, function->size);
    bool goes_back = false;
    for (const struct hr_event *jump = all.begin; jump != all.end; jump++) {
        if (jump->target - function->start >= function->size || jump->times == 0 ||
            instruction_at(module, jump->offset).transfer < HR_BRANCHES)
            continue;
        goes_back |= jump->target <= jump->offset;
        struct hr_jump *row = HR_ADD(module->profile, jumps);
        if (row)
            *row = (struct hr_jump){module->row.module, jump->offset, jump->target, jump->times};
    }
    struct hr_location *location = goes_back ? HR_ADD(module->profile, locations) : NULL;
    if (location)
        *location = (struct hr_location){module->row.module, function->start, .function = -1,
                                         .inlined_call = -1, .callee = -1,    .file = "",
                                         .sampled = 1};
}

static int compare_lines(const void *left, const void *right) {
    const struct hr_line_count *a = left, *b = right;
    int order = strcmp(a->file, b->file);
    return order ? order : a->line - b->line;
}

static void add_lines(const struct hr_counted_module *module, struct hr_debug_info *debug_info,
                      const struct hr_extent *function) {
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(struct hr_line_count));
    uint64_t end = function->start + function->size;
    for (uint64_t at = function->start, next = 0; at < end; at = next) {
        next = MIN(hr_debug_next_row(debug_info, at), end);
        struct hr_source_line place = hr_debug_line(debug_info, at);
        struct hr_line_count piece = {place.file, place.line, 0};
        struct span runs = events_in(module->total->instructions, at, next - at);
        for (const struct hr_event *run = runs.begin; run != runs.end; run++)
            piece.times = MAX(piece.times, run->times);
        if (place.line > 0 && *place.file)
            g_array_append_val(pieces, piece);
    }
    g_array_sort(pieces, compare_lines);
    struct hr_line_count *row = NULL;
    for (guint i = 0; i < pieces->len; i++) {
        const struct hr_line_count *piece = &g_array_index(pieces, struct hr_line_count, i);
        if (!row || compare_lines(piece - 1, piece) != 0) {
            row = HR_ADD(module->profile, line_counts);
            if (!row)
                return;
            *row = (struct hr_line_count){hr_profile_text(module->profile, piece->file),
                                          piece->line, 0};
        }
        row->times = MAX(row->times, piece->times);
    }
}

void hr_counted_module_finish(struct hr_counted_module *module) {
    forget_repetitions(module);
    for (guint i = 0; i < module->functions->len; i++) {
        const struct hr_extent *function = &g_array_index(module->functions, struct hr_extent, i);
        add_executions(module, function);
        if (module->is_user_code)
            add_jumps(module, function);
        if (module->debug_info)
            add_lines(module, module->debug_info, function);
    }
}

void hr_sum_line_counts(struct hr_profile *profile) {
    struct hr_line_count *rows = profile->line_counts.rows;
    if (!rows)
        return;
    qsort(rows, profile->line_counts.count, sizeof *rows, compare_lines);
    size_t kept = 0;
    for (size_t i = 0; i < profile->line_counts.count; i++)
        if (kept && compare_lines(&rows[kept - 1], &rows[i]) == 0)
            rows[kept - 1].times += rows[i].times;
        else
            rows[kept++] = rows[i];
    profile->line_counts.count = kept;
}

uint64_t hr_counted_module_id(const struct hr_counted_module *module) { return module->row.module; }
