# In the build folder, `cpack` makes a Debian package, and `cpack -G TGZ` an archive that brings its
# libraries along.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME headroom)
set(CPACK_PACKAGE_FILE_NAME headroom-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Headroom project")
set(CPACK_PACKAGE_DESCRIPTION
    "Headroom profiles one run of an unmodified program, and ranks what to change
by its predicted speedup.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/libraries.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "llvm, valgrind")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "bash-completion, environment-modules, hdf5-tools, python3-matplotlib, python3-pandas")
include(CPack)

# A compute node's PATH seldom has llvm-mca, so a package links to the one that it comes with.
set(HEADROOM_LLVM_MCA "" CACHE FILEPATH "An llvm-mca to use where the PATH has none")
if(HEADROOM_LLVM_MCA)
  if(NOT IS_ABSOLUTE "${HEADROOM_LLVM_MCA}" OR NOT EXISTS "${HEADROOM_LLVM_MCA}")
    message(FATAL_ERROR "HEADROOM_LLVM_MCA must be the full path of a program")
  endif()
  file(CREATE_LINK ${HEADROOM_LLVM_MCA} ${CMAKE_CURRENT_BINARY_DIR}/llvm-mca SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/llvm-mca DESTINATION ${HEADROOM_PRIVATE_DIR})
endif()
