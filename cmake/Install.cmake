# What `cmake --install` puts where. No installed file names the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)
set(generated ${PROJECT_BINARY_DIR}/generated)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/gpufilter)

install(TARGETS gpufilter)
install(TARGETS gf_shared EXPORT gpufilter INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/gpufilter.h TYPE INCLUDE)
foreach(module gf_opencv gf_openexr gf_heif)
  if(TARGET ${module})
    install(TARGETS ${module} DESTINATION ${CMAKE_INSTALL_LIBDIR}/gpufilter)
  endif()
endforeach()
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples sample_images TYPE DOC)

install(EXPORT gpufilter NAMESPACE gpufilter:: FILE gpufilter-config.cmake
        DESTINATION ${package_directory})
write_basic_package_version_file(${generated}/gpufilter-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/gpufilter-config-version.cmake DESTINATION ${package_directory})

file(RELATIVE_PATH headers_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/gpufilter.pc.in ${generated}/gpufilter.pc @ONLY)
install(FILES ${generated}/gpufilter.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# gf_install_output(FILE DESTINATION ARGUMENT...) installs what the program prints.
function(gf_install_output file destination)
  add_custom_command(OUTPUT ${generated}/${file} DEPENDS gpufilter
                     COMMAND gpufilter ${ARGN} > ${generated}/${file})
  target_sources(generated_files PRIVATE ${generated}/${file})
  install(FILES ${generated}/${file} DESTINATION ${destination})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_target(generated_files ALL)
  set(data ${CMAKE_INSTALL_DATADIR})
  gf_install_output(gpufilter.1 ${CMAKE_INSTALL_MANDIR}/man1 manual)
  gf_install_output(gpufilter ${data}/bash-completion/completions completions bash)
  gf_install_output(gpufilter.fish ${data}/fish/vendor_completions.d completions fish)
  # Debian's zsh looks in site-functions only under /usr/local.
  gf_install_output(_gpufilter ${data}/zsh/site-functions completions zsh)
  if(EXISTS /etc/debian_version)
    install(FILES ${generated}/_gpufilter DESTINATION ${data}/zsh/vendor-completions)
  endif()
endif()
