// What the cells of a delimited file mean: numbers, markers, dates and levels.

#include <fmt/core.h>

#include <ctime>
#include <random>
#include <tuple>

#include "io/csv/date.hpp"
#include "io/support.hpp"

namespace isograd::io::test {
namespace {

// A table whose first column has each of `cells` three times.
std::string make_column(const Names& cells) {
  std::string rows;
  for (const std::string& cell : cells) {
    rows += cell + ";1\n";
  }
  return "a;y\n" + repeat(rows, 3);
}

Names read_levels(const Names& cells) {
  return read(make_column(cells)).schema.features.at(0).levels;
}

TEST(ThousandsDots, AreRefusedAnywhereInTheFile) {
  const std::string small = repeat("7\t912\n", 100);
  const std::string large = repeat("8\t1.016\n", 100);
  for (const std::string& rows :
       {small + large, large + small, std::string("1,45.300\n2,30\n3,12.125\n"),
        std::string("1;1.016\n") + repeat("2;5\n", 100), repeat("2;5\n", 100) + "1;1.016\n"}) {
    EXPECT_TRUE(refuses([&] { read(rows, {}, 2, 64); }, "--decimal")) << rows.substr(0, 20);
  }
  EXPECT_EQ(values(read(small + large, {.decimal = ','}, 2, 64)).back(), 1016);
}

TEST(ThousandsDots, OrdinaryDecimalsAreRead) {
  EXPECT_EQ(values(read("x\ty\n1\t2.125\n2\t3\n")), (Values{1, 2.125, 2, 3}));
  EXPECT_EQ(values(read("x\ty\n0.5\t1.016\n2\t912\n")), (Values{0.5, 1.016, 2, 912}));
  EXPECT_EQ(values(read("x,y\n100,0\n200,1.250\n400,3.140\n")),
            (Values{100, 0, 200, 1.25, 400, 3.14}));
  EXPECT_EQ(values(read(repeat("10,200\n", 100) + "30,0.5\n", {}, 2, 64)).back(), 0.5);
}

TEST(ThousandsDots, IntegersAmongThreeDecimalsAreRead) {
  EXPECT_EQ(values(read("t,y\n0,100\n1,60.653\n2,8.208\n")), (Values{0, 100, 1, 60.653, 2, 8.208}));
  EXPECT_EQ(values(open("x\n100\n2.125\n").read_like(read("x,y\n1,2\n").schema)),
            (Values{100, 2.125}));
  for (const std::string rows : {"1\t3\n2\t3.667\n4\t1.333\n", "1\t100\n2\t60.653\n4\t8.208\n"}) {
    EXPECT_EQ(read("x\ty\n" + repeat(rows, 40)).shape().rows, 120) << rows;
  }
}

TEST(ThousandsDots, AreRefusedWithSignsAndBesideDecimals) {
  EXPECT_TRUE(refuses("x\ty\n1\t-1.015\n2\t-175\n3\t-1.106\n", "--decimal"));
  EXPECT_TRUE(refuses("x\ty\n1.93\t1.015\n5.9\t175\n7.21\t1.540\n", "--decimal"));
}

TEST(FortranExponents, AreNumbers) {
  EXPECT_EQ(values(read("x y\n1.5D+01 -.25d-2\n1D+03 2.D0\n")), (Values{15, -0.0025, 1000, 2}));
  EXPECT_TRUE(refuses("x y\n1 2\n1.5D+999 3\n", "too large"));
  EXPECT_EQ(read_levels({"1D2", "3D4"}), (Names{"1D2", "3D4"}));
  EXPECT_EQ(read_levels({"1D-1", "2D-1"}), (Names{"1D-1", "2D-1"}));
}

TEST(MissingMarkers, NumbersMatchByValue) {
  const ReadOptions options{.missing = Missing::drop, .na_values = Names{"-999", "-"}};
  const Table table = read("a;b\n-999,0;1\n2,5;-9,99e2\n-;3\n4;5\n;6\n-999,5;7\n", options);
  EXPECT_EQ(values(table), (Values{4, 5, -999.5, 7}));
  EXPECT_TRUE(refuses("a,b\n1,2\nNA,3\n4,5\n", "'NA' is not a number", options));
  EXPECT_TRUE(refuses("a,b\n1,2\n-999,3\n", "line 3, column 1 ('a'): the value is missing (-999)",
                      {.missing = Missing::error, .na_values = Names{"-999"}}));
}

TEST(MissingMarkers, FirstRowOfMarkersIsNotAHeader) {
  EXPECT_EQ(read(". .\n1 2\n3 5\n", {.na_values = Names{"."}}).rows_dropped, 1);
}

TEST(Sentinels, RepeatedFarValueGetsNotice) {
  const std::string rows = repeat("1.5,200\n2.5,5000\nNA,300\n", 100);
  for (const auto& [row, expected] : {std::pair{"-999,700\n", "('a'), -999 occurs 2 times"},
                                      {"2,-999\n", "('b'), -999 occurs 2 times"},
                                      {"999.9,700\n", "('a'), 999.9 occurs 2 times"}}) {
    for (const std::size_t chunk_bytes : {16, 1 << 18}) {
      const std::string text = fmt::format("a,b\n{0}{1}{0}{1}", rows, row);
      const Table table = read(text, {}, 2, chunk_bytes);
      ASSERT_EQ(table.notices.size(), 1) << row;
      EXPECT_TRUE(table.notices[0].contains(expected)) << table.notices[0];
    }
  }
}

TEST(Sentinels, SecondCodeIsListedWithAnyChunkSize) {
  const std::string rows = repeat("15,2\n190,5\n", 50);
  for (const auto& [code, other_code, expected] :
       {std::tuple{"-999", "-9999", "--na-values -9999,-999"},
        {"9999", "9998", "--na-values 9999,9998"}}) {
    for (const std::size_t chunk_bytes : {16, 1 << 18}) {
      const std::string text =
          fmt::format("a,b\n{1},1\n{0}{2},3\n{0}{1},4\n{0}", rows, code, other_code);
      const Table table = read(text, {}, 2, chunk_bytes);
      ASSERT_EQ(table.notices.size(), 1) << code;
      EXPECT_TRUE(table.notices[0].ends_with(expected)) << table.notices[0];
    }
  }
}

TEST(Sentinels, OrdinaryExtremesGetNoNotice) {
  for (const char* rows : {"99,1\n99,2\n80,4\n3,4\n", "-999,1\n2,2\n3,4\n5,4\n", "99,1\n99,2\n",
                           "-700,1\n-700,2\n3,4\n5,4\n", "-999,1\n-999,2\n-800,4\n500,4\n"}) {
    EXPECT_EQ(read(std::string("a,b\n") + rows).notices, Names{}) << rows;
  }
}

TEST(Dates, AgreeWithTheCLibrary) {
  std::mt19937_64 random(13);
  for (int trial = 0; trial < 2000; ++trial) {
    const auto time = static_cast<std::time_t>(random() % 12'000'000'000) - 6'000'000'000;
    std::tm fields{};
    gmtime_r(&time, &fields);
    std::string text(32, '\0');
    text.resize(std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &fields));
    ASSERT_NEAR(parse_iso_date(text).value_or(0) * 86400, static_cast<double>(time), 1e-4) << text;
  }
}

TEST(Dates, OnlyYearFirstFormsParse) {
  EXPECT_EQ(parse_iso_date("1970-02"), 31);
  EXPECT_EQ(parse_iso_date("1970/1/3"), 2);
  EXPECT_EQ(parse_iso_date("1970-01-02 07:30+01:30"), 1.25);
  EXPECT_EQ(parse_iso_date("1970-01-01T00:00:21.6-06"), 21621.6 / 86400);
  for (const char* text : {"2023-02-29", "2024-13-01", "01/02/2024", "2024-01/02", "2024.01",
                           "2024-01-02T25:00", "2024-01-02x", "2024-01-02 1:00 PM"}) {
    EXPECT_FALSE(parse_iso_date(text)) << text;
  }
  EXPECT_TRUE(
      refuses("t,y\n01/02/2024,1\n03/04/2024,2\n", "not an ISO 8601 date", {.features = {"t"}}));
}

TEST(Dates, SchemaTellsDatesFromNumbers) {
  const Table table = read("t,y\n1970-01-11,1\n,2\n1969-12-31,3\n", {.features = {"t"}});
  EXPECT_EQ(values(table), (Values{10, 1, -1, 3}));
  EXPECT_EQ(values(open("t\n1971-01-01\n").read_like(table.schema)), Values{365});
  EXPECT_TRUE(refuses([&] { open("t\n365\n").read_like(table.schema); }, "ISO 8601"));
  EXPECT_TRUE(refuses([] { open("t\n1971-01-01\n").read_like(read("t,y\n1971,2\n").schema); },
                      "is not a number"));
}

TEST(Levels, MayStartWithDigits) {
  for (const Names& cells : {Names{"1Bed", "2Bed", "3Bed"}, Names{"1 bed", "2 bed", "studio"},
                             Names{"1A", "1B", "2A"}, Names{"3G", "4G", "WiFi"}}) {
    EXPECT_EQ(read_levels(cells), cells);
  }
}

TEST(Levels, QuantitiesAreNotLevels) {
  for (const Names& cells :
       {Names{"3kg", "5kg"}, Names{"50Hz", "60Hz"}, Names{"$5", "$6", "free"},
        Names{"1.5 kg", "2 kg", "unknown"}, Names{"3 kg", "5 kg", "-"}, Names{"5k", "10k", "1M"},
        Names{"500g", "1kg"}, Names{"1year", "2years"}}) {
    EXPECT_TRUE(refuses(make_column(cells), "--categorical"));
  }
}

TEST(Levels, UnicodeSpellingsAreOneLevel) {
  const std::string evry = "\u00c9vry";
  EXPECT_EQ(read_levels({"E\u0301vry", evry, "\u00e9vry", "Zug", "Zug", "\uff3aug", "Zu\u200bg"}),
            (Names{"Zug", evry}));
  EXPECT_EQ(read_levels({"E\u0301vry", "Zug"}), (Names{"Zug", evry}));
  EXPECT_EQ(read_levels({"Stra\u00dfe", "STRASSE", "Weg"}).size(), 2);
  EXPECT_EQ(read_levels({"Evry", evry, "m\u00b2", "m2"}).size(), 4);
  EXPECT_TRUE(refuses(make_column({"\u0394", "\u03b4", "x"}), "may be one level or two"));
}

TEST(Levels, PredictionMatchesUnnormalizedSchema) {
  const std::string name = "cite\u0301";
  const Schema schema{{name}, true, {{name, {"Ash", "E\u0301vry"}}}, {"y"}};
  EXPECT_EQ(values(open("CIT\u00c9\n\u00c9vry\nash\n\u00e9vry\n").read_like(schema)),
            (Values{1, 0, 1}));
  const Schema both_forms{{"a"}, true, {{"a", {"E\u0301vry", "\u00c9vry"}}}, {"y"}};
  EXPECT_EQ(values(open("a\n\u00c9vry\nE\u0301vry\n").read_like(both_forms)), (Values{1, 0}));
}

}  // namespace
}  // namespace isograd::io::test
