#include "postproc/analysis/findings/file_words.h"

#define BUFFER "Collect 64 KiB or more in a buffer for each write: "

static const char *advice_on_small_writes(const struct hr_io_picture *picture) {
    static const struct {
        const char *source_files, *advice;
    } languages[] = {
        {"\\.(cc|cpp|cxx|hpp)$", BUFFER "use '\\n' in place of std::endl, and a stream or fwrite "
                                        "without a flush. std::cerr has no buffer."},
        {"\\.f(or|\\d\\d)?$", BUFFER "drop FLUSH, and write whole arrays."},
        {"\\.rs$", BUFFER "wrap the file in a BufWriter."},
        {"\\.py$", BUFFER "open the file with buffering, and drop flush=True and python -u."},
    };
    if (g_regex_match_simple("^(H5|nc_)", picture->library_function, G_REGEX_RAW, 0))
        return "Flush the file less often, and write fewer and larger datasets or chunks.";
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++)
        if (g_regex_match_simple(languages[i].source_files, picture->source_file,
                                 G_REGEX_RAW | G_REGEX_CASELESS, 0))
            return languages[i].advice;
    return BUFFER "use fwrite or fprintf without fflush. stderr and terminals need setvbuf too.";
}

static struct hr_io_words words_for_small(const struct hr_io_picture *picture) {
    if (picture->reads)
        return (struct hr_io_words){
            "The program makes many small reads",
            "Read 64 KiB or more at once and take the items from that buffer, "
            "as fread does, or map the file."};
    return (struct hr_io_words){"The program makes many small writes",
                                advice_on_small_writes(picture)};
}

static struct hr_io_words words_for_sync(const struct hr_io_picture *picture) {
    if (hr_family_of(picture->chief) == HR_CALL_WRITE)
        return (struct hr_io_words){
            "Each write waits for the disk (O_SYNC)",
            "Open the file without O_SYNC or O_DSYNC, and call fsync only where "
            "the data must survive a crash."};
    bool is_mapped = picture->chief->call && strcmp(picture->chief->call->name, "msync") == 0;
    return (struct hr_io_words){
        is_mapped ? "The program waits for the disk in msync"
                  : "The program waits for the disk in fsync",
        picture->is_sync_for_data ? "So much data needs that time, however few the calls. Leave "
                                    "them out, and data is lost only if the node itself goes down."
                                  : "Call it once at the end, or only at checkpoints. Without it, "
                                    "data is lost only if the node itself goes down."};
}

static struct hr_io_words words_for_metadata(const struct hr_io_picture *picture) {
    if (picture->chief->name && picture->chief->name->folded)
        return (struct hr_io_words){
            "Opening, closing and examining many files takes time",
            "Keep the data in one file that stays open (HDF5, or an archive), "
            "in place of many small ones."};
    return (struct hr_io_words){
        "Opening, closing and examining a file takes time",
        "Open the file once and keep it open, and do not ask for its status "
        "in a loop."};
}

static struct hr_io_words words_for_bulk(const struct hr_io_picture *picture) {
    if (picture->on_one_rank)
        return (struct hr_io_words){
            "One rank does all the file I/O",
            "Let each rank read or write its own part, with MPI-IO, parallel "
            "HDF5 or a file of its own."};
    return (struct hr_io_words){
        "The program waits for file I/O",
        "Move less data or less often, compress it, or use node-local scratch."};
}

static struct hr_io_words words_for_paging(const struct hr_io_picture *picture) {
    (void)picture;
    return (struct hr_io_words){
        "The program waits for pages from a disk",
        "Read a mapped file in order or ahead of use (madvise with "
        "MADV_WILLNEED). If it maps none, the node is swapping: ask for more "
        "memory."};
}

static struct hr_io_words words_for_text(const struct hr_io_picture *picture) {
    if (picture->on_one_rank)
        return (struct hr_io_words){"One rank does all the file I/O, as text",
                                    "Use a binary format (fwrite, unformatted I/O, HDF5), and let "
                                    "each rank read or write its own part."};
    return (struct hr_io_words){
        picture->reads ? "Parsing a text file takes time" : "Formatting text for a file takes time",
        "Use a binary format (fwrite, unformatted I/O, HDF5), or less text."};
}

struct hr_io_words hr_words_for_io(const struct hr_io_picture *picture) {
    static struct hr_io_words (*const words_for[HR_IO_LOSS_COUNT])(const struct hr_io_picture *) = {
        words_for_small, words_for_sync,   words_for_metadata,
        words_for_bulk,  words_for_paging, words_for_text};
    return words_for[picture->cause](picture);
}
