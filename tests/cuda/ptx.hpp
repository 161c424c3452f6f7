// Reads declarations from PTX.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace ptx {

/// The text from the first `start` up to the next `end`; empty without a `start`.
inline std::string_view from_to(std::string_view text, std::string_view start, std::string_view end) {
  const std::size_t found = text.find(start);
  if (found == std::string_view::npos) return {};
  text.remove_prefix(found + start.size());
  return text.substr(0, text.find(end));
}

/// An entry's parameters and directives, without its body.
inline std::string_view declaration(std::string_view text, std::string_view entry_point) {
  return from_to(text, ".entry " + std::string(entry_point) + "(", "{");
}

/// The bytes of each variable in a state space, as in `.param .align 4 .b8 name[20]`.
inline std::vector<std::size_t> sizes(std::string_view text, std::string_view space) {
  std::vector<std::size_t> found;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string word;
    if (!(words >> word) || word != space) continue;
    std::size_t bits = 0;
    while (bits == 0 && words >> word)
      if (word.size() > 2 && word[0] == '.') bits = std::strtoul(&word[2], nullptr, 10);
    const std::string count(from_to(line, "[", "]"));
    found.push_back(bits / 8 * (count.empty() ? 1 : std::stoul(count)));
  }
  return found;
}

}  // namespace ptx
