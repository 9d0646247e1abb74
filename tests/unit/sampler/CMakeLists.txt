# These parts of the runtime need libc alone, so they are tested in builds without the rest of it.
enable_language(ASM)
set(parts core/clock.c core/memory.c core/messages.c core/options.c core/record.c core/small_file.c
          arch/switch_stack.S core/lock.c core/module_list.c core/own_stack.c
          sampler/modules.c sampler/sample_table.c sampler/unwind.c)
list(TRANSFORM parts PREPEND ${PROJECT_SOURCE_DIR}/runtime/)
add_library(hr_sampler_parts STATIC ${parts})
target_link_libraries(hr_sampler_parts PUBLIC hr_profile)

hr_unit_test(record hr_sampler_parts)
hr_unit_test(sample_table hr_sampler_parts)
