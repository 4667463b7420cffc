#pragma once

#include <string>
#include <vector>

#include <isograd/io/reader.hpp>

#include "cli/loaded_data.hpp"

namespace isograd::cli {

// The points that `gradient --at` names: a table, or one point such as "2,-0.5".
class PointTable {
 public:
  // `data_options` are those of the DATA argument. With `by_position`, a header is ignored.
  PointTable(const Engine& engine, std::string argument, const io::ReadOptions& data_options,
             bool by_position);

  // The parameters of each point, for data with this schema. Throws DataError unless each has a
  // column: by name under a header, and otherwise by position.
  std::vector<Parameters> match_parameters(const io::Schema& schema, bool has_intercept);

  // What was left out of the table, by the reader and by match_parameters().
  const std::vector<std::string>& get_notices() const { return notices_; }

 private:
  std::vector<std::size_t> match_by_position(std::size_t feature_count, bool has_intercept) const;
  std::vector<std::size_t> match_by_name(const io::Schema& schema, bool has_intercept);

  std::string argument_;
  RowBlock rows_;
  // Empty if the columns are matched by position.
  std::vector<std::string> header_;
  std::vector<std::string> notices_;
};

}  // namespace isograd::cli
