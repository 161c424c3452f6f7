#pragma once

#include "device_driver.hpp"

#include <memory>

namespace kiln::detail {

/// A queue whose own thread runs each launch on `driver`.
std::unique_ptr<Queue> open_host_queue(DeviceDriver& driver);

}  // namespace kiln::detail
