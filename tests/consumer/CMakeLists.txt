# A user's project, which scripts/consumers.sh builds outside the checkout: against an installed
# isograd or, given REPOSITORY, with isograd as a subproject.
cmake_minimum_required(VERSION 4.4)
project(consumer LANGUAGES CXX)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(isograd GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(isograd)
else()
  find_package(isograd 0.1 REQUIRED COMPONENTS io)
  add_executable(table table.cpp)
  target_link_libraries(table PRIVATE isograd::io)
endif()

add_executable(arrays arrays.cpp)
target_link_libraries(arrays PRIVATE isograd::isograd)

add_executable(bits main.cpp bits.cpp)
target_link_libraries(bits PRIVATE isograd::isograd)

add_library(plugin SHARED bits.cpp)
target_link_libraries(plugin PRIVATE isograd::isograd)
target_link_options(plugin PRIVATE LINKER:--no-undefined)
add_executable(bits_shared main.cpp)
target_link_libraries(bits_shared PRIVATE plugin)
