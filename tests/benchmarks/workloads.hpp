#pragma once

#include "harness/problem.hpp"

#include <string>
#include <vector>

namespace bench {

/// Small data fits the caches of the cores. Large data is several times a last cache of 32 MiB, unless the
/// arithmetic for so much would take seconds.
enum class Size { small, large };

struct Workload {
  std::string name;
  Problem (*make)(Size);
};

std::vector<Workload> workloads();

/// Its arguments are a, x, y and the count.
Problem saxpy_of(int count);

}  // namespace bench
