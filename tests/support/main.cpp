#include <gtest/gtest.h>

#include <isograd/engine.hpp>

int main(int argc, char** argv) {
  // Eight real threads, however few cores the machine has.
  const isograd::ThreadAllowance allowance(8);
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
