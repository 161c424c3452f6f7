#include <kiln/compiled_kernel.hpp>
#include <kiln/device.hpp>

#include "check/setting.hpp"
#include "cuda/gpus.hpp"
#include "device_driver.hpp"
#include "environment.hpp"
#include "fail.hpp"
#include "rank.hpp"

namespace kiln {
namespace {

Device choose_current() {
  const auto wanted = detail::environment("KILN_DEVICE");
  if (!wanted) {
    if (detail::is_checking()) return Device::cpu();
    const auto gpu = cuda::default_gpu();
    return gpu ? *gpu : Device::cpu();
  }
  if (wanted == "cpu") return Device::cpu();
  if (wanted == "reference") return Device::reference();
  if (wanted == "cuda") {
    const auto gpu = detail::own_rank() ? cuda::default_gpu() : std::nullopt;
    return gpu ? *gpu : Device::cuda(0);
  }
  constexpr std::string_view prefix = "cuda:";
  if (wanted->starts_with(prefix)) {
    if (const auto index = detail::parse_integer(wanted->substr(prefix.size()))) return Device::cuda(*index);
  }
  detail::fail("KILN_DEVICE is '", *wanted, "'; it must be cpu, cuda, cuda:<number> or reference");
}

}  // namespace

Device Device::current() {
  static const Device chosen = choose_current();
  return chosen;
}

Device Device::cpu() { return Device(detail::cpu_driver()); }

Device Device::cuda(int index) { return cuda::gpu(index); }

Device Device::reference() { return Device(detail::reference_driver()); }

const std::string& Device::name() const { return driver_->name(); }

Backend Device::backend() const { return driver_->backend(); }

void Device::run(const detail::Call& call) const {
  detail::run_traced(call, detail::driver_for(call, *driver_));
}

ManagedCompiledKernel Device::prepare(std::string_view name, const CompilationOptions& options) const {
  return {*this, registry().at(name), options};
}

std::vector<Device> devices() {
  std::vector<Device> all = cuda::usable_gpus();
  all.insert(all.end(), {Device::cpu(), Device::reference()});
  return all;
}

namespace detail {

DeviceDriver& driver_for(const KernelRegistrationInfo& info, DeviceDriver& wanted) {
  const bool falls_back =
      wanted.backend() != Backend::cpu && !includes(info.supported_backends, wanted.backend());
  return falls_back ? cpu_driver() : wanted;
}

DeviceDriver& driver_for(const Call& call, DeviceDriver& wanted) {
  DeviceDriver& driver = driver_for(call.info(), wanted);
  if (driver.backend() == Backend::cpu) cuda::refuse_gpu_memory(call, driver);
  if (is_checking()) warn_if_unchecked(driver);
  return driver;
}

}  // namespace detail

}  // namespace kiln
