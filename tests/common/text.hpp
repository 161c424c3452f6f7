#pragma once

#include <string>
#include <string_view>

inline int occurrences(std::string_view text, std::string_view part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// The first basic block of `code` that has the most of `part`. A block begins at each `block_start`.
inline std::string block_richest_in(std::string_view code, std::string_view part,
                                    std::string_view block_start) {
  std::string_view best;
  while (!code.empty()) {
    const std::string_view block = code.substr(0, code.find(block_start, 1));
    if (occurrences(block, part) > occurrences(best, part)) best = block;
    code.remove_prefix(block.size());
  }
  return std::string(best);
}
