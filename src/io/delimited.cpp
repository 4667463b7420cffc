#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <exception>
#include <limits>
#include <memory>

#include "io/csv/footer.hpp"
#include "io/csv/row_worker.hpp"
#include "io/csv/summary_rows.hpp"
#include "io/plan.hpp"
#include "io/text_format.hpp"

namespace isograd::io {
namespace {

template <Scalar T>
class NullSink final : public Sink<T> {
 public:
  void begin(const std::vector<SourceColumn>& /*features*/, const Shape& /*shape*/) override {}
  void admit(Block<T>& /*block*/, double /*progress*/) override {}
  void place(const Block<T>& /*block*/) override {}
};

void append_notices(const Columns& columns, const RowPass& pass,
                    std::vector<std::string>& notices) {
  notices.insert(notices.end(), pass.plan.notices.begin(), pass.plan.notices.end());
  if (const std::size_t count = pass.commented_row_count; count > 0) {
    notices.push_back(fmt::format("{} left out, though {} the cells of a row",
                                  count == 1 ? "1 line that starts with # is"
                                             : fmt::format("{} lines that start with # are", count),
                                  count == 1 ? "it has" : "they have"));
  }
  if (const std::size_t count = pass.hash_label_count; count > 0) {
    notices.push_back(
        count == 1
            ? "1 line that starts with # and a number is read as a row, not as a comment"
            : fmt::format(
                  "{} lines that start with # and a number are read as rows, not as comments",
                  count));
  }
  if (pass.keeps_empty_rows && pass.empty_row_count > 0) {
    notices.push_back(fmt::format("{} empty {} read as missing values", pass.empty_row_count,
                                  pass.empty_row_count == 1 ? "row is" : "rows are"));
  }
  for (const auto& [column, marker] : pass.level_like_markers) {
    notices.push_back(
        fmt::format("in {}, {} is read as missing; if it is a level, give --na-values ''",
                    columns.describe(column), show(marker)));
  }
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const Step& step = pass.plan.steps[column];
    if (!step.is_numeric() || step.place >= pass.statistics.get_column_count()) {
      continue;
    }
    if (const std::optional<Sentinel> sentinel = pass.statistics.find_sentinel(step.place)) {
      notices.push_back(
          fmt::format("in {0}, {1:.7g} occurs {2} times, far outside the other values; if it marks "
                      "a missing value, give --na-values {3:.7g}",
                      columns.describe(column), sentinel->value, sentinel->count,
                      fmt::join(sentinel->codes, ",")));
    }
  }
}

class Delimited final : public TextFormat {
 public:
  Delimited(Engine engine, std::shared_ptr<const InputFile> file, Layout layout,
            const ReadOptions& options)
      : engine_(std::move(engine)),
        file_(std::move(file)),
        layout_(std::move(layout)),
        decimal_(options.decimal),
        summary_rows_(options.summary_rows) {}

  const Columns& columns() const override { return layout_.columns; }

  std::vector<std::string> parse(const Request& request, Sink<double>& sink) const override {
    return parse_as(request, sink);
  }

  std::vector<std::string> parse(const Request& request, Sink<float>& sink) const override {
    return parse_as(request, sink);
  }

  Match match(const Schema& schema) const override {
    Request request = match_columns(columns(), schema);
    request.summary_rows = summary_rows_;
    return {std::move(request), {}};
  }

 private:
  // Summary rows are known only from the sums of a whole pass. Few files have any, so that pass
  // goes to the sink, and is repeated without them if there are some.
  template <Scalar T>
  std::vector<std::string> parse_as(const Request& request, Sink<T>& sink) const {
    std::vector<std::string> notices = layout_.notices;
    TextRange range = layout_.range;
    if (const std::size_t count = trim_padding_rows(*file_, layout_, range);
        count > 0 && request.preserves_rows) {
      notices.push_back(fmt::format("the {} empty rows below the table are left out", count));
    }
    const bool finds_summary = request.summary_rows != SummaryRows::keep;
    std::unique_ptr<RowPass> pass;
    if (finds_summary) {
      NullSink<T> null_sink;
      std::optional<SummaryRowsFound> found;
      const RowSample sample(*file_, layout_, range);
      pass = parse_and_find_summary<T>(request, sample, range,
                                       request.single_attempt ? null_sink : sink, found);
      if (found) {
        range = sample.trim_range(range, found->margins);
        notices.push_back(std::move(found->notice));
      }
      if (found || request.single_attempt) {
        pass.reset();
      }
    }
    if (!pass) {
      pass = parse_range(request, range, sink);
    }
    if (finds_summary && !pass->plan.subtotal_error.empty()) {
      throw DataError(pass->plan.subtotal_error);
    }
    append_notices(layout_.columns, *pass, notices);
    return notices;
  }

  // A summary row need not parse: its label may be in a numeric column. So a row near either end
  // that fails is skipped, and its error is thrown unless it then proves to be a summary row.
  template <Scalar T>
  std::unique_ptr<RowPass> parse_and_find_summary(const Request& request, const RowSample& sample,
                                                  const TextRange& range, Sink<T>& sink,
                                                  std::optional<SummaryRowsFound>& found) const {
    Margins skipped;
    std::exception_ptr first_error;
    std::unique_ptr<RowPass> pass;
    while (!pass) {
      try {
        pass = parse_range(request, sample.trim_range(range, skipped), sink);
      } catch (const DataError& error) {
        first_error = first_error ? first_error : std::current_exception();
        const auto* text_error = dynamic_cast<const TextError*>(&error);
        if (text_error == nullptr || !sample.widen(skipped, text_error->offset())) {
          std::rethrow_exception(first_error);
        }
      }
    }
    found = find_summary_rows(
        *file_, layout_, request, sample,
        {pass->plan, pass->statistics, skipped, std::numeric_limits<T>::epsilon()});
    if (!found && first_error) {
      std::rethrow_exception(first_error);
    }
    return pass;
  }

  // What a column is depends on all of its cells. But the first rows nearly always tell, so a plan
  // made from them is tried first. If a row contradicts it, as one with a new level does, the
  // sample grows well past that row; the failed attempts cost less than the surveys that follow
  // them.
  template <Scalar T>
  std::unique_ptr<RowPass> parse_range(const Request& request, const TextRange& all,
                                       Sink<T>& sink) const {
    TextRange sample = all;
    std::uint64_t bytes = std::max(all.least_chunk_bytes / 2, 2 * all.line_bytes);
    while (!request.single_attempt && 2 * bytes < all.end - all.begin) {
      sample.end = line_start_before(all, all.begin + bytes);
      try {
        if (std::optional<Plan> guess = plan_from(sample, request, false)) {
          return follow(std::move(*guess), request, all, sink);
        }
      } catch (const TextError& error) {
        // A true fault is met again below.
        bytes = std::max(bytes, error.offset() - all.begin);
      }
      bytes *= 8;
    }
    return follow(plan_from(all, request, true).value(), request, all, sink);
  }

  // Or the start of the rows, if none is near.
  std::uint64_t line_start_before(const TextRange& all, std::uint64_t offset) const {
    const std::uint64_t from =
        offset - std::min<std::uint64_t>(offset - all.begin, all.chunk_bytes());
    const std::size_t line_end = file_->slice(from, offset - from).find_last_of("\r\n");
    return line_end == std::string::npos ? all.begin : from + line_end + 1;
  }

  std::optional<Plan> plan_from(const TextRange& range, const Request& request, bool whole) const {
    return make_plan(*file_, layout_, request, survey(engine_, *file_, layout_, request, range),
                     decimal_, whole);
  }

  template <Scalar T>
  std::unique_ptr<RowPass> follow(Plan plan, const Request& request, const TextRange& range,
                                  Sink<T>& sink) const {
    auto pass = std::make_unique<RowPass>(std::move(plan), request);
    sink.begin(pass->plan.features, pass->plan.shape);
    if (pass->plan.shape.features > 0) {
      scan_chunks(engine_, *file_, range, [&]() -> std::unique_ptr<ChunkWorker> {
        return std::make_unique<RowWorker<T>>(sink, layout_, *pass);
      });
    }
    return pass;
  }

  Engine engine_;
  std::shared_ptr<const InputFile> file_;
  Layout layout_;
  std::optional<char> decimal_;
  SummaryRows summary_rows_;
};

}  // namespace

std::unique_ptr<TextFormat> open_delimited(const Engine& engine,
                                           std::shared_ptr<const InputFile> file, const Head& head,
                                           const TextRange& range, const ReadOptions& options) {
  Layout layout = find_layout(*file, head, range, options);
  return std::make_unique<Delimited>(engine, std::move(file), std::move(layout), options);
}

}  // namespace isograd::io
