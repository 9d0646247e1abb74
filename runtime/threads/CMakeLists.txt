# Each thread's record and slot, the stage of the measurement, and the list of probes.
hr_layer(runtime/threads
  USES runtime/code
  SOURCES escapes.c own_time.c path.c probe.c record.c sample_signal.c signal_stack.c slots.c
          stage.c)
