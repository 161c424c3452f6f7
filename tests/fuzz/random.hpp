#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace fuzz {

/// Gives the same draws with every standard library, which the standard's distributions do not.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }
  /// Both ends included.
  int between(int low, int high) { return low + static_cast<int>(bits() % (high - low + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }

  template <class Range>
  auto pick(const Range& range) {
    return std::begin(range)[bits() % std::size(range)];
  }
  template <class T>
  T pick(std::initializer_list<T> values) {
    return pick<std::initializer_list<T>>(values);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace fuzz
