# hr_layer(PATH [VARIANT NAME] [SOURCES FILE...] [USES PATH...] [LIBRARIES TARGET...])
#
# Declares a folder, with the subfolders that are no layers themselves, as a layer. Paths start at
# the top of the project. A layer may use only layers that are declared before it, so there can be
# no circle. It may include and call what it USES, and what those may use.
#
# Its SOURCES become a static library named after it, such as postproc_analysis_run. A shared
# library that needs all of a layer takes $<TARGET_OBJECTS:...> of that.
#
# A layer that is built several times, as for each MPI, has a VARIANT for each. The name goes at the
# end of its target's, and it uses the same variant of any layer that has one.
#
# PATH may also be one header, which is then a gate: its users reach what lies behind it only
# through that header. A gate brings no code along, so that a plugin gets no second copy of it.
function(hr_layer path)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" VARIANT "SOURCES;USES;LIBRARIES")
  string(JOIN _ target ${path} ${layer_VARIANT})
  string(MAKE_C_IDENTIFIER ${target} target)
  set(may_include ${path})
  set(may_call "")
  set(used_targets "")
  foreach(used ${layer_USES})
    string(MAKE_C_IDENTIFIER ${used} used_target)
    if(layer_VARIANT AND TARGET ${used_target}_${layer_VARIANT})
      string(APPEND used_target _${layer_VARIANT})
    elseif(NOT TARGET ${used_target})
      message(FATAL_ERROR "${path} uses ${used}, which is not declared before it")
    endif()
    get_target_property(includes ${used_target} HR_OFFERS_INCLUDES)
    get_target_property(calls ${used_target} HR_OFFERS_CALLS)
    list(APPEND may_include ${includes})
    list(APPEND may_call ${calls})
    list(APPEND used_targets ${used_target})
  endforeach()
  list(REMOVE_DUPLICATES may_include)
  list(REMOVE_DUPLICATES may_call)

  set(files ${PROJECT_SOURCE_DIR}/${path})
  foreach(source ${layer_SOURCES})
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(IS_PREFIX files ${source} is_inside)
    get_source_file_property(is_generated ${source} GENERATED)
    if(NOT is_inside AND NOT is_generated)
      message(FATAL_ERROR "${source} is outside ${path}, so its includes would go unchecked")
    endif()
  endforeach()
  set(offers ${path})
  if(IS_DIRECTORY ${files})
    file(GLOB_RECURSE files CONFIGURE_DEPENDS ${files}/*.[chS] ${files}/*.def ${files}/*.inc)
    set(offers ${may_include})
  else()
    set(used_targets "")
  endif()

  set(checker ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_includes.cmake)
  add_custom_command(
    OUTPUT ${target}.checked
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DLAYER=${path} "-DFILES=${files}"
            "-DALLOWED=${may_include}" "-DLAYERS=$<TARGET_PROPERTY:hr_layers,HR_PATHS>" -P ${checker}
    COMMAND ${CMAKE_COMMAND} -E touch ${target}.checked
    DEPENDS ${files} ${checker}
    COMMENT "Checking the includes of ${path}"
    VERBATIM)
  set_property(TARGET hr_layers APPEND PROPERTY HR_PATHS ${path})

  if(layer_SOURCES)
    add_library(${target} STATIC ${layer_SOURCES} ${target}.checked)
    target_link_libraries(${target} PUBLIC ${used_targets} ${layer_LIBRARIES})
    hr_link_alone(${target} ${may_call})
  else()
    add_library(${target} INTERFACE ${target}.checked)
    target_link_libraries(${target} INTERFACE ${used_targets} ${layer_LIBRARIES})
  endif()
  set_property(TARGET ${target} PROPERTY HR_OFFERS_INCLUDES ${offers})
  set_property(TARGET ${target} PROPERTY HR_OFFERS_CALLS ${target} ${may_call})
endfunction()

# Holds the list of all layers, which is whole only once every folder has been read.
add_library(hr_layers INTERFACE)

# A program links all layers together, and so would not notice a call that goes the wrong way. This
# links one layer with only what it uses. clang leaves a sanitizer's symbols undefined in a library.
function(hr_link_alone target)
  if(NOT HEADROOM_SANITIZE AND NOT HEADROOM_PLUGINS_ONLY)
    add_library(${target}_alone MODULE $<TARGET_OBJECTS:${target}>)
    target_link_libraries(${target}_alone PRIVATE ${target} ${ARGN})
    target_link_options(${target}_alone PRIVATE LINKER:-z,defs LINKER:--strip-all)
    set_target_properties(${target}_alone PROPERTIES LINKER_LANGUAGE C
                          LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()
endfunction()
