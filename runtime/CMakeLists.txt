# Takes the place of runtime_format's heap_malloc.c in all that is loaded into a measured program.
add_library(mapped_heap OBJECT format/heap_mapped.c)

# What needs a library other than libc is a plugin, loaded only where it is used.
function(hr_plugin target name)
  add_library(${target} MODULE ${ARGN} $<TARGET_OBJECTS:mapped_heap>)
  target_link_libraries(${target} PRIVATE runtime_format Threads::Threads ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${HEADROOM_PRIVATE_DIR})
  install(TARGETS ${target} DESTINATION ${HEADROOM_PRIVATE_DIR})
endfunction()

# libheadroom.so. omp/ and pmpi/ add their layers to it.
add_library(preload SHARED $<TARGET_OBJECTS:mapped_heap>)
set_target_properties(preload PROPERTIES OUTPUT_NAME headroom)
target_link_libraries(preload PRIVATE runtime_format Threads::Threads rt ${CMAKE_DL_LIBS})
# Binding at load keeps the loader out of signal handlers.
target_link_options(preload PRIVATE LINKER:-z,now LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
target_link_options(preload PRIVATE LINKER:--version-script=${versions})
set_target_properties(preload PROPERTIES LINK_DEPENDS ${versions})
install(TARGETS preload DESTINATION lib)

# The layers, from the bottom up. Each says in its own CMakeLists.txt what it uses.
foreach(layer base code threads probes process)
  add_subdirectory(${layer})
  target_sources(preload PRIVATE $<TARGET_OBJECTS:runtime_${layer}>)
endforeach()
hr_layer(runtime/api.h USES runtime/process)
add_subdirectory(programs)
