#include "postproc/survey/answer.h"

#include "postproc/analysis/jobs/facts.h"
#include "postproc/isa/mca.h"
#include "postproc/store/liveness.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The first bytes of an answer. A packed job or a reason follows. */
enum { VALIDITY, KIND, HEADER_BYTES };
enum { IS_JOB = HR_OMISSION_COUNT };

static GByteArray *start_answer(enum hr_validity validity, int kind) {
    const guint8 header[HEADER_BYTES] = {[VALIDITY] = validity, [KIND] = kind};
    return g_byte_array_append(g_byte_array_new(), header, sizeof header);
}

GByteArray *hr_answer_without_job(enum hr_validity validity, enum hr_omission kind,
                                  const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_byte_array_append(start_answer(validity, kind), (guint8 *)reason, strlen(reason) + 1);
}

bool hr_parse_answer(const void *bytes, size_t size, struct hr_answer *answer) {
    const guint8 *header = bytes;
    const char *rest = (const char *)bytes + HEADER_BYTES;
    *answer = (struct hr_answer){0};
    if (size <= HEADER_BYTES || header[KIND] > IS_JOB || header[size - 1] != '\0')
        return false;
    answer->validity = header[VALIDITY];
    if (header[KIND] == IS_JOB)
        return (answer->job = hr_job_unpack(rest, size - HEADER_BYTES)) != NULL;
    answer->kind = header[KIND];
    answer->reason = rest;
    return true;
}

/* The readers' messages name the file by `alias`. */
static GByteArray *refusal(const char *alias, const struct hr_error *error, bool is_spool) {
    g_autoptr(GString) reason = g_string_new(error->message);
    g_string_replace(reason, alias, g_str_has_prefix(reason->str, alias) ? "It" : "the spool", 1);
    reason->str[0] = g_ascii_toupper(reason->str[0]);
    bool may_pass = strstr(reason->str, "cannot be read: ") || strstr(reason->str, " memory") ||
                    (is_spool && g_str_has_prefix(reason->str, "Cannot read"));
    bool is_other = strstr(reason->str, "but not a Headroom") || strstr(reason->str, "a newer") ||
                    strstr(reason->str, "no whole snapshot");
    return hr_answer_without_job(may_pass ? HR_HOLDS_FOR_NOW : HR_HOLDS,
                                 may_pass   ? HR_UNREADABLE
                                 : is_other ? HR_NOT_A_JOB
                                            : HR_DAMAGED,
                                 "%s", reason->str);
}

static GByteArray *answer_for_run(const struct hr_run_model *run, uid_t owner) {
    if (!run->timed)
        return hr_answer_without_job(HR_HOLDS, HR_NOT_A_JOB,
                                     "It is from `headroom count`, whose times mean nothing");
    if (!(run->elapsed_s > 0))
        return hr_answer_without_job(HR_HOLDS, HR_NOT_A_JOB, "It has no measured time");
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    g_autofree struct hr_job *job = hr_job_of(run, owner, texts);
    if (hr_mca_was_hindered())
        return hr_answer_without_job(HR_HOLDS_FOR_NOW, HR_UNREADABLE,
                                     "llvm-mca was killed or could not start, so its loops have no "
                                     "figures");
    GByteArray *answer = start_answer(HR_HOLDS, IS_JOB);
    hr_job_pack(job, answer);
    return answer;
}

/* `report` would open the programs that a spool names, for their symbols and code. Without those,
 * only an unfinished run comes out the same, as nothing is predicted for one. */
static GByteArray *answer_for_spool(const char *alias, uid_t owner) {
    struct hr_error error;
    g_autoptr(hr_run_model) run = hr_run_load_unresolved(alias, &error);
    if (!run)
        return refusal(alias, &error, true);
    enum hr_liveness liveness = hr_liveness(&run->profile);
    if (liveness != HR_ENDED)
        return hr_answer_without_job(HR_HOLDS_FOR_NOW, HR_STILL_RUNNING, "Its job %s running",
                                     liveness == HR_RUNNING ? "is still" : "may still be");
    if (!run->cut_short)
        return hr_answer_without_job(HR_HOLDS, HR_NOT_A_JOB,
                                     "Its job ended without writing a profile. Its owner can make "
                                     "one with `headroom recover`");
    return answer_for_run(run, owner);
}

static GByteArray *answer_for_profile(const char *alias, uid_t owner) {
    struct hr_error error;
    g_autoptr(hr_run_model) run = hr_run_load(alias, HR_READ_FOR_FINDINGS, &error);
    return run ? answer_for_run(run, owner) : refusal(alias, &error, false);
}

/* Its owner could have put a link in its place since the walk. So this holds on to the file, checks
 * that it is the one that was found, and then reads it by the descriptor's name. */
GByteArray *hr_answer_for(const struct hr_found *found) {
    int file = open(found->path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return hr_answer_without_job(HR_HOLDS_FOR_NOW, HR_UNREADABLE, "It cannot be read: %s",
                                     g_strerror(errno));
    g_autofree char *alias = g_strdup_printf("/proc/self/fd/%d", file);
    struct stat status;
    GByteArray *answer = NULL;
    if (fstat(file, &status) != 0 || status.st_dev != found->device ||
        status.st_ino != found->inode || S_ISLNK(status.st_mode))
        answer = hr_answer_without_job(HR_HOLDS_FOR_NOW, HR_UNREADABLE,
                                       "It was replaced while it was being read");
    else
        answer = (found->is_spool ? answer_for_spool : answer_for_profile)(alias, status.st_uid);
    close(file);
    return answer;
}
