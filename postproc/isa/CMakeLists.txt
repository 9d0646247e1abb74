find_path(ZYDIS_INCLUDE_DIR Zydis/Disassembler.h REQUIRED) # That header came with Zydis 4.
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

target_sources(hr_postproc PRIVATE cpu.c mca.c x86/assembly.c x86/classify.c x86/decode.c
  x86/models.c)
target_include_directories(hr_postproc SYSTEM PRIVATE ${ZYDIS_INCLUDE_DIR})
target_link_libraries(hr_postproc PRIVATE ${ZYDIS_LIBRARY})
