#pragma once

#include "run/workshop.hpp"

#include <kiln/detail/call.hpp>

#include <functional>
#include <optional>

namespace fuzz {

using Verdicts = std::vector<std::optional<Failure>>;

/// Compares each way of running a kernel with `reference`.
class Tester {
 public:
  struct Device {
    std::string name;
    std::function<void(const kiln::detail::Call&, std::span<const kiln_shim::ShimKernel>)> run;
    std::string variant = {};  ///< That a kernel must have, if any.
  };

  explicit Tester(const std::filesystem::path& generator);

  /// Takes what `write_kernel` prints.
  Verdicts test(std::span<const std::string> sources);

  /// Each instruction set that this machine has, the checker and the shim.
  [[nodiscard]] std::span<const Device> devices() const { return devices_; }

 private:
  [[nodiscard]] std::optional<Failure> compare(const Workshop::Kernel& kernel) const;

  Workshop workshop_;
  std::vector<Device> devices_;
};

}  // namespace fuzz
