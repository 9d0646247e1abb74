# The program's code: its modules, the unwinder, and tables by address.
hr_layer(runtime/code
  USES runtime/base
  SOURCES constants.c gpu_code.c modules.c mpi_code.c places.c static_libgomp.c
          code_ranges.c generated.c named_code.c perf_map.c
          python/call_site.c python/code_object.c python/frames.c python/interpreter.c
          python/layout.c python/memo.c python/mixed_walk.c
          call_sites.c eh_frame.c expression.c frame_rules.c search.c stack_view.c step.c walk.c)

if(NOT HEADROOM_PLUGINS_ONLY)
  find_path(DWARF_INCLUDE_DIR dwarf.h REQUIRED) # From elfutils, for its constants alone.
  target_include_directories(runtime_code SYSTEM PRIVATE ${DWARF_INCLUDE_DIR})
endif()
