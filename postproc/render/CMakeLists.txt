set(page ${CMAKE_CURRENT_SOURCE_DIR}/html/page)
set(styles ${page}/theme.css ${page}/layout.css ${page}/tables.css ${page}/pictures.css
           ${page}/flames.css ${page}/listing.css ${page}/print.css)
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

pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET GLOBAL libprotobuf-c)
find_program(PROTOC_C NAMES protoc-c protoc REQUIRED) # protobuf-c 1.5 has only a plugin for protoc.
add_custom_command(
  OUTPUT pprof.pb-c.c pprof.pb-c.h
  COMMAND ${PROTOC_C} --proto_path=${CMAKE_CURRENT_SOURCE_DIR}/exports --c_out=. pprof.proto
  DEPENDS exports/pprof.proto
  VERBATIM)

# Writes a document in each format.
hr_layer(postproc/render
  USES postproc/document
  LIBRARIES PkgConfig::JANSSON PkgConfig::PROTOBUF_C PkgConfig::ZLIB
  SOURCES csv.c formats.c exports/folded.c exports/lcov.c exports/pprof.c exports/speedscope.c
          exports/stacks.c html/bands.c html/data.c html/html.c json/json.c json/thin.c
          json/typed.c text/listing.c text/screen.c text/section.c text/shorten.c text/table.c
          text/terminal.c text/text.c)
target_sources(postproc_render PRIVATE html_assets.c pprof.pb-c.c)
target_include_directories(postproc_render PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
