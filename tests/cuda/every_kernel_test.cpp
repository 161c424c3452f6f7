// Linked with the conformance suite, whose kernels are then in the registry.
#include <kiln/cuda.hpp>

#include "ptx.hpp"
#include "support.hpp"

namespace {

using kiln::detail::CudaArgument;
using kiln::detail::SlotKind;

/// The bytes of each value that the runtime hands to the driver, which reads what the PTX says.
std::vector<std::size_t> argument_sizes(const kiln::detail::KernelCode& code) {
  std::vector<std::size_t> sizes;
  for (const auto [kind, index] : code.cuda_arguments) {
    sizes.push_back(sizeof(std::uint64_t));
    if (kind != CudaArgument::Kind::slot) continue;
    if (code.slots[index].kind == SlotKind::scalar) sizes.back() = code.slots[index].element_size;
    if (code.slots[index].kind == SlotKind::shared) sizes.back() = sizeof(unsigned);
  }
  return sizes;
}

class EveryKernel : public testing::TestWithParam<const char*> {};

TEST_P(EveryKernel, CompilesAndTakesTheArgumentsThatItIsGiven) {
  int compiled = 0;
  for (const kiln::KernelRegistrationInfo& info : kiln::registry()) {
    if (!includes(info.supported_backends, kiln::Backend::cuda)) continue;
    SCOPED_TRACE(info.full_name);
    EXPECT_NO_THROW({
      const auto kernel = kiln::cuda::compile(info, GetParam());
      EXPECT_FALSE(kernel->cubin.empty());
      EXPECT_EQ(ptx::sizes(ptx::declaration(kernel->ptx, kernel->entry_point), ".param"),
                argument_sizes(*info.code));
      ++compiled;
    });
  }
  std::cout << compiled << " kernels compiled\n";
  EXPECT_GT(compiled, 0);
}

INSTANTIATE_TEST_SUITE_P(Nvrtc, EveryKernel, testing::Values("sm_75", "sm_90", "sm_120"),
                         [](const auto& test) { return test.param; });

}  // namespace
