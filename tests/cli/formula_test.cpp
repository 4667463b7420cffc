#include "cli/formula.hpp"

#include <fmt/core.h>

#include <cmath>
#include <fstream>

#include "cli/expression.hpp"
#include "cli/scratch.hpp"
#include "regression/curve/nist.hpp"
#include "support/paths.hpp"

namespace isograd::test {
namespace {

class FormulaFits : public testing::Test {
 protected:
  std::string write(const std::string& name, const std::string& text) const {
    std::ofstream(directory / name) << text;
    return directory / name;
  }

  std::string table(const std::string& header, const Values& x, const Values& y) const {
    std::string text = header + "\n";
    for (std::size_t row = 0; row < x.size(); ++row) {
      text += fmt::format("{},{}\n", x[row], y[row]);
    }
    return write("table.csv", text);
  }

  Arguments fit(const Arguments& more = {}) const {
    Arguments all{"fit", data, "--model", "top*x/(half + x)", "--start", "top=1,half=3"};
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }

  TemporaryDirectory directory;
  Points points{saturation, {2, 0.5}, 300, 0, 4, 0.25};
  std::string data = table("x,y", points.x, points.y);
  CurveResult expected = fit_points(points, saturation, {1, 3});
};

TEST_F(FormulaFits, GiveTheLibrarysBitsOnAnyEngine) {
  for (const Arguments& engine : {Arguments{}, {"--isa", "reference", "--threads", "3"}}) {
    const JsonValue result = run_json(fit(engine));
    EXPECT_EQ(result["status"].string(), "converged");
    EXPECT_EQ(result["coefficients"].numbers(), expected.parameters());
    EXPECT_EQ(result["standard_errors"]["coefficients"].numbers(), expected.standard_errors);
    EXPECT_EQ(result["mse"].number(), expected.mse);
    EXPECT_EQ(result["parameters"].strings(), (Arguments{"top", "half"}));
    EXPECT_EQ(result["features"].strings(), Arguments{"x"});
    EXPECT_TRUE(result["intercept"].is_null());
  }
  const std::string summary = run(fit()).output;
  EXPECT_TRUE(contains(summary, "top*x/(half + x)"));
  EXPECT_TRUE(contains(summary, "Levenberg-Marquardt"));
}

TEST_F(FormulaFits, MatchColumnsInAnyLetterCase) {
  data = table("X,y", points.x, points.y);
  EXPECT_EQ(run_json(fit({"-o", directory / "m.json"}))["coefficients"].numbers(),
            expected.parameters());
  EXPECT_NEAR(run_json({"predict", directory / "m.json", data})["mse"].number(), expected.mse,
              1e-14);
}

TEST_F(FormulaFits, ReachNistsCertifiedValues) {
  SKIP_WITHOUT_PUBLIC_DATA();
  const NistProblem problem(public_data("nist-nonlinear"), {"Misra1a", rise});
  const JsonValue result = run_json({"fit", table("y,x", problem.y, problem.x), "--target", "y",
                                     "--model", "b1*(1-exp(-b2*x))", "--start", "b2=1e-4,b1=500"});
  EXPECT_GE(correct_digits(result["coefficients"].numbers(),
                           {problem.certified[1], problem.certified[0]}),
            10);
}

TEST_F(FormulaFits, TakeQuotedNamesAndReadOnlyTheirOwnColumns) {
  const std::string odd = write("odd.csv",
                                "note,\"time, \"\"net\"\" (s)\",2θ,a,y\n"
                                "p,1,0,,3\nq,2,1,,11\n,3,5,,34\nr,4,,,1\n");
  const JsonValue result = run_json(
      {"fit", odd, "--model", R"x(a*"time, ""net"" (s)" + b*`2θ`)x", "--start", "a=0,b=0"});
  EXPECT_LT(distance(result["coefficients"].numbers(), {3, 5}), 1e-12);
  EXPECT_EQ(result["rows_dropped"].number(), 1);
  EXPECT_EQ(result["left_out"].strings(), (Arguments{"note", "a"}));
}

TEST_F(FormulaFits, AreSavedForPredictionsAndWarmStarts) {
  const std::string model = directory / "model.json";
  ASSERT_EQ(run(fit({"-o", model})).exit_code, 0);
  const Values& b = expected.parameters();
  const JsonValue predicted = run_json({"predict", model, write("new.csv", "k,x\n1,7\n2,\n")});
  EXPECT_EQ(predicted["predictions"][0].number(), b[0] * 7 / (b[1] + 7));
  EXPECT_TRUE(predicted["predictions"][1].is_null());
  EXPECT_NEAR(run_json({"predict", model, data})["mse"].number(), expected.mse, 1e-15);
  EXPECT_TRUE(
      refuses({"predict", model, write("pole.csv", fmt::format("x\n1\n{}\n", -b[1]))}, "row 2"));

  EXPECT_EQ(run_json({"fit", data, "--init", model, "--epochs", "0"})["coefficients"].numbers(), b);
  EXPECT_EQ(run_json({"fit", data, "--init", model, "--epochs", "0", "--model",
                      "c + top*x/(half + x)", "--start", "half=9,c=7,top=9"})["coefficients"]
                .numbers(),
            (Values{b[1], 7, b[0]}));

  std::string text = read_file(model);
  text.replace(text.find("top*x"), 5, "top*z");
  EXPECT_TRUE(refuses({"predict", write("bad.json", text), data}, "bad.json"));
}

TEST_F(FormulaFits, PredictNothingFromAMissingCellThatAConditionHides) {
  const std::string model = directory / "model.json";
  run_json({"fit", data, "--model", "x > 1 ? a : b", "--start", "a=0,b=0", "-o", model});
  const JsonValue predicted = run_json({"predict", model, write("new.csv", "k,x\n1,7\n2,\n")});
  EXPECT_TRUE(predicted["predictions"][1].is_null());
  EXPECT_EQ(predicted["rows_missing"].number(), 1);
}

TEST_F(FormulaFits, KeepToBoundsAndNameWhatIsUndetermined) {
  const JsonValue held = run_json(fit({"--bounds", "half=1:,top=-inf:10"}));
  EXPECT_EQ(held["coefficients"][1].number(), 1);
  EXPECT_TRUE(held["standard_errors"]["coefficients"][1].is_null());
  EXPECT_EQ(held["notices"].strings(), Arguments{"half is held by its lower bound"});
  const JsonValue loose = run_json({"fit", data, "--model", "c + a*k*x", "--start", "c=0,a=1,k=2"});
  EXPECT_EQ(loose["undetermined"].strings(), (Arguments{"a", "k"}));
}

TEST_F(FormulaFits, KeepAHistoryAndResumeExactly) {
  const std::string history = directory / "history.csv";
  const std::string state = directory / "state.json";
  const JsonValue first =
      run_json(fit({"--epochs", "4", "--history", history, "--checkpoint", state}));
  EXPECT_EQ(first["status"].string(), "completed");
  const std::vector<std::string> lines = lines_of(read_file(history));
  ASSERT_EQ(lines.size(), 6U);
  EXPECT_EQ(lines[0], "step,epoch,rate,loss,gradient_norm,top,half");
  const JsonValue rest = run_json(fit({"--resume", state}));
  EXPECT_EQ(rest["coefficients"].numbers(), expected.parameters());
  EXPECT_EQ(rest["steps"].number(), expected.steps);
  EXPECT_TRUE(refuses(fit({"--resume", state, "--bounds", "top=0:"}), "state.json"));
}

TEST_F(FormulaFits, DescendWhenAskedTo) {
  for (const char* driver : {"full-batch", "mini-batch", "sgd"}) {
    const JsonValue result = run_json(fit({"--driver", driver}));
    EXPECT_EQ(result["driver"].string(), driver);
    EXPECT_LT(result["mse"].number(), 1.01 * expected.mse);
  }
  const JsonValue rates = run_json(fit({"--learning-rate", "0.001,0.01", "--epochs", "20"}));
  EXPECT_EQ(rates["best_run"].number(), 1);
}

TEST_F(FormulaFits, RefuseMistakesByName) {
  const auto with = [&](const std::string& model) {
    return Arguments{"fit", data, "--model", model, "--start", "a=1"};
  };
  EXPECT_TRUE(refuses(with("a*x + b"), "unknown variable 'b' at position 7"));
  EXPECT_TRUE(refuses(with("a*\"x 1\""), "unknown variable 'x 1' at position 3"));
  EXPECT_TRUE(refuses(with("a*`x"), "unclosed quote at position 3"));
  EXPECT_TRUE(refuses(with("a `x`"), "unexpected 'x' at position 3"));
  EXPECT_TRUE(refuses(with("a*y"), "name the real one with --target"));
  EXPECT_TRUE(refuses(with("a"), "uses none of the columns"));
  EXPECT_TRUE(refuses(with("a*sqrt(0.03 - x)"), "row 4 (counting from 1): the model is NaN"));
  EXPECT_TRUE(refuses({"fit", data, "--model", "a*x"}, "needs --start"));
  EXPECT_TRUE(refuses({"fit", data, "--start", "a=1"}, "needs --model"));
  EXPECT_TRUE(refuses(fit({"--bounds", "top=2"}), "NAME=LOW:HIGH"));
  EXPECT_TRUE(refuses(fit({"--bounds", "tip=0:1"}), "'tip' is not among"));
  EXPECT_TRUE(refuses(fit({"--bounds", "top=2:3"}), "start of top is outside"));
  EXPECT_TRUE(refuses(fit({"--features", "x"}), "--features"));
  EXPECT_TRUE(refuses(fit({"--l2", "0,1"}), "penalties"));
  EXPECT_TRUE(refuses(fit({"--degree", "2"}), "degree"));
}

// Between calls, one parameter, the rows or their number changes, so stale results would show.
TEST(FormulaBlocks, AgreeWithOneRowAtATime) {
  for (const char* text : {"a*(1 - exp(-b*x))", "-x^3/b - abs(x)^a + 2^-u",
                           "x < a ? (u >= b ? 1 : x) : b > 0 ? u : -a",
                           "min(x, a, u) + max(b) - atan2(x, b)*hypot(u, a) + pi",
                           "(x <= u) + 2*(x == x) + 4*(a != u && x > 0) + 8*(x > b || u > 0)",
                           "sqrt(x)*log(b)", "a"}) {
    cli::Expression single(text, {"a", "b", "x", "u"});
    const Curve curve = cli::formula_curve(text, {"a", "b"}, {"x", "u"});
    Values b{0.1, 0.2};
    Values columns(512, 0.3);
    for (std::uint64_t call = 0; call < 40; ++call) {
      (call % 3 == 2 ? columns[call % 2 * 256 + call % 4] : b[call % 3]) = jitter(1, call);
      Values out(call % 8 == 7 ? 1 : call < 20 ? 5 : 256);
      curve.predict({out.size(), 2, columns.data(), 256}, b, out);
      for (std::size_t row = 0; row < out.size(); ++row) {
        const double expected = single(Values{b[0], b[1], columns[row], columns[256 + row]});
        ASSERT_TRUE(out[row] == expected || (std::isnan(out[row]) && std::isnan(expected)))
            << text << ", call " << call;
      }
    }
  }
}

JsonValue fit_sample(const std::string& name, const std::string& formula,
                     const std::string& start) {
  return run_json({"fit", get_sample_path("inputs") / name, "--model", formula, "--start", start});
}

TEST(FormulaRestarts, LeaveAPlateauOnWhichOnlyTheFirstRowCounts) {
  const JsonValue fit = fit_sample("decay.csv", "a*exp(-x/t)+c", "a=1,t=1,c=1");
  EXPECT_EQ(fit["status"].string(), "converged");
  expect_near(fit["coefficients"].numbers(), {70.16869192, 301.0747681, 19.80747961}, 1e-5);
  EXPECT_NEAR(fit["mse"].number(), 0.1466816666, 1e-10);
}

TEST(FormulaRestarts, LeaveAMinimumWithAPoleInsideTheData) {
  const JsonValue fit = fit_sample("saturation.csv", "v*x/(k+x)", "v=1,k=1");
  EXPECT_EQ(fit["status"].string(), "converged");
  expect_near(fit["coefficients"].numbers(), {4162.843, 58.36341}, 1e-3);
  EXPECT_NEAR(fit["mse"].number(), 836.0101, 1e-4);
}

TEST(FormulaKinks, ABreakpointOnARowIsConverged) {
  const JsonValue fit = fit_sample("breakpoint.csv", "a+b*x+c*max(x-k,0)", "a=1,b=1,c=1,k=8");
  EXPECT_EQ(fit["status"].string(), "converged");
  expect_near(fit["coefficients"].numbers(), {2.26336, 0.3551566667, 1.599401905, 9}, 1e-7);
  EXPECT_NEAR(fit["mse"].number(), 0.1197916824, 1e-9);
  EXPECT_EQ(fit["notices"].size(), 0U);
}

}  // namespace
}  // namespace isograd::test
