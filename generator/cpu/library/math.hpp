// Math for kernels on the CPU. These are scalar functions, inlined before vectorising, so one definition
// serves every instruction set and gang. Each takes the quick way within the range in which that is good to
// 4 ULP, and otherwise asks the C library, lane by lane.
#pragma once

#define HWY_COMPILE_ONLY_SCALAR
#include <hwy/highway.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

// Highway's scalar target neither fuses nor converts as its vector targets do.
namespace hwy::HWY_NAMESPACE {
#define KILN_AS_VECTOR_TARGETS_DO(Real)                                   \
  inline Vec1<Real> MulAdd(Vec1<Real> a, Vec1<Real> b, Vec1<Real> c) {    \
    return Vec1<Real>(a.raw * b.raw + c.raw);                             \
  }                                                                       \
  inline Vec1<Real> MulSub(Vec1<Real> a, Vec1<Real> b, Vec1<Real> c) {    \
    return Vec1<Real>(a.raw * b.raw - c.raw);                             \
  }                                                                       \
  inline Vec1<Real> NegMulAdd(Vec1<Real> a, Vec1<Real> b, Vec1<Real> c) { \
    return Vec1<Real>(c.raw - a.raw * b.raw);                             \
  }
KILN_AS_VECTOR_TARGETS_DO(float)
KILN_AS_VECTOR_TARGETS_DO(double)
inline Vec1<std::int32_t> ConvertTo(Sisd<std::int32_t> /*tag*/, Vec1<float> x) {
  return Vec1<std::int32_t>(static_cast<std::int32_t>(x.raw));
}
#define DemoteTo DemoteUnchecked
inline Vec1<std::int32_t> DemoteTo(Sisd<std::int32_t> /*tag*/, Vec1<double> x) {
  return Vec1<std::int32_t>(static_cast<std::int32_t>(x.raw));
}
/// Only exponents come here, and below AVX-512 only 32-bit integers convert in vectors.
inline Vec1<double> ConvertTo(Sisd<double> /*tag*/, Vec1<std::int64_t> x) {
  return Vec1<double>(static_cast<std::int32_t>(x.raw));
}
}  // namespace hwy::HWY_NAMESPACE

#include <hwy/contrib/math/math-inl.h>

namespace hwy::HWY_NAMESPACE {
template <class Tag, class Vector>
Vector NormalLog(Tag tag, Vector x) {
  return impl::Log<Tag, Vector, /*kAllowSubnormals=*/false>(tag, x);
}
}  // namespace hwy::HWY_NAMESPACE

namespace {

namespace highway = hwy::HWY_NAMESPACE;

template <class Real>
constexpr Real largest = std::numeric_limits<Real>::max();
template <class Real>
constexpr Real least_normal = std::numeric_limits<Real>::min();

template <class Real>
constexpr Real by_type(double for_float, double for_double) {
  return static_cast<Real>(sizeof(Real) == sizeof(float) ? for_float : for_double);
}

template <class Real>
bool is_minus_zero(Real x) {
  return std::bit_cast<hwy::MakeSigned<Real>>(x) == std::numeric_limits<hwy::MakeSigned<Real>>::min();
}

/// Highway's reduction and polynomial, without what it spends on results that are not normal numbers.
template <class Real>
Real normal_exp(Real x) {
  using Bits = hwy::MakeUnsigned<Real>;
  constexpr int fraction_bits = std::numeric_limits<Real>::digits - 1;
  // Adding this leaves the nearest integer in the lowest bits.
  constexpr auto rounder = static_cast<Real>(Bits{3} << (fraction_bits - 1));
  const auto power =
      std::bit_cast<Bits>(x * std::numbers::log2e_v<Real> + rounder) - std::bit_cast<Bits>(rounder);
  const highway::Sisd<Real> tag;
  highway::impl::ExpImpl<Real> parts;
  const auto reduced = parts.ExpReduce(tag, highway::Vec1<Real>(x),
                                       highway::Vec1<std::int32_t>(static_cast<std::int32_t>(power)));
  return std::bit_cast<Real>(std::bit_cast<Bits>(parts.ExpPoly(tag, reduced).raw + 1) +
                             (power << fraction_bits));
}

}  // namespace

#define KILN_DEFINE(Real, name, otherwise, parameters, arguments, quick, is_good) \
  extern "C" [[gnu::flatten]] Real kiln_math_##name parameters noexcept {         \
    using T [[maybe_unused]] = Real;                                              \
    const Real y = quick;                                                         \
    if (is_good) [[likely]]                                                       \
      return y;                                                                   \
    return ::otherwise arguments;                                                 \
  }

#define KILN_HIGHWAY_AS(Real, name, Name, is_good) \
  KILN_DEFINE(Real, name, name, (Real x), (x),     \
              highway::Name(highway::Sisd<Real>(), highway::Vec1<Real>(x)).raw, is_good)
#define KILN_HIGHWAY(name, Name, is_good)        \
  KILN_HIGHWAY_AS(float, name##f, Name, is_good) \
  KILN_HIGHWAY_AS(double, name, Name, is_good)

#define KILN_SLEEF_AS(Real, name, stand_in, parameters, arguments, is_good) \
  extern "C" [[gnu::const]] Real stand_in parameters noexcept;              \
  KILN_DEFINE(Real, name, name, parameters, arguments, stand_in arguments, is_good)
#define KILN_SLEEF(name, accuracy, is_good)                                                  \
  KILN_SLEEF_AS(float, name##f, kiln_sleef_##name##_##accuracy##_f, (float x), (x), is_good) \
  KILN_SLEEF_AS(double, name, kiln_sleef_##name##_##accuracy##_d, (double x), (x), is_good)
#define KILN_SLEEF_2(name, accuracy, is_good)                                                            \
  KILN_SLEEF_AS(float, name##f, kiln_sleef_##name##_##accuracy##_f, (float x, float w), (x, w), is_good) \
  KILN_SLEEF_AS(double, name, kiln_sleef_##name##_##accuracy##_d, (double x, double w), (x, w), is_good)

#define KILN_EXP(Real, name)                                                                             \
  KILN_DEFINE(Real, whole_##name, name, (Real x), (x),                                                   \
              highway::Exp(highway::Sisd<Real>(), highway::Vec1<Real>(x)).raw, x <= by_type<T>(88, 709)) \
  KILN_DEFINE(Real, name, kiln_math_whole_##name, (Real x), (x), normal_exp(x),                          \
              std::abs(x) <= by_type<T>(86, 707))
KILN_EXP(float, expf)
KILN_EXP(double, exp)
KILN_HIGHWAY(log, NormalLog, x >= least_normal<T> && x <= largest<T>)
KILN_HIGHWAY(log2, Log2, x >= least_normal<T> && x <= largest<T>)
KILN_HIGHWAY(log10, Log10, x >= least_normal<T> && x <= largest<T>)
KILN_HIGHWAY(log1p, Log1p, x > -1 && x <= by_type<T>(1e30, 1e300))
KILN_HIGHWAY(asin, Asin, std::abs(x) <= 1)
KILN_HIGHWAY(acos, Acos, std::abs(x) <= 1)
KILN_HIGHWAY(atan, Atan, x == x)
KILN_HIGHWAY(tanh, Tanh, x == x)
// Near a multiple of pi the reduction leaves too few good bits.
KILN_HIGHWAY(sin, Sin, !is_minus_zero(x) && std::abs(x) <= 10000 && std::abs(y) >= std::abs(x) * T(1e-9))
KILN_HIGHWAY(cos, Cos, std::abs(x) <= 10000 && std::abs(y) >= std::abs(x) * T(1e-9))

KILN_SLEEF(tan, u35, true)
KILN_SLEEF(cbrt, u35, true)
KILN_SLEEF(exp2, u35, true)
KILN_SLEEF(exp10, u10, true)
KILN_SLEEF(expm1, u10, x <= by_type<T>(88, 709))
KILN_SLEEF(erf, u10, true)
KILN_SLEEF(erfc, u15, true)
KILN_SLEEF(tgamma, u10, true)
KILN_SLEEF(atanh, u10, true)
KILN_SLEEF(lgamma, u10, x > 3 && x <= by_type<T>(1e36, 1e305))
KILN_SLEEF(sinh, u35, std::abs(x) <= by_type<T>(88, 709))
KILN_SLEEF(cosh, u35, std::abs(x) <= by_type<T>(88, 709))
KILN_SLEEF(asinh, u10, std::abs(x) <= by_type<T>(1e19, 1e154))
KILN_SLEEF(acosh, u10, std::abs(x) <= by_type<T>(1e19, 1e154))
KILN_SLEEF_2(pow, u10, !std::isinf(y))
KILN_SLEEF_2(atan2, u35, true)
KILN_SLEEF_2(hypot, u35, y <= largest<T> / 2)
KILN_SLEEF_2(fmod, , std::abs(x) <= std::abs(w) * by_type<T>(1e30, 1e290))

// The C library's `lgamma` writes a global, over which the threads of a launch would race.
extern "C" float kiln_reentrant_lgammaf(float x) noexcept {
  int sign = 0;
  return lgammaf_r(x, &sign);
}

extern "C" double kiln_reentrant_lgamma(double x) noexcept {
  int sign = 0;
  return lgamma_r(x, &sign);
}
