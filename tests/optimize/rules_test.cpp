#include <cmath>
#include <numbers>

#include <gtest/gtest.h>

#include "objectives.hpp"
#include "optimize/curvature.hpp"
#include "optimize/schedule.hpp"

namespace isograd::test {
namespace {

double tilted_bowl(Point v, std::span<double> gradient) {
  const double x = v[0];
  const double y = v[1];
  gradient[0] = 2 * x + y - 1 + x * x * x;
  gradient[1] = 8 * y + x;
  return x * x + x * y - x + square(x * x) / 4 + 4 * y * y;
}

// Six steps of each published formula in 50-digit arithmetic. Nesterov's is in Sutskever's form,
// with the gradient taken at θ + β·velocity, which is the point listed.
TEST(Rules, FollowTheirPublishedFormulas) {
  const std::vector<std::tuple<Optimizer, double, double>> expected{
      {Optimizer::plain, 0.8451567093195472, -0.17358435583936568},
      {Optimizer::momentum, -1.1388599880491588, 0.5080951886187396},
      {Optimizer::nesterov, -0.575822786473827, 0.13785624165357335},
      {Optimizer::adagrad, 1.8260147850211552, -0.825653101622607},
      {Optimizer::rmsprop, 1.476673892438688, -0.48608757142287673},
      {Optimizer::adam, 1.7032378345622088, -0.7031628443296221},
  };
  Formula objective(2, tilted_bowl);
  for (const auto& [optimizer, x, y] : expected) {
    const auto outcome =
        run_alone(objective, {.start = {2, -1}, .optimizer = optimizer, .rate = 0.05, .epochs = 6});
    EXPECT_NEAR(outcome.point[0], x, 1e-14) << name(optimizer);
    EXPECT_NEAR(outcome.point[1], y, 1e-14) << name(optimizer);
  }
}

// H ← (I − s·yᵀ/sᵀy)·H·(I − y·sᵀ/sᵀy) + s·sᵀ/sᵀy, from (sᵀy/yᵀy)·I of the last pair.
TEST(Rules, LbfgsMatchesTheDenseBfgsUpdate) {
  using Vector = std::vector<double>;
  const std::vector<std::pair<Vector, Vector>> pairs{{{1, 0, 2}, {2, 1, 3}},
                                                     {{0, -1, 1}, {1, -3, 2}}};
  const double first = 5.0 / 14;
  std::vector<Vector> inverse{{first, 0, 0}, {0, first, 0}, {0, 0, first}};
  optimize::Curvature curvature;
  for (auto [s, y] : pairs) {
    const double product = s[0] * y[0] + s[1] * y[1] + s[2] * y[2];
    std::vector<Vector> next(3, Vector(3));
    for (int entry = 0; entry < 9; ++entry) {
      const int i = entry / 3;
      const int j = entry % 3;
      next[i][j] = s[i] * s[j] / product;
      for (int term = 0; term < 9; ++term) {
        const int k = term / 3;
        const int l = term % 3;
        next[i][j] +=
            ((i == k) - s[i] * y[k] / product) * inverse[k][l] * ((l == j) - y[l] * s[j] / product);
      }
    }
    inverse = next;
    curvature.remember(s, y);
  }
  Vector vector{1, 2, -4};
  curvature.multiply(vector);
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(vector[i], inverse[i][0] + 2 * inverse[i][1] - 4 * inverse[i][2], 1e-14);
  }
}

TEST(Schedules, FollowTheirFormulasWhereverABlockStarts) {
  constexpr std::uint64_t per_epoch = 50;
  for (const Schedule schedule : schedules) {
    const optimize::RateSchedule rates(
        {.start = {}, .rate = 3, .schedule = schedule, .decay = decay_for(schedule), .epochs = 21},
        per_epoch);
    EXPECT_EQ(rates.at(0), 3);
    std::vector<double> block(per_epoch);
    for (std::uint64_t step = 0; step < 21 * per_epoch; ++step) {
      const std::uint64_t epoch = step / per_epoch;
      const auto t = static_cast<double>(epoch);
      const double done = static_cast<double>(step) / (21 * per_epoch);
      const std::array shares{1.0, 1 / (1 + t / 8), std::pow(0.875, t), 1 - done,
                              (1 + std::cos(std::numbers::pi * done)) / 2};
      ASSERT_NEAR(rates.at(step), 3 * shares[static_cast<int>(schedule)], 2e-15) << name(schedule);
      rates.fill(epoch * per_epoch, block);
      ASSERT_EQ(block[step % per_epoch], rates.at(step));
    }
  }
}

std::uint64_t digest(const optimize::Outcome& outcome) {
  std::uint64_t hash = outcome.steps;
  for (const std::uint64_t word : bits(outcome.point)) {
    hash = hash * 0x100000001b3 + word;
  }
  return hash;
}

TEST(DescentGolden, EveryRuleOnBatches) {
  const std::array<std::uint64_t, 6> expected{0xbf452314d11d2ccf, 0xeabdf7b5a97a70e3,
                                              0xb64eacaaf6420613, 0xd7a44f2192ee3abc,
                                              0x3d77d595be729f7f, 0x47c571aadd5ef350};
  Rows rows(50, 11, 4);
  for (std::size_t i = 0; i < first_order.size(); ++i) {
    const optimize::Run run{.start = std::vector<double>(11),
                            .optimizer = first_order[i],
                            .rate = 0.02,
                            .epochs = 5,
                            .l2 = std::vector(11, 0.01),
                            .l1 = std::vector(11, 0.01)};
    EXPECT_EQ(digest(run_alone(rows, run)), expected[i]) << name(first_order[i]);
  }
}

TEST(DescentGolden, EverySchedule) {
  const std::array<std::uint64_t, 5> expected{0xcdf9a16a4a38de6e, 0xf43ed90051633ea9,
                                              0x4974deae393eed45, 0xfb132b3cbebef927,
                                              0xc8a8c283df59c2e1};
  Rows rows(50, 11, 4);
  for (std::size_t i = 0; i < schedules.size(); ++i) {
    const optimize::Run run{.start = std::vector<double>(11),
                            .rate = 0.1,
                            .schedule = schedules[i],
                            .decay = decay_for(schedules[i]),
                            .epochs = 5};
    EXPECT_EQ(digest(run_alone(rows, run)), expected[i]) << name(schedules[i]);
  }
}

TEST(DescentGolden, EveryOptimizerWithALineSearch) {
  const std::array<std::uint64_t, 7> expected{
      0x19a5c4a925bff001, 0x04db6ea2b96ca799, 0xda7337d87dfa71a2, 0x4d103c4a5a32bcf1,
      0x7d11f5307528155e, 0xf532f054b0803dab, 0x0aa4cd00b5baceca};
  Formula objective(11, rosenbrock);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const optimize::Run run{
        .start = std::vector(11, -1.2), .optimizer = static_cast<Optimizer>(i), .epochs = 25};
    EXPECT_EQ(digest(run_alone(objective, run)), expected[i]) << name(run.optimizer);
  }
}

}  // namespace
}  // namespace isograd::test
