#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <isograd/error.hpp>
#include <isograd/io/reader.hpp>

#include "io/reader_state.hpp"

namespace isograd::io::test {

using Values = std::vector<double>;
using Names = std::vector<std::string>;

// A fixture with a folder of its own.
class Files : public testing::Test {
 protected:
  Files() { std::filesystem::create_directories(folder); }
  ~Files() override { std::filesystem::remove_all(folder); }

  std::filesystem::path put(const std::string& name, const std::string& bytes) const {
    std::ofstream(folder / name, std::ios::binary) << bytes;
    return folder / name;
  }

  std::string get(const std::string& name) const {
    std::ostringstream bytes;
    bytes << std::ifstream(folder / name, std::ios::binary).rdbuf();
    return bytes.str();
  }

  const std::filesystem::path folder =
      testing::TempDir() + "isograd-io-" + std::to_string(getpid());
  const Engine engine{{.threads = 3}};
};

inline Reader::State open(const std::string& bytes, const ReadOptions& options = {},
                          std::size_t threads = 1, std::size_t chunk_bytes = 1 << 18) {
  return {Engine({.threads = threads}), InputFile::of_bytes("in", bytes), options, chunk_bytes};
}

inline Table read(const std::string& bytes, const ReadOptions& options = {},
                  std::size_t threads = 1, std::size_t chunk_bytes = 1 << 18) {
  return open(bytes, options, threads, chunk_bytes).read(options);
}

template <Scalar T>
Values values_of(const DatasetView<T>& data) {
  Values values;
  for (std::size_t row = 0; row < data.rows(); ++row) {
    for (const MatrixView<T>& part : {data.x, data.y, data.weights}) {
      for (std::size_t column = 0; column < part.columns; ++column) {
        values.push_back(part(row, column));
      }
    }
  }
  return values;
}

// In two reads, the later rows first.
template <Scalar T>
Values values_of(const RowSource<T>& source) {
  const Shape shape = source.shape();
  const std::size_t half = shape.rows / 2;
  std::vector<T> values(shape.rows * shape.columns());
  source.read(half, shape.rows - half, values.data() + half * shape.columns());
  source.read(0, half, values.data());
  return {values.begin(), values.end()};
}

// Row by row: features, targets, weight.
inline Values values(const Table& table) {
  return table.visit([](const auto& data) { return values_of(data); });
}

inline testing::AssertionResult refuses(runtime::FunctionRef<void()> action,
                                        const std::string& words) {
  try {
    action();
  } catch (const Error& error) {
    return testing::AssertionResult(std::string(error.what()).contains(words))
           << "'" << error.what() << "' should have '" << words << "'";
  }
  return testing::AssertionFailure() << "no error; expected '" << words << "'";
}

inline testing::AssertionResult refuses(const std::string& bytes, const std::string& words,
                                        const ReadOptions& options = {}) {
  return refuses([&] { read(bytes, options); }, words) << " for " << bytes.substr(0, 80);
}

inline std::string repeat(const std::string& text, std::size_t count) {
  std::string all;
  while (count-- > 0) {
    all += text;
  }
  return all;
}

}  // namespace isograd::io::test
