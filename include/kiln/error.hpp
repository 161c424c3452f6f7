#pragma once

#include <stdexcept>

namespace kiln {

/// Every failure of the runtime. The message names the cause.
class [[gnu::visibility("default")]] Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace kiln
