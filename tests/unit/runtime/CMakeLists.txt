# These parts of the runtime need libc alone, so they are tested in builds without the rest of it.
enable_language(ASM)
set(parts base/arch/switch_stack.S base/clock.c base/lock.c base/memory.c base/messages.c
          base/loader_lock.c base/module_list.c base/options.c base/own_stack.c
          base/own_work.c base/small_file.c
          base/own_descriptors.c
          base/arch/calls.c base/dynamic.c base/loader.c base/readable.c base/sanitizers.c
          base/option_values.c base/site_file.c
          base/scopes.c code/gpu_code.c
          code/eh_frame.c code/expression.c code/frame_rules.c code/modules.c code/search.c
          code/call_sites.c code/stack_view.c
          code/step.c code/walk.c threads/path.c threads/probe.c threads/record.c
          base/helper.c base/peek.c base/this_process.c
          code/code_ranges.c code/generated.c code/named_code.c code/perf_map.c
          code/python/code_object.c code/python/frames.c code/python/interpreter.c
          code/python/layout.c code/python/memo.c code/python/mixed_walk.c
          probes/paths/context_tree.c probes/paths/ring.c probes/sampler/sample_table.c
          probes/sampler/agreement.c probes/sampler/pacing.c probes/sampler/thinning.c
          probes/sampler/weights.c
          probes/registers/pool.c probes/system/file_table.c)
list(TRANSFORM parts PREPEND ${PROJECT_SOURCE_DIR}/runtime/)
add_library(hr_runtime_parts STATIC ${parts})
target_link_libraries(hr_runtime_parts PUBLIC runtime_format)

hr_unit_test(context_tree hr_runtime_parts)
hr_unit_test(file_table hr_runtime_parts)
hr_unit_test(instead_of_libm)
hr_unit_test(lock_step hr_runtime_parts)
hr_unit_test(options hr_runtime_parts)
hr_unit_test(record hr_runtime_parts)
hr_unit_test(register_pool hr_runtime_parts)
hr_unit_test(sample_table hr_runtime_parts)
hr_unit_test(site_file hr_runtime_parts)
hr_unit_test(thinning hr_runtime_parts)
hr_unit_test(walk hr_runtime_parts)
