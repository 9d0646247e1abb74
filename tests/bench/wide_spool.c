/* Makes the spool of a killed job of many ranks, all like the one rank of a real spool.
 *
 *   wide_spool SPOOL OUTPUT RANKS
 */
#include "runtime/format/cells.h"
#include "runtime/format/spool.h"

#include <stdio.h>
#include <stdlib.h>

enum { RANKS_ON_A_NODE = 128 };

static void renumber(struct hr_profile *profile, int32_t rank) {
    for (enum hr_table_id table = 0; table < HR_TABLE_COUNT; table++)
        for (size_t row = 0;
             hr_schema[table].scope == HR_SCOPE_RANK && row < profile->tables[table].count; row++)
            *(int32_t *)hr_cell(profile, table, row, hr_schema[table].columns) = rank;
}

static bool save_rank(struct hr_profile *profile, const char *output, int rank,
                      struct hr_error *error) {
    char node[32];
    snprintf(node, sizeof node, "node%d", rank / RANKS_ON_A_NODE);
    renumber(profile, rank);
    profile->ranks.rows->host = profile->nodes.rows->host = hr_profile_text(profile, node);
    profile->nodes.count = rank % RANKS_ON_A_NODE == 0;
    struct hr_spool spool;
    bool saved =
        hr_spool_open(&spool, output, "1", node, error) && hr_spool_save(&spool, profile, error);
    hr_spool_close(&spool);
    profile->registers.count = 0; /* Only a few ranks of a job keep these. */
    return saved;
}

int main(int argc, char **argv) {
    struct hr_profile profile = {0};
    struct hr_error error = {"usage: wide_spool SPOOL OUTPUT RANKS, with a spool of one rank"};
    bool done = argc == 4 && hr_spool_read(argv[1], &profile, &error) && profile.ranks.count == 1 &&
                profile.nodes.count == 1;
    if (done) {
        profile.run.rows->ranks = (int32_t)strtol(argv[3], NULL, 10);
        profile.ranks.rows->ending = "SIGTERM";
        profile.ranks.rows->complete = 0;
    }
    for (int rank = 0; done && rank < profile.run.rows->ranks; rank++)
        done = save_rank(&profile, argv[2], rank, &error);
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    hr_profile_free(&profile);
    return !done;
}
