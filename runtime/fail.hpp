#pragma once

#include <kiln/error.hpp>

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

/// Throws an Error whose message is the parts, streamed one after another.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Error(concatenate(parts...));
}

}  // namespace kiln::detail
