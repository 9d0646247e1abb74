# Programs in lib/headroom/, which keep PAPI and hwloc out of the process that is measured.
hr_layer(runtime/programs USES runtime/process)
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.3)
pkg_check_modules(PAPI REQUIRED IMPORTED_TARGET papi)

function(hr_private_program target)
  add_executable(${target} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/private_program.c ${ARGN})
  target_link_libraries(${target} PRIVATE runtime_base)
  set_target_properties(${target} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEADROOM_PRIVATE_DIR})
  install(TARGETS ${target} DESTINATION ${HEADROOM_PRIVATE_DIR})
endfunction()

# Not the whole layers, whose wrappers would stand in front of this program's C library.
set(tried choice.c components.c descriptors.c generic_events.c group.c precisions.c seccomp.c
          translation.c)
list(TRANSFORM tried PREPEND ../probes/counters/)
hr_private_program(headroom-probe doctor.c ../process/topology.c ../probes/sampler/free_clock.c
                   doctor_settings.c ${tried})

hr_private_program(headroom-peek peek_trial.c)

hr_private_program(headroom-topology topology.c)
target_link_libraries(headroom-topology PRIVATE PkgConfig::HWLOC)

hr_private_program(headroom-translate translator.c)
# PAPI must find its `syscall`.
set_target_properties(headroom-translate PROPERTIES ENABLE_EXPORTS ON)
hr_plugin(counters_plugin counters papi_components.c papi_plugin.c weights.c)
target_link_libraries(counters_plugin PRIVATE PkgConfig::PAPI)
