#pragma once

#include <kiln/registry.hpp>

#include "fail.hpp"

namespace kiln::detail {

[[noreturn]] inline void fail_in_item(const KernelRegistrationInfo& kernel,
                                      const std::array<std::int64_t, 3>& item, std::string_view what) {
  fail("kernel '", kernel.full_name, "' failed in work item (", item[0], ", ", item[1], ", ", item[2],
       "): ", what);
}

/// Throws what a work item reported, if one did.
inline void throw_if_failed(const KernelRegistrationInfo& kernel, const Failure& failure) {
  if (failure.site != 0) fail_in_item(kernel, failure.item, kernel.code->failures[failure.site - 1]);
}

}  // namespace kiln::detail
