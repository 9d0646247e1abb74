install(FILES modulefile DESTINATION share/headroom/modulefiles/headroom RENAME ${PROJECT_VERSION})
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/headroom OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/headroom)
