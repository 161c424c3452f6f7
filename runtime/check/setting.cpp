#include "check/setting.hpp"

#include "environment.hpp"
#include "fail.hpp"

#include <cstdio>
#include <mutex>
#include <set>

namespace kiln::detail {

bool is_checking() {
  static const bool is_on = [] {
    const std::string_view value = environment("KILN_CHECK").value_or("0");
    if (value != "0" && value != "1") fail("KILN_CHECK is '", value, "'; it must be 0 or 1");
    return value == "1";
  }();
  return is_on;
}

void warn_if_unchecked(const DeviceDriver& driver) {
  if (&driver == &cpu_driver()) return;
  static std::mutex mutex;
  static auto& warned = *new std::set<const DeviceDriver*>;
  const std::scoped_lock lock(mutex);
  if (warned.insert(&driver).second)
    std::fprintf(stderr, "kiln: warning: KILN_CHECK=1 checks launches on the CPU alone, not those on %s\n",
                 driver.name().c_str());
}

}  // namespace kiln::detail
