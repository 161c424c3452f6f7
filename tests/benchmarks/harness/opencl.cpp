#include "harness/opencl.hpp"

#include "harness/contestants.hpp"

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>

#include <dlfcn.h>

#include <algorithm>
#include <fstream>
#include <iterator>

namespace bench {
namespace {

using Group = std::array<std::size_t, 2>;

/// Leaves the choice to the runtime.
constexpr Group any_group = {0, 0};

/// Not through the ICD loader, which would hide why a runtime fails to load.
void* load_runtime(const std::string& driver_file) {
  std::string library;
  if (!std::getline(std::ifstream(driver_file), library)) throw Unavailable("it is not installed");
  void* runtime = dlopen(library.c_str(), RTLD_NOW);
  if (runtime == nullptr) throw Unavailable(dlerror());
  return runtime;
}

cl::Device cpu_device_of(void* runtime) {
  auto* find = reinterpret_cast<void* (*)(const char*)>(dlsym(runtime, "clGetExtensionFunctionAddress"));
  auto* get_platforms = reinterpret_cast<decltype(&clGetPlatformIDs)>(find("clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (get_platforms(1, &platform, nullptr) != CL_SUCCESS ||
      clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr) != CL_SUCCESS)
    throw Unavailable("it offers no device for this processor");
  return cl::Device(device);
}

cl::Program build_program(const cl::Context& context) {
  std::ifstream file(BENCH_OPENCL_SOURCE);
  cl::Program program(context, std::string(std::istreambuf_iterator<char>(file), {}));
  try {
    program.build("-cl-std=CL3.0 -w");
  } catch (const cl::BuildError& error) {
    throw std::runtime_error(error.getBuildLog().at(0).second);
  }
  return program;
}

/// The buffers use the operands in place. Nothing maps them back, so a runtime that copied fails the check.
std::vector<cl::Buffer> set_arguments(cl::Kernel& kernel, const cl::Context& context, const Problem& problem,
                                      Operands operands) {
  std::vector<cl::Buffer> buffers;
  for (cl_uint index = 0; index < operands.size(); ++index) {
    const std::span bytes = operands[index];
    if (problem.arguments[index].role == Role::scalar) {
      kernel.setArg(index, bytes.size(), bytes.data());
    } else {
      kernel.setArg(index, buffers.emplace_back(context, CL_MEM_USE_HOST_PTR, bytes.size(), bytes.data()));
    }
  }
  return buffers;
}

std::vector<Group> groups_to_try(const cl::Kernel& kernel, const cl::Device& device, const Problem& problem) {
  const auto required = kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device);
  if (required[0] != 0) return {{required[0], required[1]}};
  if (problem.items[1] == 0) return {any_group, {128, 1}, {1024, 1}, {4096, 1}};
  return {any_group, {16, 16}, {64, 4}, {256, 1}};
}

/// Rounds up to whole groups, or to a size that leaves the runtime a good choice of them.
cl::NDRange global_range(const Problem& problem, const Group& group, const cl::Device& device) {
  if (group == Group{1, 1}) return {4 * device.getInfo<CL_DEVICE_MAX_COMPUTE_UNITS>(), 1};
  const Group step = group != any_group ? group : problem.items[1] == 0 ? Group{512, 1} : Group{64, 1};
  const auto round_up = [&](int axis) {
    return (std::max(problem.items[axis], 1) + step[axis] - 1) / step[axis] * step[axis];
  };
  return {round_up(0), round_up(1)};
}

std::string describe(const std::string& spelling, const Group& group) {
  if (group == any_group) return spelling + ", its own groups";
  return spelling + ", groups of " + std::to_string(group[0]) + "×" + std::to_string(group[1]);
}

}  // namespace

std::vector<Setting> opencl_settings(const std::string& driver_file, const Problem& problem,
                                     Operands operands) {
  const cl::Device device = cpu_device_of(load_runtime(driver_file));
  const cl::Context context(device);
  const cl::CommandQueue queue(context, device);
  const cl::Program program = build_program(context);
  const std::string offered = ";" + program.getInfo<CL_PROGRAM_KERNEL_NAMES>() + ";";

  std::vector<Setting> settings;
  for (const std::string& spelling : spellings(problem.function)) {
    if (spelling != problem.function && offered.find(";" + spelling + ";") == std::string::npos) continue;
    cl::Kernel kernel(program, spelling.c_str());
    const std::vector<cl::Buffer> buffers = set_arguments(kernel, context, problem, operands);
    for (const Group& group : groups_to_try(kernel, device, problem)) {
      if (group[0] * group[1] > kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device)) continue;
      const cl::NDRange global = global_range(problem, group, device);
      const cl::NDRange local = group == any_group ? cl::NullRange : cl::NDRange(group[0], group[1]);
      // A kernel does not keep its buffers alive.
      settings.push_back({describe(spelling, group), [queue, kernel, global, local, buffers] {
                            queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, local);
                            queue.finish();
                          }});
    }
  }
  return settings;
}

}  // namespace bench
