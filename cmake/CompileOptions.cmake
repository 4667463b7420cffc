# Gives one of our own targets its warnings and the flags that the arithmetic contract rests on.
# All are private, and come after the user's flags so that they win over them.
function(isograd_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_23)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    POSITION_INDEPENDENT_CODE ON
    UNITY_BUILD OFF
    INTERPROCEDURAL_OPTIMIZATION OFF)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
    $<$<BOOL:${ISOGRAD_WARNINGS_AS_ERRORS}>:-Werror>
    # Link-time optimisation could inline our arithmetic into code built with other rules.
    -fno-lto -fno-fast-math -fno-math-errno -ffp-contract=off
    # Changes no value. Without it GCC keeps a branch for each std::max, and such loops stay scalar.
    -fno-trapping-math
    # GCC's straight-line vectoriser fuses multiplies and adds even with contraction off.
    -fno-tree-slp-vectorize)
endfunction()

# Makes a library that users link, with its archive at the top of the build tree.
function(isograd_public_archive target)
  set_target_properties(${target} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM
      COMMAND ${CMAKE_COMMAND} -DARCHIVE=$<TARGET_FILE:${target}> -DNM=${CMAKE_NM}
              -DOBJCOPY=${CMAKE_OBJCOPY}
              -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/RenameInlineFunctions.cmake)
  endif()
endfunction()

# With ISOGRAD_QUICK_BUILD, parses the usual standard headers, and any others given, once for the
# whole target. A file with options of its own parses them itself.
function(isograd_precompile_headers target)
  if(NOT ISOGRAD_QUICK_BUILD)
    return()
  endif()
  target_precompile_headers(${target} PRIVATE
    <algorithm> <cmath> <functional> <memory> <optional> <span> <stdexcept> <string> <variant>
    <vector> ${ARGN})
  get_target_property(directory ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${directory})
    get_source_file_property(options ${source} TARGET_DIRECTORY ${target} COMPILE_OPTIONS)
    if(options)
      set_source_files_properties(${source} TARGET_DIRECTORY ${target}
                                  PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

if(ISOGRAD_SANITIZE)
  add_compile_options(-fsanitize=${ISOGRAD_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${ISOGRAD_SANITIZE})
endif()
