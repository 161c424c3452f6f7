// The arithmetic behind lowered_library.hpp. It includes nothing, since the user's file has yet to set
// its macros.
#pragma once

namespace kiln::detail::lowered {

template <class Real>
Real magnitude(Real x) {
  return __builtin_elementwise_abs(x);
}

template <class Real>
Real with_sign(Real size, Real sign) {
  return __builtin_elementwise_copysign(size, sign);
}

/// One with the sign of `x` if that is infinite, else zero with its sign.
template <class Real>
Real direction(Real x) {
  return with_sign<Real>(__builtin_isinf(x) ? 1 : 0, x);
}

#define KILN_EITHER(function, ...)                 \
  [&]() -> decltype(auto) {                        \
    if constexpr (sizeof(Real) == sizeof(float)) { \
      return __builtin_##function##f(__VA_ARGS__); \
    } else {                                       \
      return __builtin_##function(__VA_ARGS__);    \
    }                                              \
  }()

template <class Real>
Real split_exponent(Real x, int& exponent) {
  exponent = x == 0 || !__builtin_isfinite(x) ? 0 : KILN_EITHER(ilogb, x) + 1;
  return KILN_EITHER(ldexp, x, -exponent);
}

template <class Real>
Real split_fraction(Real x, Real& whole) {
  whole = __builtin_elementwise_trunc(x);
  return with_sign<Real>(__builtin_isinf(x) ? 0 : x - whole, x);
}

/// Gives the three lowest bits of the quotient, as C asks.
template <class Real>
Real remainder_and_quotient(Real x, Real y, int& quotient) {
  const Real divisor = magnitude(y);
  const Real reduced = KILN_EITHER(fmod, magnitude(x), 8 * divisor);
  const Real steps = reduced / divisor - KILN_EITHER(remainder, reduced, divisor) / divisor;
  const int low_bits = __builtin_isnan(steps) ? 0 : static_cast<int>(__builtin_elementwise_rint(steps)) & 7;
  quotient = (x < 0) != (y < 0) ? -low_bits : low_bits;
  return KILN_EITHER(remainder, x, y);
}

/// Clang multiplies inline, and calls this only when both parts came out NaN, to recover infinities.
template <class Complex, class Real>
Complex complex_product(Real a, Real b, Real c, Real d) {
  const bool left = __builtin_isinf(a) || __builtin_isinf(b);
  const bool right = __builtin_isinf(c) || __builtin_isinf(d);
  const bool overflowed =
      __builtin_isinf(a * c) || __builtin_isinf(b * d) || __builtin_isinf(a * d) || __builtin_isinf(b * c);
  const auto settle = [](Real part, bool is_infinite) {
    return is_infinite || __builtin_isnan(part) ? direction(part) : part;
  };
  const Real scale = left || right || overflowed ? __builtin_inff() : __builtin_nanf("");
  a = settle(a, left), b = settle(b, left), c = settle(c, right), d = settle(d, right);
  return {scale * (a * c - b * d), scale * (a * d + b * c)};
}

/// Smith's method, which overflows only where the result does.
template <class Complex, class Real>
Complex complex_quotient(Real a, Real b, Real c, Real d) {
  const bool is_flat = magnitude(c) >= magnitude(d);
  const Real ratio = is_flat ? d / c : c / d;
  const Real scale = is_flat ? c + d * ratio : d + c * ratio;
  const Real real = (is_flat ? a + b * ratio : a * ratio + b) / scale;
  const Real imaginary = (is_flat ? b - a * ratio : b * ratio - a) / scale;
  if (!__builtin_isnan(real) || !__builtin_isnan(imaginary)) return {real, imaginary};
  const Real infinity = __builtin_inff();
  if (c == 0 && d == 0) return {with_sign(infinity, c) * a, with_sign(infinity, c) * b};
  if (__builtin_isinf(a) || __builtin_isinf(b))
    return {infinity * (direction(a) * c + direction(b) * d),
            infinity * (direction(b) * c - direction(a) * d)};
  if (__builtin_isinf(c) || __builtin_isinf(d))
    return {0 * (a * direction(c) + b * direction(d)), 0 * (b * direction(c) - a * direction(d))};
  return {real, imaginary};
}

template <class Complex, class Real>
Complex complex_root(Real x, Real y) {
  const Real larger = __builtin_elementwise_sqrt(magnitude(x) / 2 + KILN_EITHER(hypot, x / 2, y / 2));
  const Real smaller = larger == 0 ? 0 : magnitude(y) / (2 * larger);
  return {x < 0 ? smaller : larger, with_sign(x < 0 ? larger : smaller, y)};
}

/// The arc sine, or the arc cosine, of a finite number. Going through the roots of `1 - z` and `1 + z` avoids
/// cancellation, and keeps the side of a branch cut.
template <bool IsCosine, class Complex, class Real>
Complex complex_arc(Real x, Real y) {
  const Complex before = complex_root<Complex>(1 - x, -y);
  const Complex after = complex_root<Complex>(1 + x, y);
  const Real a = __real__ before, b = __imag__ before, c = __real__ after, d = __imag__ after;
  const Real imaginary = KILN_EITHER(asinh, a * d - b * c);
  if constexpr (IsCosine) return {2 * KILN_EITHER(atan2, a, c), -imaginary};
  return {KILN_EITHER(atan2, x, a * c - b * d), imaginary};
}

template <class Complex>
Complex complex_asin(Complex z) {
  return complex_arc<false, Complex>(__real__ z, __imag__ z);
}

template <class Complex>
Complex complex_acos(Complex z) {
  return complex_arc<true, Complex>(__real__ z, __imag__ z);
}

template <class Complex>
Complex complex_atanh(Complex z) {
  using Real = decltype(magnitude(__real__ z));
  const Real x = magnitude(__real__ z);
  const Real y = __imag__ z;
  const Real distance = KILN_EITHER(hypot, 1 - x, y);
  return {with_sign(KILN_EITHER(log1p, x / distance / distance * 4) / 4, __real__ z),
          KILN_EITHER(atan2, 2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

/// Mirroring the plane in its diagonal turns `asin` into `asinh`, and `atanh` into `atan`.
template <class Complex>
Complex mirrored(Complex z) {
  return {__imag__ z, __real__ z};
}

template <class Complex>
Complex complex_asinh(Complex z) {
  return mirrored(complex_asin(mirrored(z)));
}

template <class Complex>
Complex complex_atan(Complex z) {
  return mirrored(complex_atanh(mirrored(z)));
}

template <class Complex>
Complex complex_acosh(Complex z) {
  const Complex arc = complex_acos(z);
  return {magnitude(__imag__ arc), with_sign(__real__ arc, __imag__ z)};
}

#undef KILN_EITHER

/// Laid out as `div_t` is.
template <class Integer>
struct Division {
  Integer quotient, remainder;
};

}  // namespace kiln::detail::lowered
