// As much of CUDA-C as Kiln prints, for the host's compiler. A test double: what runs through it has not run
// on a GPU, and its math functions are the host's. CMakeLists.txt says how to use it.
#pragma once

#include "threads.hpp"

#define __device__
#define __global__
#define __forceinline__ inline
#define __grid_constant__
#define __launch_bounds__(threads)
#define __align__(bytes)
#define __shared__ thread_local

#define threadIdx (kiln_shim::here.local)
#define blockIdx (kiln_shim::here.block)
#define blockDim (kiln_shim::here.block_size)

#define gridDim (kiln_shim::here.grid_size)
#define __syncthreads() kiln_shim::wait_for_block(__COUNTER__, false)
#define __syncthreads_or(vote) kiln_shim::wait_for_block(__COUNTER__, vote)
#define __shfl_down_sync(mask, value, distance) \
  kiln_shim::shuffle(__COUNTER__, mask, +(value), -int(distance))
#define __shfl_up_sync(mask, value, distance) kiln_shim::shuffle(__COUNTER__, mask, +(value), distance)

extern "C" {
int printf(const char* format, ...);
void* memcpy(void* to, const void* from, __SIZE_TYPE__ size) noexcept;

#define KILN_SHIM_MATH(Real, f)                                                                             \
  Real acos##f(Real), acosh##f(Real), asin##f(Real), asinh##f(Real), atan##f(Real), atan2##f(Real, Real),   \
      atanh##f(Real), cbrt##f(Real), ceil##f(Real), copysign##f(Real, Real), cos##f(Real), cosh##f(Real),   \
      erf##f(Real), erfc##f(Real), exp##f(Real), exp10##f(Real), exp2##f(Real), expm1##f(Real),             \
      fabs##f(Real), floor##f(Real), fma##f(Real, Real, Real), fmax##f(Real, Real), fmin##f(Real, Real),    \
      fmod##f(Real, Real), hypot##f(Real, Real), j0##f(Real), j1##f(Real), jn##f(int, Real),                \
      ldexp##f(Real, int), lgamma##f(Real), log##f(Real), log10##f(Real), log1p##f(Real), log2##f(Real),    \
      logb##f(Real), nextafter##f(Real, Real), pow##f(Real, Real), remainder##f(Real, Real), rint##f(Real), \
      round##f(Real), sin##f(Real), sinh##f(Real), sqrt##f(Real), tan##f(Real), tanh##f(Real),              \
      tgamma##f(Real), trunc##f(Real), y0##f(Real), y1##f(Real), yn##f(int, Real);                          \
  int ilogb##f(Real)
KILN_SHIM_MATH(float, f);
KILN_SHIM_MATH(double, );
#undef KILN_SHIM_MATH

// Not inline, since the source declares them again in its own namespace.
float __nv_half2float(unsigned short bits) { return kiln_shim::bit_cast<_Float16>(bits); }
unsigned short __nv_float2half_rn(float x) {
  return kiln_shim::bit_cast<unsigned short>(static_cast<_Float16>(x));
}
}

namespace kiln_shim {
template <class Real>
Real quieted(Real x) {
  return x != x ? __builtin_nanf("") : x;
}
}  // namespace kiln_shim

// CUDA's pow(NaN, 0) and pow(1, NaN) are 1 for any NaN; the host's are not for a signalling one.
#define powf(x, y) powf(kiln_shim::quieted<float>(x), kiln_shim::quieted<float>(y))
#define pow(x, y) pow(kiln_shim::quieted<double>(x), kiln_shim::quieted<double>(y))

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(unsigned x) { return kiln_shim::leading_zeros(x); }
inline int __clzll(unsigned long long x) { return kiln_shim::leading_zeros(x); }
inline unsigned __brev(unsigned x) { return kiln_shim::reverse_bits(x); }
inline unsigned long long __brevll(unsigned long long x) { return kiln_shim::reverse_bits(x); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

#define KILN_SHIM_ATOMIC(name, updated)                                                               \
  template <class T>                                                                                  \
  T name(T* place, decltype(T{}) value) {                                                             \
    return kiln_shim::update_atomically(place, [&]([[maybe_unused]] T old) -> T { return updated; }); \
  }
KILN_SHIM_ATOMIC(atomicAdd, kiln_shim::wrapping_sum(old, value))
KILN_SHIM_ATOMIC(atomicAnd, old& value)
KILN_SHIM_ATOMIC(atomicOr, old | value)
KILN_SHIM_ATOMIC(atomicXor, old ^ value)
KILN_SHIM_ATOMIC(atomicMin, value < old ? value : old)
KILN_SHIM_ATOMIC(atomicMax, value > old ? value : old)
KILN_SHIM_ATOMIC(atomicExch, value)
#undef KILN_SHIM_ATOMIC

template <class T>
T atomicCAS(T* place, decltype(T{}) expected, decltype(T{}) desired) {
  return kiln_shim::update_atomically(place, [&](T old) { return old == expected ? desired : old; });
}

namespace kiln_shim {

template <class T>
T shuffle(int site, unsigned mask, T value, int distance) {
  unsigned long long word = 0;
  __builtin_memcpy(&word, &value, sizeof value);
  word = shuffle_up(site, mask, word, distance);
  return unpack<T>(&word);
}

template <class... Parameters>
void call_entry(void (*entry)(Parameters...), void** arguments) {
  // Unlike those of a call, the arguments in braces are evaluated in order.
  struct InOrder {
    InOrder(void (*function)(Parameters...), const Parameters&... values) { function(values...); }
  };
  InOrder{entry, unpack<Parameters>(*arguments++)...};
}

}  // namespace kiln_shim

#define KILN_SHIM_ENTRY(entry) KILN_SHIM_LAUNCH([](void** values) { kiln_shim::call_entry(entry, values); })
