# Each public header compiles alone, twice over, with no include path but its own.
set(include_directory ${PROJECT_SOURCE_DIR}/include)
file(GLOB_RECURSE headers RELATIVE ${include_directory} CONFIGURE_DEPENDS ${include_directory}/*.hpp)
if(NOT TARGET isograd_mpi)
  list(REMOVE_ITEM headers isograd/mpi.hpp)
endif()
if(NOT ISOGRAD_SANITIZE)
  add_library(headers_alone OBJECT)
  target_link_libraries(headers_alone PRIVATE isograd::isograd $<TARGET_NAME_IF_EXISTS:isograd::mpi>)
  foreach(header IN LISTS headers)
    file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n#include <${header}>\n")
    target_sources(headers_alone PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
  endforeach()
endif()

add_test(NAME Structure.IncludesPointOneWay
         COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)

# Sanitizers add symbols of their own, and their builds run only where they were made.
foreach(objects IN ITEMS avx2 avx512 neon loops_avx2 loops_avx512)
  if(TARGET isograd_${objects} AND NOT ISOGRAD_SANITIZE AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    add_test(NAME Structure.SharesNoCode/${objects}
             COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DOBJECTS=$<TARGET_OBJECTS:isograd_${objects}>"
                     -P ${CMAKE_CURRENT_SOURCE_DIR}/symbols.cmake)
  endif()
endforeach()
