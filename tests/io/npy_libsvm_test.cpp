// The formats that hold only numbers: NPY and LIBSVM.

#include <algorithm>
#include <array>
#include <cstdio>
#include <random>

#include "io/support.hpp"
#include "support/paths.hpp"

namespace isograd::io::test {
namespace {

using Npy = Files;

std::string npy(const std::string& type, bool column_major, const std::string& shape,
                const std::string& data, int version = 1, std::size_t start = 128) {
  std::string header = "{'descr': '" + type +
                       "', 'fortran_order': " + (column_major ? "True" : "False") + ", 'shape': (" +
                       shape + "), }";
  header.resize(start - (version == 1 ? 10 : 12), ' ');
  const std::string lead{static_cast<char>(version), '\0', static_cast<char>(header.size()), '\0'};
  return "\x93NUMPY" + lead + std::string(version == 1 ? 0 : 2, '\0') + header + data;
}

template <class Item>
std::string items(const Values& values, bool swapped = false) {
  std::string bytes;
  for (const double value : values) {
    const auto item = static_cast<Item>(value);
    bytes.append(reinterpret_cast<const char*>(&item), sizeof item);
    std::reverse(bytes.end() - (swapped ? sizeof item : 0), bytes.end());
  }
  return bytes;
}

TEST_F(Npy, RandomArraysReadBackInEveryForm) {
  const std::array<std::pair<std::string, std::string (*)(const Values&, bool)>, 10> types{
      {{"f8", items<double>},
       {"f4", items<float>},
       {"i1", items<std::int8_t>},
       {"i2", items<std::int16_t>},
       {"i4", items<std::int32_t>},
       {"i8", items<std::int64_t>},
       {"u1", items<std::uint8_t>},
       {"u2", items<std::uint16_t>},
       {"u4", items<std::uint32_t>},
       {"u8", items<std::uint64_t>}}};
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 300; ++trial) {
    const auto& [type, encode] = types[random() % (trial % 2 == 0 ? 2 : 10)];
    const bool swapped = random() % 3 == 0;
    const bool column_major = random() % 2 == 0;
    const std::size_t rows = 1 + random() % 20;
    const std::size_t columns = 3 + random() % 12;
    const std::size_t target = random() % 2 == 0 ? columns - 1 : random() % columns;
    Values stored(rows * columns);
    for (double& value : stored) {
      value = static_cast<double>(random() % 256) - (type[0] == 'u' ? 0 : 128);
    }
    Values expected;
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column) {
        expected.push_back(stored[column_major ? column * rows + row : row * columns + column]);
      }
      const auto chosen = expected.end() - static_cast<std::ptrdiff_t>(columns - target);
      std::rotate(chosen, chosen + 1, expected.end());
    }
    const auto path =
        put("a.npy", npy((swapped ? ">" : "<") + type, column_major,
                         std::to_string(rows) + ", " + std::to_string(columns),
                         encode(stored, swapped), 1 + trial % 3, trial % 7 == 0 ? 127 : 128));
    for (const Residence residence : {Residence::automatic, Residence::stream}) {
      const Table table = read_table(
          engine, path, {.targets = {std::to_string(target + 1)}, .residence = residence});
      ASSERT_EQ(values(table), expected) << trial;
      ASSERT_EQ(table.rows.index(), (residence == Residence::stream ? 2 : 0) + (type == "f4"));
    }
  }
}

TEST_F(Npy, HalvesAndBooleansAreNumbers) {
  EXPECT_EQ(
      values(read(npy("<f2", false, "2, 2", items<std::uint16_t>({0x3c00, 0xc100, 1, 0x7bff})))),
      (Values{1, -2.5, 0x1p-24, 65504}));
  EXPECT_EQ(values(read(npy("|b1", false, "1, 3", items<std::uint8_t>({0, 1, 2})))),
            (Values{0, 1, 1}));
}

TEST_F(Npy, NativeFloatsAreMappedNotCopied) {
  const auto path = put("a.npy", npy("<f8", false, "1, 2", items<double>({1, 2})));
  const Table table = read_table(engine, path);
  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary).seekp(128)
      << items<double>({7});
  EXPECT_EQ(values(table), (Values{7, 2}));
}

TEST_F(Npy, TargetsMayHaveAFileOfTheirOwn) {
  const auto x = put("x.npy", npy("<f4", false, "2, 3", items<float>({1, 2, 3, 4, 5, 6})));
  for (const auto& y : {put("y.npy", npy("<i8", false, "2,", items<std::int64_t>({7, 8}))),
                        put("y.txt", "7\n8\n")}) {
    for (const Residence residence : {Residence::memory, Residence::stream}) {
      EXPECT_EQ(values(read_table(engine, x,
                                  {.targets_file = y, .weights = "1", .residence = residence})),
                (Values{2, 3, 7, 1, 5, 6, 8, 4}));
    }
  }
  EXPECT_TRUE(refuses([&] { read_table(engine, x, {.targets_file = put("z.txt", "1\n")}); },
                      "has 2 rows, but"));
}

TEST_F(Npy, MissingValueMarkersApplyToTheTargetsFile) {
  const ReadOptions options{.targets_file = put("y.txt", "7\n-999\n8\n"),
                            .na_values = Names{"-999"}};
  EXPECT_EQ(values(read("1\n2\n3\n", options)), (Values{1, 7, 3, 8}));
}

TEST_F(Npy, BadHeadersAreRefused) {
  const std::string six = items<double>({1, 2, 3, 4, 5, 6});
  EXPECT_TRUE(refuses(npy("<f8", false, "4, 2", six), "cut short"));
  EXPECT_TRUE(refuses(npy("<f8", false, "9223372036854775808, 2", six), "cut short"));
  EXPECT_TRUE(refuses(npy("<f8", false, "2, 2", six), "16 bytes more"));
  EXPECT_TRUE(refuses(npy("<f8", false, "1, 2000000", six), "limit"));
  EXPECT_TRUE(refuses(npy("<f8", false, "1, 2, 3", six), "3 dimensions"));
  EXPECT_TRUE(refuses(npy("<f8", false, "0, 2", ""), "no rows"));
  EXPECT_TRUE(refuses(npy("<f8", false, "-3, 2", six), "damaged"));
  EXPECT_TRUE(refuses(npy("<c16", false, "1, 3", six), "'<c16'"));
  EXPECT_TRUE(refuses(npy("<f8", false, "3, 2", six, 4), "version 4"));
  EXPECT_TRUE(refuses(npy("<f8", false, "3, 2", six).substr(0, 40), "cut short"));
}

TEST_F(Npy, AFileCutShortWhileStreamedIsAnError) {
  const auto path = put("a.npy", npy("<f8", false, "2, 2", items<double>({1, 2, 3, 4})));
  const Table table = read_table(engine, path, {.residence = Residence::stream});
  std::filesystem::resize_file(path, 128 + 24);
  EXPECT_THROW(values(table), IoError);
}

// The file is one hole, so it takes no room on the disk.
TEST_F(Npy, AFileLargerThanMemoryIsStreamed) {
  const std::size_t rows = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 16;
  const auto path = put("a.npy", npy("<f8", false, std::to_string(rows) + ", 2", ""));
  std::filesystem::resize_file(path, 128 + rows * 16);
  const Table table = read_table(engine, path);
  std::array<double, 2> last{1, 1};
  std::get<const RowSource<double>*>(table.rows)->read(rows - 1, 1, last.data());
  EXPECT_EQ(last, (std::array<double, 2>{}));
  EXPECT_TRUE(refuses([&] { Reader(engine, path).read_matrix(); }, "memory allows"));
}

TEST_F(Npy, PublicFilesCountUp) {
  SKIP_WITHOUT_PUBLIC_DATA();
  const auto matrix = [&](const std::string& name) {
    return values(
        Reader(engine, isograd::test::public_data("npy") / (name + ".npy")).read_matrix());
  };
  for (const char* name :
       {"data_float32_2x3_corder", "data_float64_2x3_corder", "data_float64_6x1_corder",
        "data_int32_2x3_corder", "data_uint8_2x3_corder"}) {
    EXPECT_EQ(matrix(name), (Values{0, 1, 2, 3, 4, 5})) << name;
  }
  for (const char* name : {"data_float64_2x3_forder", "data_int64_2x3_forder"}) {
    EXPECT_EQ(matrix(name), (Values{0, 2, 4, 1, 3, 5})) << name;
  }
  EXPECT_EQ(matrix("linspace").at(5), 0.5);
  EXPECT_TRUE(refuses([&] { matrix("data_float64_scalar_corder"); }, "0 dimensions"));
  EXPECT_TRUE(refuses([&] { matrix("example_f64_big_endian_fortran"); }, "3 dimensions"));
}

TEST(Libsvm, OmittedIndicesAreZero) {
  const Table table = read("# note\n7\n+1 qid:4 3:0.5 1:2 # end\r\n\n-1\t2:1e2 \n");
  EXPECT_EQ(values(table), (Values{0, 0, 0, 7, 2, 0, 0.5, 1, 0, 100, 0, -1}));
  EXPECT_EQ(table.schema.columns, (Names{"x1", "x2", "x3", "label"}));
  EXPECT_EQ(values(read("1 0:5\n2 1:6\n")), (Values{5, 0, 1, 0, 6, 2}));
}

TEST(Libsvm, PredictionTakesTheWidthOfTheModel) {
  const Schema schema = read("1 0:5 2:1\n").schema;
  EXPECT_EQ(values(open("4 1:9\n").read_like(schema)), (Values{0, 9, 0, 4}));
  EXPECT_EQ(values(open("1:9\n").read_like(schema)), (Values{0, 9, 0}));
  EXPECT_TRUE(refuses([&] { open("4 3:9\n").read_like(schema); }, "the model knows 0 to 2"));
  const Schema named = read("y,a,b\n1,2,3\n", {.targets = {"y"}}).schema;
  EXPECT_EQ(values(open("4 1:9\n", {.index_base = 1}).read_like(named)), (Values{9, 0, 4}));
}

TEST(Libsvm, MissingValueMarkersDropRows) {
  const std::string text = ". 1:5\n1 1:-999.0\n2 1:3\n4 1:6\n";
  EXPECT_EQ(values(read(text, {.na_values = Names{"-999", "."}})), (Values{3, 2, 6, 4}));
  EXPECT_TRUE(refuses("1 1:-999\n", "'-999' is a missing value",
                      {.missing = Missing::error, .na_values = Names{"-999"}}));
}

TEST(Libsvm, IndexBaseSetsTheFirstColumn) {
  const Table table = read("7 1:5\n", {.index_base = 0});
  EXPECT_EQ(table.schema.columns, (Names{"x0", "x1", "label"}));
  EXPECT_EQ(values(table), (Values{0, 5, 7}));
  EXPECT_EQ(values(read("7 1:5\n", {.index_base = 1})), (Values{5, 7}));
  EXPECT_TRUE(refuses("7 0:5\n", "has an index 0, but --index-base is 1", {.index_base = 1}));
  EXPECT_TRUE(refuses("7 2:5\n", "expected 0 or 1", {.index_base = 2}));
  EXPECT_TRUE(refuses("a,b\n1,2\n", "is for LIBSVM files", {.index_base = 0}));
  EXPECT_TRUE(refuses(npy("<f8", false, "1, 2", items<double>({1, 2})), "is for LIBSVM files",
                      {.index_base = 1}));
}

TEST(Libsvm, AModelOfAnotherFormatNeedsAnUnambiguousIndexBase) {
  for (const char* training : {"a,b,c,y\n1,2,3,4\n", "1.5,2,3,4\n"}) {
    const Schema schema = read(training).schema;
    EXPECT_EQ(values(open("4 0:9\n").read_like(schema)), (Values{9, 0, 0, 4}));
    EXPECT_EQ(values(open("4 3:9\n").read_like(schema)), (Values{0, 0, 9, 4}));
    EXPECT_TRUE(refuses([&] { open("4 1:9 2:8\n").read_like(schema); }, "give --index-base"));
    EXPECT_EQ(values(open("4 1:9 2:8\n", {.index_base = 0}).read_like(schema)),
              (Values{0, 9, 8, 4}));
    EXPECT_TRUE(refuses([&] { open("4 0:9 3:8\n").read_like(schema); }, "knows 0 to 2"));
    EXPECT_TRUE(
        refuses([&] { open("4 3:9\n", {.index_base = 0}).read_like(schema); }, "knows 0 to 2"));
  }
}

TEST(Libsvm, ALibsvmModelKeepsItsIndexBaseUnlessAnotherIsGiven) {
  const Schema zero_based = read("1 0:1 2:1\n").schema;
  const Schema one_based = read("1 1:1 3:1\n").schema;
  const Table same_base = open("4 1:9\n").read_like(one_based);
  EXPECT_EQ(values(same_base), (Values{9, 0, 0, 4}));
  EXPECT_TRUE(same_base.notices.at(0).contains("--index-base"));
  EXPECT_TRUE(open("4 3:9\n").read_like(one_based).notices.empty());

  EXPECT_TRUE(refuses([&] { open("4 0:9\n").read_like(one_based); }, "give --index-base 0"));
  EXPECT_TRUE(refuses([&] { open("4 3:9\n").read_like(zero_based); }, "give --index-base 1"));
  for (const Schema& schema : {zero_based, one_based}) {
    EXPECT_EQ(values(open("4 1:9\n", {.index_base = 0}).read_like(schema)), (Values{0, 9, 0, 4}));
    EXPECT_EQ(values(open("4 1:9\n", {.index_base = 1}).read_like(schema)), (Values{9, 0, 0, 4}));
  }
}

TEST(Libsvm, FaultsAreNamedWithTheirPlace) {
  EXPECT_TRUE(refuses("1 1:2\n1 2:3 2:4\n", "line 2: index 2 is given twice"));
  EXPECT_TRUE(refuses("1 1:2\n1 2:x\n", "line 2, index 2: 'x' is not a number"));
  EXPECT_TRUE(refuses("1 1:2\n1 2:\n", "line 2: index 2 has no value"));
  EXPECT_TRUE(refuses("1 1:2\n1 -2:3\n", "line 2: '-2:3' is not index:value"));
  EXPECT_TRUE(refuses("1 1:2\n1,2 1:3\n", "line 2, label"));
  EXPECT_TRUE(refuses("1 4000000000:2\n", "1 rows of 4000000000 features take 29.8 GiB"));
}

TEST(Libsvm, RandomRowsSurviveAnyChunkSizeAndThreadCount) {
  std::mt19937_64 random(4);
  for (int trial = 0; trial < 60; ++trial) {
    const std::size_t features = 1 + random() % 80;
    std::string text;
    Values expected;
    for (std::size_t row = 0, rows = 1 + random() % 100; row < rows; ++row) {
      text += std::to_string(row);
      for (std::size_t index = 1; index <= features; ++index) {
        const bool given = random() % 16 == 0 || (index == features && row + 1 == rows);
        expected.push_back(given ? static_cast<double>(static_cast<std::int64_t>(random())) / 1e15
                                 : 0);
        std::array<char, 64> entry{};
        std::snprintf(entry.data(), entry.size(), " %zu:%.17g", index, expected.back());
        text += given ? entry.data() : "";
      }
      expected.push_back(static_cast<double>(row));
      text += trial % 2 == 0 ? "\n" : "\r\n";
    }
    ASSERT_EQ(values(read(text, {}, 1 + trial % 8, 1 + random() % 300)), expected) << trial;
  }
}

}  // namespace
}  // namespace isograd::io::test
