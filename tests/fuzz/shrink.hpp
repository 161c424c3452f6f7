#pragma once

#include "run/tester.hpp"
#include "write/code.hpp"

#include <chrono>

namespace fuzz {

struct FailingKernel {
  std::string source;
  Failure failure;
};

/// Simplifies a kernel for as long as it fails at the same stage, or until the time is up.
FailingKernel shrink(const Code& kernel, const Failure& failure, Tester& tester, std::chrono::seconds time);

}  // namespace fuzz
