#include <array>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>

#include "io/support.hpp"
#include "support/paths.hpp"

namespace isograd::io::test {
namespace {

TEST(Delimited, EveryWayOfSavingATableGivesTheSameValues) {
  const Values expected{1.5, -2, 1234.5, 4, 0.25, 6};
  for (const char* text : {
           "a,b,c\n1.5,-2,1234.5\n4,0.25,6\n",
           "a,b,c\r\n1.5,-2,1234.5\r\n4,0.25,6",
           "a,b,c\r1.5,-2,1234.5\r4,0.25,6\r",
           "\ufeffa;b;c\n1,5;-2;1234,5\n4;0,25;6\n",
           "a;b;c\n1,5;\u22122;1.234,5\n4;0,25;6\n",
           "a\tb\tc\n1,5\t-2\t1\u00a0234,5\n4\t,25\t6\n",
           "a,b,c\n\"1,5\",-2,\"1234,5\"\n4,\"0,25\",6\n",
           "a,b,c\n1.5,-2,\"1,234.50\"\n4,.25,6.\n",
           "a|b|c\n+15E-1|-2.000|1.2345e+03\n4|0.25|6\n",
           "  a   b\tc\n 1.5  -2\t1234.5  \n   4 0.25 6\n",
           "a\t\tb\tc\n1.5\t-2\t\t\t1234.5\n4\t\t0.25\t\t\t\t6\n",
           "\"a\",\"b\",\"c\"\n\"1.5\",\"-2\",\"1234.5\"\n\"4\",\" 0.25 \",\"6\"\n",
           "a , b , c \n 1.5 , -2 , 1234.5 \n4, 0.25, \"6\"\n",
           "a,b,c,,\n1.5,-2,1234.5,,\n,,,,\n  \n4,0.25,6,,\n,,,,\n\n",
           "a,b,c\n1.5,-2,1234.5,\n4,0.25,6,\n",
           "Sales, by \"month\"\n\na,b,c\n1.5,-2,1234.5\n4,0.25,6\n",
           "Report,,\nRows,2,\n,,\na,b,c\n1.5,-2,1234.5\n4,0.25,6\n",
           "# it's \"odd\n#note\na,b,c\n1.5,-2,1234.5\n# 7,8,9\n4,0.25,6\n#end\n",
           "# a b c\n1.5 -2 1234.5\n4 0.25 6\n",
           "sep=;\na;b;c\n1.5;-2;1234.5\n4;0.25;6\n",
           "```csv\na,b,c\n1.5,-2,1234.5\n4,0.25,6\n```\n",
           "In,In,Out\na,b,c\n(m),[s],\n1.5,-2,1234.5\n4,0.25,6\n",
           ",a,b,c\n0,1.5,-2,1234.5\n1,4,0.25,6\n",
           "\"a\" \"b\" \"c\"\n\"1\" 1.5 -2 1234.5\n\"2\" 4 0.25 6\n",
           ",,,\n,a,b,c\n,1.5,-2,1234.5\n,4,0.25,6\n",
           "who,a,b,c\nAl,1.5,-2,1234.5\nBo,4,0.25,6\nTotal,5.5,-1.75,1240.5\n",
           "who,a,b,c\r\nAl,1.5,-2,1234.5\r\nBo,4,0.25,6\r\nTotal:,5,1,7\r\nAvg,2,1,6\r\n#end\r\n",
           "who,a,b,c\nAl,1.5,-2,1234.5\nBo,4,0.25,6\nSUM,5,1,7\n,,,\nSource: our shop,,,\n",
           "a,b,c\n1.5,-2,1234.5\n4,0.25,6\n\nSource: our shop, 2024 edition\nAll rights reserved",
           "| a | b | c |\n|---|--:|---|\n| 1.5 | -2 | 1234.5 |\n| 4 | 0.25 | 6 |\n",
           "who,a,b,c\nAl,1.5,-2,1234.5\nTotal Recall,4,0.25,6\nTotal (2024),5.5,-1.75,1240.5\n",
           "day,a,b,c\n31 Jan 2024,1.5,-2,1234.5\n1 Feb 2024,4,0.25,6\n",
       }) {
    SCOPED_TRACE(text);
    try {
      const Table table = read(text);
      EXPECT_EQ(values(table), expected);
      EXPECT_EQ(table.schema.feature_names(), (Names{"a", "b"}));
    } catch (const Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

TEST(Delimited, FilesWithoutAHeaderKeepTheirFirstRow) {
  for (const char* text : {"1.5,2.5\n3.5,4\n", "1,5;2,5\n3,5;4\n", "1,5 2,5\n3,5 4,0\n",
                           "1.5, 2.5\n3.5, 4\n", "Readings\n1.5,2.5\n3.5,4\n"}) {
    EXPECT_EQ(values(read(text)), (Values{1.5, 2.5, 3.5, 4})) << text;
  }
  EXPECT_EQ(read("0,1\n1,3\n2,5\n").shape().rows, 3);
  EXPECT_EQ(read("1,2,3\n4,5,6\n").schema.columns, (Names{"x1", "x2", "x3"}));
  EXPECT_EQ(read("NA,NA\n1,2\n3,4\n").rows_dropped, 1);
  EXPECT_EQ(read("2019,2020\n2001,2003\n1999,2005\n").shape().rows, 3);
}

TEST(Delimited, LastRowsThatMayBeDataAreKept) {
  EXPECT_EQ(read("grade,a,b\nGood,1,2\nPoor,3,4\nAverage,5,7\n").shape().rows, 3);
  EXPECT_EQ(read("rule,a,b\nsum,1,2\nfirst,3,4\nsum,5,7\n").shape().rows, 3);
  EXPECT_EQ(read("who,a,b\nsite: A,1,2\nsite: B,3,4\n\nsite: C,5,7\n").shape().rows, 3);
  const Schema towns{{"town"}, true, {{"town", {"Ash", "New York"}}}, {"y"}};
  const Values cells = values(open("town\nAsh\n\nNew York\n").read_like(towns));
  ASSERT_EQ(cells.size(), 3);
  EXPECT_TRUE(cells[0] == 0 && std::isnan(cells[1]) && cells[2] == 1);
}

TEST(Delimited, AmbiguityNamesTheOptionThatSettlesIt) {
  const std::string thousands = "a;b\n1,234;5\n2,500;6\n";
  EXPECT_TRUE(refuses(thousands, "line 2, column 1 ('a'): '1,234' can be read in two ways"));
  EXPECT_EQ(values(read(thousands, {.decimal = ','})), (Values{1.234, 5, 2.5, 6}));
  EXPECT_EQ(values(read(thousands, {.decimal = '.'})), (Values{1234, 5, 2500, 6}));
  EXPECT_TRUE(refuses("a;b\n1.234;5\n2.500;6\n", "--decimal"));
  EXPECT_TRUE(refuses("a;b\n1.5;5\n2.5;6\n1,234;7\n", "--decimal"));
  EXPECT_TRUE(refuses("x\n1,5\n2,5\n", "--decimal"));
  EXPECT_EQ(values(open("x\n1,5\n2,5\n", {.decimal = ','}).read_matrix()), (Values{1.5, 2.5}));

  for (const char* text : {"0,1,2\n3,4,5\n6,7,9\n", "2019,2020,2021\n3,4,5\n6,7,9\n"}) {
    EXPECT_TRUE(refuses(text, "--header"));
    EXPECT_EQ(read(text, {.header = true}).shape().rows, 2);
    EXPECT_EQ(read(text, {.header = false}).shape().rows, 3);
  }
  const std::string printed = "   a  b\n0  5  6\n1  7  9\n";
  EXPECT_TRUE(refuses(printed, "give --header yes if their first is a row label"));
  EXPECT_EQ(values(read(printed, {.header = true})), (Values{5, 6, 7, 9}));
  EXPECT_TRUE(refuses("id,1,2\na,2.5,3.5\nb,5.5,6.5\n", "--header"));
  EXPECT_TRUE(refuses("1,5 200\n2,5 300\n", "--delimiter"));
  EXPECT_EQ(values(read("x y\n1,5 200\n2,5 300\n")), (Values{1.5, 200, 2.5, 300}));
  EXPECT_EQ(values(read(",0,1\n0,5,6\n1,7,8\n")), (Values{5, 6, 7, 8}));
}

TEST(Delimited, FaultsAreNamedWithTheirPlace) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, std::string>>{
           {"a,b\n1,2\r\n\r\noops,4\n5,6\n", "in, line 4, column 1 ('a'): 'oops' is not a number"},
           {"a,b\noops,2\n3,4\n5,6\n", "line 2, column 1"},
           {"a,b\noops,oops\n3,4\n5,6\n", "line 2, column 1"},
           {"a,b\n3,4\nkg,m\n5,6\n", "if this line holds units"},
           {"oops,2\n3,4\n5,6\n", "line 1, column 1"},
           {"1,2\n3,4,5\n6,7,8\n", "line 1"},
           {"a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3: '4,5' has 2 cells"},
           {"a b c\n1 2 3\n4 5 \n6 7 8\n", "line 3"},
           {"a,b\n1,2\n3,4,5\n6,7\n", "line 3: '3,4,5' has 3 cells"},
           {"x,y\n1,5,2,5\n3,5,4,5\n", "line 1: 'x,y' has 2 cells"},
           {"a,b\n1,2\n3,4\n\"5,6\n7,8\n", "line 4: a quotation mark"},
           {"a,b\n1,2\n3,4\n\"5\"6,7\n", "line 4, column 1: text follows"},
           {"a,b\n1,2\n-inf,4\n", "infinite"},
           {"a,b\n1,2\n1e999,4\n", "too large"},
           {"a,b\n1,2\n1.5e+,4\n", "line 3"},
           {"a,b\n1,2\n--3,4\n", "line 3"},
           {"a,b\n12%,2\n12%,4\n5%,1\n5%,2\n", "('a'): '12%' is a formatted number"},
           {"a,b\n$5,2\n\"$1,200\",4\n", "('a'): '$5' is a formatted"},
           {"a,b\n\u20ac5,2\n\u20ac5,4\n", "formatted"},
           {"a,b\n3 kg,2\n(40),4\n", "formatted"},
           {"a,b\n900 sq ft,2\n900 sq ft,4\n", "formatted"},
           {"a,b\nCA$5,2\nCA$6,4\n", "formatted"},
           {"a,b\nnp.float64(1.5),2\nnp.float64(2.5),4\n", "formatted"},
           {"a,b\n1.5\u00b10.1,2\n2.5\u00b10.1,4\n", "formatted"},
           {"who,a,b\nAl,1,2\nBo,3,4\nNorth Total,4,6\nCy,5,6\n", "labelled 'North Total'"},
           {"a,b\n", "no rows"},
           {"\n\n", "empty"},
           {"caf\xe9,b\n1,2\n", "--encoding"},
           {std::string("\xff\xfe"
                        "a\0",
                        4),
            "--encoding utf-16"},
       }) {
    EXPECT_TRUE(refuses(text, words));
  }
  EXPECT_TRUE(refuses("a,b\n1e39,2\n", "f32", {.dtype = Dtype::f32}));
}

TEST(Delimited, WhatLiesFarPastTheSampleStillCounts) {
  const auto late = [](const std::string& early, const std::string& row) {
    return read("a,b\n" + repeat(early, 500) + row, {.missing = Missing::drop}, 4, 64);
  };
  EXPECT_TRUE(refuses([&] { late("1,2\n", "oops,2\n"); }, "line 502, column 1"));
  EXPECT_EQ(late("p,2\nq,3\n", "a,2\n").schema.features[0].levels, (Names{"a", "p", "q"}));
  EXPECT_EQ(values(late("1,2\n", "\"1,5\",2\n"))[1000], 1.5);
  EXPECT_EQ(values(late(",2\n", "u,1\nv,2\nu,3\nv,4\n")), (Values{0, 1, 1, 2, 0, 3, 1, 4}));
}

TEST(Delimited, OtherEncodingsAreConverted) {
  EXPECT_EQ(read("caf\xe9,b\n1,2\n", {.encoding = "windows-1252"}).schema.columns[0], "caf\u00e9");
  std::string wide = "\xff\xfe";
  for (const char character : std::string("a\tb\r\n1\t2\r\n")) {
    wide += {character, '\0'};
  }
  EXPECT_EQ(values(read(wide, {.encoding = "utf-16"})), (Values{1, 2}));
  EXPECT_TRUE(refuses("a,b\n1,\xff\n", "line 2", {.encoding = "utf-8"}));
  EXPECT_TRUE(refuses("a,b\n1,2\n", "not known", {.encoding = "no such"}));
}

TEST(Delimited, LinesCanBeSkipped) {
  EXPECT_EQ(values(read("7\r\n8 9\r\na,b\n1,2\n", {.skip_lines = 2})), (Values{1, 2}));
}

TEST(Delimited, TooManyColumnsAreRefused) {
  EXPECT_TRUE(refuses(std::string(max_columns, ',') + "1\n", "limit of 1048576 columns"));
}

// The C library rounds correctly too, by other means.
TEST(Delimited, NumbersAreCorrectlyRounded) {
  std::mt19937_64 random(1);
  std::string text = "x\n";
  Values doubles;
  Values floats;
  for (int count = 0; count < 60000; ++count) {
    std::string number = random() % 2 == 0 ? "-" : "";
    const std::size_t digits = 1 + random() % (count % 2 == 0 ? 10 : 24);
    const std::size_t point = random() % 2 == 0 ? 1 : random() % (digits + 2);
    for (std::size_t digit = 0; digit <= digits; ++digit) {
      number += digit == point ? "." : "";
      number += digit < digits ? std::string(1, "00123456789999"[random() % 14]) : "";
    }
    number += std::array{"", "", "", "", "e+07", "E-45", "e3", "e-320", "e-09"}[random() % 9];
    text += number + '\n';
    doubles.push_back(std::strtod(number.c_str(), nullptr));
    floats.push_back(std::strtof(number.c_str(), nullptr));
  }
  for (const auto& [dtype, expected] : {std::pair{Dtype::f64, doubles}, {Dtype::f32, floats}}) {
    const Values parsed = values(open(text, {.dtype = dtype}).read_matrix());
    ASSERT_EQ(parsed.size(), expected.size());
    for (std::size_t row = 0; row < parsed.size(); ++row) {
      ASSERT_EQ(std::bit_cast<std::uint64_t>(parsed[row]),
                std::bit_cast<std::uint64_t>(expected[row]))
          << "line " << row + 2;
    }
  }
}

// Quoted cells hold what looks like rows, so that threads guess the wrong starts.
TEST(Delimited, RandomTablesSurviveAnyDialectChunkSizeAndThreadCount) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 120; ++trial) {
    const char delimiter = ",;\t| "[trial % 5];
    const std::string line_end = std::array{"\n", "\r\n", "\r"}[trial % 3];
    const std::size_t columns = 1 + random() % 6;
    const std::string false_row = "x" + repeat({delimiter, '7'}, columns);
    std::string quoted = "\"a" + line_end;
    quoted.append(false_row).append(line_end).append("\"\"\"");
    const std::array<std::string, 3> levels{quoted, "b", "c\""};
    std::string text = "kind";
    for (std::size_t column = 0; column < columns; ++column) {
      text += delimiter + ("c" + std::to_string(column));
    }
    Values expected;
    for (std::size_t row = 0, rows = 6 + random() % 200; row < rows; ++row) {
      const std::size_t level = row < 3 ? row : random() % 3;
      text += repeat(line_end, 1 + random() % 8 / 7) + levels[level];
      expected.insert(expected.end(), {level == 1 ? 1.0 : 0.0, level == 2 ? 1.0 : 0.0});
      for (std::size_t column = 0; column < columns; ++column) {
        expected.push_back(std::ldexp(static_cast<double>(static_cast<std::int64_t>(random())),
                                      static_cast<int>(random() % 100) - 110));
        std::array<char, 40> number{};
        std::snprintf(number.data(), number.size(), random() % 4 == 0 ? "\"%.17g\"" : "%.17g",
                      expected.back());
        text += delimiter + std::string(number.data());
      }
    }
    ASSERT_EQ(values(read(text, {}, 1 + trial % 8, 1 + random() % 600)), expected) << trial;
  }
}

// The sums, taken in Python, run over each complete row's features and then its target.
TEST(Delimited, PublicTablesHaveTheirShapesAndSums) {
  SKIP_WITHOUT_PUBLIC_DATA();
  struct Case {
    const char* file;
    Names targets;
    std::size_t rows;
    std::size_t features;
    std::size_t dropped;
    double sum;
  };
  for (const Case& each :
       {Case{"winequality-white.csv", {}, 4898, 11, 0, 1021906.3140899951},
        Case{"california-housing.csv", {"median_house_value"}, 20433, 12, 207, 4330003883.175082},
        Case{"auto-mpg.data", {"1"}, 392, 7, 6, 1332204.4999999984},
        Case{"abalone-train0.libsvm", {}, 1461, 8, 0, 21451.55849999995}}) {
    const Table table = read_table(Engine(), isograd::test::public_data("tables") / each.file,
                                   {.targets = each.targets});
    EXPECT_EQ(table.shape().rows, each.rows);
    EXPECT_EQ(table.shape().features, each.features);
    EXPECT_EQ(table.rows_dropped, each.dropped);
    double sum = 0;
    for (const double value : values(table)) {
      sum += value;
    }
    EXPECT_EQ(sum, each.sum) << each.file;
  }
}

TEST(Delimited, PublicQuotingCasesGiveTheirCells) {
  SKIP_WITHOUT_PUBLIC_DATA();
  const auto levels = [](const char* file, const char* column, const char* target) {
    return read_table(Engine(), isograd::test::public_data("csv-spectrum") / file,
                      {.targets = {target}, .features = {column}, .categorical = {column}})
        .schema.features[0]
        .levels;
  };
  EXPECT_EQ(levels("escaped_quotes.csv", "b", "a"), (Names{"4", "ha \"ha\" ha"}));
  EXPECT_EQ(levels("quotes_and_newlines.csv", "b", "a"), (Names{"4", "ha \n\"ha\" \nha"}));
  EXPECT_EQ(levels("newlines_crlf.csv", "a", "c"), (Names{"1", "7", "Once upon \na time"}));
  EXPECT_EQ(levels("utf8.csv", "c", "a"), (Names{"3", "\u02a4"}));
}

}  // namespace
}  // namespace isograd::io::test
