#pragma once

#include "outcome.hpp"

namespace kiln::detail {

/// The code for this processor. Throws if the kernel was not generated for the CPU.
const CpuVariant& choose_variant(const KernelRegistrationInfo& info);

/// The copies of a launch's tables, which a box of at least this volume clears and folds back.
struct Tables {
  std::size_t bytes = 0;
  std::int64_t least_volume = 0;
};

/// Runs boxes of one launch with the code for this processor.
class Runner {
 public:
  /// Throws if the kernel was not generated for the CPU.
  Runner(const Call& call, Outcome& outcome);

  [[nodiscard]] const CpuVariant& variant() const { return *variant_; }
  [[nodiscard]] int tile_width() const {
    return streams_ ? variant_->streamed_tile_width : variant_->tile_width;
  }
  [[nodiscard]] const Tables& tables() const { return tables_; }
  /// Does nothing once an item has failed. Any thread may call this.
  void run(std::int64_t order, const Box& box) const;

 private:
  const Call* call_;
  Outcome* outcome_;
  const CpuVariant* variant_;
  Tables tables_;
  std::size_t scratch_bytes_;
  bool streams_;
};

}  // namespace kiln::detail
