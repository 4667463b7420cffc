#include "io/survey.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace isograd::io {
namespace {

struct Question {
  std::size_t column = 0;
  std::size_t limit = 0;
  // Whether numbers are collected as values too.
  bool all_values = false;
};

void add_grouping_evidence(GroupingEvidence& evidence, std::string_view text, Kind kind) {
  text = without_sign(text);
  if (kind == Kind::whole && text.size() <= 3) {
    evidence.max_integer =
        std::max<std::size_t>(evidence.max_integer, parse_count(text).value_or(0));
  } else if (kind == Kind::maybe_point) {
    const std::size_t integer_part = parse_count(text.substr(0, text.size() - 4)).value_or(1000);
    evidence.min_integer_part = std::min(evidence.min_integer_part, integer_part);
    evidence.max_integer_part = std::max(evidence.max_integer_part, integer_part);
    evidence.trailing_zero_count += text.ends_with('0');
  }
}

void merge_grouping_evidence(GroupingEvidence& total, const GroupingEvidence& part) {
  total = {std::max(total.max_integer, part.max_integer),
           std::min(total.min_integer_part, part.min_integer_part),
           std::max(total.max_integer_part, part.max_integer_part),
           total.trailing_zero_count + part.trailing_zero_count};
}

class SurveyWorker final : public ChunkWorker {
 public:
  SurveyWorker(const Layout& layout, const std::vector<Question>& questions,
               std::vector<Tally>& totals)
      : layout_(layout), questions_(questions), totals_(totals) {}

  void clear() override { tallies_.assign(questions_.size(), {}); }

  const char* parse(const Text& text) override {
    const char* next = text.begin;
    while (next < text.stop) {
      const Layout::Record record = layout_.read_record(next, text.end, cells_);
      if (record == Layout::Record::cut) {
        break;
      }
      for (std::size_t index = 0; record == Layout::Record::row && index < tallies_.size();
           ++index) {
        add(questions_[index], tallies_[index]);
      }
    }
    return next;
  }

  void commit(double /*progress*/) override {
    for (std::size_t index = 0; index < tallies_.size(); ++index) {
      Tally& total = totals_[questions_[index].column];
      for (std::size_t kind = 0; kind < kind_count; ++kind) {
        total.kinds[kind] += tallies_[index].kinds[kind];
      }
      merge_grouping_evidence(total.grouping, tallies_[index].grouping);
      if (total.total_label.empty()) {
        total.total_label = tallies_[index].total_label;
      }
      for (const auto& [value, count] : tallies_[index].values) {
        if (total.values.size() <= questions_[index].limit) {
          total.values[value] += count;
        }
      }
    }
  }

 private:
  void add(const Question& question, Tally& tally) {
    const Cell& cell = cells_[question.column];
    const Kind kind = layout_.markers.classify(cell.text);
    ++tally.kinds[static_cast<std::size_t>(kind)];
    add_grouping_evidence(tally.grouping, cell.text, kind);
    if (kind == Kind::word && tally.total_label.empty() && is_total_label(cell.text)) {
      tally.total_label = cell.text;
    }
    if ((is_text(kind) || (question.all_values && kind != Kind::missing)) &&
        tally.values.size() <= question.limit) {
      const std::string_view value = cell.value(spare_);
      const auto known = tally.values.find(value);
      ++(known != tally.values.end() ? known->second : tally.values[std::string(value)]);
    }
  }

  const Layout& layout_;
  const std::vector<Question>& questions_;
  std::vector<Tally>& totals_;
  std::vector<Tally> tallies_;
  std::vector<Cell> cells_;
  std::string spare_;
};

}  // namespace

std::size_t Tally::numbers() const {
  return std::accumulate(kinds.begin(), kinds.end(), std::size_t{0}) - words() -
         count(Kind::missing);
}

std::size_t level_limit(Use use) {
  if (use == Use::named || use == Use::indicators) {
    return max_levels;
  }
  return use == Use::automatic ? few_levels : 0;
}

std::vector<Tally> survey(const Engine& engine, const InputFile& file, const Layout& layout,
                          const Request& request, const TextRange& range) {
  std::vector<Question> questions;
  for (const FeatureRequest& feature : request.features) {
    if (feature.use != Use::known_levels) {
      questions.push_back(
          {feature.column, level_limit(feature.use), feature.use == Use::indicators});
    }
  }
  for (const std::size_t target : request.targets) {
    questions.push_back({target});
  }
  if (request.weights) {
    questions.push_back({*request.weights});
  }
  std::vector<Tally> totals(layout.columns.size());
  const auto ask = [&] {
    scan_chunks(engine, file, range, [&]() -> std::unique_ptr<ChunkWorker> {
      return std::make_unique<SurveyWorker>(layout, questions, totals);
    });
  };
  ask();

  // Numbers among a majority of words may be levels too, as in "A", "B", "1"; and so may
  // what look like formatted numbers, as in "1Bed".
  std::erase_if(questions, [&](Question& question) {
    Tally& total = totals[question.column];
    total.different_words = total.values.size();
    return std::exchange(question.all_values, true) || total.numbers() == 0 ||
           (total.numbers() >= total.words() && !total.has_only_formatted_numbers()) ||
           question.limit == 0 || total.values.size() > question.limit;
  });
  for (const Question& question : questions) {
    totals[question.column].kinds = {};
    totals[question.column].grouping = {};
    totals[question.column].values = {};
  }
  if (!questions.empty()) {
    ask();
  }
  return totals;
}

}  // namespace isograd::io
