# The program's code: its modules, the unwinder, and tables by address.
hr_layer(runtime/code
  USES runtime/base
  SOURCES modules.c places.c static_libgomp.c
          eh_frame.c expression.c frame_rules.c search.c step.c walk.c)
