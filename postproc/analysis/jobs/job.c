#include "postproc/analysis/jobs/job.h"

#include <math.h>

enum { TEXT_COUNT = sizeof(struct hr_job_texts) / sizeof(const char *) };

union texts {
    struct hr_job_texts named;
    const char *all[TEXT_COUNT];
};

/* A packed job is this, each node's time, the texts, and each node's name. */
struct header {
    struct hr_job_figures figures;
    size_t node_count;
};

struct hr_job *hr_job_new(size_t node_count) {
    struct hr_job *job = g_malloc0(sizeof *job + node_count * sizeof *job->nodes);
    union texts texts;
    for (size_t i = 0; i < TEXT_COUNT; i++)
        texts.all[i] = "";
    job->is = texts.named;
    struct hr_job_figures *has = &job->has;
    has->start_s = has->end_s = has->efficiency = has->speedup = has->waiting_share = NAN;
    has->peak_bytes = has->given_cores = has->given_bytes = has->time_limit_s = NAN;
    has->saving = has->bytes_per_core = job->usual_s = NAN;
    job->share = 1;
    job->node_count = node_count;
    return job;
}

static void append(GByteArray *bytes, const void *more, size_t size) {
    g_byte_array_append(bytes, more, (guint)size);
}

void hr_job_pack(const struct hr_job *job, GByteArray *bytes) {
    append(bytes, &(struct header){job->has, job->node_count}, sizeof(struct header));
    for (size_t i = 0; i < job->node_count; i++)
        append(bytes, &job->nodes[i].work_s, sizeof(double));
    union texts texts = {job->is};
    for (size_t i = 0; i < TEXT_COUNT + job->node_count; i++) {
        const char *text = i < TEXT_COUNT ? texts.all[i] : job->nodes[i - TEXT_COUNT].host;
        append(bytes, text, strlen(text) + 1);
    }
}

struct hr_job *hr_job_unpack(const char *bytes, size_t size) {
    struct header header;
    if (size <= sizeof header || bytes[size - 1] != '\0')
        return NULL;
    memcpy(&header, bytes, sizeof header);
    if (header.node_count > (size - sizeof header) / sizeof(double))
        return NULL;
    g_autofree struct hr_job *job = hr_job_new(header.node_count);
    job->has = header.figures;
    const char *at = bytes + sizeof header;
    for (size_t i = 0; i < job->node_count; i++, at += sizeof(double))
        memcpy(&job->nodes[i].work_s, at, sizeof(double));
    union texts texts;
    for (size_t i = 0; i < TEXT_COUNT + job->node_count; i++, at += strlen(at) + 1) {
        if (at == bytes + size)
            return NULL;
        *(i < TEXT_COUNT ? &texts.all[i] : &job->nodes[i - TEXT_COUNT].host) = at;
    }
    job->is = texts.named;
    return g_steal_pointer(&job);
}

void hr_job_keep_texts(struct hr_job *job, GStringChunk *texts) {
    union texts own = {job->is};
    for (size_t i = 0; i < TEXT_COUNT; i++)
        own.all[i] = g_string_chunk_insert_const(texts, own.all[i]);
    job->is = own.named;
    for (size_t i = 0; i < job->node_count; i++)
        job->nodes[i].host = g_string_chunk_insert_const(texts, job->nodes[i].host);
}

int hr_compare_job_times(const void *left, const void *right) {
    const struct hr_job *a = *(void *const *)left, *b = *(void *const *)right;
    double first = fmax(a->has.start_s, 0), second = fmax(b->has.start_s, 0);
    return first != second ? (first > second) - (first < second) : strcmp(a->file, b->file);
}
