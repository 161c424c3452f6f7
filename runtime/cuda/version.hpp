#pragma once

#include <compare>
#include <ostream>

namespace kiln::cuda {

/// As the driver and NVRTC number their releases.
struct CudaVersion {
  int major = 0;
  int minor = 0;

  friend auto operator<=>(const CudaVersion&, const CudaVersion&) = default;
  friend std::ostream& operator<<(std::ostream& out, CudaVersion version) {
    return out << version.major << '.' << version.minor;
  }
};

enum class Code : bool { cubin, ptx };

/// Within one major release, an older driver still loads cubins, though not PTX.
constexpr bool can_load(CudaVersion driver, CudaVersion compiler, Code code) {
  return code == Code::ptx ? driver >= compiler : driver.major >= compiler.major;
}

}  // namespace kiln::cuda
