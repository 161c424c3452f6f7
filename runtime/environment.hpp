#pragma once

#include <optional>
#include <string_view>

namespace kiln::detail {

/// The value of an environment variable; an empty one counts as unset.
std::optional<std::string_view> environment(const char* name);

/// The number that is the whole of `text`.
std::optional<int> parse_integer(std::string_view text);

}  // namespace kiln::detail
