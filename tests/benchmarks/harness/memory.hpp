#pragma once

#include "harness/problem.hpp"

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace bench {

/// A copy of a problem's arguments. Every copy has the same layout: each argument starts at a multiple
/// of 4 KiB, in huge pages where the system grants them.
class Memory {
 public:
  explicit Memory(const Problem& problem);

  [[nodiscard]] Operands operands() const { return operands_; }

  /// Gives the written arrays their first values again.
  void reset();

  /// Describes how the written arrays differ from those of `expected`, if by more than the tolerance.
  [[nodiscard]] std::optional<std::string> difference_from(const Memory& expected) const;

 private:
  const Problem* problem_;
  std::unique_ptr<void, void (*)(void*)> block_{nullptr, std::free};
  std::vector<std::span<std::byte>> operands_;
};

}  // namespace bench
