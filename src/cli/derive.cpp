#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <isograd/derivative.hpp>

#include "cli/commands.hpp"
#include "cli/expression.hpp"
#include "cli/function_charts.hpp"
#include "cli/plot_file.hpp"
#include "cli/point.hpp"
#include "cli/text_table.hpp"

namespace isograd::cli {
namespace {

struct Findings {
  double value;
  Derivatives gradient;
  std::optional<Derivatives> hessian;

  std::size_t evaluations() const {
    return 1 + gradient.evaluations + (hessian ? hessian->evaluations : 0);
  }

  bool reliable() const { return gradient.all_reliable() && (!hessian || hessian->all_reliable()); }
};

std::vector<std::span<const double>> rows_of(const std::vector<double>& matrix, std::size_t size) {
  std::vector<std::span<const double>> rows;
  for (std::size_t start = 0; start < matrix.size(); start += size) {
    rows.emplace_back(&matrix[start], size);
  }
  return rows;
}

// The value with the digits that its error leaves.
std::string shown(double value, double error) {
  if (!(error > 0 && std::isfinite(error) && std::isfinite(value))) {
    return rounded(value, 15);
  }
  if (std::abs(value) <= error) {
    return "0";
  }
  return rounded(value,
                 static_cast<int>(std::clamp(std::log10(std::abs(value) / error), 1.0, 15.0)));
}

class Derive : public Command {
 public:
  void declare(Options& options) override {
    declare_expression(options, formula_);
    options.add("--at", point_, named_point(), "The variables and their values").required = true;
    options.add("--method", options_.method,
                named({Difference::automatic, Difference::forward, Difference::central}),
                "auto chooses its own steps, extrapolates and estimates its error");
    options.add("--step", options_.step, positive_number(),
                "The h of a forward or central difference; alone, it means central");
    options.flag("--hessian", hessian_wanted_, "Also find the second derivatives");
    options.add("--plot", plot_, plot_name(),
                "Draw the expression and its tangent along each variable");
    options.example("derive 'x^2*y + sin(y)' --at x=1,y=2 --hessian");
    options.example("derive 'x^4 - 4*x + 10' --at x=2 --method central --step 1e-5");
  }

  int run(const Options&, const Console& console) override {
    Expression expression(formula_, point_.names);
    const Function function = std::ref(expression);
    const double value = finite_value(expression, point_);
    PlotFile plot(plot_);
    Findings findings{value, gradient(function, point_.values, options_), std::nullopt};
    if (hessian_wanted_) {
      findings.hessian = hessian(function, point_.values, options_);
    }
    if (console.json()) {
      console.print_json(json(findings));
    } else {
      console.print(summary(findings));
    }
    if (plot.wanted()) {
      plot.write(tangent_chart(expression, point_, findings.gradient));
    }
    return findings.reliable() ? exit_success : exit_no_answer;
  }

 private:
  Difference method() const {
    const bool implied = options_.method == Difference::automatic && options_.step;
    return implied ? Difference::central : options_.method;
  }

  std::string message(const Findings& findings) const {
    if (findings.reliable()) {
      return "";
    }
    const std::vector<bool>& reliable = findings.gradient.reliable;
    const auto first = std::ranges::find(reliable, false);
    return fmt::format(
        "{} is not reliable: {}.",
        first == reliable.end() ? "The Hessian"
                                : "The derivative by " + point_.names[first - reliable.begin()],
        method() == Difference::automatic
            ? "the expression has a kink, a jump, a pole or a vertical tangent here, or rounding "
              "hides its slope"
            : "the step vanishes beside the point or leaves the domain; try --method auto");
  }

  Json json(const Findings& findings) const {
    Json result = Json::object({{"variables", point_.names},
                                {"point", point_.values},
                                {"value", findings.value},
                                {"gradient", findings.gradient.values},
                                {"error", findings.gradient.errors}});
    if (findings.hessian) {
      result.add("hessian", rows_of(findings.hessian->values, point_.names.size()));
      result.add("hessian_error", rows_of(findings.hessian->errors, point_.names.size()));
    }
    return result.add("reliable", findings.reliable())
        .add("message", message(findings))
        .add("method", name(method()))
        .add("evaluations", findings.evaluations());
  }

  std::string summary(const Findings& findings) const {
    const bool judged = method() == Difference::automatic;
    const Derivatives& slopes = findings.gradient;
    TextTable table;
    table.add({"variable", "at", "derivative", judged ? "error" : ""});
    for (std::size_t index = 0; index < point_.names.size(); ++index) {
      table.add({point_.names[index], rounded(point_.values[index], 15),
                 shown(slopes.values[index], slopes.errors[index]),
                 judged ? rounded(slopes.errors[index], 2) : "",
                 slopes.reliable[index] ? "" : "not reliable"});
    }
    std::string text = fmt::format("Value {}\n\n{}", rounded(findings.value, 15), table.text());
    if (findings.hessian) {
      text.append("\n").append(matrix(*findings.hessian));
    }
    text += fmt::format("\n{} evaluations, {} differences\n", findings.evaluations(),
                        judged ? "extrapolated" : name(method()));
    return findings.reliable() ? text : text + printable(message(findings)) + "\n";
  }

  std::string matrix(const Derivatives& hessian) const {
    TextTable table;
    std::vector<std::string> cells{"Hessian"};
    cells.insert(cells.end(), point_.names.begin(), point_.names.end());
    table.add(cells);
    for (std::size_t row = 0; row < hessian.rows; ++row) {
      cells = {point_.names[row]};
      for (std::size_t entry = row * hessian.columns; cells.size() <= hessian.columns; ++entry) {
        cells.push_back(shown(hessian.values[entry], hessian.errors[entry]) +
                        (hessian.reliable[entry] ? "" : "?"));
      }
      table.add(cells);
    }
    return table.text();
  }

  std::string formula_;
  NamedPoint point_;
  DerivativeOptions options_;
  bool hessian_wanted_ = false;
  std::optional<std::string> plot_;
};

}  // namespace

CommandEntry derive_command() {
  return {"derive", "Find the numerical gradient of an expression, with error estimates",
          [] { return std::make_unique<Derive>(); }};
}

}  // namespace isograd::cli
