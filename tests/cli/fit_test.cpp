#include <cmath>

#include "cli/scratch.hpp"

namespace isograd::test {
namespace {

using FitCommand = Scratch;
using Names = std::vector<std::string>;

TEST_F(FitCommand, GivesTheLeastSquaresValuesOfTheBundledTables) {
  for (const auto& [file, slope, intercept, mse] :
       {std::tuple{"line30.csv", 2.19428484683, 4.96413507828, 6.21453904396},
        {"falling40.csv", -1.55437196853, 20.0713829517, 4.53498615601},
        {"steep50.csv", 5.13468569719, -9.80054545555, 15.9189523342},
        {"flat60.csv", 0.0213449124797, 4.28524764688, 15.7492976595},
        {"line28.csv", 1.75678070991, 0.465193118802, 0.897684153643},
        {"down40.csv", -1.92534357626, 8.04056900725, 0.73759601606},
        {"parabola50.csv", -2.05168937317, 5.74184530111, 20.4415046078}}) {
    const JsonValue fit = run_json({"fit", bundled(file)});
    EXPECT_EQ(fit["status"].string(), "converged");
    expect_near(parameters(fit), {slope, intercept}, 1e-10);
    EXPECT_NEAR(fit["mse"].number(), mse, 1e-10);
  }
  const JsonValue curve = run_json({"fit", bundled("parabola50.csv"), "--degree", "2"});
  EXPECT_EQ(curve["features"].strings(), (Names{"x", "x^2"}));
  expect_near(parameters(curve), {-2.05168937317, 1.51896768049, 0.998946217144}, 1e-10);
}

struct PublicTable {
  std::string file;
  Arguments options;
  double rows;
  std::size_t features;
  double mse;
  double r2;
};

void expect_optimum(const PublicTable& table, double full_batch_error) {
  const Arguments command = Arguments{"fit", public_data("tables") / table.file} + table.options;
  const JsonValue exact = run_json(command);
  EXPECT_EQ(exact["rows"].number(), table.rows);
  EXPECT_EQ(exact["features"].size(), table.features);
  EXPECT_NEAR(exact["mse"].number() / table.mse, 1, 1e-10);
  EXPECT_NEAR(exact["r2"].number(), table.r2, 1e-9);
  for (const std::string driver : {"full-batch", "mini-batch", "sgd"}) {
    const JsonValue fit = run_json(command + Arguments{"--driver", driver});
    EXPECT_EQ(fit["driver"].string(), driver);
    EXPECT_NEAR(fit["mse"].number() / table.mse, 1,
                driver == "full-batch" ? full_batch_error : 0.01)
        << table.file << " by " << driver;
  }
}

TEST_F(FitCommand, EveryDriverFitsThePublicTablesUntuned) {
  SKIP_WITHOUT_PUBLIC_DATA();
  expect_optimum({"winequality-white.csv", {}, 4898, 11, 0.563154062989, 0.2818703641}, 1e-8);
  expect_optimum({"california-housing.csv",
                  {"--target", "median_house_value"},
                  20433,
                  12,
                  4710777903.41,
                  0.646463832},
                 0.01);
  expect_optimum({"auto-mpg.data", {"--target", "1"}, 392, 7, 10.847480945, 0.8214780765}, 0.01);
  expect_optimum({"abalone-train0.libsvm", {}, 1461, 8, 5.05987606454, 0.5298589266}, 0.01);
}

TEST_F(FitCommand, TakesTheTextbookStepsAndRecordsThem) {
  const Outcome outcome =
      run({"fit", "-", "--loss", "half-mse", "--learning-rate", "0.01", "--epochs", "100", "--isa",
           "reference", "--threads", "3", "--history", folder / "history.csv", "--json"},
          {.input = "a,b,y\n1,2,3\n3,4,7\n5,6,11\n"});
  const JsonValue fit = outcome.json();
  expect_near(parameters(fit), {0.8810797149807224, 1.0566053765340624, 0.175525661553341}, 1e-12);
  for (const auto& [key, text] : {std::pair{"status", "completed"},
                                  {"driver", "full-batch"},
                                  {"gradient", "stream"},
                                  {"isa", "reference"}}) {
    EXPECT_EQ(fit[key].string(), text);
  }
  for (const auto& [key, number] : {std::pair{"epochs", 100.0},
                                    {"steps", 100},
                                    {"threads", 3},
                                    {"learning_rate", 0.01},
                                    {"batch_size", 3},
                                    {"rows_dropped", 0}}) {
    EXPECT_EQ(fit[key].number(), number) << key;
  }
  EXPECT_TRUE(fit.has("message") && fit["seconds"].has("load") && fit["seconds"].has("fit"));
  const Names history = lines_of(read_file(folder / "history.csv"));
  ASSERT_EQ(history.size(), 102U);
  EXPECT_EQ(history[0], "step,epoch,rate,loss,gradient_norm,a,b,intercept");
  EXPECT_TRUE(contains(history[1], "0,0,0.01,29.83333333333333"));
}

TEST_F(FitCommand, SummarisesWhatWasFittedAndWhatWasNot) {
  // Sxx = 5 and the squared residuals sum to 0.2, so the slope's standard error is √(0.1/5).
  const std::string table = put("t.csv", "id,x,y\n7,0,0\n8,1,1\n9,NA,5\n10,2,1\n11,3,2\n");
  const Outcome outcome = run({"fit", table, "--ignore", "id"});
  for (const char* words : {"converged", "0.6          0.1414", "MSE  0.05", "R²   0.9",
                            "4 fitted, 1 dropped", "Left out  'id'"}) {
    EXPECT_TRUE(contains(outcome.output, words));
  }
  const JsonValue fit = run_json({"fit", table, "--features", "x", "--standard-errors"});
  expect_near(parameters(fit["standard_errors"]), {std::sqrt(0.02), std::sqrt(0.07)}, 1e-14);
  EXPECT_EQ(fit["left_out"].strings(), Names{"id"});

  const std::string twins = put("twins.csv", "a,b,y\n1,1,4\n2,2,4\n3,3,4\n");
  EXPECT_TRUE(contains(run({"fit", twins}).errors, "note: "));
  EXPECT_EQ(run({"fit", twins, "--quiet"}).errors, "");
  EXPECT_EQ(run_json({"fit", twins})["notices"].size(), 1U);
  EXPECT_TRUE(run_json({"fit", twins})["r2"].is_null());
}

TEST_F(FitCommand, PassesOnTheOptionsOfTheModelAndTheText) {
  const std::string table = put("t.txt", "junk\n1|2,5|3|2\n2|4,5|1|1\n3|9,5|-1|0\n");
  const Arguments command{"fit",         table, "--skip-lines", "1", "--header",   "no",
                          "--delimiter", "|",   "--decimal",    ",", "--features", "1",
                          "--weights",   "4"};
  const JsonValue both = run_json(command + Arguments{"--target", "2,3"});
  EXPECT_EQ(both["targets"].strings(), (Names{"x2", "x3"}));
  expect_near(both["coefficients"][1].numbers(), {-2}, 1e-13);
  expect_near(both["intercept"].numbers(), {0.5, 5}, 1e-13);
  // Σw·x·y / (Σw·x² + L·Σw) = 14 / (6 + 3).
  const JsonValue ridge =
      run_json(command + Arguments{"--target", "2", "--no-intercept", "--l2", "1"});
  expect_near(ridge["coefficients"].numbers(), {14.0 / 9}, 1e-14);
  EXPECT_TRUE(ridge["intercept"].is_null());
  expect_near(run_json({"fit", line30, "--l1", "100"})["coefficients"].numbers(), {0}, 0);
}

TEST_F(FitCommand, ARunThatDivergesDisturbsNoOther) {
  const Arguments command{"fit", line30, "--epochs", "500", "--learning-rate"};
  const JsonValue all = run_json(command + Arguments{"0.1,0.003,0.001", "-o", model});
  EXPECT_EQ(all["runs"][0]["status"].string(), "diverged");
  EXPECT_TRUE(all["runs"][0]["coefficients"].is_null());
  EXPECT_EQ(parameters(all["runs"][2]), parameters(run_json(command + Arguments{"0.001"})));
  EXPECT_EQ(all["best_run"].number(), 1);
  EXPECT_EQ(parameters(all), parameters(run_json(command + Arguments{"0.003"})));
  EXPECT_NEAR(run_json({"predict", model, line30})["mse"].number(), all["mse"].number(), 1e-12);
  run_json(command + Arguments{"0.1,1"}, 1);
}

TEST_F(FitCommand, HeldOutRowsChooseThePenalty) {
  // With nearly as many features as rows, no penalty fits best and predicts worst.
  const Arguments command{"fit", "synthetic:rows=60,features=28,noise=5", "--l2", "0,0.5"};
  EXPECT_EQ(run_json(command)["l2"].number(), 0);
  const JsonValue fit = run_json(command + Arguments{"--validation", "0.5"});
  EXPECT_EQ(fit["l2"].number(), 0.5);
  EXPECT_EQ(fit["validation_rows"].number(), 30);
}

TEST_F(FitCommand, AFailedFitHandsOutNoModel) {
  const Arguments command{"fit", line30, "--learning-rate", "0.1", "-o", model};
  const JsonValue fit = run_json(command, 1);
  EXPECT_EQ(fit["status"].string(), "diverged");
  EXPECT_TRUE(fit["coefficients"].is_null() && fit["intercept"].is_null() && fit["mse"].is_null());
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  put("model.json", "earlier");
  EXPECT_FALSE(contains(run(command).output, "coefficient"));
  EXPECT_EQ(read_file(model), "earlier");
  const Arguments capped{"fit",      line30, "--learning-rate", "1e-4",
                         "--epochs", "5",    "--tolerance",     "1e-9"};
  EXPECT_EQ(run_json(capped, 1)["status"].string(), "max_steps");
}

TEST_F(FitCommand, AWarmStartMatchesColumnsByName) {
  run_json({"fit", put("old.csv", "a,b,y\n0,0,1\n1,0,3\n0,1,4\n"), "-o", model});
  const std::string table = put("new.csv", "B,c,a,y\n1,2,3,4\n2,1,0,7\n5,5,1,0\n");
  const Arguments command{"fit", table, "--init", model, "--epochs", "0"};
  const JsonValue fit = run_json(command);
  expect_near(parameters(fit), {3, 0, 2, 1}, 1e-13);
  EXPECT_TRUE(contains(fit["notices"][0].string(), "lacks 'c'"));
  expect_near(parameters(run_json(command + Arguments{"--degree", "2"})), {3, 0, 0, 0, 2, 0, 1},
              1e-13);
  EXPECT_TRUE(refuses({"fit", line30, "--init", model}, "model.json has none of the data's"));
}

TEST_F(FitCommand, NoOutputOverwritesAnInputOrAnotherOutput) {
  const std::string text = "x,y\n1,3\n2,5\n3,7\n";
  const std::string table = put("t.csv", text);
  std::filesystem::create_symlink(table, folder / "link.svg");
  for (const char* option : {"-o", "--history", "--checkpoint", "--plot"}) {
    EXPECT_TRUE(refuses({"fit", table, option, folder / "link.svg"}, "would overwrite"));
  }
  EXPECT_TRUE(refuses({"fit", line30, "--targets", table, "-o", table}, "would overwrite"));
  EXPECT_TRUE(refuses({"fit", line30, "--init", table, "-o", table}, "would overwrite"));
  EXPECT_TRUE(refuses({"fit", line30, "--resume", table, "-o", table}, "would overwrite"));
  EXPECT_TRUE(refuses({"fit", table, "-o", model, "--history", model}, "would overwrite"));
  EXPECT_EQ(read_file(table), text);
  // A file on standard output has it to itself.
  EXPECT_EQ(run({"fit", table, "-o", "-"}).json()["format"].string(), "isograd-model");
}

TEST_F(FitCommand, RefusesBadUsageBeforeTheWork) {
  const Arguments endless{"fit", "synthetic:rows=1e13"};
  for (const auto& [options, words] : std::vector<std::pair<Arguments, std::string>>{
           {{"-o", folder / "absent/model.json"}, "absent/model.json"},
           {{"--checkpoint", folder / "absent/state"}, "absent/state"},
           {{"--checkpoint", "-"}, "--checkpoint needs a file"},
           {{"--init", line30}, "line30.csv is not an isograd model"},
           {{"--patience", "3"}, "--patience needs --validation"},
           {{"--validation", "0.9"}, "--validation"},
           {{"--l2", "1,2", "--checkpoint", model}, "one run"},
           {{"--driver", "sgd", "--batch-size", "8"}, "batch size of 1"},
           {{"--plot", folder / "p.svg", "--panels", "loss"}, "needs a descent"},
           {{"--json", "--history", "-"}, "standard output"},
           {{"--target", "1"}, "--target is for files"}}) {
    EXPECT_TRUE(refuses(endless + options, words));
  }
  EXPECT_TRUE(refuses({"fit", "synthetic:features=2"}, "needs its size"));
  EXPECT_TRUE(refuses({"fit", "synthetic:rows=9,colour=2"}, "not 'colour=2'"));
  EXPECT_TRUE(refuses({"fit", "synthetic:rows=1.5"}, "synthetic rows: expected a whole number"));
  EXPECT_TRUE(refuses({"fit", put("t.csv", "x,y\n1,2\n2,3\nten,4\n")}, "t.csv, line 4"));
}

TEST_F(FitCommand, SyntheticRowsGiveTheSameBitsStoredOrNot) {
  for (const std::string dtype : {"f64", "f32"}) {
    const Arguments command{
        "fit",
        "synthetic:rows=5e3,features=3,seed=4,noise=0.01,offset=2,condition=5,dtype=" + dtype};
    for (const std::string driver : {"auto", "sgd"}) {
      const JsonValue stored = run_json(command + Arguments{"--driver", driver});
      EXPECT_EQ(stored["dtype"].string(), dtype);
      expect_near(stored["coefficients"].numbers(), stored["true_weights"].numbers(), 0.005);
      EXPECT_EQ(
          parameters(stored),
          parameters(run_json(command + Arguments{"--driver", driver, "--residence", "stream"})));
    }
  }
}

TEST_F(FitCommand, WarnsBeforeShufflingRowsOnDisk) {
  run_json({"convert", line30, folder / "t.npy"});
  const Arguments command{"fit", folder / "t.npy", "--driver", "sgd", "--epochs", "2"};
  const Arguments streamed = command + Arguments{"--residence", "stream"};
  EXPECT_TRUE(contains(run(streamed).errors, "--shuffle blocks"));
  EXPECT_EQ(run(streamed + Arguments{"--shuffle", "blocks"}).errors, "");
  EXPECT_EQ(run(command).errors, "");
  EXPECT_EQ(parameters(run_json(streamed)), parameters(run_json(command)));
}

TEST_F(FitCommand, DrawsThePanelsThatSuitTheFit) {
  try {
    cli::Process({"gnuplot", "--version"}).wait();
  } catch (const std::system_error&) {
    GTEST_SKIP() << "gnuplot is not installed";
  }
  const auto expect_drawn = [&](const Arguments& options, int exit_code, const Names& texts) {
    run_json(Arguments{"fit", "--plot", folder / "fit.svg"} + options, exit_code);
    for (const std::string& text : texts) {
      EXPECT_TRUE(contains(read_file(folder / "fit.svg"), text));
    }
  };
  expect_drawn({line30, "--learning-rate", "0.003", "--epochs", "90"}, 0,
               {"epoch 0", "Loss during training", "MSE landscape"});
  expect_drawn({line30, "--learning-rate", "0.1,1", "--panels", "curve"}, 1, {"rate 1 (diverged)"});
  expect_drawn({"synthetic:rows=1e4,features=3"}, 0,
               {"least squares", "Predicted against actual", "sample", "Residuals"});
}

}  // namespace
}  // namespace isograd::test
