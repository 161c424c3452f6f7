#include "harness.hpp"

#include <algorithm>
#include <bit>
#include <complex>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <numeric>
#include <optional>
#include <random>
#include <ranges>
#include <string_view>
#include <tuple>
#include <variant>

namespace {

template <std::size_t Size>
std::array<int, Size> shuffled(int seed) {
  std::array<int, Size> values{};
  for (std::size_t k = 0; k < Size; ++k) values[k] = static_cast<int>(scramble(seed * 31 + k) % 50);
  return values;
}

int median(int i) {
  auto values = shuffled<25>(i);
  std::ranges::sort(values, std::greater());
  return values[12] * 100 + values[i % 25];
}

std::array<int, 9> sorted(int i) {
  auto values = shuffled<9>(i);
  std::sort(values.begin(), values.end());
  return values;
}

int searched(int i) {
  auto values = sorted(i);
  const auto place = std::lower_bound(values.begin(), values.end(), 25) - values.begin();
  std::rotate(values.begin(), values.begin() + i % 9, values.end());
  std::reverse(values.begin(), values.begin() + place);
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  return static_cast<int>(place + 10 * (high - low) +
                          100 * std::count_if(values.begin(), values.end(), [](int v) { return v % 2; }) +
                          (values == sorted(i + 1) ? 1 : 1000 * values[3]));
}

TEST(StandardLibrary, Algorithm) {
  EXPECT_TRUE(runs_as_on_host<sorted>());
  EXPECT_TRUE(runs_as_on_host<median>());
  EXPECT_TRUE(runs_as_on_host<searched>());
}

int numeric(int i) {
  auto values = shuffled<6>(i);
  std::array<int, 6> steps{};
  std::iota(steps.begin(), steps.end(), i % 4);
  std::partial_sum(values.begin(), values.end(), values.begin());
  return std::inner_product(values.begin(), values.end(), steps.begin(), 0) + std::gcd(i, 84) +
         std::lcm(i % 30, 4) + std::midpoint(i, 7) + std::reduce(steps.begin(), steps.end());
}
TEST(StandardLibrary, Numeric) { EXPECT_TRUE(runs_as_on_host<numeric>()); }

int piped(int i) {
  int total = 0;
  for (const int v : std::views::iota(0, i % 40) | std::views::filter([](int k) { return k % 3 != 0; }) |
                         std::views::transform([i](int k) { return k * i; }) | std::views::take(9))
    total += v;
  const auto values = shuffled<5>(i);
  for (const int v : values | std::views::reverse | std::views::drop(i % 3)) total = total * 2 + v;
  return total + std::ranges::max(values);
}
TEST(StandardLibrary, Ranges) { EXPECT_TRUE(runs_as_on_host<piped>()); }

template <class T>
T complex_arithmetic(int i) {
  const std::complex<T> z(fraction(i) + 1, fraction(i + 9) - 2);
  const std::complex<T> w =
      z * z / (z + std::polar<T>(3, fraction(i))) + std::exp(z) + std::sqrt(z) + std::log(z) + std::pow(z, 2);
  return std::abs(w) + std::arg(z) + std::norm(std::conj(z));
}

/// Some points lie on the branch cuts, where the sign of a zero chooses the side.
template <class T>
T complex_inverses(int i) {
  const std::complex<T> z(static_cast<T>(i % 7 - 3) * 0.75F,
                          static_cast<T>(i / 7 % 5 - 2) * (i % 2 == 0 ? 0.75F : -0.75F));
  const std::complex<T> w = std::asin(z) + T{2} * std::acos(z) + T{3} * std::atan(z) + T{4} * std::asinh(z) +
                            T{5} * std::acosh(z) + T{6} * std::atanh(z);
  return i / 70 % 2 == 0 ? w.real() : w.imag();
}

TEST(StandardLibrary, Complex) {
  EXPECT_TRUE(runs_as_on_host<complex_inverses<float>>(1e-5));
  EXPECT_TRUE(runs_as_on_host<complex_inverses<double>>(1e-13));
  EXPECT_TRUE(runs_as_on_host<complex_arithmetic<float>>(1e-5));
  EXPECT_TRUE(runs_as_on_host<complex_arithmetic<double>>(1e-13));
}

std::optional<double> half_of_even(int i) { return i % 2 == 0 ? std::optional(i / 2.0) : std::nullopt; }
double optional_values(int i) { return half_of_even(i).value_or(-1) + half_of_even(2 * i).value(); }
TEST(StandardLibrary, Optional) { EXPECT_TRUE(runs_as_on_host<optional_values>()); }

struct Circle {
  float radius;
  [[nodiscard]] double area() const { return 3.0 * radius * radius; }
};
struct Box {
  double width;
  int height;
  [[nodiscard]] double area() const { return width * height; }
};

double visited(int i) {
  std::variant<Circle, Box> shape = Circle{static_cast<float>(i % 9)};
  if (i % 3 == 0) shape = Box{i * 0.5, 3};
  return std::visit([](const auto& one) { return one.area(); }, shape) +
         (std::holds_alternative<Box>(shape) ? std::get<Box>(shape).height : 0);
}

double visited_in_pairs(int i) {
  using Number = std::variant<int, double>;
  // NOLINTNEXTLINE(bugprone-integer-division): it shows which pair of types was visited.
  return std::visit([](auto a, auto b) { return static_cast<double>(a / b); },
                    i % 2 == 0 ? Number(i) : Number(i * 1.5), i % 3 == 0 ? Number(7) : Number(4.0));
}

TEST(StandardLibrary, Variant) {
  EXPECT_TRUE(runs_as_on_host<visited>());
  EXPECT_TRUE(runs_as_on_host<visited_in_pairs>());
}

int doubled(int i) { return 2 * i; }
int raised(int i) { return i + 9; }
int negated(int i) { return -i; }

int through_pointers(int i) {
  static constexpr std::array table = {doubled, raised, negated};
  auto* function = i % 2 == 0 ? doubled : raised;
  for (int k = 0; k < i % 5; ++k) {
    i = function(i) & 1023;
    function = table[i % 3];
  }
  return std::invoke(function, i);
}
TEST(StandardLibrary, CallsThroughKnownPointers) { EXPECT_TRUE(runs_as_on_host<through_pointers>()); }

long c_library(int i) {
  static constexpr std::array words = {"", "a", "ab", "b"};
  const std::div_t narrow = std::div(i - 50, 7);
  const std::ldiv_t wide = std::div(i * 1'000'000'007L, -13L);
  const int order = std::strcmp(words[i % 4], words[i / 4 % 4]);
  return narrow.quot * 10 + narrow.rem + wide.quot + wide.rem +
         (order < 0   ? 1000
          : order > 0 ? 2000
                      : 0) +
         (std::strncmp(words[i % 4], "abc", i % 3) == 0 ? 4000 : 0);
}
TEST(StandardLibrary, CLibrary) { EXPECT_TRUE(runs_as_on_host<c_library>()); }

int tupled(int i) {
  const auto [a, b, c] = std::tuple_cat(std::pair(i % 5, i % 7 * 0.5), std::tuple('x'));
  return std::apply(std::plus(), std::tuple(a, c)) + (std::tie(a, b) < std::tuple(2, 1.0) ? 100 : 0);
}
TEST(StandardLibrary, Tuple) { EXPECT_TRUE(runs_as_on_host<tupled>()); }

std::uint64_t bits(int i) {
  const std::uint32_t word = scramble(i) >> (i % 32);
  const auto product = static_cast<__uint128_t>(word * 0x9E3779B97F4A7C15ULL) * 0xD1B54A32D192ED03ULL;
  return std::popcount(word) + std::countl_zero(word) + std::countr_zero(static_cast<std::uint16_t>(word)) +
         std::rotl(word, i) + std::bit_floor(word) + std::bit_cast<std::uint32_t>(fraction(i)) +
         static_cast<std::uint64_t>(product >> 64);
}
TEST(StandardLibrary, Bit) { EXPECT_TRUE(runs_as_on_host<bits>()); }

int text(int i) {
  constexpr std::string_view words = "the quick brown fox";
  const std::string_view rest = words.substr(i % words.size());
  return static_cast<int>(rest.find('o') % 100) + (rest.starts_with("qui") ? 1000 : 0);
}
TEST(StandardLibrary, StringView) { EXPECT_TRUE(runs_as_on_host<text>()); }

std::uint64_t random_integers(int i) {
  std::minstd_rand small(i + 1);
  std::mt19937 large(i);
  const int die = std::uniform_int_distribution(1, 6)(small);
  return die + 10 * static_cast<std::uint64_t>(std::uniform_int_distribution(0, 999)(large)) +
         (std::bernoulli_distribution(0.3)(small) ? 100'000 : 0);
}

double random_reals(int i) {
  std::minstd_rand engine(scramble(i) | 1);
  std::mt19937 large(i);
  const double uniform = std::uniform_real_distribution<double>(-1, 1)(engine);
  const double normal = std::normal_distribution<double>(2, 3)(large);
  return uniform + normal + std::exponential_distribution<float>(2)(engine);
}

TEST(StandardLibrary, Random) {
  EXPECT_TRUE(runs_as_on_host<random_integers>());
  EXPECT_TRUE(runs_as_on_host<random_reals>(1e-5));
}

}  // namespace
