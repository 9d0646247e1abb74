set(page ${CMAKE_CURRENT_SOURCE_DIR}/html/page)
set(styles ${page}/theme.css ${page}/layout.css ${page}/tables.css ${page}/pictures.css
           ${page}/print.css)
# main.js starts the work, so it comes last.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS ${page}/*.js)
list(REMOVE_ITEM scripts ${page}/main.js)
list(APPEND scripts ${page}/main.js)

add_custom_command(
  OUTPUT html_assets.c
  COMMAND ${CMAKE_COMMAND} -DTEMPLATE=${page}/template.html "-DSTYLES=${styles}"
          "-DSCRIPTS=${scripts}" -DOUTPUT=html_assets.c -P ${CMAKE_CURRENT_SOURCE_DIR}/html/embed.cmake
  DEPENDS html/embed.cmake ${page}/template.html ${styles} ${scripts}
  VERBATIM)

# Writes a document in each format.
hr_layer(postproc/render
  USES postproc/document
  LIBRARIES PkgConfig::JANSSON
  SOURCES csv.c formats.c lcov.c html/bands.c html/data.c html/html.c html/thin.c json/json.c
          text/listing.c text/table.c text/terminal.c text/text.c)
target_sources(postproc_render PRIVATE html_assets.c)
