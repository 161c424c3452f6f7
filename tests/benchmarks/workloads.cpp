// The data, sizes and tolerance of each workload. To add one, write a function here, its kernel in
// kernels.hpp, and its function in each of peers/openmp.cpp, peers/ispc.ispc, peers/opencl.cl and
// peers/cuda.cu.
#include "workloads.hpp"

#include "kernels.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>

namespace bench {
namespace {

constexpr double float_epsilon = std::numeric_limits<float>::epsilon();
constexpr double double_epsilon = std::numeric_limits<double>::epsilon();

int pick(Size size, int small, int large) { return size == Size::small ? small : large; }

/// Uniform from `low` up to, but without, `high`. The same on every run.
template <class Number>
std::vector<Number> random_numbers(unsigned seed, int count, double low = 0, double high = 1) {
  std::mt19937_64 engine(seed);
  std::vector<Number> numbers(count);
  for (Number& number : numbers)
    number = static_cast<Number>(low + (high - low) * 0x1p-53 * static_cast<std::int64_t>(engine() >> 11));
  return numbers;
}

template <class Number>
auto random_input(unsigned seed, int count, double low = 0, double high = 1) {
  return input<Number>(random_numbers<Number>(seed, count, low, high));
}

/// How far two orders of summing may differ, if no partial sum passes `largest`. Each addition is off by at
/// most half an epsilon of that, and such errors add up as a random walk: this is ten standard deviations.
Tolerance reordered_sum(int terms, double largest, double epsilon) {
  return {.absolute = 4 * std::sqrt(terms) * largest * epsilon};
}

Problem saxpy(Size size) { return saxpy_of(pick(size, 100'003, 20'000'003)); }

Problem grey(Size size) {
  const int n = pick(size, 200'003, 36'000'001);
  return problem<kernels::grey>({.function = "grey", .items = {n}, .is_memory_bound = true},
                                input<Rgb>(random_numbers<std::uint8_t>(1, 3 * n, 0, 256)),
                                output<std::uint8_t>(n), scalar(n));
}

Problem jacobi(Size size) {
  const int width = pick(size, 251, 3301), height = pick(size, 199, 2903);
  return problem<kernels::jacobi>({.function = "jacobi",
                                   .items = {width, height},
                                   .tolerance = reordered_sum(4, 1, double_epsilon),
                                   .is_memory_bound = true},
                                  random_input<double>(1, width * height), output<double>(width * height),
                                  scalar(width), scalar(height));
}

std::vector<float> gaussian_window(int radius) {
  std::vector<float> weights;
  for (int y = -radius; y <= radius; ++y)
    for (int x = -radius; x <= radius; ++x)
      weights.push_back(std::exp(-2.0f * (x * x + y * y) / (radius * radius)));
  const float total = std::reduce(weights.begin(), weights.end());
  for (float& weight : weights) weight /= total;
  return weights;
}

Problem blur(Size size) {
  const int width = pick(size, 381, 3503), height = pick(size, 255, 2501), radius = 3;
  const std::vector<float> weights = gaussian_window(radius);
  return problem<kernels::blur>({.function = "blur",
                                 .items = {width, height},
                                 .tolerance = reordered_sum(std::ssize(weights), 1, float_epsilon),
                                 .multiply_adds = 1.0 * width * height * weights.size()},
                                random_input<float>(1, width * height), input<float>(weights),
                                output<float>(width * height), scalar(radius), scalar(width), scalar(height));
}

Problem mandelbrot(Size size) {
  const int width = pick(size, 251, 1531), height = pick(size, 199, 1277), limit = 256;
  // Orbits at the edge of the set are chaotic, so whether a compiler fuses changes a few counts.
  return problem<kernels::mandelbrot>(
      {.function = "mandelbrot", .items = {width, height}, .tolerance = {.outliers = 0.004}},
      output<int>(width * height), scalar(limit), scalar(width), scalar(height));
}

Problem black_scholes(Size size) {
  const int n = pick(size, 50'021, 8'000'009), highest_price = 100;
  // The result is the difference of two prices, each through three functions that may be 4 ULP off.
  return problem<kernels::black_scholes>(
      {.function = "black_scholes", .items = {n}, .tolerance = {2 * 3 * 4 * highest_price * float_epsilon}},
      random_input<float>(1, n, 5, highest_price), random_input<float>(2, n, 5, highest_price),
      random_input<float>(3, n, 0.25, 10), output<float>(n), scalar(0.02f), scalar(0.3f), scalar(n));
}

template <auto Kernel>
Problem product_of_matrices(const std::string& function, Size size) {
  const int n = pick(size, 191, 1003);
  return problem<Kernel>({.function = function,
                          .items = {n, n},
                          .tolerance = reordered_sum(n, 2 * std::sqrt(n), float_epsilon),
                          .multiply_adds = std::pow(n, 3)},
                         random_input<float>(1, n * n, -1, 1), random_input<float>(2, n * n, -1, 1),
                         output<float>(n * n), scalar(n));
}

Problem matmul(Size size) { return product_of_matrices<kernels::matmul>("matmul", size); }

Problem tiled_matmul(Size size) { return product_of_matrices<kernels::tiled_matmul>("tiled_matmul", size); }

Problem nbody(Size size) {
  const int n = pick(size, 1021, 8191);
  // In the unit cube, a body pulls with less than 2 on average.
  return problem<kernels::nbody>(
      {.function = "nbody", .items = {n}, .tolerance = reordered_sum(n, 2 * n, float_epsilon)},
      input<Body>(random_numbers<float>(1, 4 * n)), output<Vector3, float>(n), scalar(n));
}

template <auto Kernel>
Problem dot_product(Size size) {
  const int n = pick(size, 50'021, 10'000'019);
  return problem<Kernel>({.function = "dot_product",
                          .items = {n},
                          .tolerance = reordered_sum(n, n, double_epsilon),
                          .is_memory_bound = true},
                         random_input<double>(1, n), random_input<double>(2, n), updated(std::vector{0.0}),
                         scalar(n));
}

Problem histogram(Size size) {
  const int n = pick(size, 500'009, 100'000'007);
  return problem<kernels::histogram>({.function = "histogram", .items = {n}},
                                     random_input<std::uint8_t>(1, n, 0, bin_count),
                                     updated(std::vector<std::uint32_t>(bin_count)), scalar(n));
}

Problem transpose(Size size) {
  const int width = pick(size, 381, 4507), height = pick(size, 251, 3701);
  return problem<kernels::transpose>(
      {.function = "transpose", .items = {width, height}, .is_memory_bound = true},
      random_input<float>(1, width * height), output<float>(width * height), scalar(width), scalar(height));
}

/// Rows of 1 to 31 entries, each in a random column within a band around the diagonal.
Problem spmv(Size size) {
  const int n = pick(size, 4001, 700'001), longest_row = 31, band = 4000;
  std::vector<int> starts = random_numbers<int>(1, n + 1, 1, longest_row + 1);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
  std::vector<int> columns = random_numbers<int>(2, starts.back(), 0, band);
  for (int row = 0; row < n; ++row) {
    const std::span own(columns.begin() + starts[row], columns.begin() + starts[row + 1]);
    for (int& column : own) column += std::clamp(row - band / 2, 0, n - band);
    std::ranges::sort(own);
  }
  return problem<kernels::spmv>({.function = "spmv",
                                 .items = {n},
                                 .tolerance = reordered_sum(longest_row, longest_row, double_epsilon),
                                 .is_memory_bound = true},
                                input<int>(starts), input<int>(columns),
                                random_input<double>(3, starts.back()), random_input<double>(4, n),
                                output<double>(n), scalar(n));
}

template <auto Kernel>
Problem scan(Size size) {
  const int n = pick(size, 100'003, 16'000'057);
  return problem<Kernel>({.function = "scan", .items = {n}, .is_memory_bound = true},
                         random_input<int>(1, n, 0, 1000), output<int>(n), scalar(n));
}

Problem monte_carlo(Size size) {
  const int n = pick(size, 4001, 250'007), draws = 64;
  // About one point in ten million is so near the circle that fusing decides it.
  return problem<kernels::monte_carlo>(
      {.function = "monte_carlo", .items = {n}, .tolerance = {.outliers = 2 * draws * float_epsilon}},
      output<int>(n), scalar(std::uint32_t{2024}), scalar(draws), scalar(n));
}

Problem rotation(Size size) {
  const int width = pick(size, 381, 4099), height = pick(size, 255, 3001);
  const float angle = 0.3f;
  // Each coordinate may be an ULP of the width off, and neighbouring pixels differ by up to 1.
  return problem<kernels::rotation>(
      {.function = "rotation", .items = {width, height}, .tolerance = {2 * width * float_epsilon}},
      random_input<float>(1, width * height), output<float>(width * height), scalar(std::cos(angle)),
      scalar(std::sin(angle)), scalar(width), scalar(height));
}

}  // namespace

Problem saxpy_of(int count) {
  // Fusing moves a result, which is below 4, by an ULP at most.
  return problem<kernels::saxpy>(
      {.function = "saxpy", .items = {count}, .tolerance = {4 * float_epsilon}, .is_memory_bound = true},
      scalar(2.5f), random_input<float>(1, count), updated(random_numbers<float>(2, count)), scalar(count));
}

std::vector<Workload> workloads() {
  return {{"saxpy", saxpy},
          {"grey", grey},
          {"jacobi-double", jacobi},
          {"blur", blur},
          {"mandelbrot", mandelbrot},
          {"black-scholes", black_scholes},
          {"matmul-naive", matmul},
          {"matmul-tiled", tiled_matmul},
          {"nbody", nbody},
          {"dot-atomic-double", dot_product<kernels::dot_by_atomic>},
          {"dot-sum-double", dot_product<kernels::dot_by_sum>},
          {"histogram", histogram},
          {"transpose", transpose},
          {"spmv-double", spmv},
          {"scan-group-sum", scan<kernels::scan_by_group_sum>},
          {"scan-barriers", scan<kernels::scan_by_barriers>},
          {"monte-carlo", monte_carlo},
          {"rotation", rotation}};
}

}  // namespace bench
