# The processor, the clock, locks, memory, messages, settings and the loader.
hr_layer(runtime/base
  USES runtime/format
  LIBRARIES Threads::Threads rt ${CMAKE_DL_LIBS}
  SOURCES arch/calls.c arch/instead_of_libm.c arch/kernel_entries.c arch/switch_stack.S cgroup.c
          clock.c dynamic.c handlers.c helper.c loader.c lock.c memory.c
          messages.c module_list.c option_values.c options.c own_descriptors.c own_stack.c
          own_work.c sanitizers.c scopes.c site_file.c small_file.c peek.c
          readable.c references.c this_process.c weak_references.c
          loader_lock.c mpi_exports.c)
