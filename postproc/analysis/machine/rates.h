/* How fast a kind of node computes and moves data: measured by `headroom doctor --measure`, or else
 * typical of its CPU. docs/loops.md has the definitions. */
#ifndef HR_POSTPROC_ANALYSIS_MACHINE_RATES_H
#define HR_POSTPROC_ANALYSIS_MACHINE_RATES_H

#include "postproc/analysis/machine/topology.h"

enum hr_data_level { HR_IN_L1, HR_IN_L2, HR_IN_L3, HR_IN_MEMORY, HR_DATA_LEVEL_COUNT };
extern const char *const hr_data_level_names[HR_DATA_LEVEL_COUNT]; /* "L1" to "memory" */

/* A bandwidth counts a byte that is stored twice: it is fetched, and then written back. */
struct hr_machine_rates {
    double clock_hz;
    double core_bytes_per_s[HR_DATA_LEVEL_COUNT]; /* For one core alone. Infinite for L1. */
    double node_bytes_per_s;                      /* From memory, for all cores together. */

    /* These are never measured. */
    int cores_per_l3;  /* 0 where a socket has one L3. */
    int datapath_bits; /* Wider vectors are done in halves. */
    double slowness;   /* Cycles that a loop usually takes, over those of LLVM's model. */
    bool is_guest;     /* Strangers probably share its L3 and its cores. */

    /* The file that the rates are from, and the day of measuring; NULL for typical ones. The
     * struct owns both. */
    char *path, *date;
};

/* A kind of node. `topology` and `memory_bytes` may be unknown: without PUs, and -1. */
struct hr_node_kind {
    const struct hr_topology *topology;
    int64_t memory_bytes;
};

/* That of the run's first node. */
struct hr_node_kind hr_node_kind_of(const struct hr_run_model *run);

struct hr_machine_rates hr_typical_rates(struct hr_node_kind kind);
void hr_machine_rates_clear(struct hr_machine_rates *rates);

/* The paths of all files of measured rates, in the order of trying. The caller frees them. */
GPtrArray *hr_rate_files(void);

/* Puts in what was measured on such a node, if any data folder has it. Returns NULL, or for the
 * caller to free what is wrong with a file that had to be passed over. */
char *hr_load_rates(struct hr_node_kind kind, struct hr_machine_rates *rates);

/* Writes the user's file for such a node, and sets `path` and `date`. */
bool hr_save_rates(struct hr_node_kind kind, struct hr_machine_rates *rates,
                   struct hr_error *error);

#endif
