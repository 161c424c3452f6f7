#include <kiln/kiln.hpp>

#include <gtest/gtest.h>

#include <cstdio>
#include <string_view>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  try {
    std::printf("On %s\n", kiln::Device::current().name().c_str());
  } catch (const kiln::Error& error) {
    constexpr int skipped = 77;
    std::puts(error.what());
    return std::string_view(error.what()).find("the best that this processor has") != std::string_view::npos
               ? skipped
               : 1;
  }
  return RUN_ALL_TESTS();
}
