#pragma once

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

using Arguments = std::vector<std::string>;

/// The body of a sample's `main`: the lesson returns whether its result is right. `usage` has each
/// argument in brackets.
inline int run_sample(int argc, char** argv, bool (*lesson)(const Arguments&),
                      std::string_view usage = "") try {
  const Arguments arguments(argv + 1, argv + argc);
  const auto is_option = [](const std::string& word) { return word.starts_with('-'); };
  if (std::ssize(arguments) > std::ranges::count(usage, '[') || std::ranges::any_of(arguments, is_option)) {
    std::fprintf(stderr, "usage: %s %s\n", argv[0], std::string(usage).c_str());
    return 2;
  }
  const bool is_right = lesson(arguments);
  std::puts(is_right ? "The result is right." : "The result is WRONG.");
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}

/// An argument that is a number from 1 to `most`, or `usual` if it was left out.
inline int number_in(const Arguments& arguments, std::size_t index, int usual, int most) {
  if (index >= arguments.size()) return usual;
  const std::string& text = arguments[index];
  int number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ptr != text.data() + text.size() ||
      number < 1 || number > most)
    throw std::runtime_error("'" + text + "' is no whole number from 1 to " + std::to_string(most));
  return number;
}

/// Prints a line for each tenth of the way.
inline void show_progress(int done, int total) {
  if (done * 10 / total == (done - 1) * 10 / total) return;
  std::printf("  step %d of %d\n", done, total);
  std::fflush(stdout);
}
