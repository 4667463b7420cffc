# Install rules, the CMake and pkg-config descriptions, and CPack. No installed file names the
# prefix, so it can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/isograd)
set(pkgconfig_directory ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pkgconfig_to_include
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

# Each component has a file of targets to itself, so that a user finds only what it needs.
function(isograd_install_library component target requires)
  install(TARGETS ${target} EXPORT ${component} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${component} NAMESPACE isograd:: FILE isograd_${component}.cmake
          DESTINATION ${package_directory})
  string(REPLACE "_" "-" module ${target})
  configure_file(cmake/isograd.pc.in ${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${module}.pc DESTINATION ${pkgconfig_directory})
endfunction()

if(TARGET isograd_io)
  # The installed archive links only with the release of fmt that it was compiled against.
  get_directory_property(fmt_VERSION DIRECTORY src/io DEFINITION fmt_VERSION)
endif()

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/isograd)
isograd_install_library(core isograd "tbb")
install(DIRECTORY include/isograd/ DESTINATION ${headers}
        PATTERN io EXCLUDE PATTERN mpi.hpp EXCLUDE)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libtbb-dev)
if(TARGET isograd_io)
  isograd_install_library(io isograd_io "isograd fmt libarchive libutf8proc zlib")
  install(DIRECTORY include/isograd/io DESTINATION ${headers})
  install(FILES cmake/Findutf8proc.cmake DESTINATION ${package_directory})
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS
         ", libarchive-dev, libfmt-dev, libutf8proc-dev, zlib1g-dev")
endif()
if(TARGET isograd_mpi)
  # MPI's flags come from its compiler wrapper.
  isograd_install_library(mpi isograd_mpi "isograd")
  install(FILES include/isograd/mpi.hpp DESTINATION ${headers})
endif()

# The compiler's libstdc++ is often newer than the system's, and no package can then provide it, so
# the programs link it statically. Sanitizers intercept functions of the shared one.
set(static_libstdcxx_options
    -static-libstdc++
    LINKER:--export-dynamic,--version-script=${CMAKE_CURRENT_LIST_DIR}/program_exports.map)
include(CheckLinkerFlag)
check_linker_flag(CXX "${static_libstdcxx_options}" ISOGRAD_HAS_STATIC_LIBSTDCXX)

foreach(program IN ITEMS isograd_program isograd_mpi_program)
  if(TARGET ${program})
    # Libraries from outside the system's directories are still found after the install.
    set_target_properties(${program} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    if(ISOGRAD_HAS_STATIC_LIBSTDCXX AND NOT ISOGRAD_SANITIZE)
      target_link_options(${program} PRIVATE ${static_libstdcxx_options})
    endif()
    install(TARGETS ${program})
  endif()
endforeach()
install(FILES LICENSE TYPE DOC)

configure_file(cmake/isogradConfig.cmake.in isogradConfig.cmake @ONLY)
write_basic_package_version_file(isogradConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/isogradConfig.cmake
              ${PROJECT_BINARY_DIR}/isogradConfigVersion.cmake
        DESTINATION ${package_directory})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  find_program(ISOGRAD_DPKG dpkg)
  if(ISOGRAD_DPKG)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_FILE_NAME
      isograd-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The isograd project")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The isograd program, its static libraries and their headers.")
  set(CPACK_DEBIAN_PACKAGE_SECTION math)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS gnuplot-nox)
  include(CPack)
endif()
