target_sources(hr_postproc PRIVATE csv.c json.c lcov.c terminal.c text.c text_table.c)
add_subdirectory(html)
