#pragma once

#include <kiln/error.hpp>

#include <functional>
#include <sstream>
#include <string>

namespace kiln::detail {

template <class... Parts>
std::string concatenate(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

template <class Range, class Spell = std::identity>
std::string comma_separated(const Range& range, const Spell& spell = {}) {
  std::string text;
  for (const auto& element : range) (text += text.empty() ? "" : ", ") += std::invoke(spell, element);
  return text;
}

/// Throws an Error whose message is the parts, streamed one after another.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error(concatenate(parts...));
}

}  // namespace kiln::detail
