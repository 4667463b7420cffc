#include <sys/resource.h>
#include <sys/stat.h>

#include <bit>
#include <cmath>
#include <csignal>
#include <random>
#include <thread>

#include <isograd/io/writers.hpp>

#include "io/support.hpp"

namespace isograd::io::test {
namespace {

namespace fs = std::filesystem;

using Output = Files;

TEST_F(Output, AnUnfinishedFileLeavesTheEarlierOneAndNoLitter) {
  const fs::path path = put("model", "old");
  {
    OutputFile file(path);
    file.write(std::string(200000, 'x'));
    EXPECT_EQ(get("model"), "old");
  }
  EXPECT_EQ(get("model"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(Output, AFailedWriteCannotBeCommitted) {
  OutputFile file(put("model", "old"));
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit small{1000, before.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  const auto result = refuses([&] { file.write(std::string(200000, 'x')); }, "cannot write");
  setrlimit(RLIMIT_FSIZE, &before);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(result);
  EXPECT_THROW(file.commit(), IoError);
  EXPECT_EQ(get("model"), "old");
}

TEST_F(Output, LinksAndPermissionsAreKept) {
  const auto mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(put("real", "old"), mode);
  fs::create_symlink("real", folder / "link");
  fs::create_symlink("later", folder / "dangling");
  write_file(folder / "link", "new");
  write_file(folder / "dangling", "made");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(get("real"), "new");
  EXPECT_EQ(get("later"), "made");
  EXPECT_EQ(fs::status(folder / "real").permissions(), mode);
  EXPECT_THROW(write_file(folder / "no" / "file", ""), IoError);
  EXPECT_THROW(write_file(folder, ""), IoError);
}

TEST_F(Output, AnInputIsNeverOverwritten) {
  const fs::path input = put("data.csv", "1,2\n");
  fs::create_hard_link(input, folder / "other");
  EXPECT_THROW(Reader(engine, input).convert(folder / "other"), ArgumentError);
  EXPECT_THROW(require_distinct(folder / "new", folder / "." / "new"), ArgumentError);
  EXPECT_NO_THROW(require_distinct(folder / "new", input));
}

TEST_F(Output, TextStaysText) {
  OutputFile file(folder / "out.csv");
  CsvWriter writer(file, {"=1+1", "a,\"b\"", " @x", "plain"});
  writer.write_row(std::vector<CsvWriter::Cell>{-0.1, "-2", std::nan(""), 100000.0});
  EXPECT_THROW(writer.write_row(Values{1}), ArgumentError);
  file.commit();
  EXPECT_EQ(get("out.csv"), "\"'=1+1\",\"a,\"\"b\"\"\",\"' @x\",plain\n-0.1,\"'-2\",NaN,100000\n");
}

template <Scalar T, class Bits>
void check_round_trip(const Engine& engine, const fs::path& folder, Dtype dtype) {
  std::mt19937_64 random(5);
  std::vector<T> numbers;
  while (numbers.size() < 60000) {
    if (const T value = std::bit_cast<T>(static_cast<Bits>(random())); std::isfinite(value)) {
      numbers.push_back(value);
    }
  }
  const auto block = MatrixView<T>::column_major(numbers.data(), 20000, 3);
  OutputFile text(folder / "out.csv");
  CsvWriter(text, {"a", "b", "c"}).write(engine, block);
  text.commit();
  OutputFile binary(folder / "out.npy");
  NpyWriter<T> writer(binary, std::nullopt, 3);
  writer.write(block.row_range(0, 7));
  writer.write(block.row_range(7, 19993));
  writer.finish();
  binary.commit();
  for (const char* name : {"out.csv", "out.npy"}) {
    EXPECT_EQ(values(read_table(engine, folder / name, {.dtype = dtype})),
              values_of(DatasetView<T>{block}));
  }
}

TEST_F(Output, AnyFiniteNumberReadsBack) {
  check_round_trip<double, std::uint64_t>(engine, folder, Dtype::f64);
  check_round_trip<float, std::uint32_t>(engine, folder, Dtype::f32);
}

TEST_F(Output, AnNpyFileKeepsItsPromises) {
  OutputFile file(folder / "out.npy");
  EXPECT_THROW(NpyWriter<double>(file, std::size_t{1} << 62, 8), IoError);
  EXPECT_THROW(NpyWriter<double>(file, 2, 8).finish(), ArgumentError);
}

TEST_F(Output, AConvertedFileHoldsWhatAFitWouldRead) {
  // The last level comes too late for the first attempt, which is thrown away.
  const std::string text = "y,kind,x\n" + repeat("1,p,2.5\n3,q,NA\n4,q,5\n", 30000) + "6,a,7\n";
  const fs::path input = put("in.csv", text);
  const Reader reader(engine, input, {.targets = {"y"}});
  const Conversion result = reader.convert(folder / "out.npy");
  EXPECT_EQ(result.rows, 60001);
  EXPECT_EQ(result.rows_dropped, 30000);
  EXPECT_EQ(result.columns, (Names{"kind=p", "kind=q", "x", "y"}));
  EXPECT_EQ(values(read_table(engine, folder / "out.npy")), values(reader.read()));

  Reader(engine, put("in.svm", "1 2:3\n4 1:5\n")).convert(folder / "svm.npy");
  Reader(engine, folder / "svm.npy", {.dtype = Dtype::f32}).convert(folder / "single.npy");
  EXPECT_EQ(get("single.npy").size(), 128 + 6 * 4);
  EXPECT_EQ(values(read_table(engine, folder / "single.npy")), (Values{0, 3, 1, 5, 0, 4}));
}

TEST_F(Output, ConversionRunsFromAPipeToAPipe) {
  ASSERT_EQ(mkfifo((folder / "in").c_str(), 0600), 0);
  ASSERT_EQ(mkfifo((folder / "out").c_str(), 0600), 0);
  // More than is kept in memory.
  const std::string row = "1.5," + std::string(1000, ' ') + "2\n";
  std::thread feeder([&] { put("in", "a,b\n" + repeat(row, 5000)); });
  const Reader reader(engine, folder / "in");
  feeder.join();
  std::string bytes;
  std::thread drainer([&] { bytes = get("out"); });
  reader.convert(folder / "out");
  drainer.join();
  EXPECT_TRUE(fs::is_fifo(folder / "out"));
  EXPECT_EQ(read(bytes).shape().rows, 5000);
  EXPECT_EQ(values(read(bytes)), values(reader.read()));
}

}  // namespace
}  // namespace isograd::io::test
