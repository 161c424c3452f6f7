#include "harness.hpp"

#include <limits>
#include <utility>

namespace {

int collatz_steps(int i) {
  int steps = 0;
  for (std::int64_t n = i + 1; n != 1; n = n % 2 == 0 ? n / 2 : 3 * n + 1) ++steps;
  return steps;
}
TEST(ControlFlow, LoopsOfDifferentLengths) { EXPECT_TRUE(runs_as_on_host<collatz_steps>()); }

int nested_exits(int i) {
  int total = 0;
  for (int a = 0; a < 9; ++a) {
    if (scramble(i + a) % 5 == 0) continue;
    for (int b = a; b < 12; ++b) {
      const auto bits = scramble(i * 131 + a * 13 + b);
      if (bits % 37 == 0) return -total - b;
      if (bits % 7 == 0) break;
      if (bits % 3 == 0) continue;
      total += a * b;
    }
    total ^= a;
  }
  return total;
}
TEST(ControlFlow, BreakContinueAndReturnInNestedLoops) { EXPECT_TRUE(runs_as_on_host<nested_exits>()); }

int falling_through(int i) {
  int value = i;
  switch (scramble(i) % 11) {
    case 0: value += 5; [[fallthrough]];
    case 1: value *= 3; break;
    case 4:
    case 5:
      if (i % 2 != 0) break;
      [[fallthrough]];
    case 9: return -i;
    default: value = 77;
  }
  return value + 1;
}
TEST(ControlFlow, Switch) { EXPECT_TRUE(runs_as_on_host<falling_through>()); }

unsigned into_a_loop(int i) {
  unsigned state = scramble(i);
  int left = i % 13;
  if (i % 3 == 0) goto middle;
  while (left-- > 0) {
    state = state * 5 + 1;
  middle:
    state ^= state >> 3;
    if (state % 17 == 0) break;
  }
  return state + left;
}
TEST(ControlFlow, GotoIntoALoop) { EXPECT_TRUE(runs_as_on_host<into_a_loop>()); }

int with_lambdas(int i) {
  int calls = 0;
  const auto twice = [&](auto&& step, int value) { return ++calls, step(step(value)); };
  return twice([i](int value) { return value % 2 != 0 ? value + i : value / 2; }, i * 3) + calls;
}
TEST(ControlFlow, Lambdas) { EXPECT_TRUE(runs_as_on_host<with_lambdas>()); }

unsigned greatest_divisor(unsigned a, unsigned b) { return b == 0 ? a : greatest_divisor(b, a % b); }
unsigned tree(unsigned seed, int depth) {
  return depth == 0 ? scramble(seed) : tree(seed, depth - 1) ^ scramble(tree(seed + depth, depth - 1));
}
unsigned recursions(int i) { return greatest_divisor(i, 360) + tree(i, 3); }
TEST(ControlFlow, RecursionThatOptimisationRemoves) { EXPECT_TRUE(runs_as_on_host<recursions>()); }

/// Everything here but the moment of leaving is the same for all items.
int last_seen(int i, std::span<const int> table, int limit) {
  int round = 0;
  int seen = 0;
  while (true) {
    seen = table[round];
    if (round == i % 11 || round == limit) break;
    ++round;
  }
  const int arm = i % 4 == 0 ? table[limit] : table[limit + 1];
  return seen * 1000 + table[round + 1] + arm;
}

KILN_KERNEL void remember(std::span<int> out, std::span<const int> table, int limit) {
  const int i = kiln::thread_id().x;
  out[i] = last_seen(i, table, limit);
}

TEST(ControlFlow, EachItemKeepsTheValueOfItsOwnPath) {
  const auto table = tabulate(20, [](int k) { return k * k + 1; });
  for (const int size : edge_sizes) {
    for (const int limit : {0, 5, 15}) {
      std::vector<int> out(size);
      kiln::launch<remember>(out, table, limit);
      EXPECT_TRUE(agree(out, tabulate(size, [&](int i) { return last_seen(i, table, limit); })));
    }
  }
}

template <class T>
KILN_KERNEL void divide_where_defined(std::span<T> values, std::span<const T> divisors) {
  const int i = kiln::thread_id().x;
  const T d = divisors[i];
  if (d != 0 && (d != T(-1) || values[i] != std::numeric_limits<T>::min()))
    values[i] = values[i] / d ^ values[i] % d;
}

template <class T>
void check_division() {
  const auto dividend = [](int i) {
    return i % 3 == 0 ? std::numeric_limits<T>::min() : static_cast<T>(scramble(i) * 0x10001ULL);
  };
  const auto divisor = [](int i) {
    return static_cast<T>(i % 2 == 0 ? i % 5 - 2 : static_cast<int>(scramble(i) >> (i % 31)));
  };
  auto values = tabulate(1003, dividend);
  kiln::launch<divide_where_defined<T>>(values, tabulate(1003, divisor));
  EXPECT_TRUE(agree(values, tabulate(1003, [&](int i) -> T {
                      const T v = dividend(i);
                      const T d = divisor(i);
                      return d == 0 || (d == T(-1) && v == std::numeric_limits<T>::min()) ? v : v / d ^ v % d;
                    })));
}

TEST(ControlFlow, IdleItemsDoNotDivide) {
  check_division<std::int32_t>();
  check_division<std::uint32_t>();
  check_division<std::int64_t>();
}

int dot_of_row(int x, int y, std::span<const int> lengths, std::span<const int> starts,
               std::span<const int> data) {
  int total = 0;
  if (lengths[y] == 0) return -1;
  for (int k = 0; k < lengths[y]; ++k) total += data[starts[y] + k] * (x + k) + 100 / lengths[y];
  return total;
}

KILN_KERNEL void ragged_rows(kiln::View<int, 2> out, std::span<const int> lengths,
                             std::span<const int> starts, std::span<const int> data) {
  const auto [x, y, z] = kiln::thread_id();
  out(y, x) = dot_of_row(x, y, lengths, starts, data);
}

TEST(ControlFlow, IdleRowsOfAGangDoNotLoadOrDivide) {
  constexpr int width = 150;
  constexpr int height = 37;
  const auto lengths = tabulate(height, [](int y) { return y % 3 == 1 ? 0 : y % 7 + 1; });
  const auto starts = tabulate(height, [](int y) { return y % 3 == 1 ? 1 << 30 : y; });
  const auto data = tabulate(height + 8, [](int k) { return k % 9; });
  std::vector<int> out(width * height);
  kiln::launch<ragged_rows>(kiln::View<int, 2>(out, height, width), lengths, starts, data);
  EXPECT_TRUE(agree(out, tabulate(width * height, [&](int i) {
                      return dot_of_row(i % width, i / width, lengths, starts, data);
                    })));
}

KILN_KERNEL_WITH(.parallel = false)
void number_in_order(std::span<int> order, std::span<int> counter, int width, int height) {
  const auto [x, y, z] = kiln::thread_id();
  if (x < width && y < height) order[y * width + x] = counter[0]++;
}

TEST(ControlFlow, SerialKernelsRunXFastest) {
  std::vector<int> order(301 * 200);
  std::vector<int> counter(1);
  kiln::launch<number_in_order>(order, counter, 301, 200);
  EXPECT_TRUE(agree(order, counting(301 * 200)));
}

template <int Lanes>
KILN_KERNEL_WITH(.vector_size = Lanes)
void with_lanes(std::span<int> out) {
  const int i = kiln::thread_id().x;
  out[i] = collatz_steps(i);
}

template <int... Lanes>
void check_vector_sizes() {
  const auto check = [](const kiln::KernelRegistrationInfo& info, int lanes) {
    std::vector<int> out(333);
    kiln::launch(info.full_name, out);
    EXPECT_TRUE(agree(out, tabulate(333, collatz_steps))) << lanes;
    EXPECT_EQ(info.vector_size, lanes);
  };
  (check(kiln::info<with_lanes<Lanes>>(), Lanes), ...);
}

TEST(ControlFlow, AnyVectorSize) { check_vector_sizes<1, 2, 8, 32>(); }

}  // namespace
