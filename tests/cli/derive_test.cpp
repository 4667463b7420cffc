#include <cmath>
#include <numbers>

#include "cli/run.hpp"
#include "support/paths.hpp"

namespace isograd::test {
namespace {

TEST(Derive, GivesGradientErrorsAndHessianInTheOrderOfThePoint) {
  const JsonValue result = run_json({"derive", "x^2*y + sin(y)", "--at", "y=2, x=3", "--hessian"});
  EXPECT_EQ(result["variables"].strings(), (std::vector<std::string>{"y", "x"}));
  EXPECT_EQ(result["value"].number(), 18 + std::sin(2.0));
  EXPECT_NEAR(result["gradient"][0].number(), 9 + std::cos(2.0), result["error"][0].number());
  EXPECT_NEAR(result["gradient"][1].number(), 12, result["error"][1].number());
  EXPECT_LT(result["error"][0].number(), 1e-11);
  EXPECT_NEAR(result["hessian"][0][0].number(), -std::sin(2.0), 1e-9);
  EXPECT_NEAR(result["hessian"][0][1].number(), 6, 1e-9);
  EXPECT_NEAR(result["hessian"][1][1].number(), 4, 1e-9);
  EXPECT_TRUE(result["reliable"].truth());
  EXPECT_GT(result["evaluations"].number(), 4);
}

TEST(Derive, FixedFormulasUseTheGivenStep) {
  const JsonValue forward =
      run_json({"derive", "x^3", "--at", "x=2", "--method", "Forward", "--step", "0.5"});
  EXPECT_EQ(forward["gradient"][0].number(), 15.25);
  EXPECT_TRUE(forward["error"][0].is_null());
  const JsonValue central = run_json({"derive", "x^3", "--at", "x=2", "--step", "0.5"});
  EXPECT_EQ(central["gradient"][0].number(), 12.25);
  EXPECT_EQ(central["method"].string(), "central");
}

TEST(Derive, SaysWhenItHasNoAnswer) {
  const JsonValue kink = run_json({"derive", "x + abs(y)", "--at", "x=1,y=0"}, 1);
  EXPECT_FALSE(kink["reliable"].truth());
  EXPECT_TRUE(contains(kink["message"].string(), "by y"));
  const JsonValue vanished = run_json({"derive", "x^2", "--at", "x=1e15", "--step", "1e-5"}, 1);
  EXPECT_TRUE(vanished["gradient"][0].is_null());
  EXPECT_TRUE(refuses({"derive", "log(x)", "--at", "x=-1"}, "no finite value at x = -1"));
}

TEST(Derive, VerticalTangentExitsWithOne) {
  for (const char* formula : {"1+sqrt(x)", "1+sqrt(abs(x))"}) {
    EXPECT_FALSE(run_json({"derive", formula, "--at", "x=0"}, 1)["reliable"].truth()) << formula;
  }
}

TEST(Derive, SummaryShowsOnlyTheDigitsThatAreRight) {
  const Outcome outcome = run({"derive", "x^4 - 4*x + 10", "--at", "x=1.5"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_TRUE(contains(outcome.output, "Value 9.0625\n"));
  EXPECT_TRUE(contains(outcome.output, " 9.5 "));
}

double value_of(const std::string& formula, const std::string& point) {
  return run_json({"derive", formula, "--at", point, "--step", "1e-3"})["value"].number();
}

TEST(Expression, FollowsTheRulesOfAlgebra) {
  EXPECT_EQ(value_of("-x^2", "x=3"), -9);
  EXPECT_EQ(value_of("2^x^2", "x=3"), 512);
  EXPECT_EQ(value_of("2*x**2 + x^-1", "x=2"), 8.5);
  EXPECT_EQ(value_of("log (x)", "x=10"), std::log(10.0));
  EXPECT_EQ(value_of("pi*x", "x=1"), std::numbers::pi);
  EXPECT_EQ(value_of("e^x", "x=1"), std::numbers::e);
  EXPECT_EQ(value_of("e + θ", "e=1,θ=2"), 3);
  EXPECT_EQ(value_of("x <= 2 ? max(x, 0, 1) :\n 7", "x=0.5"), 1);
}

TEST(Expression, ChainedComparisonIsRefused) {
  for (const char* formula : {"0<x<1 ? 10 : 20", "x==1==1", "0<=x+1<2", "1>sin(x)!=0", "0<(x)<1",
                              "max(1, 0<x<1)", "x ? 0<x<1 : 2", "x>0 && 0<x<1", "0<\"x\"<1"}) {
    EXPECT_TRUE(refuses({"derive", formula, "--at", "x=0.5"}, "'&&'")) << formula;
  }
  EXPECT_TRUE(refuses({"minimize", "0<x<1", "--start", "x=1"}, "chained comparison at position 4"));
  EXPECT_TRUE(
      refuses({"fit", bundled("line30.csv"), "--model", "a*(0<x<1)", "--start", "a=1"}, "'&&'"));
}

TEST(Expression, SeparatedComparisonsAreAccepted) {
  EXPECT_EQ(value_of("(0<x)<1", "x=0.5"), 0);
  EXPECT_EQ(value_of("0<(x<1)", "x=0.5"), 1);
  EXPECT_EQ(value_of("0<x && x<=1 || x==7 ? 10 : 20", "x=0.5"), 10);
  EXPECT_EQ(value_of("x<0 ? x<-1 : x<1 ? x!=2 : x>=3", "x=0.5"), 1);
  EXPECT_EQ(value_of("max(x<1, x>2) + (x<1)*(x>0)", "x=0.5"), 2);
  EXPECT_EQ(value_of("\"a<b\" < 2", "a<b=1"), 1);
}

TEST(Expression, KeepsEveryDigit) {
  EXPECT_EQ(value_of("(x-4.2e9)/7", "x=4200000001"), 1.0 / 7);
  EXPECT_EQ(value_of("asinh(x)", "x=-1e10"), std::asinh(-1e10));
  EXPECT_EQ(value_of("x*0.00000000000001953", "x=+1"), 1.953e-14);
}

TEST(Expression, MistakesNameTheirPlace) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"x + yy*2", "unknown variable 'yy' at position 5"},
      {"θ + foo(x)", "unknown function 'foo' at position 5"},
      {"2x", "unexpected 'x' at position 2"},
      {"x 2", "unexpected '2' at position 3"},
      {"2(x+1)", "unexpected '(' at position 2"},
      {"x + * 2", "unexpected '*' at position 5"},
      {"-x +", "a value is missing at position 5"},
      {"sin((x)", "unclosed '(' at position 4"},
      {"x)", "unexpected ')' at position 2"},
      {"sin x", "function 'sin' at position 1"},
      {"1+sin(x, 2)", "arguments for 'sin' at position 3"},
      {"x = 3", "unexpected '=' at position 3"},
      {"x, 2", "unexpected ',' at position 2"},
      {"(x, 2)", "unexpected ',' at position 3"},
      {"x + \"a\"", "unknown variable 'a' at position 5"},
      {"x ? 1", "'?' without ':' at position 3"},
      {"(x ? 1) + (2 : 3)", "'?' without ':' at position 4"},
      {"x ? (1 : 2)", "':' without '?' at position 8"},
      {"max(x ? 1, 2 : 3)", "'?' without ':' at position 7"},
      {"x + 1e999", "position 5"},
      {" ", "empty"},
      {std::string(10'001, 'x'), "the limit is 10000"},
  };
  for (const auto& [formula, words] : cases) {
    EXPECT_TRUE(refuses({"derive", formula, "--at", "x=1,θ=2"}, words));
  }
}

TEST(Expression, MayBeAsLongAndAsDeepAsTheLimit) {
  EXPECT_EQ(value_of(std::string(4999, '(') + "x" + std::string(4999, ')'), "x=2"), 2);
}

}  // namespace
}  // namespace isograd::test
