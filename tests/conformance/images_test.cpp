// Launches over rows: windows, products and transposes.
#include "fenced.hpp"
#include "harness.hpp"

#include <algorithm>

namespace {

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

TEST(Images, WindowsAgreeAtBordersAndInside) {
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

TEST(Images, AWindowTooWideForTwoRowsStaysInItsBuffer) {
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

TEST(Images, MatrixProductsAtGangEdges) {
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

TEST(Images, AccessesDownColumns) {
  for (const auto& [width, height] : {std::pair{3, 50}, {16, 16}, {301, 67}, {700, 450}}) {
    const auto in = counting(width * height);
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

TEST(Images, RowsRunAsOneOnlyIfTheyFollowEachOtherInEveryBuffer) {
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

TEST(Images, OutputsLargerThanAnyCache) {
  if (!is_on_host() || is_on_reference() || std::getenv("KILN_CHECK") != nullptr)
    GTEST_SKIP() << "only SIMD code treats them apart";
  constexpr int width = 4099;
  constexpr int height = 1601;
  const auto in = counting(width * height);
  std::vector<int> out(in.size() + 3);
  kiln::launch<copy_rows>(in, width, std::span(out).subspan(3), width, width - 1, height);
  EXPECT_TRUE(agree(out, tabulate(width * height + 3,
                                  [](int i) { return i < 3 || (i - 3) % width == width - 1 ? 0 : i - 3; })));
}

KILN_KERNEL void transpose(std::span<const int> in, std::span<int> out, int width, int height) {
  const auto [x, y, z] = kiln::thread_id();
  if (x < width && y < height) out[x * height + y] = in[y * width + x];
}

TEST(Images, TheLastGangsOfATransposeStayInItsBuffers) {
  for (const auto& [width, height] : {std::pair{15, 40}, {17, 17}, {45, 18}, {35, 31}, {381, 251}}) {
    const Fenced<int> in(width * height, true), out(width * height, width % 2 == height % 2);
    kiln::copy(counting(width * height), in.span);
    kiln::launch<transpose>(in.span, out.span, width, height);
    EXPECT_TRUE(
        agree(std::vector(out.span.begin(), out.span.end()),
              tabulate(width * height, [w = width, h = height](int i) { return i % h * w + i / h; })));
  }
}

KILN_KERNEL_WITH(.vector_size = 2)
void bump(kiln::View<std::uint8_t, 2> bytes) {
  const auto [x, y, z] = kiln::thread_id();
  ++bytes(y, x);
}

TEST(Images, ARowShorterThanACacheLineIsNotAligned) {
  for (int start = 0; start < 64; start += 7) {
    std::vector<std::uint8_t> memory(200);
    kiln::launch<bump>(kiln::View<std::uint8_t, 2>(std::span(memory).subspan(start), 1, 40));
    EXPECT_TRUE(
        agree(memory, tabulate(200, [&](int i) { return std::uint8_t{i >= start && i < start + 40}; })));
  }
}

}  // namespace
