// Conformance tests run on the current device. CTest runs them once for each device and instruction set.
#pragma once

#include <kiln/kiln.hpp>

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <source_location>
#include <string>
#include <vector>

/// Around the edges of vectors and gangs on every instruction set, and large enough for several tiles.
inline constexpr std::array edge_sizes = {1,  3,  4,  5,   8,   15,  16,  17,   31,    33,
                                          63, 64, 65, 127, 128, 129, 257, 1025, 50'021};

/// Well-mixed bits that are the same on the host and in a kernel.
constexpr std::uint32_t scramble(std::uint32_t x) {
  x = (x ^ (x >> 16)) * 0x7feb352dU;
  x = (x ^ (x >> 15)) * 0x846ca68bU;
  return x ^ (x >> 16);
}

/// In [0, 1).
constexpr float fraction(std::uint32_t seed) {
  return static_cast<float>(scramble(seed + 1) >> 8) / (1 << 24);
}

template <class Function>
auto tabulate(std::int64_t count, const Function& function) {
  std::vector<decltype(function(0))> values;
  values.reserve(count);
  for (int index = 0; index < count; ++index) values.push_back(function(index));
  return values;
}

inline std::vector<int> counting(std::int64_t count) {
  return tabulate(count, [](int i) { return i; });
}

/// A whole number of either sign, if the type has them, from a range of this size.
template <class T, int Range>
constexpr T small_number(int seed) {
  return static_cast<T>(static_cast<T>(scramble(seed) % Range) - (std::is_signed_v<T> ? Range / 2 : 0));
}

/// Integers must be equal. Floats may differ by `tolerance`, relative to the larger of the value and one.
template <class T>
testing::AssertionResult agree(const std::vector<T>& got, const std::vector<T>& wanted,
                               double tolerance = 0) {
  if (got.size() != wanted.size())
    return testing::AssertionFailure() << "sizes " << got.size() << " and " << wanted.size();
  for (std::size_t index = 0; index < got.size(); ++index) {
    bool is_right = got[index] == wanted[index];
    if constexpr (std::is_floating_point_v<T>)
      is_right |=
          std::isfinite(wanted[index]) &&
          std::abs(got[index] - wanted[index]) <= tolerance * std::max<double>(1, std::abs(wanted[index]));
    if (!is_right) {
      return testing::AssertionFailure()
             << "element " << index << " of " << got.size() << " is " << testing::PrintToString(got[index])
             << ", not " << testing::PrintToString(wanted[index]);
    }
  }
  return testing::AssertionSuccess();
}

/// For a range or a Buffer.
template <class Values>
testing::AssertionResult all_are(const Values& values, typename Values::value_type wanted) {
  std::vector<decltype(wanted)> got(values.size());
  kiln::copy(values, got);
  return agree(got, std::vector(got.size(), wanted));
}

template <auto Function>
KILN_KERNEL void apply(std::span<decltype(Function(0))> out) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(out)) out[i] = Function(i);
}

/// Whether a function of the id gives in a kernel what it gives when the host calls it.
template <auto Function>
testing::AssertionResult runs_as_on_host(double tolerance = 0) {
  for (const int size : {1, 17, 131, 3001}) {
    std::vector<decltype(Function(0))> out(size);
    kiln::launch<apply<Function>>(out);
    if (auto result = agree(out, tabulate(size, Function), tolerance); !result) return result;
  }
  return testing::AssertionSuccess();
}

template <class Action>
testing::AssertionResult fails_with(std::initializer_list<std::string> words, const Action& action) {
  try {
    action();
  } catch (const kiln::Error& error) {
    for (const std::string& word : words)
      if (std::strstr(error.what(), word.c_str()) == nullptr)
        return testing::AssertionFailure() << "'" << word << "' is not in: " << error.what();
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "there was no kiln::Error";
}

inline bool is_on_reference() { return kiln::Device::current() == kiln::Device::reference(); }
inline bool is_on_host() { return kiln::Device::current().backend() == kiln::Backend::cpu; }
