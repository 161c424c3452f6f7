// Items of a two-dimensional kernel loop for different times, and still run in SIMD lanes. The same
// launch works on every device.
#include <kiln/kiln.hpp>

#include "image.hpp"
#include "sample.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>

namespace {

constexpr int most_steps = 400;

KILN_KERNEL void escape_times(kiln::View<int, 2> steps, std::complex<float> corner, float pixel_size) {
  const auto [x, y, z] = kiln::thread_id();
  const float real = corner.real() + static_cast<float>(x) * pixel_size;
  const float imaginary = corner.imag() + static_cast<float>(y) * pixel_size;
  float a = 0;
  float b = 0;
  int step = 0;
  for (; step < most_steps && a * a + b * b <= 4; ++step) {
    const float next = a * a - b * b + real;
    b = 2 * a * b + imaginary;
    a = next;
  }
  steps(y, x) = step;
}

KILN_KERNEL void colour(std::span<const int> steps, std::span<Pixel> pixels) {
  const int i = kiln::thread_id().x;
  const float heat = steps[i] == most_steps ? 0 : std::sqrt(static_cast<float>(steps[i]) / 100);
  const auto channel = [&](float power) {
    return static_cast<std::uint8_t>(255 * std::pow(std::min(heat, 1.0F), power));
  };
  pixels[i] = {channel(0.9F), channel(2), channel(4)};
}

bool lesson(const Arguments& arguments) {
  Image image(1500, 1100);
  const float pixel_size = 3.2F / static_cast<float>(image.width);
  std::vector<int> steps(image.pixels.size());
  bool is_right = true;
  for (const kiln::Device& device : kiln::devices()) {
    const auto render = [&] {
      device.launch<escape_times>(kiln::View<int, 2>(steps, image.height, image.width),
                                  std::complex(-2.25F, -1.173F), pixel_size);
    };
    render();  // The first launch starts the threads, or compiles for the GPU.
    std::ranges::fill(steps, 0);
    const auto start = std::chrono::steady_clock::now();
    render();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    const double area = static_cast<double>(std::ranges::count(steps, most_steps)) * pixel_size * pixel_size;
    std::printf("%-28s %8.1f ms   area %.4f\n", device.name().c_str(), time.count(), area);
    // The set's area is about 1.507. Points that are slow to escape add a little.
    is_right &= area > 1.50 && area < 1.54;
  }
  kiln::launch<colour>(steps, image.pixels);
  write_png(arguments.empty() ? "mandelbrot.png" : arguments[0], image);
  return is_right;
}

}  // namespace

int main(int argc, char** argv) { return run_sample(argc, argv, lesson, "[mandelbrot.png]"); }
