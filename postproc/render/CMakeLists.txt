target_sources(hr_postproc PRIVATE csv.c json.c terminal.c text.c text_table.c)
