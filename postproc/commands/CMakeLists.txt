# Options, and one file for each command.
hr_layer(postproc/commands
  USES postproc/views postproc/render postproc/launch postproc/survey
  SOURCES arguments.c compare.c count.c doctor.c headline.c jobs.c output.c recover.c report.c run.c
          scaling.c sets.c sweep.c tune.c)

add_executable(headroom main.c)
target_link_libraries(headroom PRIVATE postproc_commands)
install(TARGETS headroom DESTINATION bin)
add_subdirectory(manual)
