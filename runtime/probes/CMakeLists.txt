# One probe for each kind of measurement.
hr_layer(runtime/probes
  USES runtime/threads
  SOURCES call_counts.c timeline.c usage.c
          counters/choice.c counters/counters.c counters/descriptors.c counters/generic_events.c
          counters/components.c counters/group.c counters/precisions.c counters/seccomp.c counters/translation.c
          children.c descendants.c grandchildren.c quota.c sampler/useful_cpu.c
          paths/context_tree.c paths/paths.c paths/ring.c
          code_names.c
          memory/limit.c memory/memory.c memory/repeats.c
          phases/phases.c
          registers/frame.c registers/pool.c registers/registers.c
          system/blocked.c system/file_table.c system/files.c system/hidden_waits.c system/look.c
          system/pace.c system/system_calls.c
          own_cost.c unseen/calls.c unseen/threads.c unseen/work.c
          sampler/agreement.c sampler/check_schedule.c sampler/free_clock.c sampler/lock_step.c
          sampler/pacing.c sampler/thinning.c sampler/weights.c
          sampler/activity.c sampler/sample_table.c sampler/sampler.c)

foreach(file headroom.h headroom.f90)
  configure_file(phases/${file} ${PROJECT_BINARY_DIR}/include/${file} COPYONLY)
  install(FILES phases/${file} DESTINATION include)
endforeach()
