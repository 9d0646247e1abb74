/* Useful time that goes to page faults and to the allocator, by line of the user's code. Whoever
 * uses it must have read HR_READ_SAMPLES, HR_READ_PATHS and HR_READ_MEMORY. */
#ifndef HR_POSTPROC_ANALYSIS_MEMORY_FAULTS_H
#define HR_POSTPROC_ANALYSIS_MEMORY_FAULTS_H

#include "postproc/analysis/paths/call_tree.h"
#include "postproc/analysis/run/groups.h"
#include "postproc/analysis/run/place.h"

enum hr_memory_cost {
    HR_FIRST_TOUCH, /* Page faults that raised the rank's peak. */
    HR_REFAULTS,    /* The others. */
    HR_MAPPING,     /* System calls such as mmap, munmap and brk. */
    HR_ALLOCATOR,   /* The instructions of malloc, free and their like. */
    HR_MEMORY_COST_COUNT
};

/* What a line is seen to do. */
enum hr_memory_deed {
    HR_LINE_TOUCHES,
    HR_LINE_ALLOCATES,
    HR_LINE_FREES,
    HR_LINE_MAPS,
    HR_DEED_COUNT
};

/* Seconds, summed over threads. Samples are fitted to useful time as in threads/split.h. */
struct hr_memory_costs {
    double cost_s[HR_MEMORY_COST_COUNT];
};

struct hr_memory_line {
    struct hr_group_key key;
    struct hr_memory_costs costs;
    enum hr_memory_deed deed;
    const struct hr_routine *routine;
    struct hr_source_place place;
    bool fills_container; /* It makes or enlarges a std::vector, and so allocates too. */
    bool ends_routine;    /* It is the routine's tail call, which has no known line. */
    uint32_t node;        /* The end of its most costly row of /path_times. */
    double node_s;
};

struct hr_page_faults {
    const char *missing; /* Why nothing below is known, or NULL. */
    struct hr_memory_costs all;
    double *thread_s[HR_MEMORY_COST_COUNT]; /* Each is parallel to the run's threads. */
    struct hr_groups *lines;                /* struct hr_memory_line, the most costly first. */
    /* Parts of the time in HR_MAPPING. */
    double by_allocator_s, by_program_s, by_python_s; /* The rest is some library's. */
    double trimming_s;                                /* In calls of malloc_trim. */
    double workers_unmap_s; /* Other threads than the main one free mapped blocks. */
    /* In memset, memcpy and memmove: the repeated faults, and their own instructions. */
    double bulk_refaults_s, bulk_computing_s;
};

/* Computed on first use and freed with the run. */
const struct hr_page_faults *hr_page_faults_of(const struct hr_run_model *run);

double hr_memory_costs_sum(const struct hr_memory_costs *costs);

struct hr_source_place hr_place_in_routine(const struct hr_routine *routine, const char *file,
                                           int line);

/* The line with most of a cost among those that do that, or NULL. */
const struct hr_memory_line *hr_top_memory_line(const struct hr_page_faults *faults,
                                                enum hr_memory_cost cost, enum hr_memory_deed deed);

/* A function's part of one cost, and its lines with most of that. Those may be NULL. */
struct hr_memory_site {
    double time_s;
    const struct hr_memory_line *top, *by_deed[HR_DEED_COUNT];
};

/* The function with most of a cost. An OpenMP body counts for the function that it came from. */
struct hr_memory_site hr_top_memory_site(const struct hr_page_faults *faults,
                                         enum hr_memory_cost cost);

/* The page faults of a rank's window as the kernel counts them; NaN if unknown. */
double hr_fault_count(const struct hr_run_model *run, size_t rank);

#endif
