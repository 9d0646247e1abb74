# cmake -DTEMPLATE=FILE -DSTYLES=FILES -DSCRIPTS=FILES -DOUTPUT=FILE -P embed.cmake
# Writes the C file that defines the strings of assets.h.

function(read_all variable)
  set(all "")
  foreach(file ${ARGN})
    file(READ ${file} text)
    string(APPEND all "\n${text}")
  endforeach()
  set(${variable} "${all}" PARENT_SCOPE)
endfunction()

function(define name text)
  string(HEX "${text}" digits)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${digits}")
  file(APPEND ${OUTPUT} "const char hr_html_${name}[] = {${bytes}0};\n")
endfunction()

file(READ ${TEMPLATE} template)
read_all(style ${STYLES})
read_all(script ${SCRIPTS})
# The modules become one, so no two of them may have the same top-level name.
string(REGEX REPLACE "\nimport [^;]*;" "" script "${script}")
string(REPLACE "\nexport " "\n" script "${script}")

file(WRITE ${OUTPUT} "#include \"postproc/render/html/assets.h\"\n")
define(template "${template}")
define(style "${style}")
define(script "${script}")
