// The arithmetic of single items, which Kiln's kernels, the OpenMP loops and the CUDA kernels all call.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define BENCH_FORMULA __device__ inline
#else
#define BENCH_FORMULA inline
#endif

namespace bench {

constexpr int tile_side = 16;
constexpr int scan_length = 256;
constexpr int bin_count = 256;

struct Rgb {
  std::uint8_t red, green, blue;
};

struct Vector3 {
  float x, y, z;
};

struct Body {
  float x, y, z, mass;
};

BENCH_FORMULA std::uint8_t grey_of(const Rgb& pixel) {
  return (77 * pixel.red + 150 * pixel.green + 29 * pixel.blue) >> 8;
}

/// How many steps the point under a pixel takes to escape from the Mandelbrot set.
BENCH_FORMULA int escape_time(int x, int y, int width, int height, int limit) {
  const float real = -2.0f + x * (3.0f / width), imaginary = -1.25f + y * (2.5f / height);
  float a = 0, b = 0;
  int steps = 0;
  for (; steps < limit && a * a + b * b <= 4; ++steps) {
    const float next = a * a - b * b + real;
    b = 2 * a * b + imaginary;
    a = next;
  }
  return steps;
}

/// The normal distribution function, by formula 26.2.17 of Abramowitz and Stegun.
BENCH_FORMULA float normal_cdf(float x) {
  const float t = 1 / (1 + 0.2316419f * std::abs(x));
  const float series =
      t * (0.31938153f + t * (-0.35656378f + t * (1.7814779f + t * (-1.8212560f + t * 1.3302744f))));
  const float tail = 0.39894228f * std::exp(-0.5f * x * x) * series;
  return x > 0 ? 1 - tail : tail;
}

BENCH_FORMULA float call_price(float spot, float strike, float years, float rate, float volatility) {
  const float spread = volatility * std::sqrt(years);
  const float d = (std::log(spot / strike) + (rate + 0.5f * volatility * volatility) * years) / spread;
  return spot * normal_cdf(d) - strike * std::exp(-rate * years) * normal_cdf(d - spread);
}

/// The acceleration that `other` gives `body`, softened so that a body may meet itself.
BENCH_FORMULA Vector3 pull(const Body& body, const Body& other) {
  const float x = other.x - body.x, y = other.y - body.y, z = other.z - body.z;
  const float square = x * x + y * y + z * z + 0.01f;
  const float scale = other.mass / (square * std::sqrt(square));
  return {x * scale, y * scale, z * scale};
}

/// Whether two random words make a point inside the unit circle.
BENCH_FORMULA int is_hit(std::uint32_t first, std::uint32_t second) {
  const float x = static_cast<int>(first >> 8) * 0x1p-24f, y = static_cast<int>(second >> 8) * 0x1p-24f;
  return x * x + y * y < 1 ? 1 : 0;
}

/// How many of the two points that Philox4x32-10 makes of the counter {item, draw, 0, 0} are hits.
BENCH_FORMULA int philox_hits(std::uint32_t item, std::uint32_t draw, std::uint32_t seed) {
  std::uint32_t a = item, b = draw, c = 0, d = 0;
  for (std::uint32_t round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * a, second = std::uint64_t{0xCD9E8D57} * c;
    a = static_cast<std::uint32_t>(second >> 32) ^ b ^ (seed + round * 0x9E3779B9);
    b = static_cast<std::uint32_t>(second);
    c = static_cast<std::uint32_t>(first >> 32) ^ d ^ (round * 0xBB67AE85);
    d = static_cast<std::uint32_t>(first);
  }
  return is_hit(a, b) + is_hit(c, d);
}

/// One pixel of an image turned about its centre: bilinear, with clamped edges.
BENCH_FORMULA float rotated_pixel(const float* image, int x, int y, int width, int height, float cosine,
                                  float sine) {
  const float dx = x - 0.5f * width, dy = y - 0.5f * height;
  const float u = std::min(std::max(cosine * dx - sine * dy + 0.5f * width, 0.0f), width - 1.0f);
  const float v = std::min(std::max(sine * dx + cosine * dy + 0.5f * height, 0.0f), height - 1.0f);
  const int left = std::min(static_cast<int>(u), width - 2), top = std::min(static_cast<int>(v), height - 2);
  const int at = top * width + left;
  const float upper = image[at] + (u - left) * (image[at + 1] - image[at]);
  const float lower = image[at + width] + (u - left) * (image[at + width + 1] - image[at + width]);
  return upper + (v - top) * (lower - upper);
}

}  // namespace bench
