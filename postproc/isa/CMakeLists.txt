option(HEADROOM_LOOPS "Analyse loops and count instructions, which needs Zydis 4" ON)

add_library(hr_zydis INTERFACE)
set(decoder x86/undecoded.c)
if(HEADROOM_LOOPS)
  find_path(ZYDIS_INCLUDE_DIR Zydis/Disassembler.h) # That header came with Zydis 4.
  find_library(ZYDIS_LIBRARY Zydis)
  if(NOT ZYDIS_INCLUDE_DIR OR NOT ZYDIS_LIBRARY)
    message(FATAL_ERROR "Loop analysis needs Zydis 4. Name its prefix in CMAKE_PREFIX_PATH, or "
                        "build without that analysis: -DHEADROOM_LOOPS=OFF")
  endif()
  target_include_directories(hr_zydis SYSTEM INTERFACE ${ZYDIS_INCLUDE_DIR})
  target_link_libraries(hr_zydis INTERFACE ${ZYDIS_LIBRARY})
  set(decoder x86/assembly.c x86/classify.c x86/decode.c)
elseif(HEADROOM_TESTS)
  message(FATAL_ERROR "HEADROOM_TESTS needs HEADROOM_LOOPS")
endif()

# Decoding, the names of CPUs, and their timing models.
hr_layer(postproc/isa
  USES postproc/util
  LIBRARIES hr_zydis PkgConfig::JANSSON
  SOURCES cpu.c mca.c mca_memo.c x86/benchmarks.c x86/models.c x86/names.c ${decoder})
