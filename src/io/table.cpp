#include <isograd/io/table.hpp>

namespace isograd::io {

std::vector<std::string> Schema::feature_names() const {
  std::vector<std::string> names;
  for (const SourceColumn& column : features) {
    if (column.levels.empty()) {
      names.push_back(column.name);
    }
    for (std::size_t level = 1; level < column.levels.size(); ++level) {
      names.push_back(column.name + '=' + column.levels[level]);
    }
  }
  return names;
}

Shape Table::shape() const {
  return visit([](const auto& data) {
    if constexpr (requires { data.shape(); }) {
      return data.shape();
    } else {
      return Shape{data.rows(), data.features(), data.y.columns, data.weights.columns != 0};
    }
  });
}

}  // namespace isograd::io
