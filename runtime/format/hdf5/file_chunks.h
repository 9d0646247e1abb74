/* The quick way to read a large table. Most bytes of a row are the same throughout a chunk, and
 * HDF5's filters spend most of their time moving those one by one. */
#ifndef HR_FORMAT_FILE_CHUNKS_H
#define HR_FORMAT_FILE_CHUNKS_H

#include "runtime/format/hdf5/file_layout.h"

/* For a chunked dataset whose rows have the type `type` in memory. NULL unless it is stored as the
 * writer stores it, with every column and no text; and without memory. */
struct hr_chunks *hr_chunks_open(hid_t dataset, hid_t type, enum hr_table_id table,
                                 const struct hr_layout *layout);
void hr_chunks_close(struct hr_chunks *chunks);

/* Turns to the chunk that starts at row `first`. False if anything about it is unusual or wrong,
 * which is then for HDF5 to judge. */
bool hr_chunks_read(struct hr_chunks *chunks, size_t first);

/* Fills row structs from that chunk, from its row `first` on. */
void hr_chunks_load(const struct hr_chunks *chunks, size_t first, size_t count, char *rows);

#endif
