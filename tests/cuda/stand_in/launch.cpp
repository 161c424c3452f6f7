// Unlike the real driver, this one wants a null after the last argument, so that it can count them.
#include "function.hpp"

#include <array>
#include <cstring>
#include <utility>

namespace stand_in {
namespace {

using Size = std::array<unsigned, 3>;

struct alignas(64) Line {
  std::array<std::byte, 64> bytes;
};
using Value = std::vector<Line>;

void check_shape(const CUfunc_st& function, const Size& grid, const Size& block, unsigned shared_bytes) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto fits = [&](const Size& size, CUdevice_attribute limit_on_x) {
      const int limit = attribute_of(current(), static_cast<CUdevice_attribute>(limit_on_x + axis));
      return size[axis] >= 1 && std::cmp_less_equal(size[axis], limit);
    };
    require(fits(grid, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X), CUDA_ERROR_INVALID_VALUE,
            "the grid breaks a limit");
    require(fits(block, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X), CUDA_ERROR_INVALID_VALUE,
            "the block breaks a limit");
  }
  require(std::cmp_less_equal(block[0] * block[1] * block[2],
                              function.attributes.at(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)),
          CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "the block has more threads than the kernel allows");
  require(std::cmp_less_equal(shared_bytes,
                              function.attributes.at(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)),
          CUDA_ERROR_INVALID_VALUE, "the launch has more shared memory than the kernel opted in to");
}

std::vector<Value> copy_arguments(const CUfunc_st& function, void** arguments) {
  std::vector<Value> values;
  for (const auto& parameter : function.parameters) {
    require(*arguments != nullptr, CUDA_ERROR_INVALID_VALUE, "fewer arguments than the PTX has parameters");
    std::memcpy(values.emplace_back(parameter.bytes / sizeof(Line) + 1).data(), *arguments++,
                parameter.bytes);
  }
  require(*arguments == nullptr, CUDA_ERROR_INVALID_VALUE, "more arguments than the PTX has parameters");
  return values;
}

void point_at_backing(const CUctx_st& gpu, Value& pointer) {
  CUdeviceptr address = 0;
  std::memcpy(&address, pointer.data(), sizeof address);
  const std::byte* backing = address == 0 ? nullptr : backing_of(gpu, address, 1);
  std::memcpy(pointer.data(), static_cast<const void*>(&backing), sizeof backing);
}

void run(CUfunc_st& function, const Size& grid, const Size& block, unsigned shared_bytes,
         std::vector<Value> values) {
  if (std::exchange(machine().faults_next_kernel, false)) throw Refusal{CUDA_ERROR_ILLEGAL_ADDRESS};
  std::vector<void*> arguments;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (function.parameters[index].is_pointer) point_at_backing(*function.context, values[index]);
    arguments.push_back(values[index].data());
  }
  if (function.on_host == nullptr) function.on_host = build_for_host(function.source, function.entry_point);
  function.on_host(grid.data(), block.data(), shared_bytes, arguments.data());
  ++machine().totals.kernels_run;
  machine().totals.last_source = function.source;
  machine().totals.last_blocks = std::size_t{grid[0]} * grid[1] * grid[2];
  machine().totals.last_block_size = static_cast<int>(block[0] * block[1] * block[2]);
}

}  // namespace
}  // namespace stand_in

using namespace stand_in;

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** /*extra*/) {
  return serve(__func__, Needs::context, [&] {
    require(function->context == &current(), CUDA_ERROR_INVALID_HANDLE, "the function is another context's");
    const Size grid = {grid_x, grid_y, grid_z}, block = {block_x, block_y, block_z};
    check_shape(*function, grid, block, shared_bytes);
    enqueue(stream, [=, values = copy_arguments(*function, arguments)] {
      run(*function, grid, block, shared_bytes, values);
    });
  });
}
