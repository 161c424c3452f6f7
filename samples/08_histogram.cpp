// Counts how bright a picture's pixels are. Each group counts in shared memory of its own, and then adds
// its counts to the total, so few atomics meet. Barriers keep the three steps apart.
#include <kiln/kiln.hpp>

#include "image.hpp"
#include "sample.hpp"

#include <array>
#include <random>

namespace {

constexpr int levels = 256;
constexpr int pixels_per_item = 64;

int brightness(Pixel pixel) { return (54 * pixel.red + 183 * pixel.green + 19 * pixel.blue) / 256; }

KILN_KERNEL_WITH(.group = {levels})
void count_levels(std::span<const Pixel> pixels, std::span<int> totals) {
  auto& counts = kiln::shared<std::array<int, levels>>();
  const int level = kiln::local_id().x;
  counts[level] = 0;  // Shared memory starts out unwritten.
  kiln::barrier();
  for (int i = kiln::thread_id().x; i < std::ssize(pixels); i += kiln::extent().x)
    kiln::atomic_add(counts[brightness(pixels[i])], 1);
  kiln::barrier();
  kiln::atomic_add(totals[level], counts[level]);
}

KILN_KERNEL void draw_bars(std::span<const int> totals, int tallest, kiln::View<Pixel, 2> chart) {
  const auto [x, y, z] = kiln::thread_id();
  const auto total = static_cast<float>(totals[x * levels / chart.width()]);
  const bool is_bar = total * static_cast<float>(chart.height()) >=
                      static_cast<float>(chart.height() - y) * static_cast<float>(tallest);
  chart(y, x) = is_bar ? Pixel{220, 100, 20} : Pixel{250, 248, 240};
}

Image noise() {
  Image image(1001, 700);
  std::minstd_rand engine(1);
  const auto any = [&] { return static_cast<std::uint8_t>(engine() >> 8); };
  for (Pixel& pixel : image.pixels) pixel = {any(), any(), any()};
  return image;
}

bool lesson(const Arguments& arguments) {
  const Image image = arguments.empty() ? noise() : read_image(arguments[0]);
  std::vector<int> totals(levels);
  // An item takes many pixels, so no guard gives the extent. Kiln rounds this one up to whole groups.
  kiln::launch<count_levels>(kiln::Extent{image.pixels.size() / pixels_per_item + 1}, image.pixels, totals);

  Image chart(3 * levels, 300);
  kiln::launch<draw_bars>(totals, std::ranges::max(totals),
                          kiln::View<Pixel, 2>(chart.pixels, chart.height, chart.width));
  write_png(arguments.size() > 1 ? arguments[1] : "histogram.png", chart);

  std::vector<int> expected(levels);
  for (const Pixel pixel : image.pixels) ++expected[brightness(pixel)];
  return totals == expected;
}

}  // namespace

int main(int argc, char** argv) {
  return run_sample(argc, argv, lesson, "[picture.png or .jpg] [histogram.png]");
}
