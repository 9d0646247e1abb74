/* Work that is not profiled: that of child processes, and that of GPUs. */
#include "postproc/analysis/paths/gpu.h"
#include "postproc/analysis/run/children.h"
#include "postproc/analysis/system/stays.h"
#include "postproc/views/function_id.h"
#include "postproc/views/report/views.h"

#include <math.h>

static void add_children(const struct hr_run_model *run, struct hr_document *document) {
    struct hr_children children = hr_children_of(run);
    struct hr_section *record =
        hr_add_record(document, "children", "Child processes", "Only their CPU time is measured");
    HR_ADD_COLUMN(record, "cpu_s", children.cpu_s, "CPU time", HR_KIND_SECONDS,
                  "Of all ranks' children and theirs, running or ended", 0);
    HR_ADD_COLUMN(record, "share", children.share, "Of the job's", HR_KIND_SHARE,
                  "Over that and the ranks' own CPU time together", HR_BAR);
    hr_explain_null(record, NULL,
                    run->timed ? "an earlier Headroom measured this run, and left children out."
                               : hr_run_unknown_because(run));
    HR_ADD_COLUMN(record, "rank", children.busiest ? children.busiest->row->rank : HR_NULL_INTEGER,
                  "Most on rank", HR_KIND_ID, "The rank whose children used most",
                  children.busiest && run->rank_count > 1 ? 0 : HR_DETAIL);
    if (children.too_low_because)
        hr_add_note(record, "%s", children.too_low_because);
}

static double if_looked(const struct hr_run_model *run, double value) {
    return hr_gpu_use_of(run)->runtime && hr_why_no_looks(run) ? NAN : value;
}

static void explain_times(struct hr_section *section, const struct hr_run_model *run) {
    const struct hr_gpu_use *gpu = hr_gpu_use_of(run);
    hr_explain_null(section, "spinning_s", gpu->missing);
    hr_explain_null(section, "blocked_s", gpu->missing ? gpu->missing : hr_why_no_looks(run));
}

static void add_gpu(const struct hr_run_model *run, struct hr_document *document) {
    const struct hr_gpu_use *gpu = hr_gpu_use_of(run);
    unsigned flags = gpu->runtime ? HR_ESTIMATE : HR_ESTIMATE | HR_DETAIL;
    struct hr_section *record =
        hr_add_record(document, "gpu", "Waiting for a GPU",
                      "Time beneath its runtime. What the GPU itself does is not measured");
    HR_ADD_COLUMN(record, "runtime", gpu->runtime, "Runtime", HR_KIND_TEXT,
                  "The one with most time; none if the program was not seen to call any",
                  flags & HR_DETAIL);
    HR_ADD_COLUMN(record, "spinning_s", gpu->spinning_s, "Spinning", HR_KIND_SECONDS,
                  "On a CPU beneath it, summed over the program's threads", flags);
    HR_ADD_COLUMN(record, "blocked_s", if_looked(run, gpu->blocked_s), "Blocked", HR_KIND_SECONDS,
                  "Off the CPU beneath it, likewise", flags);
    HR_ADD_COLUMN(record, "share", if_looked(run, hr_gpu_share_of(run)), "Of the run",
                  HR_KIND_SHARE, "Both, on the thread that waits longest", flags | HR_BAR);
    explain_times(record, run);
    hr_explain_null(record, "share", gpu->missing ? gpu->missing : hr_why_no_looks(run));
    if (!gpu->runtime)
        hr_add_note(record, "No call of a GPU's runtime was seen.");
}

static const char *path_of(const struct hr_run_model *run, const struct hr_gpu_wait *wait,
                           struct hr_document *document) {
    g_autofree char *callers = hr_call_path_text(hr_call_tree_of(run), wait->caller.node);
    return hr_printed(document, "%s;%s", callers, wait->call);
}

static void add_gpu_waits(const struct hr_run_model *run, struct hr_document *document) {
    enum { TEXT_ROWS = 15 };
    const struct hr_gpu_use *gpu = hr_gpu_use_of(run);
    const struct hr_gpu_wait **waits = (void *)gpu->waits->rows->pdata;
    struct hr_section *table =
        hr_add_table(document, "gpu_waits", "Calls that wait for a GPU",
                     "By call path, summed over threads", gpu->waits->rows->len);
    table->data_only = table->row_count == 0;
    table->text_rows = TEXT_ROWS;
    HR_ADD_COLUMN(table, "call", waits[row]->call, "Call", HR_KIND_TEXT,
                  "The function through which the runtime was entered", 0);
    HR_ADD_COLUMN(table, "runtime", waits[row]->runtime, "Runtime", HR_KIND_TEXT,
                  "CUDA, HIP, OpenCL and so on", HR_DETAIL);
    HR_ADD_COLUMN(table, "time_s", waits[row]->time_s, "Time", HR_KIND_SECONDS,
                  "Spinning and blocked", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "spinning_s", waits[row]->spinning_s, "Spinning", HR_KIND_SECONDS,
                  "On a CPU", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "blocked_s", if_looked(run, waits[row]->blocked_s), "Blocked",
                  HR_KIND_SECONDS, "Off the CPU", HR_ESTIMATE);
    HR_ADD_COLUMN(table, "function", waits[row]->caller.user ? waits[row]->caller.user->name : NULL,
                  "Called from", HR_KIND_TEXT, "The nearest function in user code", 0);
    HR_ADD_FIELD(table, hr_function_id_field,
                 hr_function_id(hr_catalogue_of(run), waits[row]->caller.user));
    HR_ADD_COLUMN(table, "file", hr_known_text(waits[row]->caller.file), "File", HR_KIND_TEXT,
                  "Of that call", HR_DETAIL);
    HR_ADD_COLUMN(table, "line", hr_positive(waits[row]->caller.line), "Line", HR_KIND_ID,
                  "Of that call", 0);
    HR_ADD_COLUMN(table, "path", path_of(run, waits[row], document), "Path", HR_KIND_TEXT,
                  "Names joined by ;, from main or a thread's start routine", HR_OPTIONAL);
    explain_times(table, run);
}

void hr_view_unseen(const struct hr_run_model *run, struct hr_document *document) {
    add_children(run, document);
    add_gpu(run, document);
    add_gpu_waits(run, document);
}
