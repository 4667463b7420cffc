#include <cmath>

#include <isograd/io/writers.hpp>

#include "cli/data_options.hpp"
#include "cli/scratch.hpp"

namespace isograd::test {
namespace {

using Lines = std::vector<std::string>;

class TableCommands : public Scratch {
 protected:
  std::string put_npy(const std::vector<double>& pairs) const {
    io::OutputFile file(folder / "pairs.npy");
    io::NpyWriter<double> writer(file, pairs.size() / 2, 2);
    writer.write(MatrixView<double>::row_major(pairs.data(), pairs.size() / 2, 2));
    writer.finish();
    file.commit();
    return folder / "pairs.npy";
  }

  // price = 1 + 2·size, and 10 more in Birch.
  const std::string houses =
      put("houses.csv", "size,town,price\n1,Ash,3\n2,Birch,15\n3,Ash,7\n4,Birch,19\n");
  const std::string line = put("line.csv", "x,y\n1,3\n2,5\n3,7\n");
};

TEST_F(TableCommands, PredictMatchesColumnsByNameAndKeepsEveryRow) {
  run_json({"fit", houses, "-o", model});
  const std::string table = put("new.csv", "Town;note;SIZE\nBirch;a;10\nAsh;b;\nAsh;c;0,5\n");
  const Outcome outcome = run({"predict", model, table});
  EXPECT_EQ(lines_of(outcome.output), (Lines{"prediction", "31", "NaN", "2"}));
  EXPECT_TRUE(contains(outcome.errors, "2 of 3 rows"));
  const JsonValue result = run_json({"predict", model, table});
  EXPECT_TRUE(result["predictions"][1].is_null() && result["mse"].is_null());
  EXPECT_EQ(result["rows_missing"].number(), 1);

  EXPECT_TRUE(refuses({"predict", model, put("elm.csv", "size,town\n1,Elm\n")}, "'Elm'"));
  EXPECT_TRUE(refuses({"predict", model, line}, "no column 'size'"));
  EXPECT_TRUE(refuses({"predict", model, "synthetic:rows=5,features=2"}, "is not a model of"));
  EXPECT_TRUE(refuses({"predict", table, model}, "new.csv is not an isograd model"));
  EXPECT_TRUE(refuses({"predict", model, table, "-o", model}, "would overwrite"));
}

TEST_F(TableCommands, PredictScoresTheRowsThatHaveATarget) {
  run_json({"fit", line, "-o", model});
  // The errors are 1 and −3, and the two targets have a variance of 9.
  const std::string table =
      put("new.csv", "y,x\n2000000000,1000000000\nNA,1\n4,NA\n2000000006,1000000001\n");
  const JsonValue result = run_json({"predict", model, table, "-o", folder / "out.csv"});
  EXPECT_EQ(result["rows_scored"].number(), 2);
  EXPECT_EQ(result["mse"].number(), 5);
  EXPECT_NEAR(result["r2"].number(), 1 - 5.0 / 9, 1e-15);
  EXPECT_EQ(lines_of(read_file(folder / "out.csv")).size(), 5U);
}

TEST_F(TableCommands, PredictAgreesWithTheFitOverManyBlocks) {
  const std::string data = "synthetic:rows=70000,features=31,dtype=f32,noise=2";
  const JsonValue fit = run_json({"fit", data, "--degree", "2", "-o", model});
  const JsonValue result =
      run_json({"predict", model, data, "--residence", "stream", "-o", folder / "out.npy"});
  EXPECT_NEAR(result["mse"].number(), fit["mse"].number(), 1e-11);
  EXPECT_NEAR(result["r2"].number(), fit["r2"].number(), 1e-11);
  EXPECT_EQ(io::Reader(Engine(), folder / "out.npy").read_matrix().shape().rows, 70000U);
}

TEST_F(TableCommands, PredictGivesAColumnForEachTarget) {
  const std::string table = put("two.csv", "x,up,down\n1,2,-1\n2,4,-2\n3,6,-3\n");
  run_json({"fit", table, "--target", "up,down", "-o", model});
  EXPECT_EQ(run({"predict", model, "-"}, {.input = "x\n5\n7\n"}).output,
            "predicted_up,predicted_down\n10,-5\n14,-7\n");
  expect_near(run_json({"predict", model, table})["r2"].numbers(), {1, 1}, 1e-15);
}

TEST_F(TableCommands, ValuesThatAreNotFiniteAreNamed) {
  run_json({"fit", line, "-o", model});
  const std::string table = put_npy({1, 3, INFINITY, 5, 3, 7});
  EXPECT_TRUE(
      refuses({"predict", model, table, "-q", "-o", folder / "out.csv"}, "row 2 has inf in x"));
  EXPECT_FALSE(std::filesystem::exists(folder / "out.csv"));
  EXPECT_TRUE(refuses({"gradient", table, "--at", "1,1"}, "pairs.npy: row 2"));
  EXPECT_TRUE(refuses({"fit", table}, "pairs.npy: "));
  EXPECT_TRUE(run_json({"gradient", line, "--at", "1e300,0"}, 1)["losses"][0].is_null());
}

TEST_F(TableCommands, GradientAtEachPoint) {
  // At slope 0 and intercept 1 the residuals are −2, −4 and −6.
  for (const char* points : {"0,1\n2,1\n", "x,b\n0,1\n2,1\n", "bias,X\n1,0\n1,2\n",
                             "step,intercept,x\n0,1,0\n1,1,2\n"}) {
    const JsonValue result = run_json({"gradient", line, "--at", put("points.csv", points)});
    expect_near(result["losses"].numbers(), {56.0 / 3, 0}, 1e-14);
    expect_near(result["gradients"][0].numbers(), {-56.0 / 3, -8}, 1e-14);
    expect_near(result["gradients"][1].numbers(), {0, 0}, 0);
    EXPECT_TRUE(result["seconds"].has("load") && result["seconds"].has("compute"));
  }
  const JsonValue half = run_json({"gradient", line, "--at", "-1", "--no-intercept", "--loss",
                                   "half-mse", "--gradient", "numerical"});
  expect_near(half["gradients"][0].numbers(), {-16}, 1e-8);
  EXPECT_EQ(run({"gradient", line, "--at", "-", "-o", "-"}, {.input = "2,1\n"}).output,
            "loss,gradient_x,gradient_intercept\n0,0,0\n");
  EXPECT_TRUE(refuses({"gradient", line, "--at", "1,2,3"}, "has 3 numbers, but needs 2"));
}

TEST_F(TableCommands, PointsAreNeverMisread) {
  const Arguments piped{"gradient", line, "--at", "-", "-o", "-"};
  EXPECT_EQ(lines_of(run(piped, {.input = "intercept,x\n1,2\n"}).output).at(1), "0,0,0");
  const Arguments commas{"gradient", put("semicolons.csv", "x;y\n1;3\n2;5\n"), "--at",
                         put("commas.csv", "2,000;1,000\n")};
  EXPECT_TRUE(refuses(commas, "two ways"));
  EXPECT_EQ(run_json(commas + Arguments{"--decimal", ","})["losses"][0].number(), 0);

  const std::string plane = put("plane.csv", "a,b,y\n1,0,5\n0,1,6\n");
  EXPECT_TRUE(refuses({"gradient", plane, "--at", put("one.csv", "intercept,b,w\n4,2,1\n")},
                      "has no column 'a'"));
  EXPECT_TRUE(refuses({"gradient", plane, "--at", put("two.csv", "intercept,v,w\n4,2,1\n")},
                      "has no column 'a'"));
}

TEST_F(TableCommands, AConvertedTableFitsToTheSameBits) {
  const std::string npy = folder / "houses.npy";
  const Outcome outcome =
      run({"convert", "-", npy, "--target", "size", "--json"}, {.input = read_file(houses)});
  EXPECT_EQ(outcome.json()["columns"].strings(), (Lines{"town=Birch", "price", "size"}));
  EXPECT_EQ(parameters(run_json({"fit", npy})),
            parameters(run_json({"fit", houses, "--target", "size"})));
  EXPECT_TRUE(refuses({"convert", npy, npy}, "would overwrite"));
  EXPECT_TRUE(refuses({"convert", npy, houses}, "ends in .npy"));
}

TEST(SyntheticData, IsStoredOnlyWhenItIsSmall) {
  const Engine engine;
  EXPECT_TRUE((cli::DataChoice{"synthetic:rows=1000", {}}.load(engine).in_memory()));
  const cli::LoadedData large = cli::DataChoice{"synthetic:rows=5e9,features=32", {}}.load(engine);
  EXPECT_FALSE(large.in_memory());
  EXPECT_EQ(large.shape().rows, 5'000'000'000U);
  EXPECT_TRUE(refuses({"fit", "synthetic:rows=1e13", "--residence", "memory"}, "memory allows"));
}

}  // namespace
}  // namespace isograd::test
