#include "io/libsvm.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "io/csv/missing_markers.hpp"
#include "io/number.hpp"
#include "io/record.hpp"
#include "io/system.hpp"

namespace isograd::io {
namespace {

constexpr std::string_view label_name = "label";

// "[label] [qid:n] index:value ... [# comment]", with its numbers still as text.
struct SparseLine {
  struct Entry {
    std::uint64_t index;
    std::string_view value;
  };

  std::string_view label;
  std::vector<Entry> entries;

  bool blank() const { return label.empty() && entries.empty(); }

  // Returns the start of the next line.
  const char* split(const char* next) {
    label = {};
    entries.clear();
    for (next = skip_padding(next, ' '); !is_line_end(*next) && *next != '#';) {
      const char* const first = next;
      while (static_cast<unsigned char>(*next) > ' ') {
        ++next;
      }
      const std::string_view token(first, next);
      const std::size_t colon = token.find(':');
      const std::optional<std::uint64_t> index = parse_count(token.substr(0, colon));
      if (colon == token.npos && blank() && !token.empty()) {
        label = token;
      } else if (colon != token.npos && index) {
        entries.push_back({*index, token.substr(colon + 1)});
      } else if (!token.starts_with("qid:")) {
        throw Fault{first, fmt::format(": {} is not index:value", show(token))};
      }
      next = skip_padding(next, ' ');
    }
    return past_line_end(find_line_end(next));
  }
};

struct Extent {
  std::size_t rows = 0;
  std::uint64_t first_index = 1;
  std::uint64_t last_index = 0;
  bool labelled = false;

  void include(const Extent& other) {
    rows += other.rows;
    first_index = std::min(first_index, other.first_index);
    last_index = std::max(last_index, other.last_index);
    labelled |= other.labelled;
  }
};

class ExtentWorker final : public ChunkWorker {
 public:
  explicit ExtentWorker(Extent& total) : total_(total) {}

  void clear() override { extent_ = {}; }
  void commit(double /*progress*/) override { total_.include(extent_); }

  const char* parse(const Text& text) override {
    const char* next = text.begin;
    while (next < text.stop) {
      next = line_.split(next);
      extent_.rows += !line_.blank();
      extent_.labelled |= !line_.label.empty();
      for (const SparseLine::Entry& entry : line_.entries) {
        extent_.include({0, entry.index, entry.index});
      }
    }
    return next;
  }

 private:
  Extent& total_;
  Extent extent_;
  SparseLine line_;
};

// Where each number of a line goes in a dense row.
struct Places {
  std::uint64_t first_index = 1;
  // For each index, and last for the label.
  std::vector<std::size_t> of_column;
  std::size_t row_size = 0;
  bool missing_allowed = true;
  MissingMarkers markers;
};

template <Scalar T>
class DenseWorker final : public BlockWorker<T> {
 public:
  DenseWorker(Sink<T>& sink, const Places& places, const TextRange& range)
      : BlockWorker<T>(sink, places.row_size, range), places_(places) {}

  const char* parse(const Text& text) override {
    const char* next = text.begin;
    while (next < text.stop && !this->full()) {
      const char* const begin = next;
      next = line_.split(next);
      if (!line_.blank()) {
        fill_row(begin);
      }
    }
    return next;
  }

 private:
  void fill_row(const char* begin) {
    const auto by_index = [](const auto& one, const auto& other) {
      return one.index < other.index;
    };
    if (!std::is_sorted(line_.entries.begin(), line_.entries.end(), by_index)) {
      std::sort(line_.entries.begin(), line_.entries.end(), by_index);
    }
    std::fill_n(this->next_row(), places_.row_size, T{0});
    has_missing_ = false;
    const std::size_t label_column = places_.of_column.size() - 1;
    store(label_column, line_.label, begin);
    std::optional<std::uint64_t> previous;
    for (const auto& [index, value] : line_.entries) {
      if (std::exchange(previous, index) == index) {
        throw Fault{begin, fmt::format(": index {} is given twice", index)};
      }
      if (index - places_.first_index >= label_column) {
        throw Fault{begin, ": the file changed while it was being read"};
      }
      if (value.empty()) {
        throw Fault{begin, fmt::format(": index {} has no value", index)};
      }
      store(index - places_.first_index, value, begin);
    }
    this->keep_row(has_missing_);
  }

  void store(std::size_t column, std::string_view text, const char* begin) {
    const std::size_t place = places_.of_column[column];
    if (place == Request::unused) {
      return;
    }
    T& out = this->next_row()[place];
    const char* const end = text.data() + text.size();
    const MissingMarkers& markers = places_.markers;
    const bool is_custom_marker = !markers.is_default() && markers.contains(text, {});
    if (!is_custom_marker && !text.empty() &&
        scan_padded_number(text.data(), end, '.', out) == end) {
      return;
    }
    if (is_custom_marker && !places_.missing_allowed) {
      throw Fault{begin, fmt::format(": {} is a missing value", show(text))};
    }
    if (!markers.contains(text, {}) || !places_.missing_allowed) {
      const bool label = column + 1 == places_.of_column.size();
      throw Fault{begin, fmt::format(", {}: {}",
                                     label ? "label"
                                           : fmt::format("index {}", column + places_.first_index),
                                     classify(text) == Kind::missing || text.find(',') == text.npos
                                         ? explain_bad_number(text, {})
                                         : show(text) + " is not one number")};
    }
    out = std::numeric_limits<T>::quiet_NaN();
    has_missing_ = true;
  }

  const Places& places_;
  SparseLine line_;
  bool has_missing_ = false;
};

class Libsvm final : public TextFormat {
 public:
  Libsvm(Engine engine, std::shared_ptr<const InputFile> file, const TextRange& range,
         const Extent& extent, MissingMarkers markers, bool has_explicit_base = false)
      : engine_(std::move(engine)),
        file_(std::move(file)),
        range_(range),
        extent_(extent),
        markers_(std::move(markers)),
        has_explicit_base_(has_explicit_base) {
    if (extent.last_index >= max_columns - 1) {
      const double values =
          static_cast<double>(extent.rows) * static_cast<double>(extent.last_index);
      throw DataError(fmt::format(
          "{} is too wide to hold densely: {} rows of {} features take {}, and the limit is {} "
          "columns",
          file_->name(), extent.rows, extent.last_index, describe_bytes(8 * values), max_columns));
    }
    std::vector<std::string> names;
    for (std::uint64_t index = extent.first_index; index <= extent.last_index; ++index) {
      names.push_back(fmt::format("x{}", index));
    }
    names.emplace_back(label_name);
    columns_ = Columns(file_->name(), std::move(names), false);
  }

  const Columns& columns() const override { return columns_; }

  std::vector<std::string> parse(const Request& request, Sink<double>& sink) const override {
    return parse_as(request, sink);
  }

  std::vector<std::string> parse(const Request& request, Sink<float>& sink) const override {
    return parse_as(request, sink);
  }

  std::shared_ptr<const TextFormat> apply_index_base(std::uint64_t index_base) const {
    if (extent_.first_index < index_base) {
      throw DataError(fmt::format("{} has an index 0, but --index-base is 1", file_->name()));
    }
    Extent extent = extent_;
    extent.first_index = index_base;
    return std::make_shared<Libsvm>(engine_, file_, range_, extent, markers_, true);
  }

  // Indices that this file never mentions are zero, so it takes the width of the model's file. For
  // a model from another format, the indices count its features.
  Match match(const Schema& schema) const override {
    Schema model = schema;
    const bool sparse =
        !schema.named && !schema.columns.empty() && schema.columns.back() == label_name;
    if (!sparse) {
      model.columns = schema.feature_names();
      model.columns.push_back(schema.targets.empty() ? "" : schema.targets[0]);
      model.features.clear();
      for (const std::string& name : schema.feature_names()) {
        model.features.push_back({name});
      }
    }
    const std::uint64_t feature_count = model.columns.size() - 1;
    const std::optional<std::uint64_t> model_base =
        sparse ? std::optional(model.columns[0] == "x0" ? 0U : 1U) : std::nullopt;
    Extent extent = extent_;
    extent.first_index = resolve_index_base(feature_count, model_base);
    extent.last_index = extent.first_index + feature_count - 1;
    auto widened = std::make_shared<Libsvm>(engine_, file_, range_, extent, markers_);
    Request request = match_columns(widened->columns(), model);
    if (!extent_.labelled) {
      std::erase(request.targets, model.columns.size() - 1);
    }
    if (sparse && (extent.first_index != model_base || is_base_ambiguous(feature_count))) {
      request.notices.push_back(fmt::format(
          "index {} is read as the model's first feature, {}; --index-base sets that index",
          extent.first_index, model.columns[0]));
    }
    return {std::move(request), std::move(widened)};
  }

 private:
  // Whether every index of the file is one of `feature_count` indices from `index_base` on.
  bool fits_index_range(std::uint64_t index_base, std::uint64_t feature_count) const {
    return extent_.first_index >= index_base && extent_.last_index < index_base + feature_count;
  }

  bool is_base_ambiguous(std::uint64_t feature_count) const {
    return !has_explicit_base_ && fits_index_range(0, feature_count) &&
           fits_index_range(1, feature_count);
  }

  // The index of the model's first feature: the explicit base, or else that of the LIBSVM file that
  // the model was fitted to, or else the only one that fits.
  std::uint64_t resolve_index_base(std::uint64_t feature_count,
                                   std::optional<std::uint64_t> model_base) const {
    if (!model_base && is_base_ambiguous(feature_count)) {
      throw DataError(fmt::format(
          "{0} has neither index 0 nor index {1}, so the model's {1} features may start at index 0 "
          "or 1; give --index-base 0 or --index-base 1",
          file_->name(), feature_count));
    }
    const std::uint64_t index_base =
        has_explicit_base_ ? extent_.first_index : model_base.value_or(extent_.first_index);
    if (!fits_index_range(index_base, feature_count)) {
      const std::uint64_t other_base = 1 - index_base;
      throw DataError(fmt::format(
          "{} has indices from {} to {}, but the model knows {} to {}{}", file_->name(),
          extent_.first_index, extent_.last_index, index_base, index_base + feature_count - 1,
          fits_index_range(other_base, feature_count)
              ? fmt::format("; if index {0} is its first feature, give --index-base {0}",
                            other_base)
              : ""));
    }
    return index_base;
  }

  template <Scalar T>
  std::vector<std::string> parse_as(const Request& request, Sink<T>& sink) const {
    Shape shape = request.shape(request.features.size());
    shape.rows = extent_.rows;
    sink.begin(numeric_features(columns_, request), shape);
    const Places places{extent_.first_index, request.places(columns_.size()), shape.columns(),
                        request.missing_allowed, markers_};
    if (shape.features > 0) {
      scan_chunks(engine_, *file_, range_, [&]() -> std::unique_ptr<ChunkWorker> {
        return std::make_unique<DenseWorker<T>>(sink, places, range_);
      });
    }
    return {};
  }

  Engine engine_;
  std::shared_ptr<const InputFile> file_;
  TextRange range_;
  Extent extent_;
  MissingMarkers markers_;
  // Whether `extent_.first_index` comes from ReadOptions::index_base.
  bool has_explicit_base_;
  Columns columns_;
};

}  // namespace

bool is_libsvm(const Head& head, const ReadOptions& options) {
  const MissingMarkers markers(options.na_values);
  SparseLine line;
  const char* next = head.text.data();
  try {
    while (next < head.text.data() + head.text.size() && line.entries.empty()) {
      next = line.split(next);
      if (!line.label.empty() && !is_number(classify(line.label)) && !is_missing(line.label) &&
          !markers.contains(line.label, {})) {
        return false;
      }
    }
  } catch (const Fault&) {
    // One pair before the fault may be a time of day; more show a faulty LIBSVM line.
    return line.entries.size() > 1;
  }
  // "12:30,5" is a time and a number.
  return !line.entries.empty() &&
         line.entries[0].value.find_first_of(",;|:") == std::string_view::npos;
}

std::unique_ptr<TextFormat> open_libsvm(const Engine& engine, std::shared_ptr<const InputFile> file,
                                        const TextRange& range, const ReadOptions& options) {
  Extent extent;
  scan_chunks(engine, *file, range, [&]() -> std::unique_ptr<ChunkWorker> {
    return std::make_unique<ExtentWorker>(extent);
  });
  return std::make_unique<Libsvm>(engine, std::move(file), range, extent,
                                  MissingMarkers(options.na_values));
}

std::shared_ptr<const TextFormat> apply_index_base(const TextFormat& text, std::size_t index_base) {
  const auto* libsvm = dynamic_cast<const Libsvm*>(&text);
  return libsvm != nullptr ? libsvm->apply_index_base(index_base) : nullptr;
}

}  // namespace isograd::io
