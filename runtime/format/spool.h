/* The spool keeps each rank's latest snapshot while a job runs, so that a kill loses little. It is
 * a private folder `<output>.spool-<run id>` with one file for each node, and the
 * roll call of roll.h. */
#ifndef HR_FORMAT_SPOOL_H
#define HR_FORMAT_SPOOL_H

#include "runtime/format/changes.h"

#include <limits.h>
#include <sys/types.h>

#define HR_SPOOL_INFIX ".spool-"

/* One rank's end of its node's file. */
struct hr_spool {
    char folder[PATH_MAX];
    char node[NAME_MAX - 8]; /* As it stands in the names of files. */
    bool made_folder;        /* True in one process of the run. */
    bool made_file;          /* True in one process of each node. */
    int descriptor;
    int reserve;  /* A low copy. Closing it leaves us a number, however few the program has left. */
    dev_t device; /* With the inode, shows whether the program has reused the descriptor. */
    ino_t inode;

    /* Chains go to two regions in turn, so that the last one stays whole while the next begins. */
    struct hr_spool_region {
        off_t start;
        size_t capacity, used;
        int records;
    } region, spare;
    uint64_t sequence, checksum; /* Of the last record that was written. */
    struct hr_row_hashes saved;  /* Its rows. */
    struct {
        struct hr_bytes record; /* Empty if nothing is prepared. */
        struct hr_row_hashes rows;
        enum { HR_CONTINUES_CHAIN, HR_REUSES_SPARE, HR_CLAIMS_REGION } way;
        bool is_midway; /* Neither the first nor the last, which all ranks write at once. */
    } prepared;
};

/* Makes or joins the folder and the node's file. Needs no agreement between processes. */
bool hr_spool_open(struct hr_spool *spool, const char *output, const char *run_id, const char *node,
                   struct hr_error *error);

/* The folder that hr_spool_open would use. Fails if the name is too long. */
bool hr_spool_folder(const char *output, const char *run_id, char folder[PATH_MAX]);

/* Whether the node's file has been deleted, as when a program empties its output folder. */
bool hr_spool_is_gone(const struct hr_spool *spool);

/* Ranks may not agree on the profile's name, so the spool's own need not give it. This records the
 * name of the file, which lies beside the spool. Unless `overrides`, an earlier record stands. */
void hr_spool_name_profile(const struct hr_spool *spool, const char *output, bool overrides);

/* Gives that name, if one was recorded. */
bool hr_spool_profile_name(const char *folder, char name[NAME_MAX + 1]);

/* The first half of a save, which touches no file. Returns how many bytes the second will write, or
 * 0 on failure. It drops what was prepared before and not written. */
size_t hr_spool_prepare(struct hr_spool *spool, const struct hr_profile *snapshot,
                        struct hr_error *error);

/* The second half, in one write. Whatever becomes of that, the save before it stays readable. */
bool hr_spool_write(struct hr_spool *spool, struct hr_error *error);

/* Both halves. */
bool hr_spool_save(struct hr_spool *spool, const struct hr_profile *snapshot,
                   struct hr_error *error);

/* For the save: makes sure that the descriptor is still that of the node's file. Sets errno. */
bool hr_spool_find_file(struct hr_spool *spool);

/* Shows other nodes that the job still runs, by the folder's time of modification. */
void hr_spool_beat(const struct hr_spool *spool);

/* That time, since 1970, or 0. */
double hr_spool_last_beat(const char *folder);

void hr_spool_close(struct hr_spool *spool);

/* Deletes a spool folder and what Headroom put in it. */
void hr_spool_remove(const char *folder);

/* Fills an empty profile with the latest whole snapshot of each rank, with addresses listed but not
 * resolved, and with the guarantees of hr_file_read. */
bool hr_spool_read(const char *folder, struct hr_profile *profile, struct hr_error *error);

/* Where a reader puts what grows with the job, so as not to hold it all in memory. */
struct hr_spool_store {
    void *context;
    /* Ranks' chains wait here until it is known which are the newest. They are numbered from 0 on,
     * and the bytes of one must last until the next is asked for. */
    void (*keep_chain)(void *context, const void *bytes, size_t size);
    const void *(*chain)(void *context, size_t number);
    /* Sees the ranks in order, a batch at a time. A table whose count it sets to 0 stays out of the
     * profile, though its addresses are listed. */
    void (*take_tables)(void *context, struct hr_profile *batch);
};

/* As hr_spool_read, but the caller must check the rows: see validate.h. `store` may be NULL. */
bool hr_spool_merge(const char *folder, const struct hr_spool_store *store,
                    struct hr_profile *profile, struct hr_error *error);

#endif
