#pragma once

#include "random.hpp"
#include "types.hpp"

#include <kiln/detail/kernel_code.hpp>

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace fuzz {

/// An array that touches a guard page with one end. Child processes write to the same memory.
class Memory {
 public:
  enum class Floats {
    whole,  ///< Small whole numbers, whose sums are exact.
    tame,   ///< Of so few bits that their products are exact.
    wild    ///< Also infinities, NaN, subnormals and -0.
  };

  Memory(const kiln::detail::TypeId& element, std::size_t count, Floats floats, Random& random);

  [[nodiscard]] kiln::detail::RawSpan elements() const { return {first_, count_}; }

  /// All that can be written without a fault, the bytes around the array included.
  [[nodiscard]] std::vector<std::byte> save() const { return {pages_.begin(), pages_.end()}; }
  void restore(std::span<const std::byte> saved) const;
  /// Describes the first one. Padding does not count, and all NaNs are alike.
  [[nodiscard]] std::optional<std::string> difference_from(std::span<const std::byte> saved) const;

 private:
  struct Member {
    Scalar type;
    std::size_t offset;
  };

  std::vector<Member> members_;
  std::size_t element_size_, count_;
  std::shared_ptr<void> mapping_;
  std::span<std::byte> pages_;
  std::byte* first_;
};

}  // namespace fuzz
