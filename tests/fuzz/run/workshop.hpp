#pragma once

#include "../../common/files.hpp"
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

  struct Kernel {
    const kiln::KernelRegistrationInfo& info;
    /// The plain source, each variant, and the first variant again with the constants of its launch.
    std::vector<kiln_shim::ShimKernel> printed;
    std::shared_ptr<void> library;  ///< Holds `info`.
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

  std::filesystem::path generator_;
  TemporaryFolder temporary_;
  std::filesystem::path folder_ = temporary_.path();
  int batches_ = 0;
};

}  // namespace fuzz
