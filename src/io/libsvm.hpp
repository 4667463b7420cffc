#pragma once

#include <memory>

#include "io/text_format.hpp"

namespace isograd::io {

// A view of a LIBSVM file whose first index is `index_base`, or null if `text` has another format.
// Throws DataError if the file has a smaller index.
std::shared_ptr<const TextFormat> apply_index_base(const TextFormat& text, std::size_t index_base);

}  // namespace isograd::io
