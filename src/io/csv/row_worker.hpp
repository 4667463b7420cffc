#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "io/csv/cell_error.hpp"
#include "io/csv/column_statistics.hpp"
#include "io/csv/date.hpp"
#include "io/number.hpp"
#include "io/plan.hpp"
#include "io/text_format.hpp"

namespace isograd::io {

// What the workers of one pass over the rows share. They modify it only in commit().
struct RowPass {
  RowPass(Plan row_plan, const Request& request)
      : plan(std::move(row_plan)),
        keeps_empty_rows(request.preserves_rows),
        has_outside_targets(request.outside_targets > 0),
        statistics(plan.shape.columns()) {
    for (const Step& step : plan.steps) {
      if (step.action == Step::Action::indicators) {
        levels.try_emplace(step.feature, plan.features[step.feature].levels, step.case_matters);
      }
    }
  }

  const Plan plan;
  const bool keeps_empty_rows;
  const bool has_outside_targets;
  // By the index in Plan::features.
  std::unordered_map<std::uint32_t, LevelIndex> levels;

  ColumnStatistics statistics;
  // By column: the first default marker that was read as missing but could be a level, as "NA" can.
  std::map<std::size_t, std::string> level_like_markers;
  std::size_t commented_row_count = 0;
  // Rows that start like a comment, with a label such as "# 2".
  std::size_t hash_label_count = 0;
  std::size_t empty_row_count = 0;
};

// Parses records into a block of numbers.
template <Scalar T>
class RowWorker final : public BlockWorker<T> {
 public:
  RowWorker(Sink<T>& sink, const Layout& layout, RowPass& pass)
      : BlockWorker<T>(sink, pass.plan.shape.columns(), layout.range),
        layout_(layout),
        plan_(pass.plan),
        pass_(pass) {
    // The statistics read whole rows, with the gap that the sink fills in later.
    if (pass.has_outside_targets) {
      this->zero_block();
    }
  }

  void clear() override {
    BlockWorker<T>::clear();
    summaries_.assign(pass_.statistics.get_column_count(), {});
    level_like_markers_.clear();
    commented_row_count_ = 0;
    hash_label_count_ = 0;
    empty_row_count_ = 0;
  }

  const char* parse(const Text& text) override {
    const std::size_t old_size = get_values().size();
    const char* const next = parse_rows(text);
    summarize_block(get_values().subspan(old_size), plan_.shape.columns(),
                    this->get_block().has_missing, summaries_);
    return next;
  }

  void commit(double progress) override {
    pass_.statistics.add_block(get_values(), summaries_);
    pass_.level_like_markers.merge(level_like_markers_);
    pass_.commented_row_count += commented_row_count_;
    pass_.hash_label_count += hash_label_count_;
    pass_.empty_row_count += empty_row_count_;
    BlockWorker<T>::commit(progress);
  }

 private:
  std::span<const T> get_values() const {
    const Block<T>& block = this->get_block();
    return {block.values.get(), block.rows * plan_.shape.columns()};
  }

  const char* parse_rows(const Text& text) {
    const char* next = text.begin;
    while (true) {
      next = layout_.delimiter == ' ' ? parse_plain_rows<true>(next, text)
                                      : parse_plain_rows<false>(next, text);
      if (next >= text.stop || this->full() || !parse_record(next, text.end)) {
        return next;
      }
    }
  }

  // One pass over rows with the right number of cells, which finds the end of a number by parsing
  // it. Stops at anything that parse_record() has to judge.
  template <bool spaces>
  const char* parse_plain_rows(const char* next, const Text& text) {
    const char delimiter = layout_.delimiter;
    const char decimal = plan_.style.decimal;
    const Step* const first = plan_.steps.data();
    const Step* const last = &plan_.steps.back();
    const std::size_t width = plan_.shape.columns();
    T* row = this->next_row();
    for (; next < text.stop && !this->full() && *next != '#' && *next != '`'; row += width) {
      missing_cells_ = 0;
      empty_cells_ = 0;
      const char* cell = next;
      for (const Step* step = first;; ++step) {
        const char* after = nullptr;
        if (step->action == Step::Action::number) [[likely]] {
          after = cell;
          bool quoted = false;
          if (*after <= '"') {
            after = skip_padding(after, delimiter);
            if (*after == '"') {
              quoted = true;
              ++after;
            }
          }
          // Where commas part cells too, only a number in quotes can have a decimal comma.
          after = decimal != delimiter || quoted
                      ? scan_padded_number(after, text.end, decimal, row[step->place])
                      : nullptr;
          if (quoted && after != nullptr) {
            after = *after == '"' ? after + 1 : nullptr;
          }
        }
        if (after != nullptr && step != last && *after == delimiter) [[likely]] {
          cell = spaces ? skip_padding(after, ' ') : after + 1;
          if (spaces && is_line_end(*cell)) {
            return next;
          }
          continue;
        }
        if (after != nullptr && step == last && is_line_end(*after)) {
          cell = past_line_end(after);
          break;
        }
        cell = finish_slowly(*step, cell, after, text.end, row);
        if (cell == nullptr) {
          return next;
        }
        if (step == last) {
          break;
        }
      }
      next = cell;
      this->keep_row(missing_cells_ > 0);
    }
    return next;
  }

  // Any other cell, which may have been read as a number up to `after`. Returns what follows it.
  [[gnu::noinline]] const char* finish_slowly(const Step& step, const char* begin,
                                              const char* after, const char* end, T* row) {
    const char delimiter = layout_.delimiter;
    Ending ending = after != nullptr ? finish_cell(after, delimiter) : Ending::fault;
    if (ending == Ending::fault) {
      Cell cell;
      after = begin;
      ending = scan_cell(after, end, delimiter, layout_.quotes != false, cell);
      empty_cells_ += cell.text.empty();
      if (ending >= Ending::cut || cell.multiline || empty_cells_ == plan_.steps.size() ||
          !store(step, cell, row)) {
        return nullptr;
      }
    }
    if (&step != &plan_.steps.back()) {
      return ending == Ending::delimiter ? after : nullptr;
    }
    while (ending == Ending::delimiter) {
      ending = finish_cell(after, delimiter);
    }
    return ending == Ending::line ? after : nullptr;
  }

  // False if the record runs past the text.
  bool parse_record(const char*& next, const char* end) {
    const char* const begin = next;
    const Layout::Record record = layout_.read_record(next, end, cells_);
    hash_label_count_ +=
        record == Layout::Record::row && *begin == '#' && is_plain_comment({begin, next});
    commented_row_count_ += record == Layout::Record::commented_row;
    empty_row_count_ += record == Layout::Record::empty_row;
    if (record == Layout::Record::row ||
        (record == Layout::Record::empty_row && pass_.keeps_empty_rows)) {
      missing_cells_ = 0;
      for (std::size_t column = 0; column < plan_.steps.size(); ++column) {
        if (!store(plan_.steps[column], cells_[column], this->next_row())) {
          throw Fault{cells_[column].text.data(), explain_bad_cell(layout_, plan_, cells_, column)};
        }
      }
      this->keep_row(missing_cells_ > 0);
    }
    return record != Layout::Record::cut;
  }

  [[gnu::always_inline]] bool store(const Step& step, const Cell& cell, T* row) {
    if (step.action == Step::Action::skip) {
      return true;
    }
    T* const out = row + step.place;
    const bool is_marker = layout_.markers.contains(cell.text, plan_.style);
    if (step.action == Step::Action::indicators) {
      return store_indicators(step, cell, is_marker, out);
    }
    if (is_marker) {
      return store_missing(out, 1);
    }
    if (step.action == Step::Action::date) {
      const std::optional<double> days = parse_iso_date(cell.text);
      *out = static_cast<T>(days.value_or(0));
      return days.has_value();
    }
    const std::optional<T> value = parse_number<T>(cell.text, plan_.style);
    *out = value.value_or(0);
    return value.has_value();
  }

  bool store_missing(T* out, std::size_t count) {
    ++missing_cells_;
    std::fill_n(out, count, std::numeric_limits<T>::quiet_NaN());
    return plan_.missing_allowed;
  }

  bool store_indicators(const Step& step, const Cell& cell, bool is_marker, T* out) {
    const LevelIndex& index = pass_.levels.at(step.feature);
    const std::size_t count = plan_.features[step.feature].levels.size() - 1;
    const bool is_default_marker = is_marker && layout_.markers.is_default();
    // A model that was fitted with other markers can have "NA" as a level.
    if (is_marker && !(is_default_marker && index.contains_exactly(cell.text))) {
      if (is_default_marker && std::ranges::any_of(cell.text, is_letter)) {
        level_like_markers_.try_emplace(&step - plan_.steps.data(), cell.text);
      }
      return store_missing(out, count);
    }
    const std::optional<std::size_t> level = index.find(cell.value(spare_));
    std::fill_n(out, count, T{0});
    if (level && *level > 0) {
      out[*level - 1] = 1;
    }
    return level.has_value();
  }

  const Layout& layout_;
  const Plan& plan_;
  RowPass& pass_;
  std::size_t missing_cells_ = 0;
  std::size_t empty_cells_ = 0;
  std::vector<Cell> cells_;
  std::string spare_;
  std::vector<ValueSummary> summaries_;
  std::map<std::size_t, std::string> level_like_markers_;
  std::size_t commented_row_count_ = 0;
  std::size_t hash_label_count_ = 0;
  std::size_t empty_row_count_ = 0;
};

}  // namespace isograd::io
