#pragma once

#include "harness.hpp"
#include "kernels.hpp"

#include <filesystem>
#include <fstream>
#include <numeric>

/// As a report gives the line of kernels.hpp that ends in `// @mark`.
inline std::string line_marked(const std::string& mark) {
  std::ifstream source(std::filesystem::path(__FILE__).replace_filename("kernels.hpp"));
  int number = 1;
  for (std::string line; std::getline(source, line) && !line.ends_with("// @" + mark);) ++number;
  return "kernels.hpp:" + std::to_string(number);
}

/// Whether a launch ends in a report with all these words.
template <auto Kernel, class... Arguments>
testing::AssertionResult reports(std::initializer_list<std::string> words, Arguments&&... arguments) {
  return fails_with(words, [&] { kiln::launch<Kernel>(std::forward<Arguments>(arguments)...); });
}
