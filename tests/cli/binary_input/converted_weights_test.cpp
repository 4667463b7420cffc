#include <isograd/io/reader.hpp>

#include "cli/scratch.hpp"

namespace isograd::test {
namespace {

class ConvertedWeights : public Scratch {
 protected:
  // Expects the names of the output's columns, its first row, and the end of the only notice.
  void expect_conversion(const std::string& input, const Arguments& options,
                         const Arguments& columns, const std::vector<double>& first_row,
                         const std::string& fit_options) const {
    const JsonValue conversion = run_json(Arguments{"convert", input, output} + options);
    EXPECT_EQ(conversion["columns"].strings(), columns);
    EXPECT_EQ(conversion["notices"].strings(),
              Arguments{"a .npy file has no column names, so fit it with " + fit_options});
    const io::Table table = io::Reader(Engine(), output).read_matrix();
    const MatrixView<double> values = std::get<DatasetView<double>>(table.rows).x;
    EXPECT_EQ(std::vector(&values(0, 0), &values(0, 0) + values.columns), first_row);
  }

  const std::string output = folder / "output.npy";
};

TEST_F(ConvertedWeights, TheAdvisedOptionsGiveTheWeightedFit) {
  const std::string weighted = get_sample_path("inputs/weighted.csv");
  expect_conversion(weighted, {"--target", "y", "--weights", "w"}, {"x", "w", "y"}, {1, 1, 3},
                    "--weights 2");
  // From the weighted normal equations.
  expect_near(parameters(run_json({"fit", output, "--weights", "2"})),
              {2 - 1.0 / 1030, 1 + 16.0 / 1030}, 1e-14);
}

TEST_F(ConvertedWeights, TheTargetsAreLast) {
  const std::string table = put("table.csv",
                                "w,g,y,z\n2,a,3,4\n1,b,5,9\n3,c,2,1\n1,a,4,4\n"
                                "2,b,7,1\n4,c,9,3\n");
  expect_conversion(table, {"--weights", "w", "--target", "y"}, {"g=b", "g=c", "z", "w", "y"},
                    {0, 0, 4, 2, 3}, "--weights 4");
  expect_conversion(table, {"--weights", "w", "--target", "z,y"}, {"g=b", "g=c", "w", "z", "y"},
                    {0, 0, 2, 4, 3}, "--weights 3 --target 4,5");
  expect_conversion(table, {"--weights", "z"}, {"z", "w", "g=b", "g=c", "y"}, {4, 2, 0, 0, 3},
                    "--weights 1");

  const std::string npy = folder / "input.npy";
  EXPECT_EQ(run_json({"convert", put("pairs.csv", "5,6\n7,9\n"), npy})["notices"].size(), 0U);
  expect_conversion(npy, {"--weights", "1", "--targets", put("targets.csv", "8\n3\n")},
                    {"x2", "x1", "y"}, {6, 5, 8}, "--weights 2");
}

}  // namespace
}  // namespace isograd::test
