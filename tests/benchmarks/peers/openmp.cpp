// The workloads in OpenMP. `name_2` is another reasonable way to write `name`; the faster one competes.
// Built without OpenMP and vectorisation, these loops are the scalar code that checks every result.
#include "../formulas.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

using namespace bench;

extern "C" {

// The C library shows GCC its vector math only under -ffast-math. Clang has -fveclib instead.
#if defined(_OPENMP) && !defined(__clang__) && defined(__x86_64__)
[[gnu::simd("notinbranch")]] float expf(float) noexcept;
[[gnu::simd("notinbranch")]] float logf(float) noexcept;
#endif

void saxpy(float a, const float* x, float* y, int n) {
#pragma omp parallel for simd schedule(simd : static)
  for (int i = 0; i < n; ++i) y[i] += a * x[i];
}

void grey(const Rgb* in, std::uint8_t* out, int n) {
#pragma omp parallel for simd firstprivate(in, out)
  for (int i = 0; i < n; ++i) out[i] = grey_of(in[i]);
}

void jacobi(const double* in, double* out, int width, int height) {
#pragma omp parallel for
  for (int y = 0; y < height; ++y) {
    const double* row = in + y * width;
    const bool is_edge_row = y == 0 || y == height - 1;
#pragma omp simd
    for (int x = 0; x < width; ++x) {
      const bool is_border = is_edge_row || x == 0 || x == width - 1;
      out[y * width + x] =
          is_border ? row[x] : 0.25 * (row[x - 1] + row[x + 1] + row[x - width] + row[x + width]);
    }
  }
}

// Neither compiler vectorises an outer loop here, so the loop over pixels goes innermost, as in matmul.
void blur(const float* in, const float* weights, float* out, int radius, int width, int height) {
#pragma omp parallel for
  for (int y = 0; y < height; ++y) {
    float* sums = out + y * width;
    std::fill_n(sums, width, 0.0f);
    const float* next_weight = weights;
    for (int dy = -radius; dy <= radius; ++dy) {
      const float* row = in + std::clamp(y + dy, 0, height - 1) * width;
      for (int dx = -radius; dx <= radius; ++dx) {
        const float weight = *next_weight++;
        const int last = width - 1;
#pragma omp simd
        for (int x = 0; x < width; ++x) {
          const int column = x + dx < 0 ? 0 : x + dx;
          sums[x] += weight * row[column < last ? column : last];
        }
      }
    }
  }
}

void mandelbrot(int* out, int limit, int width, int height) {
#pragma omp parallel for schedule(dynamic)
  for (int y = 0; y < height; ++y) {
#pragma omp simd
    for (int x = 0; x < width; ++x) out[y * width + x] = escape_time(x, y, width, height, limit);
  }
}

void black_scholes(const float* spot, const float* strike, const float* years, float* call, float rate,
                   float volatility, int n) {
#pragma omp parallel for simd firstprivate(spot, strike, years, call, rate, volatility)
  for (int i = 0; i < n; ++i) call[i] = call_price(spot[i], strike[i], years[i], rate, volatility);
}

void matmul(const float* a, const float* b, float* c, int n) {
#pragma omp parallel for
  for (int y = 0; y < n; ++y) {
    std::fill_n(c + y * n, n, 0.0f);
    for (int k = 0; k < n; ++k) {
      const float factor = a[y * n + k];
#pragma omp simd
      for (int x = 0; x < n; ++x) c[y * n + x] += factor * b[k * n + x];
    }
  }
}

using Tile = float[tile_side][tile_side];

static inline void load_tile(Tile& tile, const float* matrix, int top, int left, int n) {
  for (int y = 0; y < tile_side; ++y) {
#pragma omp simd
    for (int x = 0; x < tile_side; ++x)
      tile[y][x] = top + y < n && left + x < n ? matrix[(top + y) * n + left + x] : 0;
  }
}

void tiled_matmul(const float* a, const float* b, float* c, int n) {
#pragma omp parallel for collapse(2)
  for (int top = 0; top < n; top += tile_side) {
    for (int left = 0; left < n; left += tile_side) {
      alignas(64) Tile a_tile, b_tile, sums = {};
      for (int start = 0; start < n; start += tile_side) {
        load_tile(a_tile, a, top, start, n);
        load_tile(b_tile, b, start, left, n);
        for (int y = 0; y < tile_side; ++y) {
#pragma omp simd
          for (int x = 0; x < tile_side; ++x)
            for (int k = 0; k < tile_side; ++k) sums[y][x] += a_tile[y][k] * b_tile[k][x];
        }
      }
      for (int y = 0; y < std::min(tile_side, n - top); ++y)
        std::copy_n(sums[y], std::min(tile_side, n - left), c + (top + y) * n + left);
    }
  }
}

void nbody(const Body* bodies, Vector3* accelerations, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    const Body body = bodies[i];
    float x = 0, y = 0, z = 0;
#pragma omp simd reduction(+ : x, y, z)
    for (int j = 0; j < n; ++j) {
      const Vector3 part = pull(body, bodies[j]);
      x += part.x;
      y += part.y;
      z += part.z;
    }
    accelerations[i] = {x, y, z};
  }
}

void dot_product(const double* x, const double* y, double* result, int n) {
  double sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
  for (int i = 0; i < n; ++i) sum += x[i] * y[i];
  *result += sum;
}

void histogram(const std::uint8_t* values, std::uint32_t* bins, int n) {
#pragma omp parallel for reduction(+ : bins[ : bin_count])
  for (int i = 0; i < n; ++i) ++bins[values[i]];
}

void transpose(const float* in, float* out, int width, int height) {
#pragma omp parallel for
  for (int y = 0; y < height; ++y) {
#pragma omp simd
    for (int x = 0; x < width; ++x) out[x * height + y] = in[y * width + x];
  }
}

void transpose_2(const float* in, float* out, int width, int height) {
#pragma omp parallel for
  for (int x = 0; x < width; ++x) {
#pragma omp simd
    for (int y = 0; y < height; ++y) out[x * height + y] = in[y * width + x];
  }
}

void spmv(const int* starts, const int* columns, const double* values, const double* x, double* y, int n) {
#pragma omp parallel for
  for (int row = 0; row < n; ++row) {
    double sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
    y[row] = sum;
  }
}

void spmv_2(const int* starts, const int* columns, const double* values, const double* x, double* y, int n) {
#pragma omp parallel for
  for (int row = 0; row < n; ++row) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
    y[row] = sum;
  }
}

void scan(const int* in, int* out, int n) {
#pragma omp parallel for
  for (int start = 0; start < n; start += scan_length)
    std::exclusive_scan(in + start, in + std::min(start + scan_length, n), out + start, 0);
}

void scan_2(const int* in, int* out, int n) {
#pragma omp parallel for
  for (int start = 0; start < n; start += scan_length) {
    const int end = std::min(start + scan_length, n);
    int sum = 0;
#pragma omp simd reduction(inscan, + : sum)
    for (int i = start; i < end; ++i) {
      out[i] = sum;
#pragma omp scan exclusive(sum)
      sum += in[i];
    }
  }
}

void monte_carlo(int* hits, std::uint32_t seed, int draws, int n) {
#pragma omp parallel for
  for (int i = 0; i < n; ++i) {
    int count = 0;
#pragma omp simd reduction(+ : count)
    for (int draw = 0; draw < draws; ++draw) count += philox_hits(i, draw, seed);
    hits[i] = count;
  }
}

void rotation(const float* in, float* out, float cosine, float sine, int width, int height) {
#pragma omp parallel for firstprivate(in, out, cosine, sine, width, height)
  for (int y = 0; y < height; ++y) {
#pragma omp simd
    for (int x = 0; x < width; ++x) out[y * width + x] = rotated_pixel(in, x, y, width, height, cosine, sine);
  }
}

}  // extern "C"
