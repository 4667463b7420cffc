#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include <isograd/io/model_file.hpp>

#include "io/support.hpp"

namespace isograd::io::test {
namespace {

using Words = std::vector<std::uint64_t>;

std::filesystem::path samples() {
  return ISOGRAD_FILE_SAMPLES;
}

Words bits(const Values& values) {
  Words words;
  for (const double value : values) {
    words.push_back(std::bit_cast<std::uint64_t>(value));
  }
  return words;
}

class ModelFiles : public Files {
 protected:
  std::string sample(const std::string& name) const { return get(samples() / name); }

  // A sample with one piece of its text changed.
  std::filesystem::path edited(const std::string& name, const std::string& from,
                               const std::string& to) const {
    std::string text = sample(name);
    return put("edited.json", text.replace(text.find(from), from.size(), to));
  }
};

TEST_F(ModelFiles, Version1StillPredicts) {
  // It was fitted to price = 2·size² + 1, with 10 more in Birch and 5 less in Cedar.
  const SavedModel saved = read_model(samples() / "model-1.json");
  EXPECT_EQ(saved.schema, (Schema{{"size", "town", "price"},
                                  true,
                                  {{"size"}, {"town", {"Ash", "Birch", "Cedar"}}},
                                  {"price"}}));
  const Table table = open("town,size\nCedar,10\nBirch,0.5\n").read_like(saved.schema);
  Values predictions(2);
  predict(engine, std::get<DatasetView<double>>(table.rows), saved.models.at(0), predictions);
  EXPECT_NEAR(predictions[0], 196, 1e-10);
  EXPECT_NEAR(predictions[1], 11.5, 1e-10);

  write_model(folder / "again.json", saved);
  EXPECT_EQ(get("again.json"), sample("model-1.json"));
}

TEST_F(ModelFiles, CheckpointVersion1StillReads) {
  const Checkpoint checkpoint = read_checkpoint(samples() / "checkpoint-1.json");
  EXPECT_EQ(checkpoint.step, 39070U);
  EXPECT_EQ(checkpoint.data_digest, 0x2d8afefcaa9bc5c8U);
  EXPECT_EQ(checkpoint.options_digest, 0x10f2de22b967b8d1U);
  EXPECT_EQ(checkpoint.counters.at(1), 39070U);
  EXPECT_EQ(checkpoint.numbers.at(2), 1);
  EXPECT_EQ(checkpoint.numbers.back(), INFINITY);

  write_checkpoint(folder / "again.json", checkpoint);
  EXPECT_EQ(get("again.json"), sample("checkpoint-1.json"));
}

TEST_F(ModelFiles, EveryNumberAndNameComesBackExactly) {
  using Limits = std::numeric_limits<double>;
  Values numbers{-0.0, 0.1, 1e23, Limits::max(), Limits::min(), -Limits::denorm_min(), 0x1p64};
  for (std::mt19937_64 random(1); numbers.size() < 2000;) {
    const auto number = std::bit_cast<double>(random());
    numbers.push_back(std::isfinite(number) ? number : 1);
  }
  SavedModel saved{{.named = false, .targets = {"\"quoted\"\n\\", "größe"}},
                   {{numbers, -0.0}, {numbers}}};
  for (std::size_t feature = 0; feature < numbers.size(); ++feature) {
    saved.schema.features.push_back({std::to_string(feature)});
  }
  write_model(folder / "model.json", saved);
  const SavedModel back = read_model(folder / "model.json");
  EXPECT_EQ(back.schema, saved.schema);
  EXPECT_EQ(bits(back.models.at(1).coefficients), bits(numbers));
  EXPECT_TRUE(std::signbit(back.models[0].intercept.value_or(1)));
  EXPECT_FALSE(back.models[1].intercept);

  numbers.insert(numbers.end(), {-INFINITY, std::bit_cast<double>(0xfff8000000000123)});
  write_checkpoint(folder / "state", {~0ULL, 1, ~0ULL - 1, bits(numbers), numbers});
  const Checkpoint state = read_checkpoint(folder / "state");
  EXPECT_EQ((Words{state.data_digest, state.options_digest, state.step}),
            (Words{~0ULL, 1, ~0ULL - 1}));
  EXPECT_EQ(state.counters, bits(numbers));
  EXPECT_EQ(bits(state.numbers), bits(numbers));
}

TEST_F(ModelFiles, AFlawIsNamed) {
  for (const auto& [from, to, words] : std::vector<std::array<std::string, 3>>{
           {"\"version\": 1", "\"version\": 2", "edited.json is a model of format version 2"},
           {"\"version\": 1", "\"version\": -1", "\"version\" is of the wrong type"},
           {"isograd-model", "other", "edited.json is not an isograd model file"},
           {"linear", "forest", "\"kind\" is not one"},
           {"\"intercept\"", "\"offset\"", "edited.json: the model is damaged: \"intercept\" is"},
           {"\"degree\": 2", "\"degree\": 1", "\"coefficients\" has 6 numbers, not 3"},
           {"\"degree\": 2", "\"degree\": 65", "\"degree\" is out of range"},
           {"\"scale\": [", "\"scale\": [null,", "\"scale\" has an item of the wrong type"},
           {"\"centre\": [", "\"centre\": [1,", "\"centre\" has 4 numbers, not 3"},
           {"\"centre\": [", "\"centre\": [1e999,", "a number is too large"},
           {"\"Ash\"", "\"Yew\"", "\"levels\" must be"},
           {"\"name\": \"town\"", "\"name\": \"size\"", "has a name twice"},
           {"\"linear\",", "\"linear\",,", "edited.json, line 4"}}) {
    const std::filesystem::path path = edited("model-1.json", from, to);
    EXPECT_TRUE(refuses([&] { read_model(path); }, words));
  }
  EXPECT_TRUE(refuses([&] { read_model(put("table.csv", "x,y\n1,2\n")); }, "table.csv is not"));
  EXPECT_TRUE(
      refuses([&] { read_model(samples() / "checkpoint-1.json"); }, "not an isograd model"));
  EXPECT_TRUE(refuses([&] { read_checkpoint(samples() / "model-1.json"); }, "isograd checkpoint"));
  EXPECT_TRUE(refuses([&] { read_checkpoint(edited("checkpoint-1.json", ": 1,", ": 7,")); },
                      "format version 7"));
}

TEST_F(ModelFiles, NoChangedBitOrLostTailOfACheckpointGoesUnseen) {
  const std::string whole = sample("checkpoint-1.json");
  for (std::size_t place = 0; place + 1 < whole.size(); ++place) {
    const std::string number = std::to_string(place);
    std::string changed = whole;
    changed[place] ^= 1;
    EXPECT_TRUE(refuses([&] { read_checkpoint(put("changed" + number, changed)); }, "changed"))
        << place;
    EXPECT_TRUE(
        refuses([&] { read_checkpoint(put("cut" + number, whole.substr(0, place))); }, "cut"));
  }
}

TEST_F(ModelFiles, AModelThatCannotBeSavedLeavesTheEarlierFile) {
  const std::filesystem::path path = put("model.json", "earlier");
  const Schema schema{.features = {{"x"}}, .targets = {"y"}};
  EXPECT_TRUE(refuses([&] { write_model(path, {schema, {Model{{NAN}}}}); }, "not finite"));
  EXPECT_TRUE(refuses([&] { write_model(path, {schema, {}}); }, "must each have a model"));
  const Schema latin{.features = {{"gr\xf6\xdf"}}, .targets = {"y"}};
  EXPECT_TRUE(refuses([&] { write_model(path, {latin, {Model{{1.0}}}}); }, "not UTF-8"));
  EXPECT_EQ(get("model.json"), "earlier");
}

}  // namespace
}  // namespace isograd::io::test
