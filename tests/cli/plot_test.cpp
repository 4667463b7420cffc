#include <algorithm>
#include <cmath>
#include <system_error>

#include "cli/plot_file.hpp"
#include "cli/run.hpp"

namespace isograd::test {
namespace {

using namespace cli;

class Plot : public testing::Test {
 protected:
  void SetUp() override {
    try {
      Process({"gnuplot", "--version"}).wait();
    } catch (const std::system_error&) {
      GTEST_SKIP() << "gnuplot is not installed";
    }
  }

  std::string drawn(const Chart& chart) const {
    PlotFile(directory_ / "chart.svg").write(chart);
    return read_file(directory_ / "chart.svg");
  }

  std::string drawn_by(Arguments arguments, const std::string& name = "plot.svg") const {
    arguments.insert(arguments.end(), {"--plot", directory_ / name});
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.errors, "");
    return read_file(directory_ / name);
  }

 private:
  TemporaryDirectory directory_;
};

TEST_F(Plot, TheEndingChoosesTheFormat) {
  const Arguments derive{"derive", "x^2", "--at", "x=3"};
  EXPECT_TRUE(contains(drawn_by(derive, "it's `a` plot.svg"), "Slope 6 at x = 3"));
  EXPECT_TRUE(drawn_by(derive, "a.PNG").starts_with("\x89PNG"));
  EXPECT_TRUE(drawn_by(derive, "a.pdf").starts_with("%PDF"));
}

TEST_F(Plot, ShowsThePointsOfAGradient) {
  EXPECT_TRUE(
      contains(drawn_by({"gradient", "synthetic:rows=9", "--at", "0,0"}), "against the gradient"));
  EXPECT_TRUE(contains(drawn_by({"gradient", "synthetic:rows=9,features=2", "--at", "0,0,0"}),
                       "Loss at each point"));
}

TEST_F(Plot, ShowsEveryKindOfDescent) {
  EXPECT_TRUE(
      contains(drawn_by({"minimize", "x^4-x^2", "--start", "x=1", "--start", "x=-1"}), "start 2"));
  EXPECT_TRUE(contains(drawn_by({"minimize", "x-log(x)+y^2", "--start", "x=9,y=0"}), "<image"));
  EXPECT_TRUE(contains(drawn_by({"minimize", "x^2+y^2+z^2", "--start", "x=0,y=0,z=0"}),
                       "Gradient at each step"));
  EXPECT_TRUE(contains(drawn_by({"minimize", "x^4", "--start", "x=2", "--learning-rate", "1"}),
                       "(diverged)"));
}

TEST_F(Plot, NamesStayText) {
  const std::vector<std::pair<std::string, std::string>> names{
      {"`echo a`", "`echo a`"}, {"'; print 1; '", "’; print 1; ’"}, {"a\nb", "a\\nb"},
      {"@a $b #c", "@a $b #c"}, {"a_b^{c} 5%d\\", "a_b^{c} 5%d\\"}, {"<a>\xff", "&lt;a>\uFFFD"}};
  for (const auto& [name, shown] : names) {
    const std::string picture = drawn({name, {{name, {name}, {name}, {{name, {1, 2}, {1, 2}}}}}});
    std::size_t found = 0;
    for (std::size_t at = 0; (at = picture.find(shown + "<", at)) != std::string::npos; ++at) {
      ++found;
    }
    EXPECT_GE(found, 5U) << shown;
  }
}

TEST_F(Plot, DrawsValuesThatLeaveNoRange) {
  for (const double value : {0.0, -1.0, 1e-320, 1.7e308, HUGE_VAL, std::nan("")}) {
    const Series series{"constant", {value, value}, {value, value}};
    const Panel flat{.surface = Surface{"f", {0, 1}, {0, 1}, 2, std::vector(4, value)}};
    EXPECT_TRUE(contains(drawn({"title", {{"", {}, {"log", true}, {series}}, flat}}), "title"));
  }
}

TEST(PlotFile, WithoutGnuplotTheResultIsStillPrinted) {
  const TemporaryDirectory directory;
  const Outcome outcome =
      run({"derive", "x^2", "--at", "x=3", "--json", "--plot", directory / "a.svg"},
          {.environment = {std::string("PATH=").append(directory.path())}});
  EXPECT_EQ(outcome.json()["value"].number(), 9);
  EXPECT_TRUE(contains(outcome.errors, "install gnuplot"));
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_TRUE(std::filesystem::is_empty(directory.path()));
}

TEST(Chart, ThinningKeepsALinesEndsAndPeaks) {
  Series series{.x = spaced({0, 1}, 100'001), .y = std::vector(100'001, 0.0)};
  series.y[54'321] = 7;
  const Series thin = thinned(series);
  EXPECT_LE(thin.x.size(), 4000U);
  EXPECT_EQ(thin.x.front(), 0);
  EXPECT_EQ(thin.x.back(), 1);
  EXPECT_EQ(std::ranges::max(thin.y), 7);
  series.style = Style::scatter;
  EXPECT_EQ(thinned(series).x.size(), 4000U);
  EXPECT_GT(thinned(series).x.back(), 0.999);
}

TEST(Chart, TheContourOfABowlIsACircle) {
  const Surface bowl =
      sample_surface([](double x, double y) { return x * x + y * y; }, {-2, 2}, {-2, 3});
  double length = 0;
  for (const auto& piece : contour(bowl, 1)) {
    EXPECT_NEAR(std::hypot(piece[0], piece[1]), 1, 1e-3);
    length += std::hypot(piece[2] - piece[0], piece[3] - piece[1]);
  }
  EXPECT_NEAR(length, 6.2832, 1e-2);
}

}  // namespace
}  // namespace isograd::test
