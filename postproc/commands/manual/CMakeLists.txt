# Both read the command's own --help: the man page when it is built, the completion when it is used.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(
    OUTPUT headroom.1
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make-man-page $<TARGET_FILE:headroom> headroom.1
    DEPENDS headroom make-man-page help.awk headroom.1.in
    VERBATIM)
  add_custom_target(man-page ALL DEPENDS headroom.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/headroom.1 DESTINATION share/man/man1)
endif()
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME headroom)
