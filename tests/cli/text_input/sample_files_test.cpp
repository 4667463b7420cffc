// Irregular text files through the program. The expected values are from NumPy's lstsq.

#include <algorithm>

#include "cli/scratch.hpp"

namespace isograd::test {
namespace {

using Lines = std::vector<std::string>;
using TextInput = Scratch;

std::string get_input_path(const std::string& name) {
  return get_sample_path("inputs/" + name);
}

JsonValue fit_sample(const std::string& name, const Arguments& options = {}) {
  return run_json(Arguments{"fit", get_input_path(name)} + options);
}

bool has_notice(const JsonValue& result, std::string_view text) {
  return std::ranges::any_of(result["notices"].strings(),
                             [&](const std::string& notice) { return notice.contains(text); });
}

TEST_F(TextInput, SummaryRowIsLeftOutWithAnyLabel) {
  for (const char* name : {"totals_unlabelled.csv", "totals_all.csv", "totals_mean.csv"}) {
    const JsonValue result = fit_sample(name);
    EXPECT_EQ(result["rows"].number(), 40) << name;
    expect_near(result["coefficients"].numbers(), {2.07644034}, 1e-8);
    EXPECT_TRUE(has_notice(result, "the last row is left out")) << name;
    EXPECT_EQ(fit_sample(name, {"--summary-rows", "keep"})["rows"].number(), 41) << name;
  }
}

TEST_F(TextInput, ConvertLeavesOutSummaryRowInFileAndStream) {
  const std::string input = get_input_path("totals_all.csv");
  const std::string output = folder / "table.npy";
  EXPECT_EQ(run_json({"convert", input, output})["rows"].number(), 40);
  EXPECT_EQ(run({"convert", input, "-"}).output, read_file(output));
}

TEST_F(TextInput, NumericHeaderRequiresHeaderOption) {
  EXPECT_TRUE(refuses({"fit", get_input_path("numeric_header.csv")}, "--header yes"));
  const JsonValue result = fit_sample("numeric_header.csv", {"--header", "yes"});
  EXPECT_EQ(result["rows"].number(), 20);
  EXPECT_NEAR(result["mse"].number(), 0.0578456010, 1e-10);
}

TEST_F(TextInput, YearHeaderIsDetected) {
  const JsonValue result = fit_sample("year_header.csv");
  EXPECT_EQ(result["rows"].number(), 18);
  EXPECT_NEAR(result["mse"].number(), 0.05505409642, 1e-11);
}

TEST_F(TextInput, ThousandsDotRequiresDecimalOption) {
  EXPECT_TRUE(refuses({"fit", get_input_path("thousands_dot.tsv")}, "--decimal"));
  expect_near(fit_sample("thousands_dot.tsv", {"--decimal", ","})["coefficients"].numbers(),
              {8.30576135}, 1e-8);
}

TEST_F(TextInput, HashLabelsAreRows) {
  const JsonValue result = fit_sample("hash_label.csv");
  EXPECT_EQ(result["rows"].number(), 18);
  expect_near(result["coefficients"].numbers(), {3.169920741}, 1e-9);
}

TEST_F(TextInput, StrayQuotesRequireQuotesOption) {
  EXPECT_TRUE(refuses({"fit", get_input_path("stray_quotes.csv")}, "--quotes no"));
  const JsonValue result = fit_sample("stray_quotes.csv", {"--quotes", "no"});
  EXPECT_EQ(result["rows"].number(), 40);
  expect_near(result["coefficients"].numbers(), {2.07644034}, 1e-8);
}

TEST_F(TextInput, NormalizationFormsAreOneLevel) {
  EXPECT_EQ(fit_sample("unicode_levels.csv")["features"].strings(),
            (Lines{"size", "town=Bavamo\u00e9"}));
}

TEST_F(TextInput, FormulaMatchesColumnInOtherNormalizationForm) {
  const std::string table = put("table.csv", "DURE\u0301E,y\n1,2\n2,4\n4,8\n");
  const JsonValue result =
      run_json({"fit", table, "--model", "a*\"dur\u00e9e\"", "--start", "a=1"});
  expect_near(result["coefficients"].numbers(), {2}, 1e-9);
}

TEST_F(TextInput, LevelsMayStartWithDigits) {
  EXPECT_NEAR(fit_sample("digit_levels.csv")["mse"].number(), 2.181651963, 1e-9);
}

TEST_F(TextInput, NaValuesReplaceDefaultMarkers) {
  EXPECT_TRUE(refuses({"fit", get_input_path("dot_marker.csv")}, "--na-values"));
  EXPECT_NEAR(fit_sample("dot_marker.csv", {"--na-values", "."})["mse"].number(), 0.06025464081,
              1e-11);
  EXPECT_TRUE(has_notice(fit_sample("numeric_marker.csv"), "--na-values -999"));
  EXPECT_NEAR(fit_sample("numeric_marker.csv", {"--na-values", "-999"})["mse"].number(),
              3.237730957, 1e-9);
}

TEST_F(TextInput, NaCanBeALevel) {
  EXPECT_TRUE(has_notice(fit_sample("na_level.csv", {"--categorical", "group"}),
                         "('group'), 'NA' is read as missing; if it is a level, give --na-values"));
  const JsonValue fit =
      fit_sample("na_level.csv", {"--categorical", "group", "--na-values", "", "-o", model});
  EXPECT_EQ(fit["rows"].number(), 18);
  EXPECT_NEAR(fit["mse"].number(), 2.624737512, 1e-9);
  const JsonValue prediction = run_json({"predict", model, get_input_path("na_level.csv")});
  EXPECT_EQ(prediction["rows_missing"].number(), 0);
  EXPECT_NEAR(prediction["mse"].number(), 2.624737512, 1e-9);
}

TEST_F(TextInput, FortranExponentsAndUnitsRowAreRead) {
  expect_near(fit_sample("fortran.dat")["coefficients"].numbers(), {3.169920741}, 1e-9);
  const JsonValue result = fit_sample("units_row.txt", {"--features", "2"});
  expect_near(result["coefficients"].numbers(), {3.169920741}, 1e-9);
  EXPECT_TRUE(has_notice(result, "it holds units, 'm cm'"));
}

TEST_F(TextInput, NamedDateColumnIsDays) {
  expect_near(fit_sample("dates.csv", {"--features", "when"})["coefficients"].numbers(),
              {0.1958947368}, 1e-10);
}

TEST_F(TextInput, SavedModelPredictsFromDates) {
  const std::string table = put("table.csv", "when,y\n2024-02-27,1\n2024-02-28,3\n2024-03-01,7\n");
  for (const Arguments& options :
       {Arguments{"--features", "when"},
        Arguments{"--model", "a*(when-19780)+b", "--start", "a=1,b=0"}}) {
    run_json(Arguments{"fit", table, "-o", model} + options);
    const std::string dates = put("dates.csv", "when\n2024-03-11\n2024-02-29T12:00\n");
    expect_near(run_json({"predict", model, dates})["predictions"].numbers(), {27, 6}, 1e-7);
    EXPECT_TRUE(refuses({"predict", model, put("serial.csv", "when\n45362\n")}, "ISO 8601"));
  }
}

TEST_F(TextInput, PredictKeepsEmptyRow) {
  fit_sample("train.csv", {"-o", model});
  EXPECT_EQ(lines_of(run({"predict", model, get_input_path("predict_empty_row.csv")}).output),
            (Lines{"prediction", "12", "NaN", "26"}));
}

TEST_F(TextInput, NoInterceptGivesEveryLevelATerm) {
  const JsonValue fit = fit_sample("no_intercept.csv", {"--no-intercept", "-o", model});
  EXPECT_EQ(fit["features"].strings(), (Lines{"site=north", "site=south", "site=west", "x"}));
  expect_near(fit["coefficients"].numbers(), {40.04379205, 15.37568484, 25.5081913, 1.934987063},
              1e-7);
  EXPECT_NEAR(fit["mse"].number(), 0.1696183431, 1e-10);

  const JsonValue result = run_json({"predict", model, put("new.csv", "site,x\nnorth,0\n,0\n")});
  EXPECT_NEAR(result["predictions"][0].number(), 40.04379205, 1e-7);
  EXPECT_TRUE(result["predictions"][1].is_null());
  EXPECT_TRUE(refuses({"predict", model, put("dot.csv", "site,x\n.,0\n")}, "it knows 'north'"));
}

TEST_F(TextInput, NoInterceptKeepsEveryLevelWhenRowsAreDropped) {
  const std::string table =
      put("table.csv", "g,h,y\na,u,NA\nb,u,2\nb,v,12\nc,u,3\nc,v,13\nb,u,2\nc,v,13\n");
  const JsonValue fit = run_json({"fit", table, "--no-intercept"});
  EXPECT_EQ(fit["features"].strings(), (Lines{"g=b", "g=c", "h=v"}));
  expect_near(fit["coefficients"].numbers(), {2, 3, 10}, 1e-12);
}

}  // namespace
}  // namespace isograd::test
