/* Spools of format 1 hold only a fingerprint of their tables, so their descriptions are kept here,
 * in the form that description.h gives. They are stored data: never change them. */
#ifndef HR_FORMAT_PACK_FORMAT_1_H
#define HR_FORMAT_PACK_FORMAT_1_H

#include <stdint.h>

#define HR_FORMAT_1_FINGERPRINT UINT64_C(0x73fde92f490b2e1d)

/* clang-format off */
static const char *const hr_format_1_tables[] = {
    ("run 96 tool_version t1@0 kind t1@8 name t1@16 comment t1@24 command t1@32 output t1@40"
     " job t1@48 step t1@56 mpi_library t1@64 ranks i1@72 start_unix_s d1@80"
     " sample_period_s d1@88"),
    ("ranks 112 rank i1@0 pid i1@4 host t1@8 program t1@16 binding t1@24 window_s d1@32"
     " total_s d1@40 saved_unix_s d1@48 complete i1@56 ending t1@64 exit_status i1@72"
     " peak_memory_bytes l1@80 late_calls l1@88 late_s d1@96 own_cost_s d1@104"),
    ("threads 216 rank i1@0 thread i1@4 tid i1@8 role i1@12 team_member i1@16 lives l1@24"
     " start_module u1@32 start_offset u1@40 useful_s d1@48 mpi_s d1@56 mpi_idle_s d1@64"
     " omp_imbalance_s d1@72 omp_overhead_s d1@80 lock_s d1@88 idle_s d1@96 cpu_s d1@104"
     " runnable_s d1@112 voluntary_switches l1@120 involuntary_switches l1@128"
     " minor_faults l1@136 major_faults l1@144 read_bytes l1@152 written_bytes l1@160"
     " migrations l1@168 binding t1@176 last_state i1@184 last_call i1@188"
     " last_call_module u1@192 last_call_offset u1@200 last_state_s d1@208"),
    ("mpi_functions 24 function i1@0 name t1@8 kind t1@16"),
    ("mpi_sites 200 rank i1@0 thread i1@4 function i1@8 module u1@16 offset u1@24 calls l1@32"
     " time_s d1@40 transfer_s d1@48 bytes_sent l1@56 bytes_read l1@64 sizes l16@72"),
    ("traffic 32 rank i1@0 peer i1@4 messages l1@8 bytes l1@16 waited_s d1@24"),
    ("regions 96 rank i1@0 thread i1@4 module u1@8 offset u1@16 starts l1@24 wall_s d1@32"
     " useful_s d1@40 mpi_s d1@48 mpi_idle_s d1@56 omp_imbalance_s d1@64 omp_overhead_s d1@72"
     " lock_s d1@80 idle_s d1@88"),
    ("phases 96 rank i1@0 thread i1@4 name t1@8 entries l1@16 wall_s d1@24 transfer_s d1@32"
     " useful_s d1@40 mpi_s d1@48 mpi_idle_s d1@56 omp_imbalance_s d1@64 omp_overhead_s d1@72"
     " lock_s d1@80 idle_s d1@88"),
    ("timeline 48 rank i1@0 begin_s d1@8 width_s d1@16 useful_s d1@24 mpi_s d1@32"
     " thread_wait_s d1@40"),
    ("samples 96 rank i1@0 thread i1@4 state i1@8 folded i1@12 module u1@16 offset u1@24"
     " caller_module u1@32 caller_offset u1@40 samples l1@48 cpu_s d1@56 counts f8@64"),
    ("thread_pus 24 rank i1@0 thread i1@4 pu i1@8 cpu_s d1@16"),
    ("counters 24 counter i1@0 name t1@8 missing_because t1@16"),
    ("thread_counters 32 rank i1@0 thread i1@4 counter i1@8 total l1@16 useful d1@24"),
    ("calls 32 rank i1@0 module u1@8 offset u1@16 calls l1@24"),
    ("nodes 40 rank i1@0 host t1@8 machine u1@16 allowed t1@24 memory_bytes l1@32"),
    ("machines 120 machine u1@0 architecture t1@8 vendor t1@16 model_name t1@24 family i1@32"
     " model i1@36 stepping i1@40 vector_isa t1@48 l1d_bytes l1@56 l2_bytes l1@64"
     " l3_bytes l1@72 max_frequency_hz d1@80 frequency_driver t1@88 frequency_governor t1@96"
     " huge_pages t1@104 os t1@112"),
    ("pus 24 machine u1@0 pu i1@8 core i1@12 numa i1@16 socket i1@20"),
    ("settings 16 name t1@0 value t1@8"),
    ("notes 16 topic t1@0 text t1@8"),
    ("modules 56 module u1@0 path t1@8 build_id t1@16 is_program i1@24 file_bytes l1@32"
     " file_time_ns l1@40 code_bytes l1@48"),
    ("locations 40 module u1@0 offset u1@8 function i1@16 line i1@20 file t1@24 sampled i1@32"),
    ("functions 72 module u1@0 offset u1@8 size_bytes l1@16 symbol t1@24 name t1@32"
     " parent t1@40 file t1@48 line i1@56 source i1@60 code_start l1@64"),
    ("sources 24 module u1@0 file t1@8 producer t1@16"),
    ("code 1 byte b1@0"),
    ("code_lines 32 module u1@0 offset u1@8 line i1@16 file t1@24"),
    ("code_tables 32 module u1@0 offset u1@8 entry i1@16 target u1@24"),
    ("executions 48 module u1@0 offset u1@8 size_bytes l1@16 times l1@24 instructions l1@32"
     " flops l1@40"),
    ("jumps 32 module u1@0 offset u1@8 target u1@16 times l1@24"),
    ("line_counts 24 file t1@0 line i1@8 times l1@16"),
};
/* clang-format on */

#endif
