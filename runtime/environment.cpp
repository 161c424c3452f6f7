#include "environment.hpp"

#include "fail.hpp"

#include <charconv>
#include <cstdlib>

namespace kiln::detail {

std::optional<std::string_view> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<int> environment_number(const char* name, int least, int most) {
  const auto text = environment(name);
  if (!text) return std::nullopt;
  const auto number = parse_integer(*text);
  if (number && *number >= least && *number <= most) return number;
  fail(name, " is '", *text, "'; it must be a whole number",
       most == INT_MAX ? concatenate(", ", least, " or more") : concatenate(" from ", least, " to ", most));
}

std::optional<int> parse_integer(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace kiln::detail
