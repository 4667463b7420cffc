#include "io/plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

namespace isograd::io {
namespace {

enum class Verdict { numbers, indicators, dates, many_values, rare_values, one_value, empty };

// Whether `suffix` is a common magnitude or unit, as in "5k" and "2 years".
bool is_unit_symbol(std::string_view suffix) {
  constexpr std::string_view symbols =
      " k K M m g h s l L bn mn mg kg lb oz mm cm km ft mi ml kb mb gb tb hz khz mhz ghz kw mw"
      " ms sec min hr hour day week month yr year ";
  const auto is_listed = [&](std::string_view word) {
    return symbols.contains(fmt::format(" {} ", word));
  };
  // Most single capital letters are labels, as in "1A" and "4G".
  const std::string word = suffix.size() > 1 ? lower_case(suffix) : std::string(suffix);
  return is_listed(word) || (word.ends_with('s') && is_listed(word.substr(0, word.size() - 1)));
}

// Whether a column of "1Bed", "2Bed" and "Studio" holds labels. One of "3 kg" and "5 kg" does not:
// it has a known unit, a single suffix, or many numbers for each suffix.
bool has_numbered_labels(const Tally& tally) {
  constexpr std::size_t max_numbers_per_word = 6;
  const std::size_t value_count = tally.values.size();
  if (tally.numbers() == 0 || !tally.has_only_formatted_numbers() || value_count < 2 ||
      value_count > few_levels || 2 * value_count > tally.numbers() + tally.words()) {
    return false;
  }
  std::set<std::string> words;
  bool has_capitalized_word = false;
  for (const auto& [value, count] : tally.values) {
    const std::string_view suffix(std::ranges::find_if_not(value, is_digit), value.end());
    if (std::ranges::any_of(suffix, is_letter)) {
      words.insert(lower_case(trim(suffix)));
    }
    if (classify(value) == Kind::formatted) {
      if (suffix.size() == value.size() || suffix.find_first_of(".,") == 0 ||
          is_unit_symbol(trim(suffix))) {
        return false;
      }
      // Unit symbols are shorter, or start with a lowercase letter.
      has_capitalized_word |= suffix.size() > 2 && suffix[0] >= 'A' && suffix[0] <= 'Z' &&
                              lower_case(suffix.substr(1)) == suffix.substr(1);
    }
  }
  return (words.size() > 1 || has_capitalized_word) &&
         value_count <= max_numbers_per_word * words.size();
}

Verdict judge(const Tally& tally, std::size_t levels, Use use, bool has_name) {
  const std::size_t numbers = tally.numbers();
  const std::size_t words = tally.words();
  const std::size_t values = tally.values.size();
  const bool mostly_dates = 2 * tally.count(Kind::date) > words + numbers;
  if (use == Use::dates || (use == Use::numbers_or_dates && mostly_dates)) {
    return Verdict::dates;
  }
  if (use == Use::numbers || use == Use::numbers_or_dates) {
    return Verdict::numbers;
  }
  if (levels > 1 && has_numbered_labels(tally)) {
    return Verdict::indicators;
  }
  if (numbers + words == 0) {
    return has_name || use != Use::automatic ? Verdict::numbers : Verdict::empty;
  }
  if (use != Use::indicators) {
    // Codes such as ticket numbers mix numbers with many words. Stray words are few, or all alike.
    const bool codes = tally.different_words > few_levels && 10 * words >= numbers;
    if (numbers >= words
            ? !codes
            : numbers > 0 && (tally.different_words == 1 || values > 2 * tally.different_words)) {
      return Verdict::numbers;
    }
    if (mostly_dates) {
      return Verdict::dates;
    }
  }
  if (values > level_limit(use) || (use != Use::indicators && numbers >= words)) {
    return Verdict::many_values;
  }
  if (use == Use::automatic && levels > 1 && 2 * levels > numbers + words) {
    return Verdict::rare_values;
  }
  return levels > 1 ? Verdict::indicators : Verdict::one_value;
}

std::string reason(Verdict verdict, Use use) {
  switch (verdict) {
    case Verdict::dates:
      return "it holds dates or times, which are used only if named in --features";
    case Verdict::many_values:
      return fmt::format("it is text with over {} different values", level_limit(use));
    case Verdict::rare_values:
      return "it is text whose values seldom repeat";
    case Verdict::one_value:
      return "it is text with only one value";
    default:
      return "it is empty";
  }
}

// Whether more rows could change the verdict without any of them failing to parse.
bool is_open(Verdict verdict, const Tally& tally, Use use) {
  const bool mixed = tally.numbers() > 0 && tally.words() > 0 && use != Use::indicators;
  const bool numbered_labels = verdict == Verdict::indicators && has_numbered_labels(tally);
  return (mixed && verdict != Verdict::many_values && !numbered_labels) ||
         verdict >= Verdict::rare_values;
}

std::size_t count_decimal_points(const Tally& tally) {
  return tally.count(Kind::point) + tally.count(Kind::grouped_point);
}

// Whether a column mixes 912 and 1.016 in a way that a format with a decimal point seldom does.
bool may_have_thousands_dots(const Tally& tally, char delimiter, bool file_has_decimal_points) {
  const auto [max_integer, min_integer_part, max_integer_part, trailing_zero_count] =
      tally.grouping;
  const std::size_t dotted_count = tally.count(Kind::maybe_point);
  if (max_integer == 0 || dotted_count == 0 || count_decimal_points(tally) > 0) {
    return false;
  }
  // A format that writes 1.250 would write 912.000.
  const bool has_trailing_zeros = trailing_zero_count > 0 && dotted_count > 1;
  const bool has_outlying_integers =
      max_integer >= 10 * min_integer_part && max_integer > 2 * max_integer_part;
  if (file_has_decimal_points) {
    return has_trailing_zeros && has_outlying_integers;
  }
  // Locales with thousands dots seldom delimit with commas. A single column has this delimiter too.
  return has_trailing_zeros || (has_outlying_integers && delimiter != ',');
}

// Nothing if `1.234` could be either a fraction or a thousand; or if, with only a sample of the
// file in `numeric_columns`, later rows could show that it is.
std::optional<NumberStyle> find_style(const std::vector<const Tally*>& numeric_columns,
                                      char delimiter, bool whole) {
  Tally all;
  for (const Tally* tally : numeric_columns) {
    std::ranges::transform(all.kinds, tally->kinds, all.kinds.begin(), std::plus());
  }
  const std::size_t points = count_decimal_points(all);
  const std::size_t commas = all.count(Kind::comma) + all.count(Kind::grouped_comma);
  if (commas > points) {
    return NumberStyle{',', all.count(Kind::grouped_comma) > 0};
  }
  if (std::ranges::any_of(numeric_columns, [&](const Tally* tally) {
        return may_have_thousands_dots(*tally, delimiter, points > 0);
      })) {
    return std::nullopt;
  }
  if (points == 0 && all.count(Kind::maybe_point) > 0) {
    if (delimiter == ';' || (delimiter == '\t' && !whole)) {
      return std::nullopt;
    }
  } else if (points == 0 && !whole) {
    return NumberStyle{NumberStyle::no_decimal_mark};
  }
  return NumberStyle{'.', all.count(Kind::grouped_point) > 0};
}

void check_spellings(const Columns& columns, std::size_t column, const Levels& levels,
                     std::vector<std::string>& notices) {
  if (const Levels::Pair& pair = levels.doubtful) {
    throw DataError(
        fmt::format("{}: in {}, {} and {} may be one level or two; spell them alike, or give "
                    "--categorical {} to keep them apart",
                    columns.file(), columns.describe(column), show(pair->first), show(pair->second),
                    column + 1));
  }
  if (const Levels::Pair& pair = levels.merged) {
    notices.push_back(fmt::format("in {}, spellings such as {} and {} are one level",
                                  columns.describe(column), show(pair->first), show(pair->second)));
  }
}

[[noreturn]] void refuse_text_target(const Columns& columns, std::size_t target,
                                     const std::vector<Tally>& tallies) {
  std::vector<std::string> numeric;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (tallies[column].numbers() > tallies[column].words()) {
      numeric.push_back(columns.names()[column]);
    }
  }
  throw DataError(fmt::format("{}: the target, {}, is text; {}", columns.file(),
                              columns.describe(target),
                              numeric.empty() ? "no column in use holds numbers"
                                              : "give --target one of " + list_names(numeric)));
}

}  // namespace

std::optional<Plan> make_plan(const InputFile& file, const Layout& layout, const Request& request,
                              const std::vector<Tally>& tallies, std::optional<char> decimal,
                              bool whole) {
  const Columns& columns = layout.columns;
  Plan plan;
  plan.steps.resize(columns.size());
  plan.missing_allowed = request.missing_allowed;
  std::size_t place = 0;
  std::vector<const Tally*> numeric_columns;
  bool needs_empty_baseline = !request.intercept;
  const auto take_number = [&](std::size_t column) {
    plan.steps[column] = {
        layout.markers.has_numbers() ? Step::Action::number_or_marker : Step::Action::number,
        static_cast<std::uint32_t>(place++)};
    numeric_columns.push_back(&tallies[column]);
  };

  for (const auto& [column, use, known_levels] : request.features) {
    const Tally& tally = tallies[column];
    const bool case_matters = use == Use::indicators;
    const Levels levels =
        use == Use::known_levels ? Levels{known_levels} : find_levels(tally.values, case_matters);
    const Verdict verdict = use == Use::known_levels
                                ? Verdict::indicators
                                : judge(tally, levels.names.size(), use, columns.has_name(column));
    if (!whole &&
        ((levels.doubtful && verdict == Verdict::indicators) || is_open(verdict, tally, use))) {
      return std::nullopt;
    }
    if (verdict == Verdict::numbers) {
      plan.features.push_back({columns.names()[column]});
      take_number(column);
      plan.steps[column].negotiable = use == Use::automatic || use == Use::named;
    } else if (verdict == Verdict::dates && use != Use::automatic) {
      plan.features.push_back({.name = columns.names()[column], .date = true});
      plan.steps[column] = {Step::Action::date, static_cast<std::uint32_t>(place++)};
      plan.steps[column].negotiable = use == Use::named;
      if (use != Use::dates) {
        plan.notices.push_back(columns.describe(column) + " is read as days since 1970-01-01");
      }
    } else if (verdict == Verdict::indicators) {
      plan.steps[column] = {Step::Action::indicators, static_cast<std::uint32_t>(place),
                            static_cast<std::uint32_t>(plan.features.size())};
      plan.steps[column].case_matters = case_matters;
      plan.features.push_back({columns.names()[column], levels.names});
      for (const std::string& level : levels.names) {
        require_utf8(file, level);
      }
      check_spellings(columns, column, levels, plan.notices);
      std::vector<std::string>& names = plan.features.back().levels;
      if (std::exchange(needs_empty_baseline, false)) {
        names.emplace(names.begin());
      }
      place += names.size() - 1;
    } else if (use == Use::automatic) {
      if (!tally.total_label.empty() && plan.subtotal_error.empty()) {
        plan.subtotal_error = fmt::format(
            "{}: a row is labelled {} in {}; remove the rows of totals, or give --summary-rows "
            "keep if they are data",
            file.name(), show(tally.total_label), columns.describe(column));
      }
      plan.notices.push_back(
          fmt::format("{} is left out: {}", columns.describe(column), reason(verdict, use)));
    } else {
      throw DataError(fmt::format("{}: {} cannot be a feature: {}", file.name(),
                                  columns.describe(column), reason(verdict, use)));
    }
    if (place > max_columns) {
      throw DataError(fmt::format("{}: its indicators pass the limit of {} features", file.name(),
                                  max_columns));
    }
  }
  plan.shape = request.shape(place);

  const auto text = std::ranges::find_if(request.targets, [&](std::size_t target) {
    return tallies[target].words() > tallies[target].numbers();
  });
  if (text == request.targets.end()) {
    std::ranges::for_each(request.targets, take_number);
  } else if (!whole) {
    return std::nullopt;
  } else if (request.targets_optional) {
    plan.shape.targets = 0;
    plan.notices.push_back(fmt::format("nothing is scored: {} is text", columns.describe(*text)));
  } else {
    refuse_text_target(columns, *text, tallies);
  }
  place += request.outside_targets;
  if (request.weights) {
    take_number(*request.weights);
  }

  const std::optional<NumberStyle> style =
      decimal ? NumberStyle{*decimal, true} : find_style(numeric_columns, layout.delimiter, whole);
  if (!style && !whole) {
    return std::nullopt;
  }
  if (!style) {
    throw DataError(fmt::format(
        "{}: numbers with three digits after the point, like 1.234, "
        "can be read in two ways; name the decimal mark with --decimal . or --decimal ,",
        file.name()));
  }
  plan.style = *style;
  return plan;
}

}  // namespace isograd::io
