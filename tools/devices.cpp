#include "commands.hpp"

#include <kiln/cuda.hpp>
#include <kiln/kiln.hpp>

#include <cstdio>

namespace kiln::tool {
namespace {

std::string describe(Device device) {
  if (device == Device::cpu()) return "SIMD code, on this machine's cores";
  if (device == Device::reference()) return "the plain function, for debugging";
  const auto limits = cuda::DeviceLimits::of(device);
  return limits.architecture + ", " + std::to_string(limits.multiprocessors) + " multiprocessors";
}

void print_row(char mark, const std::string& name, const std::string& remark) {
  std::printf("%c %-30s %s\n", mark, name.c_str(), remark.c_str());
}

}  // namespace

void list_devices() {
  // A KILN_DEVICE that is wrong is reported after the list, which is what explains it.
  std::optional<Device> current;
  std::exception_ptr problem;
  try {
    current = Device::current();
  } catch (const Error&) {
    problem = std::current_exception();
  }
  const auto print = [&](Device device) {
    print_row(device == current ? '*' : ' ', device.name(), describe(device));
  };

  if (cuda::gpu_count() == 0) print_row(' ', "cuda", "unusable: " + cuda::why_no_gpu());
  for (int index = 0; index < cuda::gpu_count(); ++index) {
    try {
      print(Device::cuda(index));
    } catch (const Error& error) {
      // The message begins by naming the device, which the row does already.
      const std::string message = error.what();
      print_row(' ', "cuda:" + std::to_string(index), "unusable" + message.substr(message.find(": ")));
    }
  }
  print(Device::cpu());
  print(Device::reference());
  if (current) std::puts("\n* is the current device; KILN_DEVICE chooses another.");
  const std::string why_no_nvrtc = cuda::why_no_nvrtc();
  std::printf("NVRTC is %s%s\n", why_no_nvrtc.empty() ? "usable." : "unusable: ", why_no_nvrtc.c_str());
  std::fflush(stdout);
  if (problem) std::rethrow_exception(problem);
}

}  // namespace kiln::tool
