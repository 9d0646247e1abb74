find_path(ZYDIS_INCLUDE_DIR Zydis/Disassembler.h REQUIRED) # That header came with Zydis 4.
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
add_library(hr_zydis INTERFACE)
target_include_directories(hr_zydis SYSTEM INTERFACE ${ZYDIS_INCLUDE_DIR})
target_link_libraries(hr_zydis INTERFACE ${ZYDIS_LIBRARY})

# Decoding, the names of CPUs, and their timing models.
hr_layer(postproc/isa
  USES postproc/util
  LIBRARIES hr_zydis PkgConfig::JANSSON
  SOURCES cpu.c mca.c x86/assembly.c x86/benchmarks.c x86/classify.c x86/decode.c x86/models.c)
