# Takes the place of runtime_format's heap_malloc.c in all that is loaded into a measured program.
add_library(mapped_heap OBJECT format/heap_mapped.c)

# What needs a library other than libc is a plugin, loaded only where it is used.
# `path` starts in the private folder, and lacks ".so".
function(hr_plugin target path)
  cmake_parse_arguments(PARSE_ARGV 2 plugin "" COMPONENT "")
  if(NOT plugin_COMPONENT)
    set(plugin_COMPONENT ${CMAKE_INSTALL_DEFAULT_COMPONENT_NAME})
  endif()
  add_library(${target} MODULE ${plugin_UNPARSED_ARGUMENTS} $<TARGET_OBJECTS:mapped_heap>)
  target_link_libraries(${target} PRIVATE runtime_format Threads::Threads ${CMAKE_DL_LIBS})
  get_filename_component(name ${path} NAME)
  get_filename_component(folder ${HEADROOM_PRIVATE_DIR}/${path} DIRECTORY)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${target} DESTINATION ${folder} COMPONENT ${plugin_COMPONENT})
endfunction()

# libheadroom.so. omp/ and pmpi/ add their layers to it.
add_library(preload SHARED $<TARGET_OBJECTS:mapped_heap>)
set_target_properties(preload PROPERTIES OUTPUT_NAME headroom)
target_link_libraries(preload PRIVATE runtime_format Threads::Threads rt ${CMAKE_DL_LIBS})
# Binding at load keeps the loader out of signal handlers.
target_link_options(preload PRIVATE LINKER:-z,now LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
# Small variables then lie together, apart from the large tables, and a start touches few pages.
add_compile_options(-fdata-sections)
target_link_options(preload PRIVATE LINKER:--sort-section=alignment)
set(versions ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
target_link_options(preload PRIVATE LINKER:--version-script=${versions})
set_target_properties(preload PROPERTIES LINK_DEPENDS ${versions})
install(TARGETS preload DESTINATION lib)

# The code that every process runs is linked first, so that it lies on few pages. Constructors run in
# the order of linking, so the layers keep theirs.
string(JOIN "|" run_by_all
       dynamic loader lock memory messages module_list mpi_exports option_values options own_stack
       sanitizers scopes site_file small_file this_process weak_references own_time probe sample_signal
       slots stage closing description exit probes regions_ahead run_command sealed_exit serial start)
foreach(layer base threads process)
  target_sources(preload PRIVATE
                 "$<FILTER:$<TARGET_OBJECTS:runtime_${layer}>,INCLUDE,/(${run_by_all})\\.c\\.o$>")
endforeach()
target_sources(preload PRIVATE
  "$<FILTER:$<TARGET_OBJECTS:runtime_code>,INCLUDE,/modules\\.c\\.o$>"
  "$<FILTER:$<TARGET_OBJECTS:omp>,INCLUDE,/(libraries|ompt|pthread_waits)\\.c\\.o$>"
  "$<FILTER:$<TARGET_OBJECTS:pmpi_dispatch>,INCLUDE,/own_handle.*\\.o$>")

# The layers, from the bottom up. Each says in its own CMakeLists.txt what it uses.
foreach(layer base code threads probes process)
  add_subdirectory(${layer})
  target_sources(preload PRIVATE $<TARGET_OBJECTS:runtime_${layer}>)
endforeach()
hr_layer(runtime/api.h USES runtime/process)
if(NOT HEADROOM_PLUGINS_ONLY)
  add_subdirectory(programs)
endif()
