set(page ${CMAKE_CURRENT_SOURCE_DIR}/page)
set(styles ${page}/theme.css ${page}/layout.css ${page}/tables.css ${page}/pictures.css
           ${page}/print.css)
# main.js starts the work, so it comes last.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS ${page}/*.js)
list(REMOVE_ITEM scripts ${page}/main.js)
list(APPEND scripts ${page}/main.js)

add_custom_command(
  OUTPUT assets.c
  COMMAND ${CMAKE_COMMAND} -DTEMPLATE=${page}/template.html "-DSTYLES=${styles}"
          "-DSCRIPTS=${scripts}" -DOUTPUT=assets.c -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${page}/template.html ${styles} ${scripts}
  VERBATIM)

add_library(hr_html_assets OBJECT assets.c)

target_sources(hr_postproc PRIVATE bands.c data.c html.c thin.c $<TARGET_OBJECTS:hr_html_assets>)
