#include <kiln/cuda.hpp>

#include "../common/files.hpp"
#include "support.hpp"

#include <fstream>

namespace {

TEST(BrokenDriver, LeavesTheCpuAndNvrtc) {
  // The loader reads its path when a process starts, and the new process repeats these lines.
  const TemporaryFolder folder;
  std::ofstream(folder.path() / "libcuda.so.1") << "no library";
  const char* inherited = std::getenv("LD_LIBRARY_PATH");
  const std::string original = inherited != nullptr ? inherited : "";
  setenv("LD_LIBRARY_PATH", (folder.path().string() + ":" + original).c_str(), 1);
  in_fresh_process([&] {
    remove_all(folder.path());
    unsetenv("KILN_DEVICE");
    EXPECT_EQ(kiln::Device::current(), kiln::Device::cpu());
    EXPECT_THAT(kiln::cuda::why_no_gpu(), testing::HasSubstr("libcuda.so.1: file too short"));
    EXPECT_TRUE(kiln::cuda::nvrtc_available());
  });
  setenv("LD_LIBRARY_PATH", original.c_str(), 1);
}

}  // namespace
