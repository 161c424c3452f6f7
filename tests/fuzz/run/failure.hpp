#pragma once

#include <string>

namespace fuzz {

struct Failure {
  std::string stage;  ///< The tool or device that failed.
  std::string detail;
};

}  // namespace fuzz
