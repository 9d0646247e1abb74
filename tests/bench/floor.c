/* The least that any profiler of this kind can cost: two readings of the cycle counter and a sum
 * around each event. */
#include <mpi.h>
#include <omp-tools.h>
#include <stdint.h>

static _Thread_local __attribute__((tls_model("initial-exec"))) volatile uint64_t sum;

#define TIMED(call)                                                                                \
    uint64_t start = __builtin_ia32_rdtsc();                                                       \
    int result = call;                                                                             \
    sum += __builtin_ia32_rdtsc() - start;                                                         \
    return result

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
    TIMED(PMPI_Send(buffer, count, type, to, tag, comm));
}

int MPI_Recv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
             MPI_Status *status) {
    TIMED(PMPI_Recv(buffer, count, type, from, tag, comm, status));
}

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
    TIMED(PMPI_Allreduce(in, out, count, type, op, comm));
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
    TIMED(PMPI_Test(request, flag, status));
}

/* Serves for every callback, as it reads no argument. */
static void on_event(void) { sum += __builtin_ia32_rdtsc(); }

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *tool) {
    (void)device, (void)tool;
    ompt_set_callback_t set_callback = (ompt_set_callback_t)lookup("ompt_set_callback");
    set_callback(ompt_callback_parallel_begin, on_event);
    set_callback(ompt_callback_parallel_end, on_event);
    set_callback(ompt_callback_implicit_task, on_event);
    set_callback(ompt_callback_sync_region_wait, on_event);
    return 1;
}

static void finalize(ompt_data_t *tool) { (void)tool; }

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
    (void)version, (void)runtime;
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    return &tool;
}
