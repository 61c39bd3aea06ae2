# `cpack` in the build directory makes a .deb for the release of Debian or Ubuntu that it runs on.

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The gpufilter maintainers" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "A command-line tool and a C library that filter, convert and compare images.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# For packages that link the library. CPack's own way warns that a module has no soname.
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/generated/shlibs)
file(CONFIGURE OUTPUT ${CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA}
     CONTENT "libgpufilter 1 gpufilter (>= ${PROJECT_VERSION})\n")

# dpkg-shlibdeps finds what is linked, to the modules too, but not what io/library.h loads.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
find_package(TIFF QUIET)
set(libtiff libtiff6)
if(TIFF_VERSION_STRING AND TIFF_VERSION_STRING VERSION_LESS 4.5)
  set(libtiff libtiff5)
endif()
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "${libtiff}, libgif7, libwebp7, libwebpdemux2, libwebpmux3, liblcms2-2, libcjson1, libexpat1, libturbojpeg0 | libturbojpeg, libpangocairo-1.0-0, fonts-dejavu-core | fonts-noto-core | fonts-liberation")

include(CPack)
