find_package(nlohmann_json REQUIRED)

isograd_add_tests(cli
  derive_test.cpp
  fit_test.cpp
  formula_test.cpp
  interruption_test.cpp
  measuring_test.cpp
  minimize_test.cpp
  plot_test.cpp
  program_test.cpp
  table_commands_test.cpp
  released_files_test.cpp
  run.cpp)
target_link_libraries(cli_tests PRIVATE isograd_cli nlohmann_json::nlohmann_json)
target_compile_definitions(cli_tests PRIVATE ISOGRAD_PROGRAM="$<TARGET_FILE:isograd_program>")
add_dependencies(cli_tests isograd_program)
foreach(topic IN ITEMS binary_input linear_fit system text_input)
  add_subdirectory(${topic})
endforeach()
