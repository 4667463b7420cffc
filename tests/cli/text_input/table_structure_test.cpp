// Which lines of a delimited file are the header, rows, comments and padding.

#include <cmath>

#include "io/support.hpp"

namespace isograd::io::test {
namespace {

constexpr const char* measurements =
    "0.75,12.5,3.25\n0.5,31.25,7.5\n0.25,22.5,41.5\n0.125,8.75,19.5\n0.625,17.5,28.25\n";

// The features for a prediction, with -1 for NaN.
Values read_for_prediction(const std::string& text, const std::string& training_text) {
  Values cells = values(open(text).read_like(read(training_text).schema));
  std::ranges::replace_if(cells, [](double value) { return std::isnan(value); }, -1);
  return cells;
}

TEST(NumericHeader, RowThatStandsOutRequiresHeaderOption) {
  for (const std::string names : {"400,450,500\n", "0,10,20\n", "5,10,25\n",
                                  "1200.5,1100.2,900.7\n", "10071,10533,10117\n"}) {
    EXPECT_TRUE(refuses(names + measurements, "--header yes"));
    EXPECT_EQ(read(names + measurements, {.header = true}).shape().rows, 5);
    EXPECT_EQ(read(names + measurements, {.header = false}).shape().rows, 6);
  }
}

TEST(NumericHeader, OrdinaryFirstRowIsData) {
  for (const std::string row : {"0,0,0\n", "0,1,100\n", "1,40,12\n", "0.5,900.5,20.5\n"}) {
    EXPECT_EQ(read(row + measurements).shape().rows, 6) << row;
  }
  EXPECT_EQ(read("Ash,1850\nElm,1200\nAsh,900\nElm,1500\nAsh,2400\nElm,1100\n").shape().rows, 6);
}

TEST(NumericHeader, TextAndYearsAreNames) {
  EXPECT_EQ(read("land,2019,2020\nFR,3,4\nDE,6,7\n").schema.columns,
            (Names{"land", "2019", "2020"}));
  EXPECT_EQ(read("id,2020,2010,2000\n1,3000,4000,1000\n2,6000,700,2500\n").schema.columns,
            (Names{"id", "2020", "2010", "2000"}));
  EXPECT_TRUE(refuses("Ash,1850,2100\nElm,1200,1400\nAsh,2900,3300\n", "--header no"));
}

TEST(NumericHeader, LargestItemFirstIsData) {
  for (const char* text :
       {"Tokyo,2050,37400\nOsaka,680,9100\nNagoya,360,7500\nFukuoka,190,5500\n"
        "Sapporo,90,2600\nSendai,80,2300\n",
        "264,528.815\n1.733,3.752\n2.755,7.09\n1.193,1.679\n6.004,12.858\n4.713,10.765\n"}) {
    EXPECT_EQ(read(text).shape().rows, 6) << text;
  }
}

TEST(NumericHeader, EvenStepsAboveRisingRowsRequireHeaderOption) {
  EXPECT_TRUE(refuses("400,450,500\n" + repeat("0.4,0.45,0.5\n0.7,0.8,0.9\n", 3), "--header yes"));
}

TEST(NumericHeader, OnlyCloseYearsAreNamesAndGetNotice) {
  const std::string rows = "Oak,900,950\nAsh,1200,1300\nFir,1100,1150\n";
  EXPECT_TRUE(refuses("Elm,1900,2150\n" + rows, "--header no"));
  EXPECT_EQ(read("street,2010,2020\n" + rows).notices.at(0),
            "'street,2010,2020' is read as column names; if it is a row, give --header no");
}

TEST(NumericHeader, WordAboveNumberedLabelsRequiresHeaderOption) {
  const std::string rows = "s1,99,75\ns2,107,177\ns3,153,86\ns4,19,38\ns5,16,54\n";
  EXPECT_TRUE(refuses("sample,60,80\n" + rows, "--header yes"));
  EXPECT_EQ(read("s0,60,80\n" + rows).shape().rows, 6);
  EXPECT_EQ(read("control,60.5,80.5\n" + rows).shape().rows, 6);
}

TEST(UnitsRow, NeedsNoBrackets) {
  for (const char* text : {"a,b\nkg,m\n3,4\n5,6\n", "a,b\n,1/s\n3,4\n5,6\n",
                           "a b\ndeg C  m2\n3 4\n5 6\n", "who;a;b\n;%;\u00b5m\nAl;3;4\nBo;5;6\n"}) {
    const Table table = read(text);
    EXPECT_EQ(values(table), (Values{3, 4, 5, 6})) << text;
    EXPECT_TRUE(table.notices.at(0).contains("it holds units")) << text;
  }
}

TEST(UnitsRow, RowOfMarkersIsNotUnits) {
  EXPECT_EQ(read("a,b\nNA,\n3,4\n5,6\n").rows_dropped, 1);
  EXPECT_EQ(read("a,b\nND,\n3,4\n5,6\n", {.na_values = Names{"ND"}}).rows_dropped, 1);
  EXPECT_TRUE(refuses("a,b\nn.d.,n.d.\n3,4\n5,6\n", "--na-values"));
  EXPECT_TRUE(refuses("who,a,b\nAl,ND,\nBo,3,4\nCy,5,6\n", "--na-values"));
}

TEST(HashLines, NumberedLabelIsARow) {
  for (const char* text : {"id,a,b\n# 1,1,2\nlot 2,3,5\n", "id,a,b\n# 1,1,2\n# 2,3,5\n",
                           "# 1,1,2\nlot,3,5\n", "id a b\nlot 1 2\n# 2 3 5\n"}) {
    EXPECT_EQ(values(read(text, {.ignore = {"1"}})), (Values{1, 2, 3, 5})) << text;
  }
}

TEST(HashLines, NumberedLabelGetsNotice) {
  EXPECT_EQ(read("id,a,b\n# 2019,1,1\nx,3,5\ny,4,7\n", {.ignore = {"id"}}).notices,
            Names{"1 line that starts with # and a number is read as a row, not as a comment"});
}

TEST(HashLines, CommentedRowsAreCounted) {
  const Table table = read("a,b\n" + repeat("1,2\n# 3,4\n# see, below\n5,7\n", 50), {}, 3, 32);
  EXPECT_EQ(table.shape().rows, 100);
  EXPECT_EQ(table.notices,
            Names{"50 lines that start with # are left out, though they have the cells of a row"});
  EXPECT_EQ(read("id,a,b\nlot 1,1,2\n# lot 2,9,9\nlot 3,3,5\n").shape().rows, 2);
}

TEST(StrayQuotes, CellThatSpansRowsRequiresQuotesOption) {
  for (const char* text :
       {"a,b,id\n1,2,\"\n3,5,\"\n7,4,x\n", "a,id,b\r\n1,\"big,2\r\n3,nail 5\",5\r\n7,x,4\r\n",
        "id\ta\tb\n\"x\t1\t2\ny\t3\t5\nz\"\t7\t4\n"}) {
    ReadOptions options{.ignore = {"id"}};
    EXPECT_TRUE(refuses(text, "in, line 2: a quotation mark opens a cell", options));
    options.quotes = false;
    EXPECT_EQ(values(read(text, options)), (Values{1, 2, 3, 5, 7, 4})) << text;
    options.quotes = true;
    EXPECT_LT(read(text, options).shape().rows, 3) << text;
  }
  EXPECT_TRUE(refuses("id,a,b\n" + repeat("x,1,2\n", 300) + "\",3,4\n\",5,6\n", "--quotes no"));
  EXPECT_TRUE(refuses("id,a,b\nx,1,2\n\",3,4\ny,5,6\n", "--quotes no"));
}

TEST(StrayQuotes, MultilineTextIsOneCell) {
  EXPECT_EQ(values(read("a,b,note\n1,2,\"12 High St\nTown, County, 62704\"\n3,5,x\n",
                        {.ignore = {"note"}})),
            (Values{1, 2, 3, 5}));
}

TEST(EmptyRows, AreRowsOfAPrediction) {
  const std::string training = "a,b,y\n1,2,3\n";
  EXPECT_EQ(read_for_prediction("a,b\n,\n1,2\n\n\"\",\"\"\n3,4\n,\n\n", training),
            (Values{-1, -1, 1, 2, -1, -1, 3, 4, -1, -1}));
  EXPECT_EQ(read_for_prediction(";\r\n5;2\r\n", training), (Values{-1, -1, 5, 2}));
  EXPECT_EQ(read("a,b\n1,2\n,\n3,5\n", {.missing = Missing::error}).shape().rows, 2);
}

TEST(EmptyRows, PaddingBelowTableIsLeftOutWithNotice) {
  const Table table =
      open("a,b\n1,2\n" + repeat(",\r\n", 5000)).read_like(read("a,b,y\n1,2,3\n").schema);
  EXPECT_EQ(values(table), (Values{1, 2}));
  EXPECT_EQ(table.notices, Names{"the 5000 empty rows below the table are left out"});
}

TEST(EmptyRows, BlankLineInSingleColumnIsARow) {
  const std::string training = "x,y\n1,2\n";
  EXPECT_EQ(read_for_prediction("x\n\n1\n2\n\n3\n\n\n", training), (Values{-1, 1, 2, -1, 3}));
  EXPECT_EQ(read_for_prediction("x\r\r\n1\r\r\n2\r\r\n", training), (Values{1, 2}));
  const Reader::State chunked = open("x\r\n" + repeat("1\r\n\r\n2\r\n", 200), {}, 3, 7);
  EXPECT_EQ(chunked.read_like(read(training).schema).shape().rows, 600);
}

}  // namespace
}  // namespace isograd::io::test
