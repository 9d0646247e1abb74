/* One thread's samples, summed by place in bounded memory. Guarded by hr_modules_lock. */
#ifndef HR_SAMPLE_TABLE_H
#define HR_SAMPLE_TABLE_H

#include "runtime/base/base.h"
#include "runtime/format/profile.h"
#include "runtime/probes/raw_sample.h"

struct hr_sample_table;

/* NULL without memory. Never freed. */
struct hr_sample_table *hr_sample_table_create(void);

/* The modules must be fresh. */
void hr_sample_table_add(struct hr_sample_table *table, const struct hr_raw_sample *sample);

void hr_sample_table_clear(struct hr_sample_table *table);

/* Fills a thread's rows of /samples and /thread_pus. */
void hr_sample_table_collect(const struct hr_sample_table *table, struct hr_profile *profile,
                             const struct hr_thread *thread);

#endif
