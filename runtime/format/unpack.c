#include "runtime/format/pack.h"

#include "runtime/format/cells.h"
#include "runtime/format/description.h"
#include "runtime/format/input.h"
#include "runtime/format/pack_format_1.h"

#include <string.h>

static bool take_column(struct hr_input *input, struct hr_profile *profile,
                        struct hr_stored_table *table, const char *rows, size_t count) {
    struct hr_stored_column stored;
    if (!hr_next_stored_column(table, &stored))
        return false;
    const struct hr_column_schema *ours = stored.ours;
    size_t size = hr_type_size(stored.type) * stored.length;
    for (size_t row = 0; (ours || stored.type == HR_TEXT) && row < count; row++) {
        const char *text = stored.type == HR_TEXT ? hr_take_text(input) : NULL;
        if (stored.type != HR_TEXT)
            memcpy(hr_cell(profile, table->id, row, ours),
                   rows + row * table->row_size + stored.offset, size);
        else if (!text)
            return false;
        else if (ours)
            *hr_text_cell(profile, table->id, row, ours) = hr_profile_text(profile, text);
    }
    return true;
}

static bool take_table(struct hr_input *input, struct hr_profile *profile,
                       const char *description) {
    enum { MOST_COLUMNS = 256 }; /* Bounds the work that a few bytes can ask for. */
    struct hr_stored_table table = hr_read_description(description);
    uint64_t count;
    const char *stored_count = hr_take(input, sizeof count);
    if (!stored_count || table.row_size == 0)
        return false;
    memcpy(&count, stored_count, sizeof count);
    if (count == 0)
        return true;
    if (count > input->left / table.row_size ||
        (table.id < HR_TABLE_COUNT && !hr_add_unknown_rows(profile, table.id, count)))
        return false;
    const char *rows = hr_take(input, count * table.row_size);
    for (int columns = 0; *table.columns; columns++)
        if (columns == MOST_COLUMNS || !take_column(input, profile, &table, rows, count))
            return false;
    return true;
}

static bool take_described_tables(struct hr_input *input, struct hr_profile *profile) {
    const char *description;
    while ((description = hr_take_text(input)) && *description)
        if (!take_table(input, profile, description))
            return false;
    return description != NULL;
}

static bool take_format_1(struct hr_input *input, struct hr_profile *profile) {
    for (size_t i = 0; i < sizeof hr_format_1_tables / sizeof *hr_format_1_tables; i++)
        if (!take_table(input, profile, hr_format_1_tables[i]))
            return false;
    return true;
}

bool hr_unpack(const void *bytes, size_t size, struct hr_profile *profile, struct hr_error *error) {
    struct hr_input input = {bytes, size};
    const char *magic = hr_take(&input, sizeof HR_PACK_MAGIC);
    bool whole = false;
    if (magic && memcmp(magic, HR_PACK_MAGIC, sizeof HR_PACK_MAGIC) == 0)
        whole = take_described_tables(&input, profile);
    else if (magic && memcmp(magic, &(uint64_t){HR_FORMAT_1_FINGERPRINT}, sizeof(uint64_t)) == 0)
        whole = take_format_1(&input, profile);
    else if (magic)
        return hr_fail(error, "the data comes from another version of Headroom");
    if (profile->out_of_memory)
        return hr_fail(error, "out of memory");
    return (whole && input.left == 0) || hr_fail(error, "the data is cut short or damaged");
}
