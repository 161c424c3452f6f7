#include "harness.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

namespace {

/// Elements that touch an inaccessible page at one end.
template <class T>
class Fenced {
 public:
  Fenced(int count, bool fence_is_after) : bytes_((count * sizeof(T) / page_ + 3) * page_) {
    mprotect(base_, page_, PROT_NONE);
    mprotect(base_ + bytes_ - page_, page_, PROT_NONE);
    span = {fence_is_after ? reinterpret_cast<T*>(base_ + bytes_ - page_) - count
                           : reinterpret_cast<T*>(base_ + page_),
            static_cast<std::size_t>(count)};
  }
  Fenced(const Fenced&) = delete;
  Fenced& operator=(const Fenced&) = delete;
  ~Fenced() { munmap(base_, bytes_); }

  std::span<T> span;

 private:
  std::size_t page_ = sysconf(_SC_PAGESIZE);
  std::size_t bytes_;
  char* base_ =
      static_cast<char*>(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
};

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
    auto data = tabulate(size, [](int i) { return i; });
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

int clamped_window(std::span<const int> in, int x, int y, int width, int height, int radius) {
  int total = 0;
  for (int dy = -radius; dy <= radius; ++dy)
    for (int dx = -radius; dx <= radius; ++dx)
      total += (dx + 2 * dy + 7) *
               in[std::clamp(y + dy, 0, height - 1) * width + std::clamp(x + dx, 0, width - 1)];
  return total;
}

int skipping_window(std::span<const int> in, int x, int y, int width, int height, int radius) {
  int total = 0;
  for (int row = y - radius; row <= y + radius; ++row)
    for (int column = x - radius; column <= x + radius; ++column)
      if (row >= 0 && row < height && column >= 0 && column < width) total += in[row * width + column];
  return total;
}

int bordered_stencil(std::span<const int> in, int x, int y, int width, int height, int /*radius*/) {
  const int i = y * width + x;
  if (x == 0 || y == 0 || x == width - 1 || y == height - 1) return in[i];
  return in[i - 1] + 2 * in[i + 1] + 3 * in[i - width] + 4 * in[i + width];
}

int periodic_window(std::span<const int> in, int x, int y, int width, int height, int radius) {
  int total = in[y * width + (x + 1) % width] + 2 * in[(y + 1) % height * width + (x + width - 1) % width];
  for (int dx = -radius; dx <= radius && radius <= width; ++dx)
    total += dx * in[y * width + (x + dx + width) % width];
  return total;
}

int along_own_row(std::span<const int> in, int x, int y, int width, int height, int radius) {
  int total = 0;
  for (int k = 0; k < width - std::abs(radius); ++k) total += in[(x + y) % height * width + k] ^ k;
  return total;
}

template <auto Filter>
KILN_KERNEL void filter(std::span<const int> in, std::span<int> out, int width, int height, int radius) {
  const auto [x, y, z] = kiln::thread_id();
  if (x >= width || y >= height) return;
  out[y * width + x] = Filter(in, x, y, width, height, radius);
}

template <auto Filter>
void check_filter() {
  for (const auto& [width, height] : {std::pair{1, 1}, {2, 9}, {7, 3}, {70, 5}, {133, 21}, {301, 67}}) {
    for (const int radius : {-1, 0, 1, 4}) {
      const Fenced<int> in(width * height, radius != 1);
      std::ranges::generate(in.span, [seed = 0]() mutable { return scramble(++seed) % 1000; });
      std::vector<int> out(in.span.size());
      kiln::launch<filter<Filter>>(in.span, out, width, height, radius);
      const auto wanted = [&, w = width, h = height](int i) {
        return Filter(in.span, i % w, i / w, w, h, radius);
      };
      EXPECT_TRUE(agree(out, tabulate(width * height, wanted)))
          << width << " x " << height << ", radius " << radius;
    }
  }
}

TEST(Memory, WindowsAgreeAtBordersAndInside) {
  check_filter<clamped_window>();
  check_filter<skipping_window>();
  check_filter<bordered_stencil>();
  check_filter<periodic_window>();
  check_filter<along_own_row>();
}

KILN_KERNEL_WITH(.vector_size = 64)
void wide_window(std::span<const double> in, std::span<double> out, int radius, int height, int width) {
  const auto [x, y, z] = kiln::thread_id();
  if (x >= width || y >= height) return;
  double total = 0;
  for (int dy = 0; dy <= radius; ++dy)
    for (int dx = 0; dx <= radius; ++dx) total += in[(y + dy) * (width + radius) + x + dx];
  out[y * width + x] = total;
}

TEST(Memory, AWindowTooWideForTwoRowsStaysInItsBuffer) {
  const Fenced<double> in(54 * 204, true);
  std::ranges::fill(in.span, 1);
  std::vector<double> out(50 * 200);
  kiln::launch<wide_window>(in.span, out, 4, 50, 200);
  EXPECT_TRUE(all_are(out, 25));
}

KILN_KERNEL void multiply(kiln::View<const float, 2> a, kiln::View<const float, 2> b,
                          kiln::View<float, 2> c) {
  const auto [x, y, z] = kiln::thread_id();
  float sum = 0;
  for (int k = 0; k < a.width(); ++k) sum += a(y, k) * b(k, x);
  c(y, x) = sum;
}

TEST(Memory, MatrixProductsAtGangEdges) {
  constexpr int depth = 13;
  for (const int width : {1, 15, 64, 65, 150}) {
    for (const int height : {1, 3, 4, 9, 70}) {
      const auto a = tabulate(height * depth, fraction);
      const auto b = tabulate(depth * width, fraction);
      std::vector<float> c(width * height);
      kiln::launch<multiply>(kiln::View<const float, 2>(a, height, depth),
                             kiln::View<const float, 2>(b, depth, width),
                             kiln::View<float, 2>(c, height, width));
      const auto wanted = [&](int i) {
        float sum = 0;
        for (int k = 0; k < depth; ++k) sum += a[i / width * depth + k] * b[k * width + i % width];
        return sum;
      };
      EXPECT_TRUE(agree(c, tabulate(width * height, wanted), 1e-6));
    }
  }
}

KILN_KERNEL void add_transposed(kiln::View<const int, 2> in, kiln::View<int, 2> turned,
                                kiln::View<int, 2> out) {
  const auto [x, y, z] = kiln::thread_id();
  if (x >= out.width() || y >= out.height()) return;
  out(y, x) = in(x, y);
  turned(x, y) += x;
}

TEST(Memory, AccessesDownColumns) {
  for (const auto& [width, height] : {std::pair{3, 50}, {16, 16}, {301, 67}, {700, 450}}) {
    const auto in = tabulate(width * height, [](int i) { return i; });
    auto turned = in;
    std::vector<int> out(in.size());
    kiln::launch<add_transposed>(kiln::View<const int, 2>(in, width, height),
                                 kiln::View<int, 2>(turned, width, height),
                                 kiln::View<int, 2>(out, height, width));
    EXPECT_TRUE(
        agree(out, tabulate(width * height, [w = width, h = height](int i) { return i % w * h + i / w; })));
    EXPECT_TRUE(agree(turned, tabulate(width * height, [h = height](int i) { return i + i / h; })));
  }
}

KILN_KERNEL void copy_rows(std::span<const int> in, int in_pitch, std::span<int> out, int out_pitch,
                           int width, int height) {
  const auto [x, y, z] = kiln::thread_id();
  if (x < width && y < height) out[y * out_pitch + x] = in[y * in_pitch + x];
}

TEST(Memory, RowsRunAsOneOnlyIfTheyFollowEachOtherInEveryBuffer) {
  constexpr int height = 90;
  for (const auto& [in_pitch, out_pitch, width] :
       {std::array{3, 3, 3}, {4, 3, 3}, {3, 4, 3}, {4, 4, 3}, {0, 70, 70}, {301, 301, 301}}) {
    const auto in = tabulate(height * in_pitch + width, [](int i) { return i + 1; });
    std::vector<int> out(height * out_pitch);
    kiln::launch<copy_rows>(in, in_pitch, out, out_pitch, width, height);
    EXPECT_TRUE(agree(out, tabulate(height * out_pitch, [from = in_pitch, to = out_pitch, w = width](int i) {
                        return i % to < w ? i / to * from + i % to + 1 : 0;
                      })));
  }
}

TEST(Memory, OutputsLargerThanAnyCache) {
  if (!is_on_host() || is_on_reference() || std::getenv("KILN_CHECK") != nullptr)
    GTEST_SKIP() << "only SIMD code treats them apart";
  constexpr int width = 4099;
  constexpr int height = 1601;
  const auto in = tabulate(width * height, [](int i) { return i; });
  std::vector<int> out(in.size() + 3);
  kiln::launch<copy_rows>(in, width, std::span(out).subspan(3), width, width - 1, height);
  EXPECT_TRUE(agree(out, tabulate(width * height + 3,
                                  [](int i) { return i < 3 || (i - 3) % width == width - 1 ? 0 : i - 3; })));
}

}  // namespace
