// The workloads as a CUDA programmer writes them: one item for each thread, block reductions and a shared
// histogram, with no manual tiling. Each function queues its kernel in the legacy default stream.
#include "../formulas.hpp"

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

using namespace bench;

namespace {

template <class Item>
__global__ void line_of(Item item, int n) {
  if (const int i = blockIdx.x * blockDim.x + threadIdx.x; i < n) item(i);
}

template <class Item>
__global__ void plane_of(Item item, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) item(x, y);
}

constexpr int block = 256;
unsigned blocks_for(int items, int each = block) { return (items + each - 1) / each; }

template <class Item>
void for_each(int n, Item item) {
  line_of<<<blocks_for(n), block>>>(item, n);
}

template <class Item>
void for_each(int width, int height, Item item) {
  plane_of<<<dim3(blocks_for(width, 32), blocks_for(height, 8)), dim3(32, 8)>>>(item, width, height);
}

__global__ void tiled_product(const float* a, const float* b, float* c, int n) {
  __shared__ float a_tile[tile_side][tile_side], b_tile[tile_side][tile_side];
  const int lx = threadIdx.x, ly = threadIdx.y, x = blockIdx.x * tile_side + lx, y = blockIdx.y * tile_side + ly;
  float sum = 0;
  for (int start = 0; start < n; start += tile_side) {
    a_tile[ly][lx] = y < n && start + lx < n ? a[y * n + start + lx] : 0;
    b_tile[ly][lx] = start + ly < n && x < n ? b[(start + ly) * n + x] : 0;
    __syncthreads();
    for (int k = 0; k < tile_side; ++k) sum += a_tile[ly][k] * b_tile[k][lx];
    __syncthreads();
  }
  if (x < n && y < n) c[y * n + x] = sum;
}

__global__ void block_dot(const double* x, const double* y, double* result, int n) {
  using Reduce = cub::BlockReduce<double, block>;
  __shared__ Reduce::TempStorage storage;
  const int i = blockIdx.x * block + threadIdx.x;
  const double sum = Reduce(storage).Sum(i < n ? x[i] * y[i] : 0);
  if (threadIdx.x == 0) atomicAdd(result, sum);
}

__global__ void shared_histogram(const std::uint8_t* values, std::uint32_t* bins, int n) {
  __shared__ unsigned own[bin_count];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * block + threadIdx.x; i < n; i += gridDim.x * block) atomicAdd(&own[values[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void block_scan(const int* in, int* out, int n) {
  using Scan = cub::BlockScan<int, scan_length>;
  __shared__ Scan::TempStorage storage;
  const int i = blockIdx.x * scan_length + threadIdx.x;
  int value = i < n ? in[i] : 0;
  Scan(storage).ExclusiveSum(value, value);
  if (i < n) out[i] = value;
}

}  // namespace

extern "C" {

void saxpy(float a, const float* x, float* y, int n) {
  for_each(n, [=] __device__(int i) { y[i] += a * x[i]; });
}

void grey(const Rgb* in, std::uint8_t* out, int n) {
  for_each(n, [=] __device__(int i) { out[i] = grey_of(in[i]); });
}

void jacobi(const double* in, double* out, int width, int height) {
  for_each(width, height, [=] __device__(int x, int y) {
    const int i = y * width + x;
    const bool is_border = x == 0 || y == 0 || x == width - 1 || y == height - 1;
    out[i] = is_border ? in[i] : 0.25 * (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]);
  });
}

void blur(const float* in, const float* weights, float* out, int radius, int width, int height) {
  for_each(width, height, [=] __device__(int x, int y) {
    float sum = 0;
    for (int dy = -radius; dy <= radius; ++dy) {
      for (int dx = -radius; dx <= radius; ++dx) {
        const int row = min(max(y + dy, 0), height - 1), column = min(max(x + dx, 0), width - 1);
        sum += weights[(dy + radius) * (2 * radius + 1) + dx + radius] * in[row * width + column];
      }
    }
    out[y * width + x] = sum;
  });
}

void mandelbrot(int* out, int limit, int width, int height) {
  for_each(width, height, [=] __device__(int x, int y) { out[y * width + x] = escape_time(x, y, width, height, limit); });
}

void black_scholes(const float* spot, const float* strike, const float* years, float* call, float rate, float volatility, int n) {
  for_each(n, [=] __device__(int i) { call[i] = call_price(spot[i], strike[i], years[i], rate, volatility); });
}

void matmul(const float* a, const float* b, float* c, int n) {
  for_each(n, n, [=] __device__(int x, int y) {
    float sum = 0;
    for (int k = 0; k < n; ++k) sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
  });
}

void tiled_matmul(const float* a, const float* b, float* c, int n) {
  const unsigned tiles = blocks_for(n, tile_side);
  tiled_product<<<dim3(tiles, tiles), dim3(tile_side, tile_side)>>>(a, b, c, n);
}

void nbody(const Body* bodies, Vector3* accelerations, int n) {
  for_each(n, [=] __device__(int i) {
    const Body body = bodies[i];
    Vector3 sum{};
    for (int j = 0; j < n; ++j) {
      const Vector3 part = pull(body, bodies[j]);
      sum = {sum.x + part.x, sum.y + part.y, sum.z + part.z};
    }
    accelerations[i] = sum;
  });
}

void dot_product(const double* x, const double* y, double* result, int n) {
  block_dot<<<blocks_for(n), block>>>(x, y, result, n);
}

void histogram(const std::uint8_t* values, std::uint32_t* bins, int n) {
  constexpr unsigned most_blocks = 2048;
  shared_histogram<<<std::min(blocks_for(n), most_blocks), block>>>(values, bins, n);
}

void transpose(const float* in, float* out, int width, int height) {
  for_each(width, height, [=] __device__(int x, int y) { out[x * height + y] = in[y * width + x]; });
}

void spmv(const int* starts, const int* columns, const double* values, const double* x, double* y, int n) {
  for_each(n, [=] __device__(int row) {
    double sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[columns[k]];
    y[row] = sum;
  });
}

void scan(const int* in, int* out, int n) { block_scan<<<blocks_for(n, scan_length), scan_length>>>(in, out, n); }

void monte_carlo(int* hits, std::uint32_t seed, int draws, int n) {
  for_each(n, [=] __device__(int i) {
    int count = 0;
    for (int draw = 0; draw < draws; ++draw) count += philox_hits(i, draw, seed);
    hits[i] = count;
  });
}

void rotation(const float* in, float* out, float cosine, float sine, int width, int height) {
  for_each(width, height, [=] __device__(int x, int y) { out[y * width + x] = rotated_pixel(in, x, y, width, height, cosine, sine); });
}

/// Waits, and says what went wrong, if anything did.
const char* finish() {
  const cudaError_t refusal = cudaGetLastError(), error = refusal != cudaSuccess ? refusal : cudaDeviceSynchronize();
  return error != cudaSuccess ? cudaGetErrorString(error) : nullptr;
}

/// The measure of bandwidth.
void copy_bytes(const std::byte* from, std::byte* to, std::size_t bytes) {
  cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice);
}

}  // extern "C"
