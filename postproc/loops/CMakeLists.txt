find_path(ZYDIS_INCLUDE_DIR Zydis/Disassembler.h REQUIRED) # That header came with Zydis 4.
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

target_sources(hr_postproc PRIVATE body.c cost.c flow.c loops.c mca.c metrics.c nest.c paths.c
               profiles.c recurrences.c strides.c study.c view.c what_if.c
               x86/assembly.c x86/classify.c x86/decode.c x86/models.c)
target_include_directories(hr_postproc SYSTEM PRIVATE ${ZYDIS_INCLUDE_DIR})
target_link_libraries(hr_postproc PRIVATE ${ZYDIS_LIBRARY})
