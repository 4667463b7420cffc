#include <gtest/gtest.h>

#include <stdexcept>
#include <thread>

#include <isograd/error.hpp>

#include "regression/curve/curves.hpp"

namespace isograd::test {
namespace {

using Indices = std::vector<std::size_t>;

template <class Exception, class Action>
std::string refusal(const Action& action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "no error";
}

bool mentions(const std::string& text, const std::string& part) {
  return text.contains(part);
}

TEST(CurveDomain, ShortensAStepThatLeavesIt) {
  static bool left = false;
  const Formula logarithm = [](double x, const double* b) {
    left = left || x < b[1];
    return b[0] * std::log(x - b[1]);
  };
  const Points points(logarithm, {2, 0.999}, 40, 1, 5, 0);
  const CurveResult result = fit_points(points, logarithm, {1, -5});
  EXPECT_TRUE(left);
  EXPECT_LT(distance(result.parameters(), {2, 0.999}), 1e-12);
}

TEST(CurveDomain, MayHaveItsEdgeAtTheStart) {
  const Formula one_sided = [](double x, const double* b) {
    return b[1] < 1 ? NAN : saturation(x, b);
  };
  EXPECT_LT(distance(fit_points({saturation, {3, 2}, 20, 0, 5, 0}, one_sided, {1, 1}).parameters(),
                     {3, 2}),
            1e-12);
}

TEST(CurveDomain, IsNoMinimumWhereItCutsThePathOff) {
  const Formula cut = [](double x, const double* b) { return b[1] > 1 ? NAN : line(x, b); };
  const CurveResult result = fit_points({line, {3, 2}, 20, 0, 5, 0.1}, cut, {0, 0});
  EXPECT_EQ(result.status, Status::stalled);
  EXPECT_TRUE(result.standard_errors.empty());
  EXPECT_THROW(result.parameters(), Error);
}

TEST(CurveDomain, NamesTheFirstRowOutsideItAtTheStart) {
  const Formula root = [](double x, const double* b) { return b[0] * std::sqrt(x); };
  Points points(root, {2}, 100'000, 0, 5, 0);
  points.x[77'776] = points.x[90'000] = -1;
  for (const Driver driver : {Driver::automatic, Driver::sgd}) {
    EXPECT_PRED2(mentions, refusal<DataError>([&] {
                   fit_points(points, root, {1}, {.fit = {.driver = driver}});
                 }),
                 "row 77777 (counting from 1): the model is NaN at the start");
  }
  points.weights.assign(points.x.size(), 1);
  points.weights[77'776] = points.weights[90'000] = 0;
  EXPECT_LT(distance(fit_points(points, root, {1}).parameters(), {2}), 1e-13);

  const Points few(rise, {1, 1}, 11, 0, 10, 0);
  EXPECT_PRED2(mentions, refusal<DataError>([&] { fit_points(few, saturation, {1, -3}); }),
               "row 4 (counting from 1): the model is infinite");
  EXPECT_PRED2(mentions, refusal<DataError>([&] { fit_points(few, rise, {1, -50}); }),
               "row 8 (counting from 1): the model is too large");
}

TEST(CurveUndetermined, AreNamedAndTheRestKeepTheirErrors) {
  const Formula redundant = [](double x, const double* b) { return b[0] + b[1] * b[2] * x; };
  for (const std::size_t rows : {50, 70'000}) {
    const Points points(line, {3, -2}, rows, 0, 5, 0.5);
    const CurveResult plain = fit_points(points, line, {1, 1});
    const CurveResult result =
        fit_points(points, redundant, {1, 2, 3, 4}, {.parameter_names = {"c", "a", "k", "idle"}});
    ASSERT_EQ(result.status, Status::converged) << result.message;
    const Values& b = result.last_iterate;
    EXPECT_LT(distance({b[0], b[1] * b[2]}, plain.last_iterate), 1e-10);
    EXPECT_EQ(b[3], 4);
    EXPECT_EQ(result.undetermined, (Indices{1, 2, 3}));
    ASSERT_EQ(result.notices.size(), 2U);
    EXPECT_PRED2(mentions, result.notices[0], "cannot determine idle,");
    EXPECT_PRED2(mentions, result.notices[1], "cannot determine a and k separately");
    EXPECT_NEAR(result.standard_errors[0] / plain.standard_errors[0], 1, 1e-9);
    EXPECT_TRUE(std::isnan(result.standard_errors[1] + result.standard_errors[3]));
  }
}

TEST(CurveUndetermined, IncludeThoseBeyondTheRows) {
  const CurveResult result = fit_points({peak, {5, 0.25, 2}, 2, -1, 2, 0}, peak, {3, 1, 3});
  EXPECT_EQ(result.status, Status::converged);
  EXPECT_LT(result.mse, 1e-26);
  EXPECT_EQ(result.undetermined, (Indices{0, 1, 2}));
  EXPECT_TRUE(result.standard_errors.empty());
}

TEST(CurveTraps, APlateauIsLeft) {
  const Points points(rise, {200, 0.5}, 10, 1, 10, 0);
  for (const Values& start : {Values{1, 100}, {100, 5000}, {0, 0}}) {
    EXPECT_LT(distance(fit_points(points, rise, start).parameters(), {200, 0.5}), 1e-12);
  }
}

TEST(CurveTraps, APlateauThatCannotBeLeftIsNoAnswer) {
  // The first row lies above the rest, so the best rate is infinite.
  Points points(rise, {2, 1e3}, 20, 1, 10, 0.01);
  points.y[0] += 0.1;
  const CurveResult result = fit_points(points, rise, {1, 100});
  EXPECT_EQ(result.status, Status::stalled);
  EXPECT_PRED2(mentions, result.message, "small changes of b2");

  const CurveResult descent = fit_points({rise, {200, 0.5}, 10, 1, 10, 0}, rise, {1, 100},
                                         {.fit = {.driver = Driver::full_batch}});
  EXPECT_EQ(descent.status, Status::stalled);
}

TEST(CurveTraps, TermsThatStartAlikeAreSplit) {
  const Formula decays = [](double x, const double* b) {
    return b[0] * std::exp(-b[1] * x) + b[2] * std::exp(-b[3] * x);
  };
  const Values b =
      fit_points({decays, {3, 0.4, 5, 2.5}, 60, 0, 6, 0}, decays, {1, 1, 1, 1}).parameters();
  EXPECT_LT(std::min(distance(b, {3, 0.4, 5, 2.5}), distance(b, {5, 2.5, 3, 0.4})), 1e-11);
}

TEST(CurveTraps, ASaddleBetweenTwoPeaksIsLeft) {
  const Formula twins = [](double x, const double*) {
    return std::exp(-(x - 2) * (x - 2)) + std::exp(-(x + 2) * (x + 2));
  };
  const Formula one = [](double x, const double* b) {
    return b[0] * std::exp(-(x - b[1]) * (x - b[1]));
  };
  const Values b = fit_points({twins, {}, 65, -8, 8, 0}, one, {1, 0}).parameters();
  EXPECT_NEAR(std::abs(b[1]), 2, 0.01);
}

TEST(CurveTraps, AMinimumAtInfinityIsNoAnswer) {
  // The data bends upwards, so the best the curve can do is to become a straight line.
  const Formula parabola = [](double x, const double*) { return x + 0.01 * x * x; };
  const CurveResult result =
      fit_points({parabola, {}, 30, 0, 10, 0}, saturation, {10, 10}, {.lower = {0, 0}});
  EXPECT_FALSE(has_answer(result.status)) << result.message;
}

TEST(CurveTraps, ARunCutShortSaysSo) {
  const Points points(rise, {240, 5.5e-4}, 100, 0, 800, 0.3);
  const CurveResult capped =
      fit_points(points, rise, {500, 1e-4}, {.fit = {.epochs = 3, .tolerance = 1e-6}});
  EXPECT_EQ(capped.status, Status::max_steps);
  const CurveResult asked = fit_points(points, rise, {500, 1e-4}, {.fit = {.epochs = 3}});
  EXPECT_EQ(asked.status, Status::completed);
  EXPECT_EQ(asked.steps, 3U);
  EXPECT_PRED2(mentions, asked.notices.at(0), "not yet the minimum");
  const CurveResult loose = fit_points(points, rise, {500, 1e-4}, {.fit = {.tolerance = 1e-2}});
  EXPECT_EQ(loose.status, Status::converged);
  EXPECT_LE(loose.offset, 1e-2);
  EXPECT_LT(loose.steps, fit_points(points, rise, {500, 1e-4}).steps);
  EXPECT_EQ(fit_points(points, rise, {500, 1e-4}, {.fit = {.learning_rate = 1}}).status,
            Status::stalled);
}

TEST(CurveJacobian, IsUsedWhenRightAndRefusedWhenWrong) {
  const Points points(saturation, {240, 900}, 600, 0, 800, 0.3);
  Curve curve = curve_of(saturation);
  curve.thread_safe = false;
  double factor = 1;
  std::uint64_t calls = 0;
  curve.jacobian = [&](const RowBlock& block, std::span<const double> b, std::span<double> out) {
    ++calls;
    for (std::size_t row = 0; row < block.rows; ++row) {
      const double x = block.column(0)[row];
      out[row] = x / (b[1] + x);
      out[block.rows + row] = -factor * b[0] * out[row] / (b[1] + x);
    }
  };
  const CurveResult result = fit_curve(Engine(), points.view(), curve, {500, 1e4});
  const CurveResult numerical = fit_points(points, saturation, {500, 1e4});
  EXPECT_GT(calls, 3 * result.steps);
  EXPECT_LT(distance(result.parameters(), numerical.parameters()), 1e-12);
  EXPECT_LT(distance(result.standard_errors, numerical.standard_errors), 1e-10);
  for (const double wrong : {-1.0, 1.01, 0.0}) {
    factor = wrong;
    EXPECT_PRED2(mentions, refusal<ArgumentError>([&] {
                   fit_curve(Engine(), points.view(), curve, {500, 1e4});
                 }),
                 "column for b2");
  }
}

TEST(CurveCalls, StayOnTheCallersThreadUnlessTheCurveIsThreadSafe) {
  const Points points(line, {1, 2}, 60'000, 0, 1, 0.1);
  const Curve curve{[caller = std::this_thread::get_id(), plain = curve_of(line)](
                        const RowBlock& block, auto b, auto out) {
    if (std::this_thread::get_id() != caller) {
      throw std::logic_error("called on another thread");
    }
    plain.predict(block, b, out);
  }};
  EXPECT_NO_THROW(fit_curve(Engine({.threads = 4}), points.view(), curve, {0, 0}));
  const Curve throwing{
      [](const RowBlock&, auto, auto) { throw std::range_error("own"); }, {}, true};
  EXPECT_THROW(fit_curve(Engine(), points.view(), throwing, {0}), std::range_error);
}

TEST(CurveArguments, AreRefusedWithTheirCause) {
  Points points(line, {1, 2}, 10, 0, 1, 0.1);
  const auto message = [&](const Values& start, const CurveOptions& options) {
    return refusal<ArgumentError>([&] { fit_points(points, line, start, options); });
  };
  EXPECT_PRED2(mentions, message({}, {}), "no parameters");
  EXPECT_PRED2(mentions, message(Values(1025), {}), "the limit is 1024");
  EXPECT_PRED2(mentions, message({1, NAN}, {}), "start of b2 is not finite");
  EXPECT_PRED2(mentions, message({1, 1}, {.lower = {0}}), "lower bounds has 1 entries, not 2");
  EXPECT_PRED2(mentions, message({1, 1}, {.lower = {0, 2}}), "b2 is outside its bounds");
  EXPECT_PRED2(mentions, message({1, 1}, {.upper = {NAN, 2}}), "bounds of b1 leave it no value");
  EXPECT_PRED2(mentions, message({1, 1}, {.fit = {.l2 = 1}}), "penalties");
  EXPECT_PRED2(mentions, message({1, 1}, {.fit = {.tolerance = -1}}), "tolerance");
  EXPECT_PRED2(mentions, message({1, 1}, {.fit = {.gradient = GradientMethod::moments}}),
               "moments");
  EXPECT_THROW(fit_curve(Engine(), points.view(), {}, {1}), ArgumentError);
  points.y[6] = NAN;
  EXPECT_PRED2(mentions, refusal<DataError>([&] { fit_points(points, line, {1, 1}); }),
               "row 7 (counting from 1): the target is NaN");
}

}  // namespace
}  // namespace isograd::test
