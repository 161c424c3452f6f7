// Seen by the generator alone, ahead of every scanned file. Lowering sends a call of `f` to
// `kiln_library_f`, so that these parts of the C library run on every back end as plain arithmetic.
#pragma once

#include <kiln/detail/lowered_math.hpp>

// Has <complex> use plain arithmetic in place of the C library's complex functions.
#define _GLIBCXX_USE_C99_COMPLEX 0

// Keeps Eigen from inline assembly, with the alignments that it has on the host.
#ifndef EIGEN_DONT_VECTORIZE
#define EIGEN_DONT_VECTORIZE
#if defined(EIGEN_MAX_STATIC_ALIGN_BYTES) || defined(EIGEN_DONT_ALIGN_STATICALLY) || defined(EIGEN_DONT_ALIGN)
#elif defined(EIGEN_MAX_ALIGN_BYTES) && EIGEN_MAX_ALIGN_BYTES <= 16
#define EIGEN_MAX_STATIC_ALIGN_BYTES EIGEN_MAX_ALIGN_BYTES
#elif defined(__AVX512F__)
#define EIGEN_MAX_STATIC_ALIGN_BYTES 64
#elif defined(__AVX__)
#define EIGEN_MAX_STATIC_ALIGN_BYTES 32
#else
#define EIGEN_MAX_STATIC_ALIGN_BYTES 16
#endif
#endif

#define EIGEN_ASM_COMMENT(text)
// Fixed-size products need no blocking for the cache.
#define EIGEN_CACHEFRIENDLY_PRODUCT_THRESHOLD 1024

#define KILN_LIBRARY extern "C" [[gnu::used]] inline

KILN_LIBRARY int kiln_library_memcmp(const void* left, const void* right, __SIZE_TYPE__ size) {
  const auto* a = static_cast<const unsigned char*>(left);
  const auto* b = static_cast<const unsigned char*>(right);
  for (__SIZE_TYPE__ at = 0; at < size; ++at)
    if (a[at] != b[at]) return a[at] - b[at];
  return 0;
}

KILN_LIBRARY const void* kiln_library_memchr(const void* memory, int wanted, __SIZE_TYPE__ size) {
  const auto* bytes = static_cast<const unsigned char*>(memory);
  for (__SIZE_TYPE__ at = 0; at < size; ++at)
    if (bytes[at] == static_cast<unsigned char>(wanted)) return bytes + at;
  return nullptr;
}

KILN_LIBRARY __SIZE_TYPE__ kiln_library_strlen(const char* text) {
  __SIZE_TYPE__ size = 0;
  while (text[size] != '\0') ++size;
  return size;
}

KILN_LIBRARY int kiln_library_strncmp(const char* left, const char* right, __SIZE_TYPE__ most) {
  for (__SIZE_TYPE__ at = 0; at < most; ++at)
    if (left[at] != right[at] || left[at] == '\0') return kiln_library_memcmp(left + at, right + at, 1);
  return 0;
}

KILN_LIBRARY int kiln_library_strcmp(const char* left, const char* right) {
  return kiln_library_strncmp(left, right, __SIZE_MAX__);
}

#define KILN_DIVISION(name, Integer)                                                                \
  KILN_LIBRARY kiln::detail::lowered::Division<Integer> kiln_library_##name(Integer a, Integer b) { \
    return {a / b, a % b};                                                                          \
  }

KILN_DIVISION(div, int)
KILN_DIVISION(ldiv, long)
KILN_DIVISION(lldiv, long long)

#undef KILN_DIVISION

/// Eigen's own keeps the sizes in a mutable static.
KILN_LIBRARY void kiln_library_manage_caching_sizes(int /*action*/, long* first, long* second, long* third) {
  *first = 32L << 10;
  *second = 256L << 10;
  *third = 2L << 20;
}

#define KILN_REAL_FUNCTIONS(Real, suffix, mode)                                                          \
  KILN_LIBRARY Real kiln_library_frexp##suffix(Real x, int* exponent) {                                  \
    return kiln::detail::lowered::split_exponent(x, *exponent);                                          \
  }                                                                                                      \
  KILN_LIBRARY Real kiln_library_modf##suffix(Real x, Real* whole) {                                     \
    return kiln::detail::lowered::split_fraction(x, *whole);                                             \
  }                                                                                                      \
  KILN_LIBRARY Real kiln_library_remquo##suffix(Real x, Real y, int* quotient) {                         \
    return kiln::detail::lowered::remainder_and_quotient(x, y, *quotient);                               \
  }                                                                                                      \
  KILN_LIBRARY void kiln_library_sincos##suffix(Real x, Real* sine, Real* cosine) {                      \
    *sine = __builtin_sin##suffix(x);                                                                    \
    *cosine = __builtin_cos##suffix(x);                                                                  \
  }                                                                                                      \
  KILN_LIBRARY Real kiln_library_scalbn##suffix(Real x, int n) { return __builtin_ldexp##suffix(x, n); } \
  KILN_LIBRARY Real kiln_library_scalbln##suffix(Real x, long n) {                                       \
    return __builtin_ldexp##suffix(x, static_cast<int>(n < -99999 ? -99999 : n > 99999 ? 99999 : n));    \
  }                                                                                                      \
  KILN_LIBRARY Real kiln_library_fdim##suffix(Real x, Real y) { return x <= y ? 0 : x - y; }             \
  KILN_LIBRARY Real kiln_library_nan##suffix(const char*) { return __builtin_nan##suffix(""); }          \
  KILN_LIBRARY _Complex Real kiln_library___mul##mode##3(Real a, Real b, Real c, Real d) {               \
    return kiln::detail::lowered::complex_product<_Complex Real>(a, b, c, d);                            \
  }                                                                                                      \
  KILN_LIBRARY _Complex Real kiln_library___div##mode##3(Real a, Real b, Real c, Real d) {               \
    return kiln::detail::lowered::complex_quotient<_Complex Real>(a, b, c, d);                           \
  }

// <complex> calls the C library for these whatever its macros say.
#define KILN_COMPLEX_INVERSE(name)                                        \
  KILN_LIBRARY _Complex double kiln_library_c##name(_Complex double z) {  \
    return kiln::detail::lowered::complex_##name(z);                      \
  }                                                                       \
  KILN_LIBRARY _Complex float kiln_library_c##name##f(_Complex float z) { \
    return kiln::detail::lowered::complex_##name(z);                      \
  }

KILN_COMPLEX_INVERSE(acos)
KILN_COMPLEX_INVERSE(acosh)
KILN_COMPLEX_INVERSE(asin)
KILN_COMPLEX_INVERSE(asinh)
KILN_COMPLEX_INVERSE(atan)
KILN_COMPLEX_INVERSE(atanh)

#undef KILN_COMPLEX_INVERSE

KILN_REAL_FUNCTIONS(float, f, sc)
KILN_REAL_FUNCTIONS(double, , dc)

#undef KILN_REAL_FUNCTIONS
#undef KILN_LIBRARY
