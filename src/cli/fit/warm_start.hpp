#pragma once

#include <string>
#include <vector>

#include <isograd/io/model_file.hpp>

namespace isograd::cli {

// The models of the file at `path`, rearranged for data with this schema and these options.
// Features are matched by name; one that the file lacks starts at zero, with a notice.
std::vector<Model> warm_start(const io::SavedModel& saved, const std::string& path,
                              const io::Schema& schema, const FitOptions& options,
                              std::vector<std::string>& notices);

}  // namespace isograd::cli
