#pragma once

#include <memory>
#include <optional>

#include <isograd/io/table.hpp>

#include "io/input_file.hpp"
#include "io/npy_header.hpp"
#include "io/request.hpp"

namespace isograd::io {

struct NpyFile {
  std::shared_ptr<const InputFile> file;
  NpyHeader header;

  // A view of the mapped file, if it holds aligned native T's and the columns are evenly spaced.
  // Outside targets are left for the caller to set.
  template <Scalar T>
  std::optional<Table> map(const Request& request) const;

  // Reads the rows on demand, in memory that does not grow with the file. `outside` has the
  // request's outside targets as its features.
  template <Scalar T>
  std::shared_ptr<const RowSource<T>> source(const Request& request, const Table& outside) const;
};

}  // namespace isograd::io
