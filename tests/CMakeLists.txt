pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# hr_unit_test(NAME LIBRARY...) builds test_NAME.c of the current folder and registers it with ctest.
function(hr_unit_test name)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE PkgConfig::CMOCKA m ${ARGN})
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

file(GLOB_RECURSE areas CONFIGURE_DEPENDS unit/CMakeLists.txt)
foreach(area ${areas})
  get_filename_component(folder ${area} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
