install(FILES modulefile DESTINATION share/headroom/modulefiles/headroom RENAME ${PROJECT_VERSION})
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/headroom OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/headroom)

# `cpack` in the build folder makes a Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME headroom)
set(CPACK_PACKAGE_CONTACT "The Headroom project")
set(CPACK_PACKAGE_DESCRIPTION
    "Headroom profiles one run of an unmodified program, and ranks what to change
by its predicted speedup.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "llvm, valgrind")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, environment-modules, hdf5-tools")
include(CPack)
