// What cuBLAS and CUB make of the workloads that they cover. They are limits, and no peers.
#include <cublas_v2.h>

#include <cstdint>
#include <cub/device/device_histogram.cuh>

namespace {

cublasHandle_t blas() {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr) cublasCreate(&handle);
  return handle;
}

const float one = 1, zero = 0;

}  // namespace

extern "C" {

void saxpy(float a, const float* x, float* y, int n) { cublasSaxpy(blas(), n, &a, x, 1, y, 1); }

void matmul(const float* a, const float* b, float* c, int n) {
  cublasSgemm(blas(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n);
}

void tiled_matmul(const float* a, const float* b, float* c, int n) { matmul(a, b, c, n); }

void dot_product(const double* x, const double* y, double* result, int n) {
  cublasSetPointerMode(blas(), CUBLAS_POINTER_MODE_DEVICE);
  cublasDdot(blas(), n, x, 1, y, 1, result);
}

void transpose(const float* in, float* out, int width, int height) {
  cublasSgeam(blas(), CUBLAS_OP_T, CUBLAS_OP_N, height, width, &one, in, width, &zero, out, height, out, height);
}

void histogram(const std::uint8_t* values, std::uint32_t* bins, int n) {
  static void* storage = nullptr;
  static std::size_t bytes = 0;
  const auto count = [&] { cub::DeviceHistogram::HistogramEven(storage, bytes, values, bins, 257, 0, 256, n); };
  if (storage == nullptr) {
    count();
    cudaMalloc(&storage, bytes);
  }
  count();
}

}  // extern "C"
