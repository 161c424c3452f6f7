// The runtime's side of kernel_code.hpp, held against CUDA-C that is written out here and so owes nothing
// to the generator. Runs on the stand-in driver, and in the GPU bundle on a real one.
#include "device_support.hpp"

#include <utility>

namespace {

using namespace kiln::detail;
using kiln::Device;
using kiln::Extent;
using Kind = CudaArgument::Kind;
using testing::Each;
using testing::ElementsAre;

/// A one-dimensional kernel. Each parameter is one slot, and is passed as it lies in the argument block.
class Written {
 public:
  Written(std::string_view name, std::string_view source) : info(cuda_kernel(name, source)) {
    info.dimensions = 1;
    info.is_parallel = true;
    code.largest_id = code.largest_extent = code.largest_group_id = {INT64_MAX, INT64_MAX, INT64_MAX};
  }

  template <class Element, class Passed>
  void add_slot(std::string_view name, SlotKind kind) {
    const std::size_t offset = std::exchange(code.block_size, code.block_size + sizeof(RawSpan));
    arguments.push_back({Kind::slot, static_cast<int>(slots_.size())});
    parameters_.emplace_back().name = name;
    layouts_.push_back({ParameterKind::scalar, offset, sizeof(Passed), type_id<Passed>(), 0});
    slots_.push_back({name, kind, offset, sizeof(Element), alignof(Element), number_kind<Element>(), false});
  }

  kiln::ManagedCompiledKernel prepare() {
    code.layouts = layouts_;
    code.slots = slots_;
    code.cuda_arguments = arguments;
    info.parameters = parameters_;
    info.code = &code;
    return {Device::cuda(), info};
  }

  kiln::KernelRegistrationInfo info;
  KernelCode code{};
  std::vector<CudaArgument> arguments;

 private:
  std::vector<kiln::ParameterInfo> parameters_;
  std::vector<ParameterLayout> layouts_;
  std::vector<Slot> slots_;
};

class Reductions : public testing::Test {
 protected:
  Reductions() {
    written.add_slot<short, short*>("least", SlotKind::min);
    written.add_slot<double, double*>("sum", SlotKind::sum);
    written.arguments.insert(
        written.arguments.end(),
        {{Kind::extent, 0}, {Kind::origin, 0}, {Kind::first_block, 0}, {Kind::failure, 0}});
    written.code.failures = failures;
  }

  static constexpr std::string_view failures[] = {"the id is 1000000"};
  Written written{"reduce", R"(
    extern "C" __global__ void reduce(short* least, double* sum, long long items, long long origin,
                                      long long first_block, long long* failure) {
      if (threadIdx.x != 0) return;
      const long long block = first_block + blockIdx.x;
      least[block] = 32767;
      sum[block] = 0;
      for (long long i = block * blockDim.x; i < items && i < (block + 1) * blockDim.x; ++i) {
        const long long id = origin + i;
        if (id == 1000000) failure[0] = 1, failure[1] = id;
        if (id < least[block]) least[block] = id;
        sum[block] += id;
      }
    })"};
  short least = -1;
  double sum = -1;
};

TEST_F(Reductions, AreFoldedIntoHostVariables) {
  const auto kernel = written.prepare();
  for (const int count : {1, 255, 257, 100'003}) {
    kernel.launch(Extent{count}.at(5), &least, &sum);
    EXPECT_EQ(least, 5);
    EXPECT_EQ(sum, count * (count + 9.0) / 2);
  }
}

TEST_F(Reductions, AreFoldedIntoDeviceMemory) {
  kiln::Buffer<double> sums(Device::cuda(), 3);
  written.prepare().launch(Extent{1001}, &least, &sums.span()[1]);
  EXPECT_THAT(on_host(sums), ElementsAre(0, 500'500, 0));
}

TEST_F(Reductions, OfNothingAreTheIdentity) {
  written.prepare().launch(Extent{0}, &least, &sum);
  EXPECT_EQ(least, 32'767);
  EXPECT_EQ(sum, 0);
}

TEST_F(Reductions, AreLeftAloneByALaunchThatFails) {
  const auto kernel = written.prepare();
  EXPECT_THAT([&] { kernel.launch(Extent{1000}.at(999'500), &least, &sum); },
              fails_with("'reduce'", "(1000000, 0, 0)", "the id is 1000000"));
  EXPECT_EQ(sum, -1);
  kernel.launch(Extent{3}, &least, &sum);
  EXPECT_EQ(sum, 3);
}

class SharedMemory : public testing::Test {
 protected:
  SharedMemory() {
    written.add_slot<char, RawSpan>("bytes", SlotKind::shared);
    written.add_slot<double, RawSpan>("numbers", SlotKind::shared);
    written.add_slot<double, RawSpan>("out", SlotKind::buffer);
    written.arguments.insert(written.arguments.end(), {{Kind::length, 0}, {Kind::length, 1}});
    written.code.uses_groups = true;
    written.code.group = {48, 1, 1};
  }

  void launch(std::size_t bytes, std::size_t numbers) {
    written.prepare().launch(Extent{90}, RawSpan{nullptr, bytes}, RawSpan{nullptr, numbers},
                             RawSpan{out.data(), out.size()});
  }

  Written written{"share", R"(
    extern "C" __global__ void share(unsigned bytes_at, unsigned numbers_at, double* out,
                                     unsigned long long byte_count, unsigned long long number_count) {
      extern __shared__ __align__(8) unsigned char kiln_shared_memory[];
      unsigned char* bytes = kiln_shared_memory + bytes_at;
      double* numbers = (double*)(kiln_shared_memory + numbers_at);
      for (unsigned i = threadIdx.x; i < number_count; i += blockDim.x) numbers[i] = blockDim.x;
      __syncthreads();
      for (unsigned i = threadIdx.x; i < byte_count; i += blockDim.x) bytes[i] = 100;
      __syncthreads();
      out[blockIdx.x * blockDim.x + threadIdx.x] = bytes[byte_count - 1] + numbers[0] + numbers[number_count - 1];
    })"};
  std::vector<double> out = std::vector<double>(96);
  std::size_t limit = kiln::cuda::DeviceLimits::of(Device::cuda()).shared_memory_per_block_optin;
};

TEST_F(SharedMemory, IsAlignedAndMayFillTheDevice) {
  launch(3, limit / sizeof(double) - 1);
  EXPECT_THAT(out, Each(196));
}

TEST_F(SharedMemory, IsRefusedPastTheLimit) {
  EXPECT_THAT([&] { launch(1, limit / sizeof(double)); }, fails_with("shared memory", std::to_string(limit)));
  EXPECT_THAT([&] { launch(1, SIZE_MAX / 4); }, fails_with("'numbers'", std::to_string(limit)));
  EXPECT_THAT(out, Each(0));
}

TEST_F(SharedMemory, AGroupThatTheGpuCannotRunIsRefused) {
  written.code.group = {1, 1, 128};
  EXPECT_THAT([&] { launch(1, 1); }, fails_with("'share'", "block.z is 128"));
}

TEST(BlockShape, IsWholeWarpsAndWastesFewThreads) {
  Written written("shape", R"(
    extern "C" __global__ void shape(unsigned* out) {
      if (threadIdx.x + threadIdx.y + threadIdx.z + blockIdx.x + blockIdx.y + blockIdx.z != 0) return;
      out[0] = blockDim.x, out[1] = blockDim.y, out[2] = blockDim.z;
    })");
  written.add_slot<unsigned, RawSpan>("out", SlotKind::buffer);
  written.info.dimensions = 3;
  const auto kernel = written.prepare();
  const auto block_for = [&](Extent extent) {
    std::vector<unsigned> block(3);
    kernel.launch(extent, RawSpan{block.data(), block.size()});
    return block;
  };
  EXPECT_THAT(block_for(Extent{1}), ElementsAre(32, 1, 1));
  EXPECT_THAT(block_for(Extent{5000}), ElementsAre(256, 1, 1));
  EXPECT_THAT(block_for(Extent{500, 500}), ElementsAre(32, 8, 1));
  EXPECT_THAT(block_for(Extent{5000, 2}), ElementsAre(128, 2, 1));
  EXPECT_THAT(block_for(Extent{3, 5000}), ElementsAre(4, 64, 1));
  EXPECT_THAT(block_for(Extent{1, 1, 5000}), ElementsAre(1, 1, 64));
  written.info.is_parallel = false;
  EXPECT_THAT(block_for(Extent{500, 500}), ElementsAre(1, 1, 1));
}

}  // namespace
