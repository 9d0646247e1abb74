# The command as -DHEADROOM_LOOPS=OFF builds it, for test_without_loops.py, at the cost of one link.
# The stand-in comes before the libraries, so the linker takes nothing from those that it replaces.
add_executable(headroom-without-loops ${PROJECT_SOURCE_DIR}/postproc/commands/main.c
                                      ${PROJECT_SOURCE_DIR}/postproc/isa/x86/undecoded.c)
target_link_libraries(headroom-without-loops PRIVATE postproc_commands)
