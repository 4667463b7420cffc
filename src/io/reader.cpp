#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/file/unpack.hpp"
#include "io/libsvm.hpp"
#include "io/reader_state.hpp"
#include "io/system.hpp"
#include "runtime/float_mode.hpp"
#include "runtime/parallel.hpp"

namespace isograd::io {
namespace {

using State = Reader::State;

// One reading of a file.
struct Job {
  Request request;
  Dtype dtype = Dtype::f64;
  Residence residence = Residence::automatic;
  // If unset, incomplete rows stay.
  std::optional<Missing> missing = {};
  // If set, it is read in place of the state's own.
  std::shared_ptr<const TextFormat> text = {};
};

template <Scalar T>
Table load_as(const State& state, Job job);

// Reads the targets file, if there is one, and makes the request leave room for it.
template <Scalar T>
OutsideTargets load_outside_targets(const State& state, Job& job, Residence residence) {
  if (!state.targets) {
    return {};
  }
  const State& file = *state.targets;
  Job targets{choose_columns(file.columns(),
                             {.features = state.options.targets, .numbers_only = true}, false),
              job.dtype, residence};
  // Only rows of text can be dropped.
  targets.request.missing_allowed = !job.missing || (state.text && job.request.missing_allowed);
  OutsideTargets outside{load_as<T>(file, std::move(targets)), file.columns().file(),
                         file.text != nullptr};
  job.request.targets.clear();
  job.request.outside_targets = outside.count();
  return outside;
}

Schema describe(const Columns& columns, const Request& request, const OutsideTargets& outside,
                std::vector<SourceColumn> features) {
  Schema schema{columns.names(), columns.named(), std::move(features), {}};
  for (const std::size_t target : request.targets) {
    schema.targets.push_back(columns.names()[target]);
  }
  for (const SourceColumn& target : outside.table.schema.features) {
    const std::size_t position = schema.targets.size() + 1;
    schema.targets.push_back(outside.table.schema.named ? target.name
                             : outside.count() == 1     ? "y"
                                                        : fmt::format("y{}", position));
  }
  return schema;
}

// Calls use(first, count, rows) for blocks of about a megabyte: in order, if the engine has one
// thread.
template <Scalar T, class Use>
void for_each_block(const Engine& engine, const RowSource<T>& source, const Use& use) {
  const Shape shape = source.shape();
  const std::size_t rows = std::min(shape.rows, (std::size_t{1} << 17) / shape.columns() + 1);
  runtime::parallel_for(engine, (shape.rows + rows - 1) / rows, [&](std::size_t block) {
    const std::size_t count = std::min(rows, shape.rows - block * rows);
    const auto values = std::make_unique_for_overwrite<T[]>(count * shape.columns());
    source.read(block * rows, count, values.get());
    use(block * rows, count, values.get());
  });
}

template <Scalar T>
bool must_stream(const State& state, const Job& job) {
  if (job.residence == Residence::stream) {
    return true;
  }
  // A mapping takes the size of the file, and a copy that of its values.
  const NpyHeader& header = state.npy.header;
  const std::size_t targets = state.targets ? state.targets->columns().size() : 0;
  const std::uint64_t copied =
      header.rows * (job.request.shape(job.request.features.size()).columns() + targets) *
      sizeof(T);
  const std::uint64_t bytes = std::max(copied, state.npy.file->size());
  const bool too_large = bytes > small_table_bytes && bytes > memory_budget();
  if (too_large && job.residence == Residence::memory && copied > memory_budget()) {
    throw DataError(fmt::format("{} takes {}, and memory allows {}", state.npy.file->name(),
                                describe_bytes(static_cast<double>(copied)),
                                describe_bytes(static_cast<double>(memory_budget()))));
  }
  return too_large && job.residence == Residence::automatic;
}

template <Scalar T>
Table load_npy(const State& state, Job& job) {
  const Columns& columns = state.columns();
  std::vector<SourceColumn> features = numeric_features(columns, job.request);
  if (features.empty()) {
    throw DataError(columns.file() + " has no column left to be a feature");
  }
  const bool streamed = must_stream<T>(state, job);
  const OutsideTargets outside =
      load_outside_targets<T>(state, job, streamed ? Residence::stream : Residence::memory);
  outside.require_rows(state.npy.header.rows, columns.file());

  Table table;
  if (std::optional<Table> mapped = streamed ? std::nullopt : state.npy.map<T>(job.request)) {
    table = std::move(*mapped);
    if (outside.count() > 0) {
      std::get<DatasetView<T>>(table.rows).y = std::get<DatasetView<T>>(outside.table.rows).x;
      table.storage.push_back(std::make_shared<Table>(outside.table));
    }
  } else if (const auto source = state.npy.source<T>(job.request, outside.table); streamed) {
    table = {.rows = source.get(), .storage = {source}};
  } else {
    Storage<T> storage(source->shape());
    storage.reserve(source->shape().rows, 0);
    for_each_block(state.engine, *source, [&](std::size_t first, std::size_t count, const T* rows) {
      storage.put(first, count, rows);
    });
    table = storage.release(source->shape().rows);
  }
  table.schema = describe(columns, job.request, outside, std::move(features));
  table.notices = job.request.notices;
  return table;
}

template <Scalar T>
std::vector<std::string> parse(const TextFormat& text, const Request& request, Sink<T>& sink) {
  std::vector<std::string> notices = text.parse(request, sink);
  notices.insert(notices.begin(), request.notices.begin(), request.notices.end());
  return notices;
}

template <Scalar T>
Table load_as(const State& state, Job job) {
  if (!state.text) {
    return load_npy<T>(state, job);
  }
  const TextFormat& text = job.text ? *job.text : *state.text;
  const OutsideTargets outside = load_outside_targets<T>(state, job, Residence::memory);
  const RowRules rules{text.columns(), job.request, outside, job.missing};
  MemorySink<T> sink(rules);
  Table table = sink.finish(parse(text, job.request, sink));
  table.schema = describe(text.columns(), job.request, outside, std::move(table.schema.features));
  return table;
}

Table load(const State& state, Job job) {
  const runtime::FloatMode mode;
  return job.dtype == Dtype::f32 ? load_as<float>(state, std::move(job))
                                 : load_as<double>(state, std::move(job));
}

// A fit takes the last column as its target, so the weights are written as a feature: before the
// targets or, if none is named, first.
void move_weights_to_features(Request& request, bool has_targets) {
  if (const std::optional<std::size_t> weights = std::exchange(request.weights, std::nullopt)) {
    request.features.insert(has_targets ? request.features.end() : request.features.begin(),
                            {*weights, Use::numbers});
  }
}

// The options that a fit of the converted file needs, or "" if the defaults are right.
std::string format_fit_options(std::size_t feature_count, std::size_t target_count,
                               bool has_weights) {
  std::string options;
  if (has_weights) {
    options += fmt::format(" --weights {}", target_count > 0 ? feature_count : 1);
  }
  for (std::size_t target = 0; target < target_count && target_count > 1; ++target) {
    options += fmt::format("{}{}", target == 0 ? " --target " : ",", feature_count + target + 1);
  }
  return options;
}

template <Scalar T>
Conversion convert_as(const State& state, Job job, OutputFile& output) {
  const bool has_weights = job.request.weights.has_value();
  move_weights_to_features(job.request, state.targets || !job.request.targets.empty());
  Conversion result;
  Schema schema;
  if (state.text) {
    const OutsideTargets outside = load_outside_targets<T>(state, job, Residence::stream);
    const RowRules rules{state.columns(), job.request, outside, job.missing};
    std::optional<std::size_t> rows;
    if (output.is_stream()) {
      // Nothing can be taken back from a stream, so a first pass checks and counts the rows.
      CountingSink<T> counter(rules);
      counter.check(parse(*state.text, job.request, counter));
      rows = counter.rows();
      job.request.single_attempt = true;
    }
    NpySink<T> sink(rules, output, rows);
    result.notices = parse(*state.text, job.request, sink);
    sink.check(result.notices);
    sink.finish();
    result.rows = sink.rows();
    result.rows_dropped = sink.rows_dropped();
    schema = describe(state.columns(), job.request, outside, sink.features());
  } else {
    job.residence = Residence::stream;
    const Table table = load_npy<T>(state, job);
    const Shape shape = table.shape();
    NpyWriter<T> writer(output, shape.rows, shape.columns());
    for_each_block(Engine({.threads = 1}), *std::get<const RowSource<T>*>(table.rows),
                   [&](std::size_t /*first*/, std::size_t count, const T* rows) {
                     writer.write(MatrixView<T>::row_major(rows, count, shape.columns()));
                   });
    writer.finish();
    result.rows = shape.rows;
    schema = table.schema;
  }
  result.columns = schema.feature_names();
  const std::string fit_options =
      format_fit_options(result.columns.size(), schema.targets.size(), has_weights);
  if (!fit_options.empty()) {
    result.notices.push_back("a .npy file has no column names, so fit it with" + fit_options);
  }
  result.columns.insert(result.columns.end(), schema.targets.begin(), schema.targets.end());
  return result;
}

}  // namespace

State::State(Engine threads, std::shared_ptr<const InputFile> file, ReadOptions settings,
             std::size_t least_chunk_bytes)
    : engine(std::move(threads)), options(std::move(settings)) {
  const runtime::FloatMode mode;
  if (options.index_base > 1U) {
    throw ArgumentError(fmt::format("--index-base is {}; expected 0 or 1", *options.index_base));
  }
  const std::string name = file->name();
  if (is_npy(*file)) {
    npy = {file, read_npy_header(*file)};
    npy_columns = Columns(name, std::vector<std::string>(npy.header.columns), false);
  } else {
    text = open_text(engine, std::move(file), options, least_chunk_bytes);
  }
  if (options.index_base) {
    text = text ? apply_index_base(*text, *options.index_base) : nullptr;
    if (!text) {
      throw ArgumentError(fmt::format("--index-base is for LIBSVM files, and {} is not one", name));
    }
  }
  if (options.targets_file) {
    targets = std::make_shared<State>(engine, open_unpacked(*options.targets_file),
                                      ReadOptions{.header = options.header,
                                                  .decimal = options.decimal,
                                                  .encoding = options.encoding,
                                                  .na_values = options.na_values,
                                                  .quotes = options.quotes});
  }
}

Dtype State::dtype() const {
  const bool single = !text && npy.header.kind == 'f' && npy.header.item_bytes == 4;
  return options.dtype.value_or(single ? Dtype::f32 : Dtype::f64);
}

Table State::read(const ReadOptions& choice) const {
  return load(*this, {choose_columns(columns(), choice, true), dtype(), options.residence,
                      options.missing});
}

Table State::read_like(const Schema& schema) const {
  for (const SourceColumn& feature : schema.features) {
    if (feature.levels.size() == 1) {
      throw ArgumentError(
          fmt::format("the schema's column {} has only one level", list_names({feature.name})));
    }
  }
  auto [request, format] =
      text ? text->match(schema) : TextFormat::Match{match_columns(columns(), schema), {}};
  Table table =
      load(*this, {std::move(request), dtype(), options.residence, {}, std::move(format)});
  const std::size_t found = table.shape().targets;
  if (found != 0 && found != schema.targets.size()) {
    throw DataError(fmt::format("{} has {} targets, but the model has {}",
                                (targets ? *targets : *this).columns().file(), found,
                                schema.targets.size()));
  }
  table.schema = schema;
  table.schema.targets.resize(found);
  return table;
}

Table State::read_matrix() const {
  if (targets) {
    throw ArgumentError("a plain matrix has no targets file");
  }
  const ReadOptions all{.numbers_only = true, .missing = Missing::error};
  return load(*this, {choose_columns(columns(), all, false), dtype(), Residence::memory});
}

Conversion State::convert(OutputFile& output) const {
  const runtime::FloatMode mode;
  Job job{choose_columns(columns(), options, false), dtype(), Residence::stream, options.missing};
  return job.dtype == Dtype::f32 ? convert_as<float>(*this, std::move(job), output)
                                 : convert_as<double>(*this, std::move(job), output);
}

Reader::Reader(const Engine& engine, const std::filesystem::path& path, ReadOptions options)
    : path_(split_member_path(path).file),
      state_(std::make_shared<State>(engine, open_unpacked(path), std::move(options))) {}

const std::vector<std::string>& Reader::column_names() const {
  return state_->columns().names();
}

std::optional<std::size_t> Reader::find_column(const std::string& name) const {
  return state_->columns().find(name);
}

Table Reader::read() const {
  return state_->read(state_->options);
}

Table Reader::read_numeric(const std::vector<std::string>& features) const {
  if (features.empty()) {
    throw ArgumentError("no column is named as a feature");
  }
  ReadOptions choice = state_->options;
  choice.features = features;
  choice.numbers_only = true;
  return state_->read(choice);
}

Table Reader::read_like(const Schema& schema) const {
  return state_->read_like(schema);
}

Table Reader::read_matrix() const {
  return state_->read_matrix();
}

Conversion Reader::convert(const std::filesystem::path& output) const {
  require_distinct(output, path_);
  if (state_->options.targets_file) {
    require_distinct(output, split_member_path(*state_->options.targets_file).file);
  }
  OutputFile file(output);
  Conversion result = state_->convert(file);
  file.commit();
  return result;
}

Table read_table(const Engine& engine, const std::filesystem::path& path,
                 const ReadOptions& options) {
  return Reader(engine, path, options).read();
}

}  // namespace isograd::io
