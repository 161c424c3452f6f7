#include <kiln/device.hpp>

#include "device_driver.hpp"
#include "environment.hpp"
#include "fail.hpp"

namespace kiln {
namespace {

Device choose_current() {
  const auto wanted = detail::environment("KILN_DEVICE");
  if (!wanted || wanted == "cpu") return Device::cpu();
  if (wanted == "reference") return Device::reference();
  if (wanted == "cuda") return Device::cuda(0);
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

Device Device::cuda(int index) {
  detail::fail("there is no device cuda:", index, ": Kiln has no CUDA runtime");
}

Device Device::reference() { return Device(detail::reference_driver()); }

const std::string& Device::name() const { return driver_->name(); }

Backend Device::backend() const { return driver_->backend(); }

void Device::run(const detail::Call& call) const { driver_->run(call); }

std::vector<Device> devices() { return {Device::cpu(), Device::reference()}; }

}  // namespace kiln
