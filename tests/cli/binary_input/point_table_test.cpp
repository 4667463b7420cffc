#include <algorithm>

#include "cli/scratch.hpp"

namespace isograd::test {
namespace {

class PointHeader : public Scratch {
 protected:
  Arguments make_command(const std::string& points) const {
    return {"gradient", plane, "--at", put("points.csv", points)};
  }

  static double compute_loss(const Arguments& command) {
    return run_json(command)["losses"][0].number();
  }

  // y = a + 2·b + 4.
  const std::string plane = put("plane.csv", "a,b,y\n1,0,5\n0,1,6\n3,5,17\n");
};

TEST_F(PointHeader, IsMatchedInAnyOrder) {
  for (const std::string intercept : {"intercept", "Bias", "const", "(Intercept)"}) {
    std::vector<std::pair<std::string, std::string>> columns{
        {"a", "1"}, {"B", "2"}, {intercept, "4"}};
    std::ranges::sort(columns);
    do {
      const std::string points = columns[0].first + "," + columns[1].first + "," +
                                 columns[2].first + "\n" + columns[0].second + "," +
                                 columns[1].second + "," + columns[2].second + "\n";
      EXPECT_EQ(compute_loss(make_command(points)), 0) << points;
    } while (std::ranges::next_permutation(columns).found);
  }
}

TEST_F(PointHeader, MustNameEveryParameter) {
  EXPECT_TRUE(refuses({"gradient", get_sample_path("inputs/train.csv"), "--at",
                       get_sample_path("inputs/points_header.csv")},
                      "--by-position"));
  for (const auto& [header, missing] :
       std::vector<std::pair<std::string, std::string>>{{"u,v,intercept", "a"},
                                                        {"a,v,w", "b"},
                                                        {"a,loss,intercept", "b"},
                                                        {"a,a,intercept", "a"},
                                                        {"step,a,b", "intercept"},
                                                        {"a,b,y", "intercept"}}) {
    const Arguments command = make_command(header + "\n1,2,4\n");
    EXPECT_TRUE(refuses(command, "has no column '" + missing + "'")) << header;
    EXPECT_EQ(compute_loss(command + Arguments{"--by-position"}), 0) << header;
  }
  EXPECT_TRUE(refuses(make_command("a,b\n1,2\n") + Arguments{"--by-position"}, "needs 3"));
}

TEST_F(PointHeader, TheInterceptIsNeitherInventedNorDropped) {
  EXPECT_TRUE(refuses(make_command("a,b\n1,2\n") + Arguments{"--ignore", "b"},
                      "has no column 'intercept'"));
  EXPECT_TRUE(refuses(make_command("a,b,intercept\n1,2,4\n") + Arguments{"--no-intercept"},
                      "drop --no-intercept"));
  EXPECT_EQ(compute_loss(make_command("b,a\n2,1\n") + Arguments{"--no-intercept"}), 16);
  // One column cannot be both the weight of a feature named "intercept" and the intercept.
  EXPECT_TRUE(refuses({"gradient", put("design.csv", "intercept,x,y\n1,2,5\n1,3,8\n"), "--at",
                       put("points.csv", "intercept,x\n1,2\n")},
                      "has no column 'intercept'"));
}

TEST_F(PointHeader, UnusedColumnsGetANotice) {
  const JsonValue result = run_json(make_command("step,intercept,b,a\n9,4,2,1\n"));
  EXPECT_EQ(result["losses"][0].number(), 0);
  EXPECT_TRUE(contains(result["notices"][0].string(), "left out: 'step'"));
}

}  // namespace
}  // namespace isograd::test
