/* The filters are shuffle, deflate and Fletcher32, in that order. Shuffle leaves a *plane* for each
 * byte of a row, which holds that byte of all rows. */
#include "runtime/format/hdf5/file_chunks.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    MOST_ROW_BYTES = 512,
    ZLIB_HEADER_BYTES = 2,
    CHECKSUM_BYTES = 4,
    FLETCHER_MODULUS = 65535,
};

struct hr_chunks {
    hid_t dataset;
    size_t rows, row_bytes, row_size; /* In a chunk; of a stored row; of a row struct. */
    z_stream stream;
    unsigned char *raw, *planes;
    size_t raw_capacity;
    uint16_t place[MOST_ROW_BYTES]; /* Of each plane's byte in the struct. */
    /* Of the chunk at hand. */
    unsigned char first_row[MOST_ROW_BYTES];
    uint16_t varying[MOST_ROW_BYTES]; /* Planes. */
    size_t varying_count;
};

/* 0 unless it has just those filters. */
static size_t rows_in_chunk(hid_t dataset, size_t row_bytes) {
    static const H5Z_filter_t usual[] = {H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE,
                                         H5Z_FILTER_FLETCHER32};
    const unsigned count = sizeof usual / sizeof *usual;
    hid_t creation = H5Dget_create_plist(dataset);
    hsize_t rows = 0;
    bool is_usual =
        H5Pget_nfilters(creation) == (int)count && H5Pget_chunk(creation, 1, &rows) == 1;
    for (unsigned i = 0; is_usual && i < count; i++) {
        unsigned flags = 0, element_bytes = 0;
        is_usual = H5Pget_filter2(creation, i, &flags, &(size_t){1}, &element_bytes, 0, NULL,
                                  NULL) == usual[i] &&
                   (usual[i] != H5Z_FILTER_SHUFFLE || element_bytes == row_bytes);
    }
    hr_release(creation);
    return is_usual ? rows : 0;
}

static bool place_planes(struct hr_chunks *chunks, enum hr_table_id table,
                         const struct hr_layout *layout) {
    const struct hr_table_schema *schema = &hr_schema[table];
    for (size_t i = 0, plane = 0; i < schema->column_count; i++) {
        if (layout->widths[i] == 0 || schema->columns[i].type == HR_TEXT)
            return false;
        for (size_t byte = 0; byte < layout->widths[i]; byte++)
            chunks->place[plane++] = (uint16_t)(schema->columns[i].offset + byte);
    }
    return true;
}

struct hr_chunks *hr_chunks_open(hid_t dataset, hid_t type, enum hr_table_id table,
                                 const struct hr_layout *layout) {
    hid_t stored_type = H5Dget_type(dataset);
    bool is_usual = H5Tequal(stored_type, type) > 0 && hr_schema[table].row_size <= MOST_ROW_BYTES;
    hr_release(stored_type);
    struct hr_chunks *chunks = is_usual ? calloc(1, sizeof *chunks) : NULL;
    if (!chunks)
        return NULL;
    chunks->dataset = dataset;
    chunks->row_bytes = hr_layout_row_bytes(layout);
    chunks->row_size = hr_schema[table].row_size;
    chunks->rows = rows_in_chunk(dataset, chunks->row_bytes);
    chunks->raw_capacity = compressBound(chunks->rows * chunks->row_bytes) + CHECKSUM_BYTES;
    /* Without zlib's own checksum, which costs more than Fletcher's and adds nothing to it. */
    if (chunks->rows > 0 && place_planes(chunks, table, layout) &&
        (chunks->raw = malloc(chunks->raw_capacity)) &&
        (chunks->planes = calloc(chunks->rows, chunks->row_bytes)) &&
        inflateInit2(&chunks->stream, -MAX_WBITS) == Z_OK)
        return chunks;
    hr_chunks_close(chunks);
    return NULL;
}

void hr_chunks_close(struct hr_chunks *chunks) {
    if (!chunks)
        return;
    inflateEnd(&chunks->stream);
    free(chunks->raw);
    free(chunks->planes);
    free(chunks);
}

/* Two sums of big-endian 16-bit words, which follow the `size` bytes as little-endian ones. */
static bool passes_checksum(const unsigned char *bytes, size_t size) {
    enum { WITHOUT_OVERFLOW = 1 << 16 };
    uint64_t sum = 0, sum_of_sums = 0;
    for (size_t i = 0; i < size; i += 2) {
        sum += (unsigned)bytes[i] << 8 | (i + 1 < size ? bytes[i + 1] : 0);
        sum_of_sums += sum;
        if (i % WITHOUT_OVERFLOW == 0) {
            sum %= FLETCHER_MODULUS;
            sum_of_sums %= FLETCHER_MODULUS;
        }
    }
    const unsigned char *stored = bytes + size;
    return sum % FLETCHER_MODULUS == (stored[0] | (unsigned)stored[1] << 8) % FLETCHER_MODULUS &&
           sum_of_sums % FLETCHER_MODULUS ==
               (stored[2] | (unsigned)stored[3] << 8) % FLETCHER_MODULUS;
}

static bool inflate_planes(struct hr_chunks *chunks, size_t size) {
    z_stream *stream = &chunks->stream;
    inflateReset(stream);
    stream->next_in = chunks->raw + ZLIB_HEADER_BYTES;
    stream->avail_in = (uInt)(size - ZLIB_HEADER_BYTES);
    stream->next_out = chunks->planes;
    stream->avail_out = (uInt)(chunks->rows * chunks->row_bytes);
    return inflate(stream, Z_FINISH) == Z_STREAM_END && stream->avail_out == 0;
}

static herr_t read_raw(struct hr_chunks *chunks, hsize_t start, uint32_t *skipped_filters) {
#if H5_VERS_MAJOR >= 2
    return H5Dread_chunk2(chunks->dataset, H5P_DEFAULT, &start, skipped_filters, chunks->raw,
                          &(size_t){chunks->raw_capacity});
#else
    return H5Dread_chunk(chunks->dataset, H5P_DEFAULT, &start, skipped_filters, chunks->raw);
#endif
}

bool hr_chunks_read(struct hr_chunks *chunks, size_t first) {
    hsize_t start = first, size = 0;
    uint32_t skipped_filters = 0;
    if (H5Dget_chunk_storage_size(chunks->dataset, &start, &size) < 0 ||
        size < ZLIB_HEADER_BYTES + CHECKSUM_BYTES || size > chunks->raw_capacity ||
        read_raw(chunks, start, &skipped_filters) < 0 || skipped_filters ||
        !passes_checksum(chunks->raw, size - CHECKSUM_BYTES) ||
        !inflate_planes(chunks, size - CHECKSUM_BYTES))
        return false;
    chunks->varying_count = 0;
    for (size_t i = 0; i < chunks->row_bytes; i++) {
        const unsigned char *plane = chunks->planes + i * chunks->rows;
        chunks->first_row[chunks->place[i]] = *plane;
        if (memcmp(plane, plane + 1, chunks->rows - 1) != 0)
            chunks->varying[chunks->varying_count++] = (uint16_t)i;
    }
    return true;
}

void hr_chunks_load(const struct hr_chunks *chunks, size_t first, size_t count, char *rows) {
    size_t row_size = chunks->row_size;
    for (size_t row = 0; row < count; row++)
        memcpy(rows + row * row_size, chunks->first_row, row_size);
    for (size_t i = 0; i < chunks->varying_count; i++) {
        const unsigned char *plane = chunks->planes + chunks->varying[i] * chunks->rows + first;
        char *byte = rows + chunks->place[chunks->varying[i]];
        for (size_t row = 0; row < count; row++)
            byte[row * row_size] = (char)plane[row];
    }
}
