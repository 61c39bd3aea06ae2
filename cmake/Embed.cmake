# gf_embed_headers(TARGET NAME HEADER...) gives a target the C string NAME, which holds the headers
# less their #include lines. A change to any of them configures the build again.
# JavaScript modules likewise lose `import` and `export`, and so become one script: browsers load
# no modules from file: addresses.

function(gf_embed_headers target name)
  set(text "")
  foreach(header ${ARGN})
    file(READ ${PROJECT_SOURCE_DIR}/${header} part)
    string(APPEND text "${part}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${header})
  endforeach()
  string(REGEX REPLACE "\n#include [^\n]*" "" text "${text}")
  string(REGEX REPLACE "\nimport [^;]*;" "" text "${text}")
  string(REPLACE "\nexport " "\n" text "${text}")
  string(HEX "${text}" digits)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${digits}")
  file(CONFIGURE OUTPUT ${name}.c CONTENT "const char ${name}[] = {${bytes}0};\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
endfunction()
