isograd_add_tests(io columns_test.cpp delimited_test.cpp npy_libsvm_test.cpp output_test.cpp)
target_link_libraries(io_tests PRIVATE isograd::io)
target_sources(io_tests PRIVATE archive_test.cpp input_file_test.cpp model_file_test.cpp)
find_package(LibArchive REQUIRED)
target_link_libraries(io_tests PRIVATE LibArchive::LibArchive)
target_compile_definitions(io_tests PRIVATE
  ISOGRAD_FILE_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
