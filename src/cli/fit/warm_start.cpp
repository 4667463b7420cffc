#include "cli/fit/warm_start.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include <isograd/error.hpp>

#include "cli/name_match.hpp"
#include "io/request.hpp"

namespace isograd::cli {
namespace {

using Places = std::vector<std::optional<std::size_t>>;

Places in_order(std::size_t count) {
  Places places(count);
  std::iota(places.begin(), places.end(), std::size_t{0});
  return places;
}

Places place_features(const io::Schema& saved, const std::string& path, const io::Schema& schema,
                      std::vector<std::string>& notices) {
  const std::vector<std::string> wanted = schema.feature_names();
  std::vector<std::string> offered = saved.feature_names();
  Places places = match_names(wanted, offered);
  std::vector<std::string> fresh;
  for (std::size_t feature = 0; feature < wanted.size(); ++feature) {
    if (!places[feature]) {
      fresh.push_back(wanted[feature]);
    }
  }
  if (!fresh.empty() && saved.named != schema.named && wanted.size() == offered.size()) {
    notices.push_back(fmt::format("the features of {} are taken by position", path));
    return in_order(wanted.size());
  }
  if (fresh.size() == wanted.size()) {
    throw DataError(fmt::format("--init: {} has none of the data's features; it has {}", path,
                                io::list_names(offered)));
  }
  if (!fresh.empty()) {
    notices.push_back(
        fmt::format("{} lacks {}, so the start there is 0", path, io::list_names(fresh)));
  }
  if (const std::size_t unused = offered.size() + fresh.size() - wanted.size(); unused > 0) {
    notices.push_back(fmt::format("the data lacks {} of the features of {}", unused, path));
  }
  return places;
}

Places place_targets(const io::Schema& saved, const std::string& path, const io::Schema& schema) {
  Places places = match_names(schema.targets, saved.targets);
  if (std::ranges::all_of(places, &Places::value_type::has_value)) {
    return places;
  }
  if (places.size() == saved.targets.size() &&
      (places.size() == 1 || !saved.named || !schema.named)) {
    return in_order(places.size());
  }
  throw DataError(fmt::format("--init: the targets of {} are {}, not {}", path,
                              io::list_names(saved.targets), io::list_names(schema.targets)));
}

}  // namespace

std::vector<Model> warm_start(const io::SavedModel& saved, const std::string& path,
                              const io::Schema& schema, const FitOptions& options,
                              std::vector<std::string>& notices) {
  const Places features = place_features(saved.schema, path, schema, notices);
  std::vector<Model> start;
  for (const std::optional<std::size_t>& target : place_targets(saved.schema, path, schema)) {
    const Model& from = saved.models[*target];
    if (from.degree > options.degree) {
      throw ArgumentError(
          fmt::format("--init: {0} is of degree {1}; add --degree {1}", path, from.degree));
    }
    if (from.intercept && !options.intercept) {
      throw ArgumentError(fmt::format("--init: {} has an intercept; drop --no-intercept", path));
    }
    Model& model = start.emplace_back();
    model.degree = options.degree;
    model.coefficients.resize(features.size() * model.degree);
    for (std::size_t feature = 0; feature < features.size(); ++feature) {
      if (features[feature]) {
        std::copy_n(&from.coefficients[*features[feature] * from.degree], from.degree,
                    &model.coefficients[feature * model.degree]);
      }
    }
    if (options.intercept) {
      model.intercept = from.intercept.value_or(0);
    }
  }
  return start;
}

}  // namespace isograd::cli
