find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(muparser REQUIRED)

# Everything but main(), for the programs and their tests.
add_library(isograd_cli STATIC
  bytecode.cpp
  chart.cpp
  commands.cpp
  console.cpp
  convert.cpp
  data_options.cpp
  derive.cpp
  descent_options.cpp
  distinct_files.cpp
  engine_options.cpp
  expression.cpp
  fit.cpp
  fit/charts.cpp
  fit/checkpoints.cpp
  fit/choice.cpp
  fit/descent_panels.cpp
  fit/formula_fit.cpp
  fit/json.cpp
  fit/outputs.cpp
  fit/printed_model.cpp
  fit/report.cpp
  fit/summary.cpp
  fit/training.cpp
  fit/warm_start.cpp
  formula.cpp
  function_charts.cpp
  generate.cpp
  gnuplot_script.cpp
  gradient.cpp
  history.cpp
  json.cpp
  landscape.cpp
  loaded_data.cpp
  mapped_file_watch.cpp
  minimize.cpp
  name_match.cpp
  options.cpp
  parser.cpp
  plot_file.cpp
  point.cpp
  point_table.cpp
  predict.cpp
  process.cpp
  program.cpp
  progress.cpp
  result_output.cpp
  scale.cpp
  scale/charts.cpp
  scale/datasets.cpp
  scale/measuring.cpp
  scale/plan.cpp
  scale/report.cpp
  scale/runs.cpp
  scale/tables.cpp
  signals.cpp
  synthetic_data.cpp
  table_file.cpp
  text_table.cpp
  ticker.cpp
  timed_data.cpp
  values.cpp
  verification.cpp
  verify.cpp)
isograd_compile_options(isograd_cli)
target_compile_definitions(isograd_cli PRIVATE ISOGRAD_VERSION="${PROJECT_VERSION}")
target_link_libraries(isograd_cli
  PUBLIC isograd::isograd isograd::io isograd_measure fmt::fmt
  PRIVATE CLI11::CLI11 FastFloat::fast_float nlohmann_json::nlohmann_json muparser::muparser)
# Most of this runs once, and takes far longer to optimise than to run. A few files loop over rows.
target_compile_options(isograd_cli PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(formula.cpp loaded_data.cpp predict.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

add_executable(isograd_program main.cpp)
isograd_compile_options(isograd_program)
target_link_libraries(isograd_program PRIVATE isograd_cli)
set_target_properties(isograd_program PROPERTIES
  OUTPUT_NAME isograd
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
