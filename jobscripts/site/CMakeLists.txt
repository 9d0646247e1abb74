install(FILES modulefile DESTINATION share/headroom/modulefiles/headroom RENAME ${PROJECT_VERSION})
install(FILES headroom.conf DESTINATION share/headroom/site)
install(PROGRAMS task-prolog DESTINATION share/headroom/site)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/headroom OPTIONAL)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/headroom)

# For the prolog: a libheadroom.so for each value of the loader's $PLATFORM. That for 32-bit programs
# is empty, and only keeps the loader from complaining.
set(platforms ${CMAKE_CURRENT_BINARY_DIR}/platforms)
file(MAKE_DIRECTORY ${platforms}/i586 ${platforms}/i686)
execute_process(COMMAND ${CMAKE_C_COMPILER} -m32 -nostdlib -shared -x c /dev/null
                        -o ${platforms}/i686/libheadroom.so
                RESULT_VARIABLE lacks_32_bits ERROR_QUIET)
if(HEADROOM_RUNTIME AND NOT lacks_32_bits)
  file(CREATE_LINK ../i686/libheadroom.so ${platforms}/i586/libheadroom.so SYMBOLIC)
  foreach(platform x86_64 haswell xeon_phi)
    file(MAKE_DIRECTORY ${platforms}/${platform})
    file(CREATE_LINK ../../../libheadroom.so ${platforms}/${platform}/libheadroom.so SYMBOLIC)
  endforeach()
  # For a shell on the way that has taken $PLATFORM for a variable.
  file(CREATE_LINK ../../libheadroom.so ${platforms}/libheadroom.so SYMBOLIC)
  install(DIRECTORY ${platforms} DESTINATION ${HEADROOM_PRIVATE_DIR})
endif()
