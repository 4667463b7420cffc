#include "cli/scratch.hpp"

namespace isograd::test {
namespace {

using IndexBase = Scratch;

TEST_F(IndexBase, SettlesAnAmbiguousPrediction) {
  const std::string table = get_sample_path("inputs/three_features.csv");
  run_json({"fit", table, "-o", model});
  const Arguments predict{"predict", model, get_sample_path("inputs/zero_based.svm")};
  EXPECT_TRUE(refuses(predict, "--index-base"));
  expect_near(run_json(predict + Arguments{"--index-base", "0"})["predictions"].numbers(),
              {5.657058224747242, 4.013446418406232, 3.782956218837507}, 1e-12);
  EXPECT_TRUE(refuses({"predict", model, table, "--index-base", "0"}, "is for LIBSVM files"));
}

}  // namespace
}  // namespace isograd::test
