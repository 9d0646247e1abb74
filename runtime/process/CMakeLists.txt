# The start and end of a process, the window, snapshots, our own thread and the output.
hr_layer(runtime/process
  USES runtime/probes
  SOURCES closing.c deep_binding.c deep_binding_entry.S
          description.c disk.c exec.c exit.c folders.c launch.c namespaces.c naming.c
          output.c probes.c regions_ahead.c run_command.c saving.c serial.c
          sealed_exit.c service.c signals.c snapshot.c snapshot_room.c start.c thread_role.c thread_start.c topology.c
          unloading.c window.c)
