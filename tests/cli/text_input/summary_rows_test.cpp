#include <fmt/core.h>

#include <array>
#include <cmath>
#include <random>

#include "io/support.hpp"

namespace isograd::io::test {
namespace {

// The column sums are 885 and 2291, and the means 110.625 and 286.375.
constexpr const char* houses =
    "105,254\n167,444\n84,228\n119,295\n101,286\n72,233\n99,258\n138,293\n";

std::size_t count_rows(const std::string& text, const ReadOptions& options = {}) {
  return read(text, options).shape().rows;
}

std::string make_table(const std::string& top, const std::string& bottom) {
  return "size,price\n" + top + houses + bottom;
}

// Uniform in [0, 1), and the same with every standard library.
double draw_uniform(std::mt19937_64& random) {
  return std::ldexp(static_cast<double>(random() >> 11), -53);
}

TEST(SummaryRows, SumsAndMeansAtEitherEndAreLeftOut) {
  const Values expected = values(read(make_table("", "")));
  for (const auto& [top, bottom] : std::vector<std::pair<std::string, std::string>>{
           {"", "885,2291\n"},
           {"885,2291\n", ""},
           {"885,2291\n", "885,2291"},
           {"", "110.625,286.375\n"},
           {"", "885,286.38\n"},
           {"", "885,2291\n111,286\n"},
           {"110.6,286.4\n", "\n885,2291\n,\n,\n"},
           {"", "885,2291\n196.667,509.111\n"},
           {"", "8.85E+02,2.29E+03\n"},
           {"", "Summa,2291\n"},
           {"Alle,2291\n", ""},
           {"", "Mittel,286.38\n"},
       }) {
    SCOPED_TRACE(top + bottom);
    const Table table = read(make_table(top, bottom), {.missing = Missing::error});
    EXPECT_EQ(values(table), expected);
    ASSERT_EQ(table.notices.size(), 1);
    EXPECT_TRUE(table.notices[0].contains("equals the sums or means"));
  }
}

TEST(SummaryRows, LabelDoesNotBecomeALevel) {
  const std::string rows = "a,105,254\nb,167,444\na,84,228\nb,119,295\na,101,286\nb,72,233\n";
  const Table expected = read("g,x,y\n" + rows);
  for (const std::string& text :
       {"g,x,y\nTotal,648,1740\n" + rows, "g,x,y\n" + rows + "Yhteens\u00e4,648,1740\n",
        "g,x,y\n" + rows + "count,6,6\nmean,108,290\nstd,33.2,79.9\n"}) {
    const Table table = read(text);
    EXPECT_EQ(table.schema, expected.schema) << text;
    EXPECT_EQ(values(table), values(expected)) << text;
    EXPECT_EQ(values(open(text).read_like(expected.schema)), values(expected)) << text;
  }
}

TEST(SummaryRows, SumsIncludeCellsOfIncompleteRows) {
  const Table table = read(make_table("500,NA\n", "1385,2291\n"));
  EXPECT_EQ(table.shape().rows, 8);
  EXPECT_EQ(table.rows_dropped, 1);
}

TEST(SummaryRows, DoubtfulMatchRequiresOption) {
  // One row of rounded means; and a sum that other rows follow.
  for (const auto& [bottom, count] : {std::pair{"110.6,286.4\n", 1}, {"885,2291\n90,240\n", 2}}) {
    const std::string text = make_table("", bottom);
    EXPECT_TRUE(refuses(text, "(--summary-rows drop) or data (--summary-rows keep)"));
    EXPECT_EQ(count_rows(text, {.summary_rows = SummaryRows::drop}), 8);
    EXPECT_EQ(count_rows(text, {.summary_rows = SummaryRows::keep}), 8 + count);
  }
}

TEST(SummaryRows, ExactSumsOfFewSmallIntegersRequireOption) {
  EXPECT_TRUE(refuses("x,y\n1,3\n2,5\n3,7\n4,9\n10,24\n", "--summary-rows"));
}

TEST(SummaryRows, ExactSumsBesideOtherColumnsRequireOption) {
  for (const char* text : {"x,rate,y\n1,3,3\n2,2.5,5\n3,2,6\n4,2,8\n10,2.2,22\n",
                           "year,x,y\n2020,1,3\n2020,2,5\n2020,3,7\n2020,4,9\n2020,10,24\n"}) {
    EXPECT_TRUE(refuses(text, "--summary-rows"));
  }
}

TEST(SummaryRows, RowWithImputedMeansIsData) {
  EXPECT_EQ(count_rows("x,z,y\n105,254,9\n167,444,4\n84,228,7\n119,295,3\n101,286,8\n72,233,2\n"
                       "99,258,6\n138,293,5\n110.625,286.375,1\n"),
            9);
}

TEST(SummaryRows, TrailingStatisticLabelsRequireOption) {
  const std::string rows = "name,x,y\nAl,105,254\nBo,167,444\nCy,84,228\nDi,119,295\nEd,72,233\n";
  for (const char* bottom : {"Min,72,228\nMax,167,444\n", "Median,105,254\n", "Max,167,444\n"}) {
    EXPECT_TRUE(refuses(rows + bottom, "has the label of a statistic"));
    EXPECT_EQ(count_rows(rows + bottom, {.summary_rows = SummaryRows::drop}), 5);
  }
  EXPECT_EQ(count_rows(rows + "Max,90,240\n"), 6);
  EXPECT_EQ(count_rows("mode,x,y\nlow,1,7\nlow,5,3\nlow,4,9\nmax,8,20\nmax,2,31\n"), 5);
}

TEST(SummaryRows, GroupSumInLastRowIsAnError) {
  const std::string text = make_table("", "885,2291\n91,203\n140,377\n120,310\n351,890\n");
  EXPECT_TRUE(refuses(text, "--summary-rows keep"));
  EXPECT_TRUE(refuses(make_table("", "885,2291\n" + std::string(houses) + "91,203\n976,2494\n"),
                      "seem to include subtotals"));
}

TEST(SummaryRows, DoubtfulIncompleteRowIsDroppedAsMissing) {
  EXPECT_EQ(read(make_table("", ",2291\n")).rows_dropped, 1);
}

TEST(SummaryRows, GrandTotalBelowSubtotalsIsAnError) {
  const std::string text =
      make_table("", "885,2291\n91,203\n140,377\n231,580\n333,810\n404,902\n737,1712\n1853,4583\n");
  EXPECT_TRUE(refuses(text, "seem to include subtotals"));
  EXPECT_EQ(count_rows(text, {.summary_rows = SummaryRows::keep}), 16);
}

TEST(SummaryRows, UnparsableRowThatMatchesNothingIsAnError) {
  EXPECT_TRUE(refuses(make_table("", "Summa,2000\n"), "line 10, column 1 ('size'): 'Summa'"));
}

TEST(SummaryRows, PredictionAndMatrixKeepRowOfMeans) {
  const std::string text = make_table("", "110.625,286.375\n");
  EXPECT_EQ(open(text).read_like(read(text).schema).shape().rows, 9);
  EXPECT_EQ(open(make_table("", "885,2291\n")).read_matrix().shape().rows, 9);
}

TEST(SummaryRows, StructuredDataIsKept) {
  for (const std::string rows : {
           "1,2\n2,4\n3,6\n",
           "0,0\n10,250\n20,500\n30,750\n",
           "1.5,3.25\n3,6.5\n4.5,9.75\n",
           "1,3\n2,5\n4,9\n5,11\n3,7\n",
           "1,1000\n2,2000\n4,4000\n8,8000\n16,16000\n32,32000\n64,64000\n128,128000\n",
           "100,8\n50,4\n25,2\n12.5,1\n6.25,0.5\n3.125,0.25\n1.563,0.125\n0.781,0.063\n",
           "-1,7.12\n1,9.35\n-1.414,6.01\n1.414,10.52\n0,8.25\n",
           "0,0\n0,0\n0,1\n1,0\n0,0\n0,0\n1,1\n",
           "1,2\n5000000,7000000\n0,1\n5000001,7000003\n",
           "0,5.4901\n0.3448275862,4.4472\n0.6896551724,7.6672\n1.0344827586,11.1552\n",
           "-2.25,-4.5\n1.75,3.75\n0.5,0.75\n0,0\n",
       }) {
    EXPECT_EQ(count_rows("x,y\n" + rows), std::ranges::count(rows, '\n')) << rows;
  }
}

TEST(SummaryRows, RandomDataIsNeverDroppedAndSeldomRefused) {
  std::mt19937_64 random(11);
  int refusal_count = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const std::size_t row_count = 3 + random() % 30;
    const std::size_t column_count = 2 + random() % 4;
    const double scale = std::array{1.0, 5.0, 30.0, 1000.0}[random() % 4];
    const double noise = std::array{0.0, 0.05, 3.0}[random() % 3];
    const int decimals = static_cast<int>(random() % 3);
    std::string text = "a" + repeat(",b", column_count - 1);
    for (std::size_t row = 0; row < row_count; ++row) {
      const double uniform = draw_uniform(random);
      const double common = std::array{uniform, uniform - 0.5, 0.05 / (uniform + 1e-3)}[trial % 3];
      for (std::size_t column = 0; column < column_count; ++column) {
        const double value =
            scale * (static_cast<double>(column + 1) * common + noise * draw_uniform(random));
        text += fmt::format("{}{:.{}f}", column == 0 ? '\n' : ',', value, decimals);
      }
    }
    try {
      ASSERT_EQ(count_rows(text), row_count) << text;
    } catch (const DataError&) {
      ++refusal_count;
    }
  }
  EXPECT_LE(refusal_count, 2);
}

TEST(SummaryRows, StatisticsOfUnroundedDataAreFoundWithAnyChunkSize) {
  std::mt19937_64 random(12);
  for (int trial = 0; trial < 120; ++trial) {
    const std::size_t row_count = trial % 10 == 0 ? 3000 : 12 + random() % 100;
    const int decimals = static_cast<int>(random() % 3);
    std::array<double, 3> sums{};
    std::string rows;
    for (std::size_t row = 0; row < row_count; ++row) {
      rows += fmt::format("r{}", row);
      for (double& sum : sums) {
        const double value = 900 * draw_uniform(random) - 100;
        sum += value;
        rows += fmt::format(",{:.{}f}", value, decimals);
      }
      rows += '\n';
    }
    const auto format_summary = [&](double divisor, int digits) {
      return fmt::format("?,{0:.{3}f},{1:.{3}f},{2:.{3}f}\n", sums[0] / divisor, sums[1] / divisor,
                         sums[2] / divisor, digits);
    };
    const std::string sum_row = format_summary(1, decimals);
    const std::string mean_row = format_summary(static_cast<double>(row_count), 2);
    const std::string summary = std::array{sum_row, mean_row, sum_row + mean_row}[trial % 3];
    const std::string text = "id,a,b,c\n" + (trial % 4 < 2 ? rows + summary : summary + rows);
    const ReadOptions options{.ignore = {"id"}, .dtype = trial % 7 == 0 ? Dtype::f32 : Dtype::f64};
    ASSERT_EQ(values(read(text, options, 1 + trial % 3, 64 + random() % 2000)),
              values(read("id,a,b,c\n" + rows, options)))
        << trial;
  }
}

}  // namespace
}  // namespace isograd::io::test
