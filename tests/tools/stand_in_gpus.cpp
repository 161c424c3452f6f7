// Preloaded into any program, this sets up the stand-in driver from STAND_IN_GPUS and STAND_IN_VERSION.
#include "../cuda/stand_in/stand_in.hpp"

#include <cstdlib>
#include <iterator>
#include <sstream>

namespace {

[[gnu::constructor]] void configure() {
  if (const char* gpus = std::getenv("STAND_IN_GPUS")) {
    std::istringstream list(gpus);
    stand_in::settings().architectures.assign(std::istream_iterator<int>(list), {});
  }
  if (const char* version = std::getenv("STAND_IN_VERSION"))
    stand_in::settings().driver_version = std::atoi(version);
}

}  // namespace
