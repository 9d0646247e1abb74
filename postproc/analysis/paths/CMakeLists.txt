# Call paths: the tree by function, inclusive times, and what each function is worth.
hr_layer(postproc/analysis/paths
  USES postproc/analysis/code
  SOURCES branches.c call_tree.c callees.c descent.c entry.c extra_time.c gpu.c inclusive.c
          items.c lookup.c names.c order.c site_callers.c spent.c teams.c times.c user_lines.c
          worth.c)
