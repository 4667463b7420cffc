#include <cmath>

#include "io/support.hpp"

namespace isograd::io::test {
namespace {

using ColumnsTest = Files;

constexpr const char* shop =
    "who,Size ,colour,day,w,price\n"
    "Al,1,red,2024-01-02,2,10\n"
    "Bo,2,blue,2024-01-02,3,20\n"
    "Cy,NA,amber,2024-01-02,4,30\n"
    "Di,4,green,2024-01-03,5,40\n"
    "Ed,5,red,2024-01-03,6,50\n"
    "Fi,6,blue,2024-01-03,7,60\n"
    "Gu,7,?,2024-01-03,8,70\n"
    "Hy,8,red,2024-01-03,9,80\n"
    "Io,9,red,2024-01-03,1,90\n";

TEST_F(ColumnsTest, TextBecomesIndicatorsOfTheLevelsInCompleteRows) {
  const Table table = read(shop, {.weights = "W"});
  EXPECT_EQ(table.schema.feature_names(), (Names{"Size", "colour=green", "colour=red"}));
  EXPECT_EQ(values(table), (Values{1,  0, 1, 10, 2, 2,  0, 0, 20, 3, 4,  1, 0, 40, 5, 5,  0, 1,
                                   50, 6, 6, 0,  0, 60, 7, 8, 0,  1, 80, 9, 9, 0,  1, 90, 1}));
  EXPECT_EQ(table.rows_dropped, 2);
  EXPECT_EQ(table.notices,
            (Names{"column 1 ('who') is left out: it is text whose values seldom repeat",
                   "column 4 ('day') is left out: it holds dates or times, which are used only if "
                   "named in --features"}));
}

TEST_F(ColumnsTest, OnlyColumnsInUseCount) {
  const Table table =
      read(shop, {.targets = {"price", " w"}, .ignore = {"colour", "2"}, .categorical = {"day"}});
  EXPECT_EQ(table.shape().rows, 9);
  EXPECT_EQ(table.schema.feature_names(), (Names{"day=2024-01-03"}));
  EXPECT_EQ(table.schema.targets, (Names{"price", "w"}));
  EXPECT_EQ(values(read("a,b,c\n1,2,3\n4,5,6\n", {.features = {"b", "a"}})),
            (Values{2, 1, 3, 5, 4, 6}));
  EXPECT_EQ(read("a,b,w\n1,2,3\n", {.weights = "w"}).schema.targets, Names{"b"});
}

TEST_F(ColumnsTest, NumbersAmongWordsAreLevelsOnlyIfTheyAreFew) {
  EXPECT_EQ(read("a,b\n" + repeat("A,1\nB,2\n1,3\n", 3)).schema.features[0].levels,
            (Names{"1", "A", "B"}));
  EXPECT_TRUE(refuses("a,b\n5,1\n" + repeat("-,1\n", 5), "'-' is not a number"));
  EXPECT_TRUE(refuses("a,b\n1,1\n2,1\n3,1\n" + repeat("n.d.,1\n", 5), "'n.d.' is not a number"));
}

TEST_F(ColumnsTest, SpellingsOfAWordAreOneLevel) {
  const Table clean = read("a,b\n" + repeat("ash,1\nnew york,2\nnew york,3\n", 3));
  const Table typed = read(
      "a,b\nash,1\nNew York,2\nnew\u00a0york,3\nASH,1\nnew  york,2\nnew york,3\n"
      "ash,1\nnew york.,2\nnew york,3\n");
  EXPECT_EQ(typed.schema, clean.schema);
  EXPECT_EQ(values(typed), values(clean));
  EXPECT_EQ(values(open("a\nNEW\u00a0YORK\nAsh\n").read_like(clean.schema)), (Values{1, 0}));
  const Table late = read("a,b\n" + repeat("no,1\nyes,2\n", 200) + "Yes,3\n", {}, 2, 64);
  EXPECT_EQ(late.schema.feature_names(), Names{"a=yes"});
  EXPECT_EQ(values(late)[800], 1);
}

TEST_F(ColumnsTest, CodesThatDifferInCaseAreNeverMerged) {
  for (const char* rows : {"AA,1\nAa,2\nbb,3\n", "AABb,1\nAaBb,2\nbb,3\n"}) {
    const std::string text = "gene,y\n" + repeat(rows, 2);
    EXPECT_TRUE(
        refuses(text, "may be one level or two; spell them alike, or give --categorical 1"));
    const Table table = read(text, {.categorical = {"1"}});
    EXPECT_EQ(values(table), (Values{0, 0, 1, 1, 0, 2, 0, 1, 3, 0, 0, 1, 1, 0, 2, 0, 1, 3}));
    EXPECT_TRUE(refuses([&] { open("gene\nBB\n").read_like(table.schema); }, "has not seen"));
  }
}

TEST_F(ColumnsTest, NamesMayHoldCommasAndAnyBlanks) {
  const Schema schema = read("Price;Price, USD;floor\u00a0 area;n\n1;2;3;4\n",
                             {.targets = {"price", "usd"}, .features = {"Floor area", "Price"}})
                            .schema;
  EXPECT_EQ(schema.targets, Names{"Price, USD"});
  EXPECT_EQ(values(open("price,floor area\n5,6\n").read_like(schema)), (Values{6, 5}));
}

TEST_F(ColumnsTest, PredictionPassesOverATargetOfText) {
  const Table table = open("y,x\nunknown,5\nunknown,6\n").read_like(read("x,y\n1,2\n").schema);
  EXPECT_EQ(values(table), (Values{5, 6}));
  EXPECT_TRUE(table.schema.targets.empty());
}

TEST_F(ColumnsTest, BadChoicesAreExplained) {
  EXPECT_TRUE(
      refuses(shop, "no column 'cost'; its columns are 'who', 'Size'", {.targets = {"cost"}}));
  EXPECT_TRUE(
      refuses(shop, "is text; give --target one of 'Size', 'w', 'price'", {.targets = {"3"}}));
  EXPECT_TRUE(
      refuses(shop, "--target and again to --features", {.targets = {"w"}, .features = {"w"}}));
  EXPECT_TRUE(refuses("a,y\nu,1\nu,2\n", "('a') cannot be a feature", {.features = {"a"}}));
  EXPECT_TRUE(refuses(shop, "line 4, column 2 ('Size'): the value is missing",
                      {.missing = Missing::error}));
  EXPECT_TRUE(refuses("who,y\nAl,1\nBo,2\n", "no column left to be a feature; column 1 ('who')"));
  EXPECT_TRUE(refuses("ab,AB,y\n1,2,3\n", "could be", {.targets = {"Ab"}}));
  EXPECT_EQ(read("ab,AB,y\n1,2,3\n", {.targets = {"AB"}}).schema.targets, Names{"AB"});
  EXPECT_EQ(read("a,a,a.1\n1,2,3\n").schema.columns, (Names{"a.2", "a.3", "a.1"}));
}

TEST_F(ColumnsTest, LosingOverHalfTheRowsTakesConsent) {
  const std::string gappy = "a,b,y\n1,,3\n4,null,6\n7,8,9\n";
  EXPECT_TRUE(refuses(gappy, "2 of 3 rows have a missing value, 2 of them in column 'b'"));
  EXPECT_EQ(values(read(gappy, {.missing = Missing::drop})), (Values{7, 8, 9}));
}

TEST_F(ColumnsTest, AFormulaReadsOnlyItsNumbers) {
  const Reader reader(engine, put("shop.csv", shop));
  EXPECT_EQ(reader.column_names().size(), 6);
  EXPECT_EQ(reader.find_column("size"), 1);
  EXPECT_EQ(reader.read_numeric({"w"}).shape().rows, 9);
  EXPECT_TRUE(refuses([&] { reader.read_numeric({"colour"}); }, "'red' is not a number"));
}

TEST_F(ColumnsTest, PredictionMatchesNamesAndKeepsEveryRow) {
  const Schema schema = read(shop, {.weights = "w"}).schema;
  const Table table = open("COLOUR;extra;size\ngreen;x;1,5\nblue;y;\nred;z;3\n").read_like(schema);
  Values found = values(table);
  ASSERT_EQ(found.size(), 9);
  EXPECT_TRUE(std::isnan(std::exchange(found[3], -1)));
  EXPECT_EQ(found, (Values{1.5, 1, 0, -1, 0, 0, 3, 0, 1}));
  EXPECT_TRUE(table.schema.targets.empty());
  EXPECT_EQ(values(open("price,colour,size\n5,red,6\n").read_like(schema)), (Values{6, 0, 1, 5}));
  EXPECT_TRUE(refuses([&] { open("size,colour\n1,pink\n").read_like(schema); },
                      "line 2, column 2 ('colour'): the model has not seen the level 'pink'"));
  EXPECT_TRUE(refuses([&] { open("size,w\n1,2\n").read_like(schema); }, "no column 'colour'"));
}

TEST_F(ColumnsTest, PredictionWithoutNamesGoesByTheNumberOfColumns) {
  const Schema schema = read("5,6,7,8\n9,8,7,6\n", {.targets = {"1"}, .ignore = {"4"}}).schema;
  EXPECT_EQ(values(open("4,3,2,1\n").read_like(schema)), (Values{3, 2, 4}));
  EXPECT_EQ(values(open("3,2,1\n").read_like(schema)), (Values{3, 2}));
  EXPECT_EQ(values(open("3,2\n").read_like(schema)), (Values{3, 2}));
  EXPECT_TRUE(refuses([&] { open("3\n").read_like(schema); }, "has 1 columns"));
}

TEST_F(ColumnsTest, TargetsFromAFileOfTheirOwnStayWithTheirRows) {
  const std::string data = "a,w\n1,2\nNA,4\n5,6\n7,8\n";
  const Table table =
      read(data, {.targets_file = put("y.csv", "t\n10\n20\nNA\n40\n"), .weights = "w"});
  EXPECT_EQ(values(table), (Values{1, 10, 2, 7, 40, 8}));
  EXPECT_EQ(table.schema.targets, Names{"t"});
  EXPECT_TRUE(refuses(data, "in has 4 rows, but", {.targets_file = put("y.csv", "10\n20\n30\n")}));
}

TEST_F(ColumnsTest, QuotesOptionAppliesToTargetsFile) {
  const ReadOptions options{.targets_file = put("y.csv", "\"t\n10\n20\n"), .quotes = false};
  EXPECT_EQ(values(read("a\n1\n2\n", options)), (Values{1, 10, 2, 20}));
}

TEST_F(ColumnsTest, ATableGrowsWhenItsLaterRowsAreShorter) {
  const Table table = read("a,b\n" + repeat("1.000000000000000000000000000000000000,2\n", 7000) +
                               repeat("3,4\n", 400000),
                           {}, 2);
  const auto& view = std::get<DatasetView<double>>(table.rows);
  ASSERT_EQ(view.rows(), 407000);
  std::size_t wrong = 0;
  for (std::size_t row = 0; row < view.rows(); ++row) {
    wrong += view.x(row, 0) != (row < 7000 ? 1 : 3) || view.y(row, 0) != (row < 7000 ? 2 : 4);
  }
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace isograd::io::test
