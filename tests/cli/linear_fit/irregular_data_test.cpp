// Linear fits of irregular tables, and the numbers that a user copies from their output.

#include <cmath>
#include <iomanip>
#include <map>
#include <sstream>

#include "cli/scratch.hpp"

namespace isograd::test {
namespace {

using LinearFit = Scratch;
using Names = std::vector<std::string>;
using Coefficients = std::map<std::string, double>;

std::string get_input_path(const std::string& name) {
  return get_sample_path("inputs") / name;
}

// The first two columns of each table of coefficients in a summary.
std::vector<Coefficients> parse_coefficient_tables(const std::string& summary) {
  std::vector<Coefficients> tables;
  bool is_in_table = false;
  for (const std::string& line : lines_of(summary)) {
    if (line.starts_with("  term ") || line.starts_with("  parameter ")) {
      tables.emplace_back();
      is_in_table = true;
    } else if (is_in_table && !line.empty()) {
      const std::size_t name_end = line.find("  ", 2);
      tables.back()[line.substr(2, name_end - 2)] = std::stod(line.substr(name_end));
    } else {
      is_in_table = false;
    }
  }
  return tables;
}

// Evaluates terms such as x, x^2, (x - 5)^2, x*(x - 5) and T2((x - 5)*0.1).
double evaluate_term(std::string term, double x) {
  if (term == "(intercept)") {
    return 1;
  }
  if (term.starts_with("x*")) {
    return x * evaluate_term(term.erase(0, 2), x);
  }
  const std::size_t minus = term.find(" - ");
  const double shifted = minus == std::string::npos ? x : x - std::stod(term.substr(minus + 3));
  if (term.starts_with('T')) {
    const double z = shifted * std::stod(term.substr(term.find('*') + 1));
    return std::cos(std::stod(term.substr(1)) * std::acos(z));
  }
  const std::size_t caret = term.find('^');
  return caret == std::string::npos ? shifted
                                    : std::pow(shifted, std::stod(term.substr(caret + 1)));
}

double evaluate_polynomial(const Coefficients& coefficients, double x) {
  double sum = 0;
  for (const auto& [term, coefficient] : coefficients) {
    sum += coefficient * evaluate_term(term, x);
  }
  return sum;
}

// A table of y = function(index) at x = first_x + index.
template <class Function>
std::string make_table(int row_count, double first_x, const Function& function) {
  std::ostringstream table;
  table << std::setprecision(17) << "x,y\n";
  for (int index = 0; index < row_count; ++index) {
    table << first_x + index << ',' << function(index) << '\n';
  }
  return table.str();
}

// The expected values are those of statsmodels' OLS.
TEST_F(LinearFit, IndicatorsHaveNoPowers) {
  const Arguments command{"fit", get_input_path("indicator_powers.csv"), "--degree", "2"};
  const JsonValue fit = run_json(command + Arguments{"-o", model});
  EXPECT_EQ(fit["features"].strings(), (Names{"kind=old", "x", "x^2"}));
  EXPECT_EQ(fit["coefficients"].size(), 3U);
  expect_near(parameters(fit["standard_errors"]),
              {0.9080651414, 0.9703934959, 0.0956308971, 2.090425099}, 1e-9);
  EXPECT_EQ(fit["notices"].size(), 0U);
  EXPECT_FALSE(contains(run(command).output, "old^2"));
  EXPECT_NEAR(run_json({"predict", model, command[1]})["mse"].number(), fit["mse"].number(), 1e-12);
  EXPECT_EQ(run_json(command + Arguments{"--driver", "sgd"})["features"].size(), 3U);
}

TEST_F(LinearFit, OneQuantityInTwoUnitsIsDependent) {
  const JsonValue fit = run_json({"fit", get_input_path("two_units.csv")});
  EXPECT_NEAR(fit["mse"].number(), 0.09369948294, 1e-11);
  EXPECT_TRUE(contains(fit["notices"][0].string(), "v is a linear combination of u,"));
  EXPECT_LT(std::abs(fit["coefficients"][0].number()), 2);
  const JsonValue errors = fit["standard_errors"];
  EXPECT_TRUE(errors["coefficients"][0].is_null() && errors["intercept"].is_null());
  const JsonValue independent = run_json({"fit", get_input_path("two_units.csv"), "--ignore", "v"});
  EXPECT_NEAR(errors["coefficients"][2].number(),
              independent["standard_errors"]["coefficients"][1].number(), 1e-12);
}

TEST_F(LinearFit, RefusesARowOfFillValues) {
  const Arguments command{"fit", get_input_path("fill_value.csv")};
  EXPECT_TRUE(refuses(command, "row 8 (counting from 1): feature x"));
  EXPECT_TRUE(refuses(command, "is 1e+20"));
  EXPECT_TRUE(refuses(command + Arguments{"--dtype", "f32"}, "--na-values"));
}

TEST_F(LinearFit, IgnoresARowOfWeightZero) {
  const std::string absent = put("absent.csv", "x,w,y\n1,1,3\n2,1,5\n3,1,7.1\n4,1,9\n");
  const Arguments options{"--weights", "w", "--degree", "2"};
  const Arguments command = Arguments{"fit", get_input_path("zero_weight.csv")} + options;
  const JsonValue actual = run_json(command);
  const JsonValue expected = run_json(Arguments{"fit", absent} + options);
  expect_near(parameters(actual), {2.135, -0.025, 0.875}, 1e-13);
  expect_near(parameters(actual["standard_errors"]), parameters(expected["standard_errors"]),
              1e-15);
  EXPECT_EQ(actual["rows"].number(), 4);
  EXPECT_EQ(actual["zero_weight_rows"].number(), 1);
  EXPECT_TRUE(contains(run(command).output, "4 fitted, 1 of weight 0"));
}

TEST_F(LinearFit, PlotOmitsRowsOfWeightZero) {
  try {
    cli::Process({"gnuplot", "--version"}).wait();
  } catch (const std::system_error&) {
    GTEST_SKIP() << "gnuplot is not installed";
  }
  const auto draw_plot = [&](const std::string& last_row) {
    const std::string table = put("t.csv", "x,w,y\n1,1,3\n2,1,5\n3,1,7.1\n4,1,9\n" + last_row);
    run_json({"fit", table, "--weights", "w", "--plot", folder / "fit.svg"});
    return read_file(folder / "fit.svg");
  };
  EXPECT_EQ(draw_plot("1e308,0,1\n"), draw_plot(""));
}

TEST_F(LinearFit, PrintedPolynomialOfYearsReproducesTheFit) {
  const auto tables =
      parse_coefficient_tables(run({"fit", get_input_path("years.csv"), "--degree", "5"}).output);
  ASSERT_FALSE(tables.empty());
  for (const Coefficients& table : tables) {
    EXPECT_NEAR(evaluate_polynomial(table, 2005), 50.87, 0.01);
  }
}

TEST_F(LinearFit, EveryPrintedPolynomialReproducesThePredictions) {
  const std::string table = put("t.csv", make_table(201, 1900, [](int index) {
                                  return 5 * std::sin(index / 30.0) + std::sin(index * index) / 10;
                                }));
  for (const Arguments& options :
       std::vector<Arguments>{{"2"}, {"4"}, {"12"}, {"12", "--no-intercept"}, {"50"}}) {
    SCOPED_TRACE(options.front());
    const Arguments command = Arguments{"fit", table, "-o", model, "--degree"} + options;
    std::vector<Coefficients> tables = parse_coefficient_tables(run(command).output);
    ASSERT_FALSE(tables.empty());
    const JsonValue fit = run_json(command);
    const bool needs_centering = options.front().size() > 1;
    const JsonValue form = needs_centering ? fit["centered_form"] : fit;
    EXPECT_EQ(fit["centered_form"].is_null(), !needs_centering);
    EXPECT_EQ(fit["notices"].size(), needs_centering ? 1U : 0U);
    const Names terms = form[needs_centering ? "terms" : "features"].strings();
    const std::vector<double> coefficients = form["coefficients"].numbers();
    tables.push_back(
        {{"(intercept)", form["intercept"].is_null() ? 0 : form["intercept"].number()}});
    for (std::size_t term = 0; term < terms.size(); ++term) {
      tables.back()[terms[term]] = coefficients[term];
    }
    const std::vector<double> expected =
        run_json({"predict", model, table})["predictions"].numbers();
    for (const Coefficients& printed : tables) {
      for (const int index : {1, 77, 199}) {
        EXPECT_NEAR(evaluate_polynomial(printed, 1900 + index), expected[index], 1e-4);
      }
    }
  }
}

TEST_F(LinearFit, PrintsMoreDigitsOnlyForALargeOffset) {
  const std::string table = put("t.csv", make_table(30, 1.7e9, [](int index) {
                                  return index / 3.0 + std::sin(index * index) / 10;
                                }));
  const double x = 1.7e9 + 7;
  const Coefficients line = parse_coefficient_tables(run({"fit", table, "-o", model}).output).at(0);
  const double expected = run_json({"predict", model, table})["predictions"][7].number();
  EXPECT_NEAR(evaluate_polynomial(line, x), expected, 1e-5);

  const Arguments formula_command{"fit", table, "--model", "a*(x-b)", "--start", "a=0.3,b=1.7e9"};
  const Coefficients formula = parse_coefficient_tables(run(formula_command).output).at(0);
  const std::vector<double> fitted = run_json(formula_command)["coefficients"].numbers();
  EXPECT_NEAR(formula.at("a") * (x - formula.at("b")), fitted[0] * (x - fitted[1]), 1e-5);

  EXPECT_TRUE(contains(run({"fit", line30}).output, " 2.194284847 "));
}

}  // namespace
}  // namespace isograd::test
