#include "postproc/launch/count/callgrind.h"

#include <stdlib.h>
#include <string.h>

struct hr_events *hr_events_new(void) {
    struct hr_events *events = g_new(struct hr_events, 1);
    events->instructions = g_array_new(FALSE, FALSE, sizeof(struct hr_event));
    events->transfers = g_array_new(FALSE, FALSE, sizeof(struct hr_event));
    return events;
}

void hr_events_free(struct hr_events *events) {
    g_array_unref(events->instructions);
    g_array_unref(events->transfers);
    g_free(events);
}

static int compare_events(gconstpointer left, gconstpointer right) {
    const struct hr_event *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (a->target > b->target) - (a->target < b->target);
}

static void add_and_sum(GArray *all, const GArray *more) {
    g_array_append_vals(all, more->data, more->len);
    g_array_sort(all, compare_events);
    struct hr_event *events = (struct hr_event *)all->data;
    guint kept = 0;
    for (guint i = 0; i < all->len; i++)
        if (kept && compare_events(&events[kept - 1], &events[i]) == 0)
            events[kept - 1].times += events[i].times;
        else
            events[kept++] = events[i];
    g_array_set_size(all, kept);
}

void hr_events_add(struct hr_events *events, const struct hr_events *more) {
    add_and_sum(events->instructions, more->instructions);
    add_and_sum(events->transfers, more->transfers);
}

guint hr_first_event(const GArray *sorted, uint64_t offset) {
    guint low = 0, high = sorted->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(sorted, struct hr_event, middle).offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct reader {
    struct hr_dump *dump;
    struct hr_events *object; /* NULL in code that Valgrind gives to no file, such as the PLT. */
    bool calls_other_object;
    bool in_transfer; /* The next position is where `transfer` comes from, and has no own cost. */
    struct hr_event transfer;
    bool whole;
};

static const char *after(const char *line, const char *start) {
    return g_str_has_prefix(line, start) ? line + strlen(start) : NULL;
}

static void enter_object(struct reader *reader, const char *path) {
    reader->object = g_hash_table_lookup(reader->dump->objects, path);
    if (!reader->object && g_path_is_absolute(path)) {
        reader->object = hr_events_new();
        g_hash_table_insert(reader->dump->objects, g_strdup(path), reader->object);
    }
}

/* "TIMES TARGET", or for a conditional jump "TIMES/EXECUTED TARGET". */
static void begin_transfer(struct reader *reader, const char *text) {
    const char *target = text + strcspn(text, " ");
    reader->transfer = (struct hr_event){.target = g_ascii_strtoull(target, NULL, 16),
                                         .times = g_ascii_strtoll(text, NULL, 10)};
    reader->in_transfer = true;
}

static void read_position(struct reader *reader, const char *line) {
    char *cost = NULL;
    struct hr_event event = {.offset = g_ascii_strtoull(line, &cost, 16)};
    event.times = g_ascii_strtoll(cost, NULL, 10);
    reader->transfer.offset = event.offset;
    if (reader->object && reader->in_transfer && !reader->calls_other_object)
        g_array_append_val(reader->object->transfers, reader->transfer);
    if (reader->object && !reader->in_transfer && event.times > 0)
        g_array_append_val(reader->object->instructions, event);
    reader->in_transfer = reader->calls_other_object = false;
}

static void read_line(struct reader *reader, const char *line) {
    const char *rest = NULL;
    if (after(line, "0x"))
        read_position(reader, line);
    else if ((rest = after(line, "calls=")) || (rest = after(line, "jump=")) ||
             (rest = after(line, "jcnd=")))
        begin_transfer(reader, rest);
    else if (after(line, "cob="))
        reader->calls_other_object = true;
    else if ((rest = after(line, "ob=")))
        enter_object(reader, rest);
    else if ((rest = after(line, "fn=")))
        reader->dump->starts_mpi |= g_strv_contains(
            (const char *[]){"MPI_Init", "MPI_Init_thread", NULL}, rest + (*rest == 'P'));
    else if ((rest = after(line, "cmd: ")) && !reader->dump->command)
        reader->dump->command = g_strchug(g_strdup(rest));
    else if ((rest = after(line, "pid: ")))
        reader->dump->pid = (int)g_ascii_strtoll(rest, NULL, 10);
    else if ((rest = after(line, "totals: "))) {
        reader->dump->instructions = g_ascii_strtoll(rest, NULL, 10);
        reader->whole = true;
    }
}

struct hr_dump *hr_dump_read(FILE *file) {
    struct reader reader = {.dump = g_new0(struct hr_dump, 1)};
    reader.dump->objects =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)hr_events_free);
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t length;
         (length = getline(&line, &capacity, file)) > 0 && line[length - 1] == '\n';) {
        line[length - 1] = '\0';
        read_line(&reader, line);
    }
    free(line);
    if (reader.whole)
        return reader.dump;
    hr_dump_free(reader.dump);
    return NULL;
}

void hr_dump_free(struct hr_dump *dump) {
    g_hash_table_unref(dump->objects);
    g_free(dump->command);
    g_free(dump);
}
