#pragma once

#include <climits>
#include <optional>
#include <string_view>

namespace kiln::detail {

/// The value of an environment variable; an empty one counts as unset.
std::optional<std::string_view> environment(const char* name);

/// The same for a whole number. Throws if the value is anything else, or out of range.
std::optional<int> environment_number(const char* name, int least, int most = INT_MAX);

/// The number that is the whole of `text`.
std::optional<int> parse_integer(std::string_view text);

}  // namespace kiln::detail
