#include "fenced.hpp"
#include "harness.hpp"

#include <algorithm>
#include <numeric>

namespace {

template <class T, int Stride>
KILN_KERNEL void copy_strided(std::span<const T> in, std::span<T> out, int count) {
  const int i = kiln::thread_id().x;
  if (i >= count) return;
  const int place = Stride > 0 ? i * Stride : (count - 1 - i) * -Stride;
  out[place] = in[place] + 1;
}

template <class T, int Stride>
void check_stride() {
  for (const int count : edge_sizes) {
    for (const bool fence_is_after : {false, true}) {
      const int size = (count - 1) * std::abs(Stride) + 1;
      const Fenced<T> in(size, fence_is_after);
      const Fenced<T> out(size, fence_is_after);
      std::iota(in.span.begin(), in.span.end(), T{});
      std::ranges::fill(out.span, T{9});
      kiln::launch<copy_strided<T, Stride>>(kiln::Extent{count + 40}, in.span, out.span, count);
      EXPECT_TRUE(agree(std::vector(out.span.begin(), out.span.end()),
                        tabulate(size, [&](int i) -> T { return i % Stride == 0 ? in.span[i] + 1 : 9; })))
          << "stride " << Stride;
    }
  }
}

TEST(Memory, AccessesStayWithinTheirElements) {
  check_stride<std::uint8_t, 1>();
  check_stride<std::uint8_t, 3>();
  check_stride<std::uint16_t, -1>();
  check_stride<float, 1>();
  check_stride<float, 5>();
  check_stride<std::uint32_t, -2>();
  check_stride<double, 2>();
  check_stride<std::uint64_t, 19>();
}

struct Record {
  float mass;
  std::int32_t count;
  bool is_odd;
  std::uint8_t untouched;
  std::int16_t small;
  std::array<std::uint8_t, 3> colour;
  friend bool operator==(const Record&, const Record&) = default;
};

Record fresh_record(int i) {
  return {fraction(i), i, false, 0xA5, static_cast<std::int16_t>(-i), {1, 2, static_cast<std::uint8_t>(i)}};
}

void update(Record& record) {
  record.mass *= 2;
  record.is_odd = record.count % 2 != 0;
  record.count += record.small * 3;
  if (record.is_odd) record.colour = {record.colour[2], record.colour[0], record.colour[1]};
}

KILN_KERNEL void update_records(std::span<Record> records) { update(records[kiln::thread_id().x]); }

TEST(Memory, ArraysOfStructs) {
  for (const int size : edge_sizes) {
    auto records = tabulate(size, fresh_record);
    auto wanted = records;
    std::ranges::for_each(wanted, update);
    kiln::launch<update_records>(records);
    EXPECT_TRUE(agree(records, wanted));
  }
}

KILN_KERNEL void permute(std::span<const int> from, std::span<const int> to, std::span<const double> in,
                         std::span<double> out) {
  const int i = kiln::thread_id().x;
  if (i < std::ssize(from) && from[i] >= 0) out[to[i]] = in[from[i]];
}

TEST(Memory, GathersAndScatters) {
  constexpr int size = 1009;
  const auto from = tabulate(size, [](int i) { return i % 5 == 0 ? -(1 << 30) : i * 7 % size; });
  const auto to = tabulate(size, [](int i) { return i * 11 % size; });
  const auto in = tabulate(size, [](int i) { return i + 0.5; });
  std::vector<double> out(size, -1);
  auto wanted = out;
  for (int i = 0; i < size; ++i)
    if (from[i] >= 0) wanted[to[i]] = in[from[i]];
  kiln::launch<permute>(from, to, in, out);
  EXPECT_TRUE(agree(out, wanted));
}

KILN_KERNEL void steps_at(std::span<const int> table, std::span<int> places) {
  int& place = places[kiln::thread_id().x];
  const int upper = table[place + 1L];
  place = upper - table[place];
}

TEST(Memory, GatheredNeighboursInFallingOrder) {
  auto places = tabulate(131, [](int i) { return i * 7 % 50; });
  kiln::launch<steps_at>(tabulate(51, [](int i) { return i * i; }), places);
  EXPECT_TRUE(agree(places, tabulate(131, [](int i) { return i * 7 % 50 * 2 + 1; })));
}

KILN_KERNEL void swap_if_greater(std::span<int> a, std::span<int> b) {
  const int i = kiln::thread_id().x;
  if (a[i] > b[i]) std::swap(a[i], b[i]);
}

TEST(Memory, ConditionalSwap) {
  const auto value = [](int i) { return static_cast<int>(scramble(i) % 100); };
  auto a = tabulate(1001, value);
  auto b = tabulate(1001, [&](int i) { return value(i + 5000); });
  kiln::launch<swap_if_greater>(a, b);
  EXPECT_TRUE(agree(a, tabulate(1001, [&](int i) { return std::min(value(i), value(i + 5000)); })));
  EXPECT_TRUE(agree(b, tabulate(1001, [&](int i) { return std::max(value(i), value(i + 5000)); })));
}

KILN_KERNEL void accumulate_into(std::span<int> total, std::span<const int> in, int rounds) {
  const int i = kiln::thread_id().x;
  for (int round = 0; round < rounds; ++round) total[i] += in[i];
}

KILN_KERNEL void add_one(std::span<const int> in, std::span<int> out) {
  const int i = kiln::thread_id().x;
  out[i] = in[i] + 1;
}

TEST(Memory, AnUpdateInPlaceHappensOnce) {
  for (const int size : edge_sizes) {
    std::vector<int> data(size + 1);
    kiln::launch<add_one>(std::span(data).subspan(1), std::span(data).subspan(1));
    EXPECT_TRUE(agree(data, tabulate(size + 1, [](int i) { return i == 0 ? 0 : 1; })));
  }
}

TEST(Memory, OverlappingArgumentsAreOneMemory) {
  for (const int size : edge_sizes) {
    auto data = counting(size);
    kiln::launch<accumulate_into>(data, data, 3);
    EXPECT_TRUE(agree(data, tabulate(size, [](int i) { return 8 * i; })));
  }
}

KILN_KERNEL void wrapped_index(std::span<const int> table, std::span<int> out, unsigned shift) {
  const unsigned i = kiln::thread_id<unsigned>().x;
  if (i < out.size())
    out[i] = table[static_cast<std::uint8_t>(i + 200)] + (i + shift < 256 ? table[i + shift] : -1);
}

TEST(Memory, IndicesThatWrapWithinAGang) {
  const auto table = tabulate(256, [](int k) { return k * 3; });
  std::vector<int> out(700);
  kiln::launch<wrapped_index>(table, out, -37U);
  EXPECT_TRUE(agree(out, tabulate(700, [&](int i) {
                      return table[(i + 200) % 256] + (i >= 37 && i < 293 ? table[i - 37] : -1);
                    })));
}

int most_common_digit(int i) {
  std::array<std::uint8_t, 10> counts{};
  for (auto n = scramble(i); n != 0; n /= 10) ++counts[n % 10];
  return static_cast<int>(std::max_element(counts.begin(), counts.end()) - counts.begin());
}

struct Mixed {
  double weight;
  std::int16_t tag;
  char letter;
};

double mixed_stack(int i) {
  std::array<Mixed, 12> stack;
  int depth = 0;
  for (int k = 0; k < 12; ++k)
    if (scramble(i + k) % 3 != 0)
      stack[depth++] = {i + k * 0.5, static_cast<std::int16_t>(k), static_cast<char>('a' + k)};
  double total = 0;
  while (depth-- > 0) total = total * 2 + (stack[depth].weight + stack[depth].tag + stack[depth].letter);
  return total;
}

int ping_pong(int i) {
  std::array<int, 7> first{};
  std::array<int, 7> second{};
  int* from = first.data();
  int* to = second.data();
  from[i % 7] = i;
  for (int round = 0; round < i % 5; ++round, std::swap(from, to))
    for (int k = 0; k < 7; ++k) to[k] = from[(k + round) % 7] + k;
  return from[i % 3];
}

TEST(Memory, PrivateArrays) {
  EXPECT_TRUE(runs_as_on_host<most_common_digit>());
  EXPECT_TRUE(runs_as_on_host<mixed_stack>());
  EXPECT_TRUE(runs_as_on_host<ping_pong>());
}

KILN_KERNEL void large_private_array(std::span<int> out) {
  constexpr int size = 100'000;
  const int i = kiln::thread_id().x;
  std::array<int, size> cells;
  for (int k = 0; k < size; ++k) cells[k] = k ^ i;
  out[i] = cells[scramble(i) % size];
}

TEST(Memory, LargePrivateArraysDoNotOverflowAStack) {
  std::vector<int> out(70);
  kiln::launch<large_private_array>(out);
  EXPECT_TRUE(agree(out, tabulate(70, [](int i) { return static_cast<int>(scramble(i) % 100'000) ^ i; })));
}

constexpr auto squares = [] {
  std::array<std::uint16_t, 50> table{};
  for (int k = 0; k < 50; ++k) table[k] = k * k;
  return table;
}();
int from_tables(int i) { return squares[i % 50] + "constant text"[i % 13]; }
TEST(Memory, ConstantTables) { EXPECT_TRUE(runs_as_on_host<from_tables>()); }

KILN_KERNEL void stride_through(std::span<int> values, std::span<int> totals) {
  int total = 0;
  for (int i = kiln::thread_id().x; i < std::ssize(values); i += kiln::extent().x) total += values[i]++;
  kiln::atomic_add(totals[totals.size() - 1], total);
}

TEST(Memory, AGridStrideLoopVisitsEachElementOnce) {
  for (const int size : {1, 127, 1000, 5001}) {
    for (const int items : {1, 100, 256, 777}) {
      const Fenced<int> values(size, true);
      kiln::copy(counting(size), values.span);
      // Only the smaller is worth a copy for each box.
      std::vector<int> totals(items % 2 == 0 ? 1 : 10'000);
      kiln::launch<stride_through>(kiln::Extent{items}, values.span, totals);
      EXPECT_EQ(totals.back(), size * (size - 1) / 2);
      EXPECT_TRUE(agree(std::vector(values.span.begin(), values.span.end()),
                        tabulate(size, [](int i) { return i + 1; })));
    }
  }
}

KILN_KERNEL void walk_until_limit(std::span<const int> in, std::span<int> out, unsigned start) {
  const int i = kiln::thread_id().x;
  int total = 0;
  unsigned place = start + i;
  do {
    total += in[i] + static_cast<int>(place % 8);
    place += 64;
  } while (place < 200);
  out[i] = total;
}

TEST(Memory, ALoopCounterMayWrapWithinAGang) {
  for (const unsigned start : {0U, -70U, -130U, -200U}) {
    const std::vector<int> in(512, 10);
    std::vector<int> out(512), wanted(512);
    kiln::launch<walk_until_limit>(in, out, start);
    kiln::Device::reference().launch<walk_until_limit>(in, wanted, start);
    EXPECT_TRUE(agree(out, wanted)) << start;
  }
}

}  // namespace
