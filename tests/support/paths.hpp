#pragma once

#include <gtest/gtest.h>

#include <filesystem>

namespace isograd::test {

inline std::filesystem::path bundled(const std::filesystem::path& name) {
  return ISOGRAD_DATA / name;
}

inline std::filesystem::path get_sample_path(const std::filesystem::path& name) {
  return ISOGRAD_SAMPLES / name;
}

inline std::filesystem::path public_data(const std::filesystem::path& name) {
  return ISOGRAD_SHARED_DATA / name;
}

}  // namespace isograd::test

#define SKIP_WITHOUT_PUBLIC_DATA()                                      \
  if (!std::filesystem::exists(ISOGRAD_SHARED_DATA)) {                  \
    GTEST_SKIP() << "no public reference data at " ISOGRAD_SHARED_DATA; \
  }                                                                     \
  static_assert(true)
