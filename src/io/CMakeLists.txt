list(PREPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(Iconv REQUIRED)
find_package(LibArchive REQUIRED)
find_package(utf8proc REQUIRED)
find_package(ZLIB REQUIRED)

add_library(isograd_io STATIC
  cell.cpp
  chunks.cpp
  delimited.cpp
  input_file.cpp
  layout.cpp
  levels.cpp
  libsvm.cpp
  npy.cpp
  npy_header.cpp
  outline.cpp
  output_file.cpp
  output_path.cpp
  plan.cpp
  reader.cpp
  record.cpp
  request.cpp
  sinks.cpp
  storage.cpp
  survey.cpp
  system.cpp
  table.cpp
  table_top.cpp
  text_format.cpp
  writers.cpp)
add_library(isograd::io ALIAS isograd_io)
isograd_compile_options(isograd_io)
target_link_libraries(isograd_io
  PUBLIC isograd::isograd
  PRIVATE $<BUILD_INTERFACE:FastFloat::fast_float> fmt::fmt Iconv::Iconv
          LibArchive::LibArchive utf8proc::utf8proc ZLIB::ZLIB)
set_target_properties(isograd_io PROPERTIES EXPORT_NAME io)
isograd_public_archive(isograd_io)
add_subdirectory(csv)
add_subdirectory(file)

# Model and checkpoint files. An installed copy does not need nlohmann/json, which is all headers.
find_package(nlohmann_json REQUIRED)
target_sources(isograd_io PRIVATE model_file.cpp)
target_link_libraries(isograd_io PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_source_files_properties(model_file.cpp PROPERTIES COMPILE_OPTIONS -O1)
