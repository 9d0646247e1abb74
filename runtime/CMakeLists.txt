pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.3)
pkg_check_modules(PAPI REQUIRED IMPORTED_TARGET papi)

function(hr_soname library result)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "SONAME +([^\n]+)" line "${headers}")
  set(${result} ${CMAKE_MATCH_1} PARENT_SCOPE)
endfunction()

# What needs a library other than libc is a plugin, loaded only where it is used.
function(hr_plugin target name)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE hr_profile Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEADROOM_PRIVATE_DIR})
  install(TARGETS ${target} DESTINATION ${HEADROOM_PRIVATE_DIR})
endfunction()

set(choosing_counters counters/choice.c counters/descriptors.c counters/generic_events.c
                      counters/group.c counters/translation.c)

add_library(preload SHARED
  arch/switch_stack.S
  calls/call_counts.c
  core/clock.c core/loader.c core/lock.c core/memory.c core/messages.c core/options.c core/places.c
  core/record.c core/slots.c core/small_file.c core/own_stack.c core/thread_start.c
  core/dynamic.c core/escapes.c core/module_list.c core/sanitizers.c core/weak_references.c
  counters/counters.c ${choosing_counters}
  life/exec.c life/exit.c life/handlers.c life/helper.c life/launch.c life/life.c life/marked.c life/naming.c life/output.c life/process.c
  life/namespaces.c life/roll_call.c life/service.c life/signals.c life/snapshot.c life/timeline.c life/window.c
  machine/usage.c
  phases/phases.c
  sampler/modules.c sampler/sample_table.c sampler/sampler.c sampler/static_libgomp.c
  sampler/signal_stack.c sampler/unwind.c)
set_target_properties(preload PROPERTIES OUTPUT_NAME headroom)
target_link_libraries(preload PRIVATE hr_profile Threads::Threads rt ${CMAKE_DL_LIBS})
# Binding at load keeps the loader out of signal handlers.
target_link_options(preload PRIVATE LINKER:-z,now LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/core/versions.map)
target_link_options(preload PRIVATE LINKER:--version-script=${versions})
set_target_properties(preload PROPERTIES LINK_DEPENDS ${versions})
install(TARGETS preload DESTINATION lib)
foreach(file headroom.h headroom.f90)
  configure_file(phases/${file} ${PROJECT_BINARY_DIR}/include/${file} COPYONLY)
  install(FILES phases/${file} DESTINATION include)
endforeach()

hr_plugin(counters_plugin counters counters/papi_plugin.c counters/weights.c)
target_link_libraries(counters_plugin PRIVATE PkgConfig::PAPI)
hr_plugin(topology_plugin topology machine/topology.c)
target_link_libraries(topology_plugin PRIVATE preload)

function(hr_private_program target)
  add_executable(${target} core/private_program.c ${ARGN})
  target_link_libraries(${target} PRIVATE hr_profile Threads::Threads rt ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEADROOM_PRIVATE_DIR})
  install(TARGETS ${target} DESTINATION ${HEADROOM_PRIVATE_DIR})
endfunction()

hr_private_program(headroom-probe probe/probe.c core/clock.c core/options.c core/small_file.c
                   machine/topology.c ${choosing_counters})
hr_private_program(headroom-topology machine/hwloc_helper.c core/small_file.c)
target_link_libraries(headroom-topology PRIVATE PkgConfig::HWLOC)
hr_private_program(headroom-translate counters/translator.c)
# PAPI must find its `syscall`.
set_target_properties(headroom-translate PROPERTIES ENABLE_EXPORTS ON)

add_subdirectory(writer)
