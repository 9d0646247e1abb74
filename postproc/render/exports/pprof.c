/* Builds the messages of pprof.proto, which protobuf-c encodes. Frame n is location and function
 * n + 1. */
#include "postproc/render/exports/exports.h"

#include "pprof.pb-c.h"

#include <math.h>
#define ZLIB_CONST
#include <zlib.h>

enum { MAPPING_ID = 1 };

struct builder {
    GPtrArray *strings;
    GPtrArray *blocks; /* All that the messages point to. */
};

static int64_t add_string(struct builder *builder, const char *text) {
    if (!text)
        return 0;
    g_ptr_array_add(builder->strings, (void *)text);
    return builder->strings->len - 1;
}

static void *new_block(struct builder *builder, size_t count, size_t size) {
    void *block = g_malloc0_n(count, size);
    g_ptr_array_add(builder->blocks, block);
    return block;
}

static void add_frames(struct builder *builder, const struct hr_document *document,
                       Pprof__Profile *profile) {
    size_t count = hr_stack_frame_count(document);
    struct {
        Pprof__Function function;
        Pprof__Location location;
        Pprof__Line line, *lines[1];
    } *messages = new_block(builder, count, sizeof *messages);
    profile->n_functions = profile->n_locations = count;
    profile->functions = new_block(builder, count, sizeof(void *));
    profile->locations = new_block(builder, count, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        struct hr_stack_frame frame = hr_stack_frame_at(document, i);
        Pprof__Function *function = profile->functions[i] = &messages[i].function;
        Pprof__Location *location = profile->locations[i] = &messages[i].location;
        Pprof__Line *line = messages[i].lines[0] = &messages[i].line;
        pprof__function__init(function);
        pprof__location__init(location);
        pprof__line__init(line);
        function->id = location->id = line->function_id = i + 1;
        function->name = add_string(builder, frame.name);
        function->file = add_string(builder, frame.file ? frame.file : frame.module);
        function->first_line = frame.line;
        location->mapping_id = MAPPING_ID;
        location->n_lines = 1;
        location->lines = messages[i].lines;
    }
}

static Pprof__Sample *new_sample(struct builder *builder, const struct hr_stack *stack) {
    Pprof__Sample *sample = new_block(builder, 1, sizeof *sample);
    pprof__sample__init(sample);
    size_t depth = sample->n_location_ids = stack->frames->len;
    sample->location_ids = new_block(builder, depth, sizeof *sample->location_ids);
    for (size_t i = 0; i < depth; i++)
        sample->location_ids[depth - 1 - i] = g_array_index(stack->frames, size_t, i) + 1;
    sample->n_values = 1;
    sample->values = new_block(builder, 1, sizeof *sample->values);
    sample->values[0] = llround(stack->time_s * 1e6);
    return sample;
}

static void add_samples(struct builder *builder, const struct hr_document *document,
                        Pprof__Profile *profile) {
    g_auto(hr_stack) stack = hr_stacks_of(document);
    profile->samples = new_block(builder, hr_row_count(stack.paths), sizeof(void *));
    while (hr_next_stack(&stack))
        profile->samples[profile->n_samples++] = new_sample(builder, &stack);
}

static void write_gzip(const uint8_t *bytes, size_t size, FILE *out) {
    enum { GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = bytes, .avail_in = (uInt)size};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + GZIP_HEADER,
                     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");
    uint8_t buffer[BUFSIZ];
    for (int status = Z_OK; status == Z_OK;) {
        stream.next_out = buffer;
        stream.avail_out = sizeof buffer;
        status = deflate(&stream, Z_FINISH);
        fwrite(buffer, 1, sizeof buffer - stream.avail_out, out);
    }
    deflateEnd(&stream);
}

void hr_render_pprof(const struct hr_document *document, FILE *out) {
    g_autoptr(GPtrArray) strings = g_ptr_array_new();
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(g_free);
    struct builder builder = {strings, blocks};
    add_string(&builder, "");

    Pprof__Quantity time = PPROF__QUANTITY__INIT;
    time.name = add_string(&builder, "time");
    time.unit = add_string(&builder, "microseconds");
    Pprof__Mapping program = PPROF__MAPPING__INIT;
    program.id = MAPPING_ID;
    program.file = add_string(&builder, document->title);
    program.has_functions = true;
    int64_t ranks = add_string(&builder, hr_stack_frame_at(document, 0).name);

    Pprof__Profile profile = PPROF__PROFILE__INIT;
    profile.n_quantities = profile.n_mappings = profile.n_comments = 1;
    profile.quantities = (Pprof__Quantity *[]){&time};
    profile.mappings = (Pprof__Mapping *[]){&program};
    profile.comments = &ranks;
    add_frames(&builder, document, &profile);
    add_samples(&builder, document, &profile);
    profile.n_strings = strings->len;
    profile.strings = (char **)strings->pdata;

    g_autofree uint8_t *bytes = g_malloc(pprof__profile__get_packed_size(&profile));
    write_gzip(bytes, pprof__profile__pack(&profile, bytes), out);
}
