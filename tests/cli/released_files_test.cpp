// Models and checkpoints that version 0.1.0 wrote. manifest.json holds the results of that version.

#include "cli/scratch.hpp"

#include <ranges>

namespace isograd::test {
namespace {

std::string get_released_path(const std::string& name) {
  return get_sample_path("released") / name;
}

JsonValue find_manifest_entry(const std::string& kind, const std::string& file) {
  const JsonValue entries = JsonValue(read_file(get_released_path("manifest.json")))[kind];
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (entries[index]["file"].string() == file) {
      return entries[index];
    }
  }
  throw std::out_of_range("manifest.json has no entry for " + file);
}

std::string get_test_name(const testing::TestParamInfo<std::string>& info) {
  return info.param;
}

using ReleasedModel = testing::TestWithParam<std::string>;

TEST_P(ReleasedModel, PredictsTheSameBits) {
  const std::string file = "model_" + GetParam() + ".json";
  const JsonValue expected = find_manifest_entry("models", file);
  const JsonValue actual =
      run_json({"predict", get_released_path(file), get_released_path(expected["data"].string())});
  EXPECT_EQ(actual["predictions"].numbers(), expected["predictions"].numbers());
}

INSTANTIATE_TEST_SUITE_P(Version1, ReleasedModel,
                         testing::Values("levels", "no_intercept", "polynomial", "formula"),
                         get_test_name);

using ReleasedCheckpoint = testing::TestWithParam<std::string>;

TEST_P(ReleasedCheckpoint, ResumesAndFinishes) {
  const std::string file = "checkpoint_" + GetParam() + ".json";
  const JsonValue expected = find_manifest_entry("checkpoints", file);
  const TemporaryDirectory directory;
  const std::string history = directory / "history.csv";
  const Arguments command =
      expected["command"].string() | std::views::split(' ') | std::ranges::to<Arguments>();
  const JsonValue actual =
      run_json(command + Arguments{"--resume", get_released_path(file), "--history", history});

  // A run that ignored the checkpoint would reach the same result, but from step 0.
  const double saved_step = JsonValue(read_file(get_released_path(file)))["step"].number();
  ASSERT_GT(saved_step, 0);
  EXPECT_GE(std::stod(lines_of(read_file(history)).at(1)), saved_step);

  const double expected_mse = expected["mse"].number();
  if (expected["same_bits"].truth()) {
    EXPECT_EQ(actual["coefficients"].numbers(), expected["coefficients"].numbers());
    EXPECT_EQ(actual["intercept"].number(), expected["intercept"].number());
    EXPECT_EQ(actual["mse"].number(), expected_mse);
  } else {
    EXPECT_NEAR(actual["mse"].number(), expected_mse, 0.01 * expected_mse);
  }
}

INSTANTIATE_TEST_SUITE_P(Version1, ReleasedCheckpoint,
                         testing::Values("sgd", "adam", "momentum_l1", "blocks_validation",
                                         "untuned_sgd", "untuned_full_batch"),
                         get_test_name);

TEST(ReleasedCheckpointWithIndicatorPowers, ResumesWithItsOwnTerms) {
  const JsonValue fit = run_json({"fit", get_released_path("houses.csv"), "--target", "price",
                                  "--degree", "2", "--l2", "0.1", "--epochs", "100", "--resume",
                                  get_released_path("checkpoint_indicator_powers.json")});
  EXPECT_EQ(fit["mse"].number(), 109.1922310598402);
}

// Version 0.1.0 gave the first level no term, also without an intercept.
TEST(ReleasedCheckpointWithoutIntercept, ResumesWithItsOwnTerms) {
  const JsonValue fit = run_json({"fit", get_released_path("houses.csv"), "--target", "price",
                                  "--no-intercept", "--learning-rate", "1e-8", "--epochs", "100",
                                  "--resume", get_released_path("checkpoint_no_intercept.json")});
  EXPECT_EQ(fit["coefficients"].numbers(),
            (std::vector{0.06216599181975808, 0.0003038506049845986}));
}

}  // namespace
}  // namespace isograd::test
