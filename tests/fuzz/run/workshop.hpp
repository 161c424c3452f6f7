#pragma once

#include "run/failure.hpp"
#include "shim_kernel.hpp"

#include <kiln/registry.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace fuzz {

/// A temporary folder in which batches are built, one at a time.
class Workshop {
 public:
  explicit Workshop(const std::filesystem::path& generator);
  Workshop(const Workshop&) = delete;
  Workshop& operator=(const Workshop&) = delete;
  ~Workshop();

  struct Kernel {
    const kiln::KernelRegistrationInfo& info;
    std::vector<kiln_shim::ShimKernel> printed;  ///< The plain source, and then each variant.
    std::shared_ptr<void> library;               ///< Holds `info`.
  };

  /// Builds and loads kernels as one file, since parsing the headers costs as much as many of them.
  /// Throws the Failure of the first tool that fails.
  [[nodiscard]] std::vector<Kernel> build(std::span<const std::string> sources);

  /// Which of the last batch's kernels a tool's message names, if any.
  [[nodiscard]] std::optional<std::size_t> suspect(const Failure& failure) const;

 private:
  [[nodiscard]] std::string name_prefix() const;
  void run(const char* stage, const std::string& command) const;
  [[nodiscard]] std::shared_ptr<void> compile(const char* stage, const std::string& command) const;

  std::filesystem::path generator_, folder_;
  int batches_ = 0;
};

}  // namespace fuzz
