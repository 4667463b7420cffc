#include "io/csv/cell_error.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace isograd::io {
namespace {

std::string describe_problem(const Layout& layout, const Plan& plan, const Step& step,
                             std::string_view text) {
  if (layout.markers.contains(text, plan.style)) {
    return text.empty() ? "the cell is empty" : fmt::format("the value is missing ({})", text);
  }
  if (step.action == Step::Action::indicators) {
    std::vector<std::string> levels = plan.features[step.feature].levels;
    std::erase(levels, "");
    return fmt::format("the model has not seen the level {}; it knows {}", show(text),
                       list_names(levels));
  }
  if (step.action == Step::Action::date) {
    return show(text) + " is not an ISO 8601 date, such as 2024-01-31 or 2024-01-31T09:30";
  }
  return is_missing(text) ? show(text) + " is not a number" : explain_bad_number(text, plan.style);
}

}  // namespace

std::string explain_bad_cell(const Layout& layout, const Plan& plan, const std::vector<Cell>& cells,
                             std::size_t column) {
  const Step& step = plan.steps[column];
  const std::string_view text = cells[column].text;
  const Kind kind = layout.markers.classify(text);
  const auto holds_value = [](const Cell& cell) {
    const Kind other = classify(cell.text);
    return is_number(other) || other == Kind::date;
  };
  std::vector<std::string_view> advice;
  if (is_text(kind) && step.is_numeric() && !layout.columns.named()) {
    advice.emplace_back("if this line holds names, give --header yes");
  } else if (is_text(kind) && step.is_numeric() && cells.size() > 1 &&
             std::ranges::none_of(cells, holds_value)) {
    advice.emplace_back("if this line holds units, a note or a second header, remove it");
  } else if (step.negotiable && kind >= Kind::formatted) {
    advice.emplace_back("for a column of text, see --ignore and --categorical");
  }
  if (kind == Kind::word && step.action != Step::Action::indicators) {
    advice.emplace_back("if it marks a missing value, list it in --na-values");
  }
  return fmt::format(", {}: {}{}", layout.columns.describe(column),
                     describe_problem(layout, plan, step, text),
                     advice.empty() ? "" : fmt::format(" ({})", fmt::join(advice, "; ")));
}

}  // namespace isograd::io
