// The arguments of a call that were given as `kiln::constant`.
#pragma once

#include <kiln/detail/call.hpp>

#include <boost/container/small_vector.hpp>

#include <cstdint>
#include <string>

namespace kiln::cuda {

struct ConstantSlot {
  std::ptrdiff_t index;
  std::uint64_t bits;

  friend bool operator==(const ConstantSlot&, const ConstantSlot&) = default;
};

using Constants = boost::container::small_vector<ConstantSlot, 8>;

/// Those that a variant's source can take: scalars of at most 64 bits.
Constants constants_of(const detail::Call& call);

/// What goes before a variant's source to compile them into it.
std::string macros_for(const Constants& constants);

}  // namespace kiln::cuda
