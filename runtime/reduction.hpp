#pragma once

#include <kiln/detail/kernel_code.hpp>

#include <cstddef>
#include <cstdint>

namespace kiln::detail {

/// Writes what a reduction gives when nothing is added to it.
void store_identity(const Slot& reduction, void* result);

/// Folds `count` partial results, `stride` bytes apart, as a tree of aligned pairs: the bits depend on their
/// order alone, and the rounding error of a sum grows with the logarithm of their number.
void fold_partials(const Slot& reduction, const void* partials, std::size_t count, std::size_t stride,
                   void* result);

}  // namespace kiln::detail
