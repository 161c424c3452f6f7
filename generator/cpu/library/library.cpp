// The one translation unit of the bitcode that the generator links into each module.
#include <kiln/detail/kernel_code.hpp>

#include "columns.hpp"
#include "groups.hpp"
#include "math.hpp"

/// Keeps the first failure of a box.
extern "C" [[gnu::noinline, gnu::cold]] void kiln_record_failure(kiln::detail::Failure* failure,
                                                                 std::int32_t site, std::int64_t x,
                                                                 std::int64_t y, std::int64_t z) {
  if (failure->site == 0) *failure = {site, {x, y, z}};
}
