# The module finds bin/headroom from its own place, so this must be three folders deep.
set(HEADROOM_PYTHON_DIR lib/python3/dist-packages CACHE STRING
    "Where the Python module goes, such as lib/python3.12/site-packages")
if(NOT HEADROOM_PYTHON_DIR MATCHES "^[^/.]+/[^/]+/[^/]+$")
  message(FATAL_ERROR "HEADROOM_PYTHON_DIR must be three folders below the prefix, as "
                      "lib/python3.12/site-packages is, and not ${HEADROOM_PYTHON_DIR}")
endif()

foreach(file __init__.py _command.py _tables.py py.typed)
  configure_file(headroom/${file} ${PROJECT_BINARY_DIR}/${HEADROOM_PYTHON_DIR}/headroom/${file}
                 COPYONLY)
  install(FILES headroom/${file} DESTINATION ${HEADROOM_PYTHON_DIR}/headroom)
endforeach()
install(PROGRAMS plot_sweep.py DESTINATION share/headroom/examples)
