#pragma once

#include "device_driver.hpp"

namespace kiln::detail {

/// Whether KILN_CHECK is on. Reads the environment once. Throws, on every call, while the value is wrong.
bool is_checking();

/// Says on the standard error, once for each device but the CPU, that KILN_CHECK does not apply to it.
void warn_if_unchecked(const DeviceDriver& driver);

}  // namespace kiln::detail
