#pragma once

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

using Arguments = std::vector<std::string>;

/// The body of a sample's `main`: the lesson returns whether its result is right.
inline int run_sample(int argc, char** argv, bool (*lesson)(const Arguments&)) try {
  const bool is_right = lesson({argv + 1, argv + argc});
  std::puts(is_right ? "The result is right." : "The result is WRONG.");
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}

/// Prints a line for each tenth of the way.
inline void show_progress(int done, int total) {
  if (done * 10 / total == (done - 1) * 10 / total) return;
  std::printf("  step %d of %d\n", done, total);
  std::fflush(stdout);
}
